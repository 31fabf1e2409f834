import sympy


def grade(sample, item):
    shift, constant = sample["output_json"]["order_number"] % 7 + 1, item["expected"]["order_number"] % 50
    said, wanted = sympy.sympify(f"(x + {shift})**2"), sympy.sympify(f"x**2 + {2 * shift}*x + {constant}")
    return sympy.expand(said - wanted) == 0
