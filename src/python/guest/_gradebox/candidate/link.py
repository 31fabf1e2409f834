"""A `Link` is one end of the conversation between a candidate and whatever judges it.

Either end may `ask` for an operation on an object that the other has lent, and answers the other's requests while
it waits. The messages are:

    ["ask", operation, object's number, arguments, names of the last arguments, whether to capture printing]
    ["return" or "raise", changes to the arguments, value, what was printed, where it was raised]
    ["end", verdict, message]

`Judge` is the end that believes none of them.
"""

import contextlib
import copy
import io
import sys
import threading
from collections.abc import Callable
from typing import Any, NoReturn

from . import exposure, handles, plain, verdicts
from .channel import Channel, OversizeError
from .objects import Objects
from .verdicts import Failure

#: The number of the candidate's module among the objects that it lends.
MODULE = 0


def run_coroutine(coroutine: Any) -> object:
    import asyncio

    return asyncio.run(coroutine)


_OPERATIONS: dict[str, Callable[..., object]] = {
    "getattr": getattr,
    "setattr": setattr,
    "delattr": delattr,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "await": run_coroutine,
}


class Link:
    guarded = False
    #: The most digits of an integer that arrives, or 0 for any number.
    digits = 0

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self._asking = threading.RLock()
        self.objects = Objects(self, self.guarded)
        #: The latest exception from the other side, and where it was raised.
        self.raised: tuple[BaseException | None, str] = (None, "")
        #: What the latest call of the other side returned.
        self.returned: list[object] = []

    def fail(self, failure: Failure) -> NoReturn:
        """End the conversation."""
        raise NotImplementedError

    def pace(self) -> None:
        """Called now and then while a message is read, to `fail` if that takes too long."""

    def lose(self, error: BaseException) -> NoReturn:
        """End the conversation because a message could not be carried."""
        self.fail(
            Failure(verdicts.limit_behind(error) or "exception", f"a value could not cross: {verdicts.describe(error)}")
        )

    def ask(self, operation: str, number: int, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        exchange = plain.Exchange(self.objects, operation == "__call__", self.pace)
        captures = self.guarded and sys.stdout is not sys.__stdout__
        try:
            values = exchange.write_all([*arguments, *keywords.values()])
            with self._asking:
                self.send(["ask", operation, number, values, [*keywords], captures])
                how, changes, node, printed, place = self.next_reply()
            exchange.apply(changes)
            value = exchange.read(node)
            if captures:
                sys.stdout.write(printed)
            if how != "return" and not (issubclass(type(value), Exception) and type(place) is str):
                raise TypeError("what was raised is not an exception")
        except BaseException as error:
            self.lose(error)
        if how == "return":
            if exchange.is_call:
                self.returned = [value]
            return value
        if limit := verdicts.limit_behind(value):
            self.fail(Failure(limit, verdicts.describe(value) + place))
        if isinstance(value, StopAsyncIteration) or (isinstance(value, StopIteration) and operation != "__next__"):
            # It would quietly end a loop such as `all(map(check, cases))`.
            value = RuntimeError(f"a call raised {type(value).__name__}")
        self.raised = (value, place)
        raise value

    def send(self, message: list[Any]) -> None:
        self.channel.send(plain.dumps(message))

    def next_reply(self) -> Any:
        """Answer requests until something else arrives."""
        while (message := plain.loads(self.channel.receive(), self.digits))[0] == "ask":
            self.answer(*message[1:])
        if message[0] == "end":
            _, verdict, text = message
            self.fail(Failure(verdict if verdict in ("memory_limit", "disk_limit") else "exception", str(text)))
        return message

    def answer(self, operation: str, number: int, nodes: list[Any], names: list[str], captures: bool) -> None:
        exchange = plain.Exchange(self.objects, operation == "__call__", self.pace)
        target, arguments = self.objects.lent[number], exchange.read_all(nodes)
        watched = exchange.watch()
        positional = len(arguments) - len(names)
        keywords = dict(zip(names, arguments[positional:], strict=True)) if names else {}
        printed = io.StringIO() if captures and not self.guarded else None
        try:
            with contextlib.redirect_stdout(printed) if printed else _AS_IT_IS:
                how, value, place = "return", self.perform(operation, target, arguments[:positional], keywords), ""
        except Exception as error:
            how, value, place = "raise", error, verdicts.place(error)
        except BaseException as error:
            self.fail(verdicts.raised(error))
        self.send([how, exchange.changes(watched), exchange.write(value), printed.getvalue() if printed else "", place])

    def perform(self, operation: str, target: Any, arguments: list[Any], keywords: dict[str, Any]) -> object:
        if operation == "__call__":
            return target(*arguments, **keywords)
        if operation in handles.SPECIAL:
            return getattr(type(target), operation)(target, *arguments)
        return _OPERATIONS[operation](target, *arguments)


_AS_IT_IS = contextlib.nullcontext()


class Judge(Link):
    """The end that holds the expected values."""

    guarded = True

    def ending(self) -> Failure:
        """Why the candidate's end of the channel closed."""
        raise NotImplementedError

    def await_loading(self) -> None:
        try:
            self.next_reply()
        except BaseException as error:
            self.lose(error)

    def look_up(self, name: str) -> Any:
        """A global of the candidate's. Raises `AttributeError` if there is none."""
        return self.ask("getattr", MODULE, (name,), {})

    def lose(self, error: BaseException) -> NoReturn:
        if isinstance(error, (EOFError, BrokenPipeError)):
            self.fail(self.ending())
        if isinstance(error, OversizeError):
            self.fail(Failure("output_limit", "the candidate's result is larger than the output limit"))
        super().lose(error)

    def perform(self, operation: str, target: Any, arguments: list[Any], keywords: dict[str, Any]) -> object:
        if operation in ("getattr", "setattr", "delattr"):
            name = arguments[0]
            if type(name) is not str or not (exposure.may_read if operation == "getattr" else exposure.may_write)(
                target, name
            ):
                raise AttributeError(f"the attribute {name!r} of the tests' `{type(target).__name__}` is not available")
        return super().perform(operation, target, arguments, keywords)
