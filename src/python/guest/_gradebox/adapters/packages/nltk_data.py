"""NLTK's data as the hosted image had it: found under the same names, and never downloaded."""

import functools
import io
import os
import re
import sys
from typing import Any, NoReturn

from _gradebox import host

from . import not_fetched

_OURS = "/usr/share/nltk_data"
_BUNDLED = ("punkt", "punkt_tab", "stopwords", "wordnet")
#: The hosted image had these too.
_LACKING = ("names", "omw-1.4")

# The package that a resource is in, which may be zipped, and the path inside that.
_RESOURCE = re.compile(r"(corpora|tokenizers)/([^/]+?)(?:\.zip(?:/\2)?)?(?:/(.*))?")


def patch_find(data: Any) -> None:
    find = data.find

    class Lacking(data.FileSystemPathPointer):  # type: ignore[misc]
        """Graders often check that data is there without going on to use it, and that must work."""

        def __init__(self, package: str) -> None:
            self.package = package

        def refuse(self, *_: object, **__: object) -> NoReturn:
            host.unsupported(
                f"NLTK's `{self.package}` data is not bundled\n"
                "hint: put a copy under `corpora` in the NLTK folder that `gradebox runtime list` shows"
            )

        _path = property(refuse)

    @functools.wraps(find)
    def find_as_hosted(resource_name: str, paths: list[str] | None = None) -> Any:
        named = _RESOURCE.fullmatch(data.normalize_resource_name(resource_name, True))
        if named and _OURS in (data.path if paths is None else paths):
            category, package, inner = named[1], named[2], named[3] or ""
            if package in _LACKING and not _is_present(package):
                return Lacking(package)
            if package in _BUNDLED:
                if not os.path.isdir(_OURS):
                    not_fetched("NLTK's data")
                if package == "punkt":
                    # NLTK itself loads these tables when it is asked for the pickles.
                    package, inner = "punkt_tab", inner.removeprefix("PY3").lstrip("/").removesuffix(".pickle")
                if os.path.exists(f"{_OURS}/{category}/{package}/{inner}"):
                    resource_name = f"{category}/{package}/{inner}"
        return find(resource_name, paths)

    data.find = find_as_hosted


def _is_present(package: str) -> bool:
    """Whether a folder that NLTK searches has it."""
    roots = filter(os.path.isdir, sys.modules["nltk.data"].path)
    places = (f"{root}/{category}/{package}" for root in roots for category in os.listdir(root))
    return any(os.path.exists(place) or os.path.exists(f"{place}.zip") for place in places)


def patch_download(downloader: Any) -> None:
    def download(self: object, info_or_id: Any = None, *_: object, raise_on_error: bool = False, **__: object) -> bool:
        for package in info_or_id if isinstance(info_or_id, (list, tuple)) else [info_or_id]:
            if package not in _BUNDLED + _LACKING and not _is_present(package):
                message = f"Error loading {package}: there is no network. `gradebox runtime list` shows where to put it"
                print(f"[nltk_data] {message}", file=sys.stderr)
                if raise_on_error:
                    raise ValueError(message)
                return False
        return True

    downloader.Downloader.download = download
    downloader.download = downloader._downloader.download


def patch_wordnet(wordnet: Any) -> None:
    reader = wordnet.WordNetCorpusReader
    init = reader.__init__

    def open_in_memory(self: Any, file: str) -> Any:
        """The reader keeps its files open for good, which a snapshot cannot."""
        with self.root.join(file).open() as stream:
            return sys.modules["nltk.data"].SeekableUnicodeStreamReader(io.BytesIO(stream.read()), self.encoding(file))

    def init_without_map(self: Any, root: object, omw_reader: object) -> None:
        """`map30` takes seconds to make, and only other languages need it."""
        self.map_wn = lambda: None
        init(self, root, omw_reader)
        del self.map_wn, self.map30

    reader.open, reader.__init__ = open_in_memory, init_without_map
    reader.map30 = functools.cached_property(reader.map_wn)
    reader.map30.__set_name__(reader, "map30")
