"""Scores model output with code that nobody has to trust.

A `Grader` gives a `Result` for each row, and `run_code` gives the `Execution` of one program. The modules `trl`,
`verl` and `ray` fit a grader to those libraries.
"""

import os
import sys

from . import _native
from ._errors import ConfigError, FatalError, GradeboxError, GraderWarning
from ._grader import Grader, Judge
from ._program import Execution, arun_code, run_code
from ._result import GradeError, GraderResult, Result

__all__ = [
    "ConfigError",
    "Execution",
    "FatalError",
    "GradeError",
    "GradeboxError",
    "Grader",
    "GraderResult",
    "GraderWarning",
    "Judge",
    "Result",
    "arun_code",
    "run_code",
]
__version__ = _native.VERSION

# WebAssembly is compiled in a child with no environment, which must find this very library wherever it was installed.
_COMPILER = "import sys; sys.path.append(sys.argv[1]); import _native; sys.exit(_native.main(sys.argv[1:]))"
_native.set_python(sys.executable, ["-I", "-S", "-c", _COMPILER, os.path.dirname(os.path.abspath(__file__))])
