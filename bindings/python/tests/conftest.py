import pytest

from gradebox import Grader

# Each row says what the grader is to do.
OBEDIENT = """
import random, time
def grade(sample, item):
    exec(item.get("do", ""))
    return eval(item.get("give", "1"))
"""


@pytest.fixture(scope="session")
def obedient():
    return Grader.from_source(OBEDIENT)


@pytest.fixture(scope="session")
def hurried():
    return Grader.from_source(OBEDIENT, limits={"time": "300ms", "memory": "256 MiB"})


@pytest.fixture(scope="session")
def same():
    config = {"type": "string_check", "name": "same", "operation": "eq"}
    return Grader({**config, "input": "{{ sample.output_text }}", "reference": "{{ item.answer }}"})


@pytest.fixture(scope="session")
def examples(pytestconfig):
    return pytestconfig.rootpath / "examples"
