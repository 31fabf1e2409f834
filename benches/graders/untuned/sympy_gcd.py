def grade(sample, item):
    from sympy import Poly, symbols

    z = symbols("z")
    said, wanted = sample["output_json"]["order_number"] % 9, item["expected"]["order_number"] % 9
    return Poly(z**2 - said**2, z).gcd(Poly(z - wanted, z)).degree()
