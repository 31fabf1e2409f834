"""The guest's part of `gradebox runtime add`: it chooses versions, and compiles. It runs none of a package's code."""

import json
import marshal
import platform
import re
import sys
import warnings
from dataclasses import dataclass, field
from email.parser import HeaderParser
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import MAGIC_NUMBER, cache_from_source, source_hash
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from .entry import ADDED

# Graders are written for Linux, and that is what the guest imitates.
_PLATFORM = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"}
_MODULE_OF = {"scikit-learn": "sklearn", "pyyaml": "yaml", "rouge-score": "rouge_score"}
_LIKE_A_FILE = re.compile(r"\.(whl|zip|tar|tgz|gz|txt|py)$", re.IGNORECASE)
_UNCHECKED_HASH = (1).to_bytes(4, "little")


class _RefusedError(Exception):
    pass


class _Wheel:
    def __init__(self, file: str, metadata: str, modules: list[str], pinned: bool) -> None:
        self.file, self.modules, self.pinned = file, modules, pinned
        fields = HeaderParser().parsestr(metadata)
        try:
            self.name: str = canonicalize_name(fields.get("Name", ""), validate=True)
            self.version = Version(fields.get("Version", ""))
            self.requires = [Requirement(text) for text in fields.get_all("Requires-Dist", [])]
            self.runs_here = platform.python_version() in SpecifierSet(fields.get("Requires-Python", ""), True)
        except ValueError as error:
            raise _RefusedError(f"{file} has faulty metadata: {error}") from None


