import os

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


@pytest.fixture
def wasm(tmp_path):
    """Makes a .wasm grader from the instructions of its function. Each is new, so none comes from the cache."""

    def make(instructions):
        name, body = os.urandom(8).hex(), b"\0" + instructions + b"\x0b"
        sections = {
            1: b"\1\x60\1\x7f\1\x7c",
            3: b"\1\0",
            5: b"\1\0\1",
            7: b"\2\6memory\2\0\x11gradebox_grade_v1\0\0",
            10: bytes([1, len(body)]) + body,
            0: b"\1n" + name.encode(),
        }
        path = tmp_path / f"{name}.wasm"
        path.write_bytes(b"\0asm\1\0\0\0" + b"".join(bytes([kind, len(it)]) + it for kind, it in sections.items()))
        return path

    return make
