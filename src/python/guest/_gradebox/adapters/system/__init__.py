"""What scripts expect of an operating system: threads, signals and processes.

`scheduler` runs threads in turns and does all waiting. The other modules supply the low-level pieces that the
build lacks, so that the real standard library runs on top of them.
"""

from importlib import import_module

from _gradebox.hooks import after_import

_PATCHES = {
    "queue": "threads:patch_queue",
    "ctypes": "threads:patch_ctypes",
    "concurrent.futures.thread": "thread_pool:patch",
    "subprocess": "commands:patch_subprocess",
    "shutil": "commands:patch_shutil",
    "multiprocessing": "forking:patch",
    "asyncio": "event_loop:patch",
    "sqlite3": "databases:patch",
}


def install() -> None:
    for name in ("threads", "signals", "descriptors", "processes", "commands"):
        import_module(f"{__name__}.{name}").install()
    for module, patch in _PATCHES.items():
        after_import(module, f"{__name__}.{patch}")
    import_module(f"{__name__}.warm").exercise()