@dataclass
class _Choice:
    """One attempt to meet the requirements."""

    wheels: dict[str, _Wheel] = field(default_factory=dict)
    #: The names that each package requires.
    edges: dict[str, set[str]] = field(default_factory=dict)
    needs: dict[str, dict[str, str | None]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def reachable(self, name: str) -> set[str]:
        found: set[str] = set()
        pending = [name]
        while pending:
            new = self.edges.get(pending.pop(), set()) - found
            found |= new
            pending += new
        return found


class _Resolver:
    """Takes the best wheel for each name. If a later requirement rules it out, starts again knowing that one."""

    def __init__(self, wheels: list[_Wheel]) -> None:
        self.wheels = [wheel for wheel in wheels if wheel.runs_here]
        self.bundled: dict[str, str] = {canonicalize_name(it.name): it.version for it in metadata.distributions()}
        self.learned: dict[str, SpecifierSet] = {}

    def resolve(self, requested: list[Requirement]) -> _Choice:
        while (choice := self.attempt(requested)) is None:
            pass
        return choice

    def attempt(self, requested: list[Requirement]) -> _Choice | None:
        choice = _Choice()
        allowed = dict(self.learned)
        expanded: set[tuple[str, str]] = set()
        pending: list[tuple[Requirement, str | None]] = [(requirement, None) for requirement in requested]
        for requirement, needed_by in pending:
            name = canonicalize_name(requirement.name)
            if needed_by:
                choice.edges.setdefault(needed_by, set()).add(name)
            if version := self.bundled.get(name):
                if not requirement.specifier.contains(version, prereleases=True):
                    wanted = f"{name}{requirement.specifier}"
                    choice.notes.append(f"warning: {needed_by} asks for {wanted}, and gets the bundled {version}")
                continue
            if requirement.url:
                raise _RefusedError(f"cannot add {needed_by}: it takes {name} from a URL")
            allowed[name] = allowed.get(name, SpecifierSet()) & requirement.specifier
            wheel = choice.wheels.get(name) or self.best(name, allowed[name])
            if wheel is None:
                choice.needs[name] = {"name": name, "specifier": str(allowed[name]), "needed_by": needed_by}
                continue
            if not allowed[name].contains(wheel.version, prereleases=True):
                self.learned[name] = allowed[name]
                return None
            choice.wheels[name] = wheel
            for extra in ["", *sorted(requirement.extras)]:
                if (name, extra) not in expanded:
                    expanded.add((name, extra))
                    pending += [(it, name) for it in wheel.requires if _applies(it, extra)]
        return choice

    def best(self, name: str, allowed: SpecifierSet) -> _Wheel | None:
        named = [wheel for wheel in self.wheels if wheel.name == name]
        versions = set(allowed.filter([wheel.version for wheel in named]))
        fitting = (wheel for wheel in named if wheel.version in versions)
        return max(fitting, key=lambda wheel: (wheel.pinned, wheel.version), default=None)


def _applies(requirement: Requirement, extra: str) -> bool:
    try:
        return requirement.marker is None or bool(requirement.marker.evaluate({**_PLATFORM, "extra": extra}))
    except (ValueError, KeyError) as error:
        raise _RefusedError(f"a package requires `{requirement}`, which makes no sense: {error}") from None


def _parse(text: str) -> tuple[str, Requirement]:
    """What the user typed, and its normalised name."""
    try:
        requirement = Requirement(text)
        if not (requirement.url or requirement.marker or _LIKE_A_FILE.search(requirement.name)):
            return canonicalize_name(requirement.name), requirement
    except InvalidRequirement:
        pass
    raise _RefusedError(
        f"{text!r} is not a package name with optional versions, such as `humanize` or `humanize==4.12.3`\n"
        "hint: to add a wheel that you have, give the package's name and `--from` with its folder"
    )


def plan(question: str) -> bytes:
    """The host's `Plan`: the wheels to install, or what must be fetched before that can be said."""
    try:
        return json.dumps(_plan(**json.loads(question))).encode()
    except _RefusedError as error:
        return json.dumps({"refused": str(error)}).encode()


def _plan(
    requested: dict[str, str], add: list[str], remove: list[str], wheels: list[dict[str, Any]], pinned: int
) -> dict[str, object]:
    """The first `pinned` of `wheels` are installed now, and stay if they still fit."""
    resolver = _Resolver([_Wheel(**wheel, pinned=index < pinned) for index, wheel in enumerate(wheels)])
    notes = []
    for name, _ in map(_parse, remove):
        if not requested.pop(name, None):
            raise _RefusedError(f"{name} is not a package that you added\nhint: `gradebox runtime list` shows those")
    for name, requirement in map(_parse, add):
        if not (version := resolver.bundled.get(name)):
            requested[name] = str(requirement)
        elif requirement.specifier.contains(version, prereleases=True) and not requirement.extras:
            notes.append(f"{name} {version} is bundled already")
        else:
            raise _RefusedError(f"cannot add {requirement}: {name} {version} is bundled, and cannot be changed")

    # A later release may bundle what was once added.
    requested = {name: text for name, text in requested.items() if name not in resolver.bundled}
    choice = resolver.resolve([Requirement(text) for text in requested.values()])
    if choice.needs:
        return {"needs": {"needs": list(choice.needs.values()), "python": platform.python_version()}}
    pins = []
    for name, wheel in sorted(choice.wheels.items()):
        hidden = [module for module in wheel.modules if _is_bundled(module) and not wheel.pinned]
        notes += [f"warning: `import {module}` gives the bundled module, not {name}'s" for module in hidden]
        uses = [_MODULE_OF.get(used, used) for used in sorted(choice.reachable(name)) if used in resolver.bundled]
        version = str(wheel.version)
        pins.append({"name": name, "version": version, "file": wheel.file, "modules": wheel.modules, "uses": uses})
    return {"ready": {"requested": requested, "pins": pins, "notes": [*dict.fromkeys(notes + choice.notes)]}}


def _is_bundled(module: str) -> bool:
    return module in sys.builtin_module_names or PathFinder.find_spec(module) is not None


def bytecode(name: str) -> bytes:
    """The path of a source file's bytecode, a zero byte and that bytecode. Nothing, if it does not compile."""
    path = f"{ADDED}/{name}"
    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
        source = file.read()
        try:
            code = marshal.dumps(compile(source, path, "exec", dont_inherit=True))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return b""
    return b"".join([cache_from_source(name).encode(), b"\0", MAGIC_NUMBER, _UNCHECKED_HASH, source_hash(source), code])
