"""What candidates usually import, and the code that runs and tests them."""

import marshal
import sys
from collections import deque
from importlib import import_module

from _gradebox import entry
from _gradebox.candidate import plain, solution, tests
from _gradebox.candidate.channel import Channel

for _name in ("atexit", "queue", "threading", "traceback", "gradebox"):
    import_module(_name)
for _name in ("solution:prepare", "solution:program", "solution:call", "solution:serve", "tests:prepare", "tests:run"):
    entry.find(f"_gradebox.candidate.{_name}")
entry.find("_gradebox.candidate.standalone:run")

_PROMPT = """from typing import Dict, List, Optional, Tuple
def tidy(xs: List[int], by: Optional[int]) -> List[int]:
"""
_SOURCE = b"""    import bisect, collections, heapq, itertools, math
    heapq.heapify(xs), bisect.bisect(xs, 1), collections.Counter(xs).most_common(1), list(itertools.accumulate(xs))
    xs.sort()
    return [(x // by, {"x": math.sqrt(x)}) for x in xs]
"""
_TESTS = [
    "def check(f):\n    for n in range(1, 9):\n        assert f([n, 0], 1)[0] == (0, {'x': 0.0})",
    "assert math.isclose(tidy([4], by=2)[0][1]['x'], 2)",
    "assert tidy([1], 1) == {1}",
    "tidy([1], 0)",
]


class _Loopback(Channel):
    """Has the other end answer at once, since warming may start no child."""

    def __init__(self, inbox: deque[bytes], outbox: deque[bytes]) -> None:
        self.inbox, self.outbox = inbox, outbox
        self.server: solution.Server | None = None

    def send(self, message: bytes) -> None:
        self.outbox.append(message)

    def receive(self) -> bytearray:
        if self.server and not self.inbox:
            self.server.answer(*plain.loads(self.outbox.pop())[1:])
        return bytearray(self.inbox.pop())


def exercise() -> None:
    main, argv, digits = sys.modules["__main__"], sys.argv[:], sys.get_int_max_str_digits()
    compiled = solution.prepare(_SOURCE, _PROMPT, "")[1:]
    assert solution.call(compiled, "tidy", [[4], 2]) == b'V[[2, {"x": 2.0}]]'
    outcomes = []
    for test in _TESTS:
        ours = _Loopback(deque(), deque())
        ours.server = solution.Server(_Loopback(ours.outbox, ours.inbox))
        ours.server.offer(solution.load(*marshal.loads(compiled)))
        prepared = tests.prepare([test], "tidy", _PROMPT, "import math")[5:]
        outcomes.append(tests.run_with(tests.Examiner(ours, 0), prepared, "tidy")[:2])
    assert outcomes == [b"V", b"V", b"Fw", b"Fe"], outcomes
    sys.modules["__main__"], sys.argv[:] = main, argv
    sys.set_int_max_str_digits(digits)
    del sys.modules[solution.NAME]
