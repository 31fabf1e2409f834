"""rapidfuzz, whose kernels run on the host."""

from rapidfuzz import fuzz, process, utils
from rapidfuzz.distance import JaroWinkler, Levenshtein

OUTPUTS = r"""
[it("the Old-Town bridge", "bridge in old town") for it in (fuzz.ratio, fuzz.partial_ratio, fuzz.token_set_ratio, fuzz.WRatio)]
utils.default_process("İki_Üç!"), process.extractOne("refund", ["Re-fund", "fund"], processor=utils.default_process)
process.extract("late", ["later", "plate", "slate", "on time"], limit=2), process.cdist(["ab"], ["abc", "b"])
Levenshtein.distance("a b c".split(), ["a", "c"]), Levenshtein.editops("flaw", "lawn").as_list(), JaroWinkler.similarity("dixon", "dicksonx")
process.cdist(["ab"], ["abc", "b"], scorer=Levenshtein.distance).sum()
""".strip().splitlines()


def grade(sample, item):
    *statements, last = sample["output_text"].split("; ")
    scope = dict(globals())
    exec("\n".join(statements), scope)
    return {"score": 1, "reason": repr(eval(last, scope))}
