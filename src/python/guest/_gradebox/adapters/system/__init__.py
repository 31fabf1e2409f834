"""What scripts expect of an operating system: threads, signals and processes."""

from importlib import import_module


def install() -> None:
    import_module(f"{__name__}.program")
