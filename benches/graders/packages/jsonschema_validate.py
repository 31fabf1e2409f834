from typing import Any

SCHEMA = {
    "type": "object",
    "required": ["order_number", "issue_type"],
    "properties": {
        "order_number": {"type": "integer", "minimum": 0},
        "issue_type": {"enum": ["a"]},
        "v": {"type": "array", "items": {"type": "number"}},
    },
}


def grade(sample: dict[str, Any], item: dict[str, Any]) -> float:
    import jsonschema

    try:
        jsonschema.validate(sample["output_json"], SCHEMA)
    except jsonschema.ValidationError:
        return 0.0
    return 1.0
