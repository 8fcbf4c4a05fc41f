"""Naming a folder for a C library that cannot open a path with a letter such as é on Windows."""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_moving = threading.RLock()


@contextmanager
def narrow_name(folder: Path) -> Iterator[str]:
    """Give an ASCII name of the folder, which holds only inside the `with` block."""
    name = str(folder)
    if sys.platform != "win32" or name.isascii():
        yield name
    elif (short := _short_name(name)) and short.isascii():
        yield short
    else:
        # The drive keeps no short names. From inside, a folder needs no name at all.
        with _moving:
            before = Path.cwd()
            os.chdir(folder)
            try:
                yield "."
            finally:
                os.chdir(before)


def _short_name(name: str) -> str:
    short = ctypes.create_unicode_buffer(32_768)
    if sys.platform == "win32":
        ctypes.windll.kernel32.GetShortPathNameW(name, short, len(short))
    return short.value
