import re


def grade(sample, item):
    found = re.search(r'"order_number":\s*(-?[\d.]+)', sample["output_text"])
    return found is not None and float(found[1]) == item["expected"]["order_number"]
