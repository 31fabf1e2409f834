import json


def grade(sample, item):
    try:
        said = json.loads(sample["output_text"])
    except ValueError:
        return 0.0
    right = [key for key, value in item["expected"].items() if said.get(key) == value]
    return len(right) / len(item["expected"])
