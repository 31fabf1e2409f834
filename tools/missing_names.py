"""Rewrites the table of public names that the hosted service had and gradebox lacks.

    tests/differential/.venv/bin/python tools/missing_names.py target/release/gradebox

Run it on CPython 3.11 with the hosted packages, which `tests/differential/record.py` sets up. It lists their names,
and then has gradebox run this same file as a grader, which looks each of them up in the sandbox.
"""

import contextlib
import inspect
import io
import json
import pkgutil
import subprocess
import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

TABLE = "src/python/guest/_gradebox/adapters/gaps/missing.txt"
# Each with how many levels of its submodules are compared.
PACKAGES = {"numpy": 2, "pandas": 2, "scipy": 2, "sklearn": 2, "sympy": 1, "yaml": 1, "rapidfuzz": 2}
# The other hosted packages, and what they bring with them.
MODULES = """
    absl annotated_types ast_grep_py attr attrs biom certifi charset_normalizer click dateutil decorator deepdiff
    h5py idna joblib jsonschema mpmath natsort nltk orderly_set packaging patsy PIL pip pkg_resources pydantic
    pydantic_core pytz rdkit referencing regex requests rouge_score rpds setuptools six skbio sqlparse statsmodels
    threadpoolctl tqdm typing_extensions tzdata urllib3
"""
# They need a screen, act when imported, or are not for users.
SKIPPED = {"antigravity", "conftest", "f2py", "idlelib", "test", "tests", "this", "tkinter", "turtle", "turtledemo"}

# numpy's classes list these, which only raise an error that says they are gone.
LISTED_BUT_GONE = {"itemset", "newbyteorder", "ptp"}

#: For a function, its keyword arguments. For a class, the same for each of its members.
Members = dict[str, Any]


def modules(name: str, depth: int) -> Iterator[ModuleType]:
    last = name.rpartition(".")[2]
    if last.startswith("_") or last in SKIPPED or name == "pandas.core":
        return
    try:
        module = import_module(name)
    except Exception:
        return
    yield module
    for inner in pkgutil.iter_modules(getattr(module, "__path__", []) if depth else []):
        yield from modules(f"{name}.{inner.name}", depth - 1)


def keywords(function: Any) -> list[str] | None:
    """`None` if they are unknown, or if it takes any."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except Exception:
        return None
    if any(it.kind is it.VAR_KEYWORD for it in parameters):
        return None
    return [it.name for it in parameters if it.kind in (it.KEYWORD_ONLY, it.POSITIONAL_OR_KEYWORD)]


def describe(thing: object) -> Members | list[str] | None:
    if not isinstance(thing, type):
        return keywords(thing) if inspect.isroutine(thing) else None
    names = [name for name in dir(thing) if not name.startswith("_") or name == "__init__"]
    names = [name for name in names if name not in LISTED_BUT_GONE or inspect.isroutine(getattr(thing, name))]
    return {name: keywords(it) if inspect.isroutine(it := getattr(thing, name, None)) else None for name in names}


def public(module: ModuleType, seen: set[int]) -> Members:
    """Its names, less those that it only imports for its own use. A class is described where it is first met."""
    top, listed, found = module.__name__.partition(".")[0], getattr(module, "__all__", None), {}
    for name in dir(module) if listed is None or module.__name__ == top else listed:
        thing = getattr(module, name, module)
        home = str(getattr(thing, "__module__", None) or top).partition(".")[0].lstrip("_")
        if name in (listed or ()) or not (name.startswith("_") or inspect.ismodule(thing) or home != top):
            found[name] = None if id(thing) in seen else describe(thing)
            seen.add(id(thing))
    return found


def compare(owner: Any, members: Members, missing: dict[Any, set[str]]) -> None:
    for name, native in members.items():
        try:
            thing = getattr(owner, name)
        except Exception:
            if name not in dir(owner):
                missing[owner].add(name)
            continue
        if isinstance(native, dict) and isinstance(thing, type):
            compare(thing, native, missing)
        elif isinstance(native, list) and hasattr(thing, "__qualname__") and (ours := keywords(thing)) is not None:
            missing[f"{thing.__qualname__}()"].update({*native} - {*ours, "self", "cls"})


def grade(sample: object, item: dict[str, Members]) -> dict[str, object]:
    """The sandbox's half, which gives the table as its reason."""
    vars(import_module("_gradebox.adapters.gaps"))["watching"] = False
    warnings.simplefilter("ignore")
    missing: dict[Any, set[str]] = defaultdict(set)
    for name, members in item.items():
        try:
            module = import_module(name)
        except Exception as error:
            missing["import"].add((isinstance(error, ModuleNotFoundError) and error.name) or name)
        else:
            compare(module, members, missing)
    return {"score": 1, "reason": tabulate(missing)}


def tabulate(missing: dict[Any, set[str]]) -> str:
    table: dict[str, set[str]] = defaultdict(set)
    for owner, names in missing.items():
        if isinstance(owner, type):
            inherited = (missing.get(base, ()) for base in owner.__mro__[1:])
            table[f"{owner.__module__}.{owner.__qualname__}"] |= names.difference(*inherited)
        else:
            table[getattr(owner, "__name__", owner)] |= names
    return "".join(f"{owner}: {' '.join(sorted(names))}\n" for owner, names in sorted(table.items()) if names)


def main(gradebox: str) -> None:
    warnings.simplefilter("ignore")
    seen: set[int] = set()
    native: dict[str, Members] = {name: {} for name in MODULES.split()}
    with contextlib.redirect_stdout(io.StringIO()):
        for name, depth in {**dict.fromkeys(sorted(sys.stdlib_module_names), 1), **PACKAGES}.items():
            native |= {module.__name__: public(module, seen) for module in modules(name, depth)}
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as rows:
        print(json.dumps({"item": native, "sample": {}}), file=rows, flush=True)
        done = subprocess.run([gradebox, "run", __file__, rows.name, "--out", "-"], stdout=subprocess.PIPE, check=False)
    (result,) = json.loads(done.stdout)["graders"].values()
    if result["error"]:
        sys.exit(result["error"]["message"])
    (Path(__file__).parent.parent / TABLE).write_text(result["reason"])


if __name__ == "__main__":
    main(*sys.argv[1:])
