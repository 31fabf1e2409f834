"""WASI's `setlocale` accepts any name and changes nothing. A stock Linux image has only the C locale, and says so."""

from types import ModuleType

_INSTALLED = {"", "c", "posix", "c.utf-8", "c.utf8"}


def patch(locale: ModuleType) -> None:
    native = locale._setlocale

    def set_locale(category: int, name: str | None = None) -> str:
        # What it gives for `LC_ALL` lists the categories, and may be passed back.
        if name and not _INSTALLED.issuperset(name.lower().split(";")):
            raise locale.Error("unsupported locale setting")
        return str(native(category, name))

    vars(locale)["_setlocale"] = set_locale
