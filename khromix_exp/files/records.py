"""Reading a table a row at a time, so that it may be far larger than memory."""

import codecs
import csv
import json
import re
import statistics
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Final, TextIO

from khromix_exp.errors import KhromixError, trying_to

LARGEST_ROW: Final = 200_000_000

_TOP_ROWS: Final = 21
_CHUNK: Final = 2**20
# Arrays may follow one another, as in the results of JATOS.
_BETWEEN_OBJECTS: Final = re.compile(r"[\s,\[\]]*")
# Thousands that cannot be decimals: their mark is a space, or comes twice, or another follows.
_GROUPED: Final = re.compile(
    r"(?!-?\d+[.,]\d+$)(?P<whole>-?[1-9]\d{0,2}(?P<mark>[.,'\s])\d{3}(?:(?P=mark)\d{3})*)"
    r"(?:(?!(?P=mark))[.,](?P<part>\d+))?"
)

_Line = tuple[int, Sequence[str]]


@dataclass(frozen=True)
class Record:
    """A row's text by the file's own column names. In JSON, `line` counts objects."""

    line: int
    cells: dict[str, str]
    decimal_comma: bool = False

    def number(self, column: str) -> str:
        """Return a cell with a decimal point. Among commas, "1,234" is unclear and is left."""
        cell = self.cells.get(column, "")
        if grouped := _GROUPED.fullmatch(cell):
            return re.sub(r"[^0-9-]", "", grouped["whole"]) + "." + (grouped["part"] or "0")
        unclear = not self.decimal_comma and re.fullmatch(r"-?[1-9][0-9]{0,2},[0-9]{3}", cell)
        return cell if unclear else cell.replace(",", ".")


def plain(name: str) -> str:
    """Return a column's name without its capitals, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def read_records(path: Path) -> Iterator[Record]:
    """Read CSV, TSV, xlsx or JSON, told apart by content. Titles and empty rows are passed."""
    with trying_to("read", path):
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            yield from _workbook(path)
            return
        with path.open(encoding=_encoding(path), errors="replace") as file:
            is_json = re.match(r'[\s\[]*(\{\s*["}]|\]\s*$)', file.read(1000))
            file.seek(0)
            yield from _objects(path, file) if is_json else _delimited(path, file)


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return "utf-16"
        file.seek(0)
        decoder = codecs.getincrementaldecoder("utf-8")()
        try:
            while chunk := file.read(_CHUNK):
                decoder.decode(chunk)
        except UnicodeDecodeError:
            return "cp1252"
    return "utf-8-sig"


def _delimited(path: Path, file: TextIO) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_ROW))

    def lines(delimiter: str) -> Iterator[_Line]:
        file.seek(0)
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=delimiter != "\t")
        try:
            yield from ((reader.line_num, row) for row in reader if any(map(str.strip, row)))
        except csv.Error as error:
            raise KhromixError(f"{path}, line {reader.line_num}: {error}.") from error

    def evenness(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(row) for _, row in islice(lines(delimiter), _TOP_ROWS) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    delimiter = max(",;\t", key=evenness)
    yield from _under_header(path, lines(delimiter), decimal_comma=delimiter != ",")


def _under_header(path: Path, lines: Iterator[_Line], decimal_comma: bool) -> Iterator[Record]:
    top = list(islice(lines, _TOP_ROWS))
    if not top:
        return
    # A title fills far fewer cells than a row. R and pandas leave the first column unnamed.
    filled = [1 + sum(bool(cell.strip()) for cell in row[1:]) for _, row in top]
    usual = statistics.median_high(filled)
    place = next(index for index, count in enumerate(filled) if 2 * count > usual)
    header = [_text(name) for name in top[place][1]]
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise KhromixError(f"{path}, line {top[place][0]}: two columns are named {twice[0]!r}.")
    for line, row in chain(top[place + 1 :], lines):
        cells = [_text(cell) for cell in row]
        if any(cells[len(header) :]):
            raise KhromixError(f"{path}, line {line}: {len(row)} cells under {len(header)} names.")
        # Files that were joined end to end repeat the header.
        if cells != header:
            named = zip(header, chain(cells, [""] * len(header)), strict=False)
            yield Record(line, {name: cell for name, cell in named if name}, decimal_comma)


def _workbook(path: Path) -> Iterator[Record]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as packed:
            if sum(part.file_size for part in packed.infolist()) > LARGEST_ROW:
                raise KhromixError(f"{path} is too large a workbook. Save it as CSV.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles, which we do not read
            with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
                book.worksheets[0].reset_dimensions()
                rows = [[*map(_text, row)] for row in book.worksheets[0].values]
    except (zipfile.BadZipFile, LookupError, ValueError, SyntaxError) as error:
        raise KhromixError(f"{path} cannot be read as a workbook. Save it as CSV.") from error
    return _under_header(path, (line for line in enumerate(rows, 1) if any(line[1])), False)


def _objects(path: Path, file: TextIO) -> Iterator[Record]:
    rows = chain.from_iterable(map(_rows_in, _values(path, file)))
    return (Record(number, dict(_flat(row))) for number, row in enumerate(rows, 1))


def _values(path: Path, file: TextIO) -> Iterator[dict[str, Any]]:
    text, place, count, decoder = "", 0, 0, json.JSONDecoder()
    while True:
        place += len(found[0]) if (found := _BETWEEN_OBJECTS.match(text, place)) else 0
        try:
            value, place = decoder.raw_decode(text, place)
        except (ValueError, RecursionError):
            value, text, place = None, text[place:], 0
            more = file.read(max(_CHUNK, len(text))) if len(text) < LARGEST_ROW else ""
            if not text and not more:
                return
            text += more
            if more:
                continue
        count += 1
        if not isinstance(value, dict):
            raise KhromixError(
                f"{path}: its JSON object {count} is damaged, cut off, or over "
                f"{LARGEST_ROW // 10**6} MB. It must be a list of trials, as jsPsych saves them."
            )
        yield value


def _rows_in(value: dict[str, Any]) -> Iterable[dict[str, Any]]:
    """The trials may be wrapped in an object, whose other entries then hold for all."""
    for name in ("trials", "data"):
        rows = value.get(name)
        if isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows):
            shared = {key: one for key, one in value.items() if not isinstance(one, list)}
            return (shared | row for row in rows)
    return [value]


def _flat(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in row.items():
        if isinstance(value, dict) and not prefix:
            yield from _flat(value, f"{name}.")
        else:
            yield _text(prefix + name), _text(value)


def _text(value: object) -> str:
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False)
    text = "" if value is None else str(value).strip()
    if text.isascii():
        return text
    # JSON can hold half of a character, which no file could store.
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())
