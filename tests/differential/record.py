"""Records what each grader in `graders/` gives on native Python, as the rows in `native/`.

    python3.11 tests/differential/record.py [NAME...]

A grader lists the model outputs to try in `OUTPUTS`, and in `REFUSED` those that gradebox must call `unsupported`
although they work natively. Unless this Python has the packages in `requirements.txt`, they go into `.venv`.
"""

import json
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
import venv
import warnings
from importlib import metadata
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
REQUIREMENTS = HERE / "requirements.txt"


def has_requirements() -> bool:
    installed = {f"{it.name.lower().replace('_', '-')}=={it.version}" for it in metadata.distributions()}
    return installed.issuperset(line for line in REQUIREMENTS.read_text().splitlines() if not line.startswith("#"))


def grade_and_send(grade: Any, output: str, pipe: Connection) -> None:
    try:
        result = grade({"output_text": output}, {})
        result = result if isinstance(result, dict) else {"score": result}
        pipe.send({"score": float(result["score"]), "reason": result.get("reason")})
    except Exception as error:
        pipe.send({"exception": type(error).__name__})


def outcome(grade: Any, output: str) -> dict[str, object]:
    """Each row has a process and a folder of its own, as in gradebox."""
    receiver, sender = multiprocessing.Pipe()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        child = multiprocessing.get_context("fork").Process(target=grade_and_send, args=(grade, output, sender))
        child.start()
        sender.close()
        found: dict[str, object] = receiver.recv()
        child.kill()
        child.join()
        os.chdir(HERE)
    return found


def record(path: Path) -> None:
    grader = runpy.run_path(str(path))
    refused = grader.get("REFUSED", [])
    with open(HERE / "native" / f"{path.stem}.jsonl", "w") as rows:
        for output in grader["OUTPUTS"] + refused:
            item = {"native": outcome(grader["grade"], output), "refused": output in refused}
            print(json.dumps({"sample": {"output_text": output}, "item": item}), file=rows)


def main(names: list[str]) -> None:
    if (sys.platform, sys.version_info[:2]) != ("linux", (3, 11)) or sys.maxsize < 2**32:
        sys.exit("record with CPython 3.11 on 64-bit Linux")
    if not has_requirements() and Path(sys.prefix) != HERE / ".venv":
        python = str(HERE / ".venv/bin/python")
        venv.create(HERE / ".venv", with_pip=True, clear=not os.path.exists(python))
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", REQUIREMENTS], check=True)
        os.execv(python, [python, __file__, *names])
    warnings.simplefilter("ignore")
    for path in sorted(HERE.glob("graders/*.py")):
        if path.stem in names or not names:
            record(path)


if __name__ == "__main__":
    main(sys.argv[1:])
