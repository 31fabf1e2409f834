"""Runs `crossing.check` under atheris, which sees the coverage of Python code that libFuzzer cannot."""

import sys
from pathlib import Path

import atheris

# Last, since the guest has stand-ins for standard modules.
sys.path.append(str(Path(__file__).parents[2] / "src/python/guest"))
with atheris.instrument_imports(include=["_gradebox", "crossing"], enable_loader_override=False):
    import crossing

atheris.Setup(sys.argv, crossing.check)
atheris.Fuzz()
