"""The hosted service's pure-Python packages."""

import datetime

import jsonschema
import nltk
import pytz
import sqlparse
from deepdiff import DeepDiff
from nltk.translate.bleu_score import sentence_bleu
from rouge_score import rouge_scorer

TREE = {"type": "object", "required": ["name"], "properties": {"parts": {"items": {"$ref": "#"}}}}

OUTPUTS = r"""
sorted(it.json_path for it in jsonschema.Draft7Validator(TREE).iter_errors({"parts": [{"name": 1}, 2]}))
jsonschema.validate([], TREE)
DeepDiff({"a": [1, 2], "b": 1.0}, {"a": [2, 1, 3], "b": 2**40}, ignore_order=True).to_json()
sqlparse.format("select a,b from t where x=1 -- note", keyword_case="upper", strip_comments=True, reindent=True)
pytz.timezone("Asia/Tehran").localize(datetime.datetime(2021, 6, 1)).isoformat()
rouge_scorer.RougeScorer(["rouge2", "rougeL"], use_stemmer=True).score("ships sailed at dawn", "the ship sails at dawn")
round(sentence_bleu(["the ships sail at dawn".split()], "the ships sail at noon".split()), 12), nltk.edit_distance("ab", "ba")
nltk.PorterStemmer().stem("generously"), nltk.TreebankWordTokenizer().tokenize("It isn't $3.50, is it?")
""".strip().splitlines()


def grade(sample, item):
    *statements, last = sample["output_text"].split("; ")
    scope = dict(globals())
    exec("\n".join(statements), scope)
    return {"score": 1, "reason": repr(eval(last, scope))}
