"""Stands in for what glibc, OpenSSL, libyaml and the processor's floating-point flags give native Python."""

from types import ModuleType

from ...hooks import after_import

_YAML_CLASSES = (
    "BaseLoader",
    "SafeLoader",
    "FullLoader",
    "UnsafeLoader",
    "Loader",
    "BaseDumper",
    "SafeDumper",
    "Dumper",
)


def install() -> None:
    after_import("time", f"{__name__}.strftime:patch")
    after_import("hashlib", f"{__name__}.hashes:patch")
    after_import("locale", f"{__name__}.locales:patch")
    after_import("socket", f"{__name__}.addresses:patch")
    after_import("numpy", f"{__name__}.float_flags:patch")
    after_import("yaml", f"{__name__}:name_c_loaders")


def name_c_loaders(yaml: ModuleType) -> None:
    for name in _YAML_CLASSES:
        setattr(yaml, f"C{name}", getattr(yaml, name))
    vars(yaml)["__with_libyaml__"] = True
