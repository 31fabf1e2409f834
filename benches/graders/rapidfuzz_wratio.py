from rapidfuzz import fuzz, utils


def grade(sample, item):
    return fuzz.WRatio(sample["output_text"][:200], item["text"], processor=utils.default_process) / 100
