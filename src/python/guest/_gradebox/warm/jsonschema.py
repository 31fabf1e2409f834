"""jsonschema: checking a schema in each common draft, and instances that meet it or do not."""

import contextlib

import jsonschema

_SCHEMA = {
    "type": "object",
    "required": ["name", "size"],
    "additionalProperties": False,
    "properties": {
        "name": {"type": "string", "minLength": 1, "pattern": "^[A-Z]"},
        "size": {"type": ["integer", "number"], "minimum": 0, "maximum": 9},
        "kind": {"anyOf": [{"enum": ["a", "b"]}, {"const": None}]},
        "day": {"oneOf": [{"type": "string", "format": "date"}, {"type": "boolean"}]},
        "parts": {"type": "array", "items": {"$ref": "#/$defs/part"}, "minItems": 1, "uniqueItems": True},
    },
    "$defs": {"part": {"allOf": [{"$ref": "#"}]}},
}
_INSTANCES = [
    {"name": "Gauge", "size": 2.5, "kind": "a", "day": "2024-03-05", "parts": [{"name": "Lid", "size": 1}]},
    {"name": "", "size": -1, "kind": 3, "day": "never", "parts": [{}, {}], "more": 1},
]


def exercise() -> None:
    for instance in _INSTANCES:
        with contextlib.suppress(jsonschema.ValidationError):
            jsonschema.validate(instance, _SCHEMA, format_checker=jsonschema.FormatChecker())
        for draft in (jsonschema.Draft7Validator, jsonschema.Draft202012Validator):
            draft.check_schema(_SCHEMA)
            draft(_SCHEMA).is_valid(instance)
            [(str(error), error.json_path) for error in draft(_SCHEMA).iter_errors(instance)]
