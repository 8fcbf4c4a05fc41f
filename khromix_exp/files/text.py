"""Reading text files and tables as editors and spreadsheets save them."""

import codecs
import csv
import io
import re
import unicodedata
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from khromix_exp.errors import KhromixError, trying_to

LARGEST_BYTES: Final = 1_000_000_000


@dataclass(frozen=True)
class Table:
    """`rows` maps each line's number to its cells by column name."""

    columns: list[str]
    rows: dict[int, dict[str, str]]
    delimiter: str
    typed_names: dict[str, str] = field(default_factory=dict)


def read_text(path: Path, largest_bytes: int = LARGEST_BYTES) -> str:
    """Return the text of a UTF-8, UTF-16 or Windows-1252 file, with plain line ends."""
    with trying_to("read", path):
        if path.stat().st_size > largest_bytes:
            raise KhromixError(f"{path} is too large: the limit is {largest_bytes / 1e6:g} MB.")
        raw = path.read_bytes()
    is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if is_utf16 else ("utf-8-sig", "cp1252"):
        try:
            return raw.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError:
            continue
    raise KhromixError(f"{path} is not text in a known encoding. Save it as UTF-8.")


def read_rows(
    path: Path, key_column: str, largest_bytes: int = LARGEST_BYTES, *, appended: bool = False
) -> Table:
    """Read the table whose header has `key_column`, past any title and empty rows.

    In a file that is `appended` to, a last row that a power cut tore is left out with a warning.
    """
    return parse_rows(read_text(path, largest_bytes), path, key_column, appended=appended)


def plain_name(column: str) -> str:
    """Spell a column's name as `Table` does."""
    return re.sub(r"[\s-]+", "_", column.strip().lower())


def parse_rows(text: str, path: Path, key_column: str, *, appended: bool = False) -> Table:
    lines = unicodedata.normalize("NFC", text).split("\n")
    spellings = re.escape(plain_name(key_column)).replace("_", "[_ -]+")
    key = re.compile(rf'(^|[,;\t])[\s"]*{spellings}[\s"]*([,;\t]|$)', re.IGNORECASE)
    top = next((index for index, line in enumerate(lines) if key.search(line)), None)
    if top is None:
        raise KhromixError(f"{path} has no header with the column {key_column}.")
    delimiter = max(",;\t", key=lines[top].count)
    body = io.StringIO("\n".join(lines[top:]))
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=delimiter != "\t")
    rows: dict[int, list[str]] = {}
    try:
        typed = [name.strip() for name in next(reader)]
        header = [plain_name(name) for name in typed]
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                rows[top + reader.line_num] = cells
    except csv.Error as error:
        raise KhromixError(f"{path}, line {top + reader.line_num}: {error}.") from error
    columns = [name for name in header if name]
    if len(set(columns)) < len(columns):
        raise KhromixError(f"{path}, line {top + 1}: two columns have one name.")

    width = header.index(columns[-1]) + 1
    last = rows.get(len(lines))
    if appended and last and (len(last) < width or not last[width - 1]):
        del rows[len(lines)]
        warnings.warn(f"{path}: its last row was cut off, and is left out.", stacklevel=2)
    for line, cells in rows.items():
        if len(cells) < width or any(cells[len(header) :]):
            raise KhromixError(f"{path}, line {line}: {len(cells)} cells under {width} columns.")
    named = {
        line: {name: cell for name, cell in zip(header, cells, strict=False) if name}
        for line, cells in rows.items()
    }
    return Table(columns, named, delimiter, dict(zip(header, typed, strict=True)))
