"""`run_code` runs one Python program in a fresh sandbox, and gives its `Execution`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from . import _native
from ._calls import Limits, awaited, check_whole, limits_text


@dataclass(frozen=True)
class Execution:
    """What one run of a program gave."""

    ending: Literal["exited", "time_limit", "memory_limit", "disk_limit", "output_limit", "unsupported"]
    exit_code: int | None
    """As `subprocess` gives it, if the program exited."""
    stdout: str
    stderr: str
    time: float
    """Seconds of CPU time plus sleep."""
    unsupported: str | None
    """What it used that cannot work in the sandbox."""
    files: dict[str, bytes]
    """Those of the paths to fetch that were files."""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0


def run_code(
    code: str,
    *,
    stdin: str | bytes = b"",
    files: Mapping[str, str | bytes] | None = None,
    fetch: Sequence[str] = (),
    timeout: float | None = None,
    limits: Limits = None,
    seed: int = 0,
) -> Execution:
    """Runs `code` as `python` would, with `files` in its working directory, and reads back the paths in `fetch`.

    `timeout` is in seconds as native Python would need them, so it is multiplied by the `native_slowdown` limit.
    """
    return _execution(_native.run_code(_request(code, stdin, files, fetch, timeout, limits, seed), None))


async def arun_code(
    code: str,
    *,
    stdin: str | bytes = b"",
    files: Mapping[str, str | bytes] | None = None,
    fetch: Sequence[str] = (),
    timeout: float | None = None,
    limits: Limits = None,
    seed: int = 0,
) -> Execution:
    """As `run_code`, without holding up the event loop. Cancelling it stops the program."""
    return _execution(await awaited(_native.run_code, _request(code, stdin, files, fetch, timeout, limits, seed)))


def _request(
    code: str,
    stdin: str | bytes,
    files: Mapping[str, str | bytes] | None,
    fetch: Sequence[str],
    timeout: float | None,
    limits: Limits,
    seed: int,
) -> dict[str, object]:
    check_whole("seed", seed, 0, 64)
    return {
        "code": _encoded(code).decode(),
        "stdin": _encoded(stdin),
        "files": [(path, _encoded(content)) for path, content in (files or {}).items()],
        "fetch": fetch,
        "timeout": timeout,
        "limits": limits_text(limits),
        "seed": seed,
    }


def _encoded(content: str | bytes) -> bytes:
    """A model's text may hold a lone surrogate, which must not raise in the caller."""
    return content.encode(errors="replace") if isinstance(content, str) else content


def _execution(fields: tuple[Any, ...]) -> Execution:
    ending, exit_code, stdout, stderr, time, unsupported, files = fields
    return Execution(ending, exit_code, stdout, stderr, time, unsupported, dict(files))
