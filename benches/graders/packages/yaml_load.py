from typing import Any


def grade(sample: dict[str, Any], item: dict[str, Any]) -> float:
    import yaml

    said = yaml.safe_load(sample["output_text"])
    return sum(bool(said[key] == value) for key, value in item["expected"].items()) / len(item["expected"])
