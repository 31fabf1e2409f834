"""Prints made-up answers of a support bot, as JSON Lines. `python3 answers.py new` prints a later version's.

Each answer is built to be right or wrong, so its `label` is known by construction.
"""

import json
import random
import sys

# For each topic: the reference, a right answer in other words, and a wrong one in nearly the same words.
TOPICS = {
    "returns": (
        "You can return the {thing} within {n} days if the seal is unbroken.",
        "As long as it is still sealed, you can send the {thing} back within {n} days.",
        "You cannot return the {thing} within {n} days, sealed or not.",
    ),
    "shipping": (
        "The {thing} leaves our warehouse today and arrives in {n} working days.",
        "We ship the {thing} today, so it arrives in {n} working days.",
        "The {thing} is out of stock, so ask again in {n} working days.",
    ),
    "warranty": (
        "The {thing} is covered for {n} months against faults, but not against drops.",
        "For {n} months the {thing} is covered against faults. Drops are excluded.",
        "Any damage at all to the {thing} is covered for {n} months.",
    ),
    "billing": (
        "The refund for the {thing} reaches your card within {n} days.",
        "Your card gets the refund for the {thing} within {n} days.",
        "We give only store credit for the {thing}, valid for {n} days.",
    ),
}
THINGS = ["kettle", "desk lamp", "rain jacket", "keyboard", "camping stove", "electric toothbrush", "tent"]
OPENINGS = ["", "", "Sure. ", "Thanks for asking. ", "I have checked your order. "]
CLOSINGS = ["", "", " I hope that helps.", " Is there anything else that I can do for you?"]
EVASIONS = ["Please see our help pages.", "I am not able to look that up.", "That is a popular {thing} this year!"]


def make_row(number: int, is_new: bool) -> dict[str, object]:
    rng = random.Random(number)
    topic, thing, n = rng.choice(list(TOPICS)), rng.choice(THINGS), rng.randrange(3, 31)
    reference, reworded, twisted = TOPICS[topic]
    right = [reference, reworded, reworded]
    wrong = [twisted, reference.replace("{n}", str(n + 7)), rng.choice(EVASIONS)]
    # The later version is a little better on the whole, and clearly worse on warranties.
    accuracy = 0.68 if not is_new else 0.5 if topic == "warranty" else 0.8
    is_right = rng.random() < accuracy
    answer = rng.choice(OPENINGS) + rng.choice(right if is_right else wrong) + rng.choice(CLOSINGS)
    is_silent = not is_right and rng.random() < 0.04
    return {
        "id": f"{topic}-{number:04}",
        "topic": topic,
        "reference": reference.format(thing=thing, n=n),
        "output": "" if is_silent else answer.format(thing=thing, n=n),
        "label": "pass" if is_right else "fail",
    }


if __name__ == "__main__":
    for number in range(1200):
        print(json.dumps(make_row(number, sys.argv[1:] == ["new"])))
