"""Restores what graders commonly use of Python 3.11 and the hosted libraries. `gaps` refuses the rest."""

from ...hooks import after_import


def install() -> None:
    after_import("ast", f"{__name__}.constants:patch")
    for module in ("_strptime", "asyncio", "base64", "random", "unittest"):
        after_import(module, f"{__name__}.standard:patch_{module.lstrip('_')}")
    after_import("numpy", f"{__name__}.arrays:patch")
    after_import("pandas", f"{__name__}.tables:patch")
    after_import("sympy.parsing.sympy_parser", f"{__name__}.formulas:patch")
