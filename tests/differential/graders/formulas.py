"""Parses a model's maths as reward functions do, with the signs that models really write."""

import random
from tokenize import TokenError

from sympy.parsing import sympy_parser as parser

LENIENT = (*parser.standard_transformations, parser.implicit_multiplication_application, parser.convert_xor)
PIECES = [*"xy1207.()[]+-*/^!=,_e πé√²½°×−$?\\'\n#", "sin", "**", "!=", "１"]
DRAW = random.Random(1)

OUTPUTS = ["2x^2 + x", "5!", "3!!", "0.[3]", "1,000", "(1", "1)", "x = 1", "007", "1e3", "$5", "3\\pi", "2π", "√2", "½"]
OUTPUTS += [
    "2²",
    "x²",
    "5°",
    "2×3",
    "−1",
    "50%",
    "(1 +\n 2)",
    "1\n2",
    "f'(x)",
    "1.2.3",
    "1__0",
    "0x",
    "１２",
    "3 # three",
]
OUTPUTS += ["".join(DRAW.choices(PIECES, k=DRAW.randint(1, 6))) for _ in range(60)]


def parsed(text, transformations):
    try:
        return str(parser.parse_expr(text, transformations=transformations))
    except (SyntaxError, TokenError) as error:
        return "SyntaxError" if isinstance(error, SyntaxError) else "TokenError"
    except Exception:
        return "another error"


def grade(sample, item):
    found = [parsed(sample["output_text"], it) for it in (parser.standard_transformations, LENIENT)]
    return {"score": 1, "reason": repr(found)}
