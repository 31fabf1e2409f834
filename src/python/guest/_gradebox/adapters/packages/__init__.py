"""Fits the bundled pure-Python packages to a guest that has no network and whose snapshots hold no open files."""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from types import ModuleType
from typing import NoReturn

from _gradebox import hooks, host

_ROUGE = "/opt/rouge_score/__init__.py"


def install() -> None:
    hooks.after_import("nltk.data", f"{__name__}.nltk_data:patch_find")
    hooks.after_import("nltk.downloader", f"{__name__}.nltk_data:patch_download")
    hooks.after_import("nltk.corpus.reader.wordnet", f"{__name__}.nltk_data:patch_wordnet")
    sys.meta_path.insert(0, _RougeFinder())


def not_fetched(what: str) -> NoReturn:
    """The host fetches a few things only for a source that names them in an import."""
    host.unsupported(f"{what} has not been fetched yet\nhint: `gradebox runtime install` fetches it")


class _RougeFinder:
    """Its folder may come after a layer is built, so it is not on `sys.path`, whose listings are cached."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "rouge_score":
            return None
        return spec_from_file_location(name, _ROUGE) if os.path.exists(_ROUGE) else not_fetched("rouge-score")
