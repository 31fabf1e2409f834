"""SymPy: parsing an answer, and deciding whether it equals another."""

import sympy
from sympy.parsing import sympy_parser as parser

_LENIENT = (*parser.standard_transformations, parser.implicit_multiplication_application, parser.convert_xor)
_PAIRS = [
    ("(y - 9)**3", "y**3 - 27*y**2 + 243*y - 729"),
    ("(x**2 - 81)/(x - 9)", "x + 9"),
    ("3/4 + 0.5", "5/4"),
    ("sqrt(18)*pi", "3*2**(1/2)*pi"),
    ("sin(t)**2 + cos(t)**2", "log(E)"),
    ("exp(a)*exp(b)", "Abs(a) + I*factorial(4)"),
]


def exercise() -> None:
    for said, wanted in _PAIRS:
        a, b = sympy.sympify(said), parser.parse_expr(wanted, transformations=_LENIENT)
        sympy.simplify(a - b) == 0, sympy.expand(a - b), sympy.factor(a), sympy.cancel(a), sympy.trigsimp(a)
        a.subs(dict.fromkeys(a.free_symbols, 2)).evalf(), sympy.N(b), (a - b).is_zero, str(a), sympy.latex(b)
    x = sympy.Symbol("x")
    parser.parse_expr("7x^2 + 2(x + 8)", transformations=_LENIENT).equals(7 * x**2 + 2 * x + 16)
    sympy.solve(sympy.Eq(x**2, 49), x), sympy.diff(sympy.sin(x) * x, x), sympy.integrate(x**2, (x, 0, 1))
    sympy.nsimplify(0.25), float(sympy.Rational(1, 3)), sympy.Matrix([[1, 2], [3, 4]]).det(), sympy.isprime(97)
