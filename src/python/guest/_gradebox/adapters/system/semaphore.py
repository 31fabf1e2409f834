"""The semaphore that `multiprocessing` builds its locks on. Its count is the number of bytes in a pipe."""

from os import close, set_blocking, write
from posix import readinto  # type: ignore[attr-defined]

from _gradebox import host

from . import scheduler
from .tasks import HostWait, Wait

_RECURSIVE = 0
_MOST_COUNTED = 1 << 20


class SemLock:
    SEM_VALUE_MAX = 2**31 - 1
    name = None
    _ends: tuple[int, ...] = ()

    def __init__(self, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> None:
        self.kind, self.maxvalue = kind, maxvalue
        self.handle, self._writer = self._ends = host.pipe()
        set_blocking(self.handle, False)
        #: A count too large to run out is kept as the number taken from it.
        self._endless = value if value > _MOST_COUNTED else 0
        self._held = 0
        self._owner = scheduler.current
        if not self._endless:
            self._put(value)

    def __del__(self) -> None:
        for fd in self._ends:
            close(fd)

    def _put(self, count: int) -> None:
        write(self._writer, bytes(count))

    def _take(self, most: int) -> int:
        try:
            return int(readinto(self.handle, bytearray(most)))
        except BlockingIOError:
            return 0

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        if self._endless:
            self._put(1)
        elif not (self.kind == _RECURSIVE and self._is_mine()) and not self._take(1):
            wait: Wait = HostWait(timeout if block else 0, [self.handle])
            while not self._take(1):
                if not block or wait.has_expired():
                    return False
                scheduler.block(wait)
        self._held += 1
        self._owner = scheduler.current
        return True

    __enter__ = acquire

    def release(self) -> None:
        if self.kind == _RECURSIVE:
            if not self._is_mine():
                raise AssertionError("attempt to release recursive lock not owned by thread")
        elif self.maxvalue <= _MOST_COUNTED and self._held <= 0 and self._get_value() >= self.maxvalue:
            raise ValueError("semaphore or lock released too many times")
        self._held -= 1
        if self._endless:
            self._take(1)
        elif self.kind != _RECURSIVE or not self._held:
            self._put(1)

    def __exit__(self, *_: object) -> None:
        self.release()

    def _get_value(self) -> int:
        count = 0
        while taken := self._take(4096):
            count += taken
        self._put(count)
        return self._endless - count if self._endless else count

    def _is_zero(self) -> bool:
        return not self._endless and not HostWait(0, [self.handle]).ready()

    def _count(self) -> int:
        return self._held

    def _is_mine(self) -> bool:
        return self._held > 0 and self._owner is scheduler.current

    def _after_fork(self) -> None:
        self._held = 0


def sem_unlink(name: str) -> None:
    """They have no names."""
