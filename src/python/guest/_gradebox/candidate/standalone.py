"""Runs one program from its source, for the host's `run_code`."""

import os
import sys
from typing import NoReturn

from _gradebox.adapters.system.program import end, open_streams, run_main


def run(path: str, source: bytes) -> NoReturn:
    sys.set_int_max_str_digits(0)
    sys.path.insert(0, os.path.dirname(path))
    open_streams()
    try:
        code = compile(source, path, "exec", dont_inherit=True)
    except Exception as error:
        end(error)
    run_main(code, path, [path])
