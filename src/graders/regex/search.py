"""Searches a text for the pattern in the file beside this one. The reason is the wanted group, as JSON."""

import json
import os
import re

with open(os.path.join(os.path.dirname(__file__), "pattern.json"), encoding="utf-8") as file:
    SOURCE, GROUP = json.load(file)
PATTERN = re.compile(SOURCE)
if GROUP is not None and GROUP not in PATTERN.groupindex and GROUP not in range(PATTERN.groups + 1):
    raise re.error(f"there is no group {GROUP!r}")


def grade(text: str, _: None) -> dict[str, object]:
    found = PATTERN.search(text)
    wanted = found and ("" if GROUP is None else found[GROUP])
    return {"score": 0, "reason": json.dumps(wanted)}
