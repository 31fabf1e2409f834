from typing import Any


def grade(sample: dict[str, Any], item: dict[str, Any]) -> float:
    import regex

    said, wanted = (set(regex.findall(r"\p{L}+", text)) for text in (sample["output_json"]["t"], item["text"]))
    return len(said & wanted) / len(said | wanted)
