"""Where a recording's bytes are: in a file of their own, or in a cell of a table."""

import hashlib
import io
import tempfile
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

from khromix_exp.errors import trying_to


@dataclass(frozen=True)
class Embedded:
    """`path` is the table's, with #ROW after it."""

    path: Path
    read: Callable[[], bytes]

    def __str__(self) -> str:
        return str(self.path)

    def open(self, mode: str) -> BinaryIO:
        return io.BytesIO(self.read())


Source = Path | Embedded


class Spool:
    """Keeps bytes out of memory, in a file that the system removes even if we are killed."""

    def __init__(self) -> None:
        self._file: BinaryIO | None = None
        self._lock = threading.Lock()

    def keep(self, content: bytes) -> Callable[[], bytes]:
        """Return a function that gives `content` back."""
        with self._lock, trying_to("write in", Path(tempfile.gettempdir())):
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            start = self._file.seek(0, io.SEEK_END)
            self._file.write(content)
            return partial(self._read, self._file, start, len(content))

    def _read(self, file: BinaryIO, start: int, size: int) -> bytes:
        with self._lock:
            file.seek(start)
            return file.read(size)


def fingerprint(source: Source) -> str:
    """Name a recording by its content. The letter in front keeps it text in a spreadsheet."""
    digest = hashlib.sha256()
    try:
        with source.open("rb") as stream:
            while chunk := stream.read(2**20):
                digest.update(chunk)
    except OSError:
        return "none"
    return f"s{digest.hexdigest()[:16]}"
