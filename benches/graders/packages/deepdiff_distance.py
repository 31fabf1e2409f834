from typing import Any


def grade(sample: dict[str, Any], item: dict[str, Any]) -> float:
    from deepdiff import DeepDiff

    said = {key: sample["output_json"][key] for key in item["expected"]}
    return float(
        1 - DeepDiff(item["expected"], said, ignore_order=True, get_deep_distance=True).get("deep_distance", 0)
    )
