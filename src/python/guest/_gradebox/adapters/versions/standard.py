"""What the standard library of Python 3.11 still allowed."""

import operator
import re
from types import ModuleType
from typing import Any

_ASSERTIONS = {
    "assertEqual": "assertEquals failUnlessEqual",
    "assertNotEqual": "assertNotEquals failIfEqual",
    "assertAlmostEqual": "assertAlmostEquals failUnlessAlmostEqual",
    "assertNotAlmostEqual": "assertNotAlmostEquals failIfAlmostEqual",
    "assertTrue": "assert_ failUnless",
    "assertFalse": "failIf",
    "assertRaises": "failUnlessRaises",
    "assertRaisesRegex": "assertRaisesRegexp",
    "assertRegex": "assertRegexpMatches",
    "assertNotRegex": "assertNotRegexpMatches",
}
_DIRECTIVE = re.compile("%(.)")


def patch_unittest(unittest: ModuleType) -> None:
    for name, aliases in _ASSERTIONS.items():
        for alias in aliases.split():
            setattr(unittest.TestCase, alias, getattr(unittest.TestCase, name))
    vars(unittest)["makeSuite"] = unittest.defaultTestLoader.loadTestsFromTestCase


def patch_asyncio(asyncio: ModuleType) -> None:
    """`get_event_loop` makes a loop if there is none."""
    native = asyncio.get_event_loop

    def get_event_loop() -> Any:
        try:
            return native()
        except RuntimeError:
            asyncio.set_event_loop(asyncio.new_event_loop())
            return native()

    vars(asyncio)["get_event_loop"] = get_event_loop


def patch_base64(base64: ModuleType) -> None:
    """Text that lacks its padding is not valid."""
    base64.urlsafe_b64decode.__kwdefaults__["padded"] = True


def patch_random(random: ModuleType) -> None:
    """`randint(1, 1e6)` takes whole floats."""

    def index(number: Any) -> int:
        if not isinstance(number, float):
            return operator.index(number)
        if not number.is_integer():
            raise ValueError("non-integer arg for randrange()")
        return int(number)

    vars(random)["_index"] = index


def patch_strptime(module: ModuleType) -> None:
    """A day and month with no year are in 1900."""
    native = module._strptime

    def parse(text: Any, layout: Any = "%a %b %d %H:%M:%S %Y") -> Any:
        if (
            isinstance(text, str)
            and isinstance(layout, str)
            and "%d" in layout
            and {*"YyGcx"}.isdisjoint(_DIRECTIVE.findall(layout))
        ):
            # A leap year, since `time.strptime` takes 29 February.
            (_, *fields), *rest = native(f"1904|{text}", f"%Y|{layout}")
            if fields[:2] != [2, 29]:
                return native(f"1900|{text}", f"%Y|{layout}")
            return (1900, *fields), *rest
        return native(text, layout)

    vars(module)["_strptime"] = parse
