"""DeepDiff: comparing two JSON values, with the options that graders use."""

from typing import Any

from deepdiff import DeepDiff

_WANTED = {"id": 1, "name": "Gauge", "size": 2.5, "tags": ["a", "b", 3], "parts": [{"id": 1}, {"id": 2}], "x": None}
_SAID = {"id": "1", "name": "gauge\nlid", "size": 2.51, "tags": ["b", "c"], "parts": [{"id": 2}, {"id": 4}], "y": True}
_OPTIONS: list[dict[str, Any]] = [
    {},
    {"ignore_order": True, "get_deep_distance": True},
    {"ignore_order": True, "report_repetition": True, "significant_digits": 1, "exclude_paths": ["root['id']"]},
    {"ignore_string_case": True, "ignore_numeric_type_changes": True, "math_epsilon": 0.1, "verbose_level": 2},
    {"view": "tree", "exclude_regex_paths": [r"\['x'\]"]},
]


def exercise() -> None:
    for options in _OPTIONS:
        found = DeepDiff(_WANTED, _SAID, **options)
        found.get("values_changed"), found.affected_paths, str(found), bool(DeepDiff(_WANTED, _WANTED, **options))
    DeepDiff(_WANTED, _SAID).pretty(), DeepDiff(_WANTED, _SAID).to_json()
