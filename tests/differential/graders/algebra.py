"""SymPy deciding whether an answer equals the wanted one, and how it prints it."""

import sympy
from sympy.parsing import sympy_parser as parser

RULES = (*parser.standard_transformations, parser.implicit_multiplication_application, parser.convert_xor)
OUTPUTS = ["(x - 2)(x + 2)", "x^2 - 4.0", "x^2 + 4", "(x^3 - 4x)/x", "x^2 - sqrt(16)", "2^70 + 1/3", "no idea!?", ""]


def grade(sample, item):
    try:
        said = parser.parse_expr(sample["output_text"], transformations=RULES)
    except Exception:
        return -1
    return {"score": sympy.simplify(said - sympy.sympify("x**2 - 4")) == 0, "reason": sympy.latex(said)}
