"""A file as a table of text, however it was saved."""

import csv
import json
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, Final

import numpy as np
import pandas as pd

from khromix_exp.analysis.importers.names import is_familiar, plain
from khromix_exp.analysis.limits import LIMITS, check_limit
from khromix_exp.errors import KhromixError
from khromix_exp.files.formulas import unguarded
from khromix_exp.files.text import read_text

_DELIMITERS: Final = ",;\t| "
_TITLE_LINES: Final = 100
_CELLS_AT_ONCE: Final = 400_000
_UNPACKED: Final = "MB in a workbook or JSON file, unpacked"

Row = tuple[int, Sequence[str]]


class NotTrialsError(KhromixError):
    """The file holds something else, such as notes or a list of stimuli."""


@dataclass(eq=False)
class Sheet:
    """`cells` is indexed by line. `notes` say how it was read, `warnings` what looks wrong.

    `name` stands for a participant or session where no column does.
    """

    path: Path
    cells: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    name: str = "1"

    def refuse(self, cells: "pd.Series[Any]", advice: str) -> KhromixError:
        """Return the error for the first of some bad cells."""
        return KhromixError(
            f"{self.path}, line {cells.index[0]}: {cells.name} is {cells.iloc[0][:60]!r}. {advice}"
        )


def read_sheet(path: Path, named: Collection[str] = (), sheet_name: str | None = None) -> Sheet:
    """Read CSV, TSV, xlsx or jsPsych's JSON. Columns `named` by the user help find the header."""
    suffix, wanted = path.suffix.lower(), {plain(name) for name in named}
    if suffix in (".xlsx", ".xlsm"):
        return _workbook(path, wanted, sheet_name)
    if suffix in (".xls", ".ods", ".sav", ".psydat", ".edat2", ".edat3", ".mat", ".rds", ".zip"):
        raise KhromixError(f"{path}: {suffix} files cannot be read. Save it as CSV or xlsx.")
    text = _text(path)
    return _json(path, text) if suffix == ".json" else _delimited(path, text, wanted)


def frame_sheet(frame: pd.DataFrame) -> Sheet:
    """Treat a DataFrame as the file that it would be saved as."""
    path = Path("DataFrame")
    check_limit("rows", len(frame), path)
    columns = {}
    for place, (_, column) in enumerate(frame.items()):
        codes, values = pd.factorize(column)
        columns[place] = np.array([*map(_as_text, values.tolist()), ""], dtype=object)[codes]
    cells = pd.DataFrame(columns, np.arange(1, len(frame) + 1), dtype=object)
    return Sheet(path, cells.set_axis(_distinct(map(str, frame.columns)), axis=1))


def _text(path: Path) -> str:
    text = read_text(path)
    if "\0" in text[:2]:  # UTF-16 with no byte-order mark
        with suppress(UnicodeDecodeError):
            text = path.read_bytes().decode("utf-16-be" if text[0] == "\0" else "utf-16-le")
    if "\0" in text:
        raise KhromixError(f"{path} is not a text table. Save it as CSV or xlsx.")
    check_limit("rows", text.count("\n") - 1, path)
    return text


def _lines(text: str) -> Iterator[str]:
    # StringIO would copy the text at four bytes a letter.
    return (match.group() for match in re.finditer(r".*\n|.+", text))


def _familiarity(row: Iterable[str], wanted: Collection[str]) -> int:
    cells = set(islice(row, LIMITS["columns"]))
    return sum(is_familiar(cell) or (len(cell) < 200 and plain(cell) in wanted) for cell in cells)


def _delimited(path: Path, text: str, wanted: Collection[str]) -> Sheet:
    # jsPsych stores whole pages in a cell.
    csv.field_size_limit(max(csv.field_size_limit(), 2**24))
    top_lines = list(islice(_lines(text), _TITLE_LINES))

    def likeness(place: tuple[int, str]) -> tuple[bool, bool, int, int]:
        top, delimiter = place
        names = top_lines[top][:200_000].split(delimiter)
        below = "".join(islice(filter(str.strip, top_lines[top + 1 :]), 3)) or delimiter
        familiar = _familiarity(names, wanted) if len(names) > 1 and delimiter in below else 0
        # A title has spaces and familiar words too, so spaces are the last resort.
        return familiar > 1, delimiter != " ", familiar, len(names) - top

    if not text.strip():
        raise NotTrialsError(f"{path} is empty.")
    top, delimiter = max(
        ((top, mark) for top in range(len(top_lines)) for mark in _DELIMITERS), key=likeness
    )
    reader = csv.reader(
        islice(_lines(text), top, None), delimiter=delimiter, skipinitialspace=True, strict=True
    )

    def rows() -> Iterator[Row]:
        line = top + 1
        try:
            for row in reader:
                yield line, row
                line = top + reader.line_num + 1
        except csv.Error as error:
            raise KhromixError(
                f"{path}, line {line}: a quotation mark is out of place ({error})."
            ) from error

    return _sheet(path, rows(), ragged=False)


def _workbook(path: Path, wanted: Collection[str], sheet_name: str | None) -> Sheet:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as packed:
            size = sum(part.file_size for part in packed.infolist())
        check_limit(_UNPACKED, size / 1e6, path, "Save it as CSV.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles, which we do not read
            with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
                name, rows = _worksheet(path, book, wanted, sheet_name)
                sheet = _sheet(path, rows, ragged=True)
    except (OSError, zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise KhromixError(
            f"{path} cannot be read as a workbook ({error}). Save it again, as xlsx or CSV."
        ) from error
    sheet.notes.append(f"sheet: {name}")
    return sheet


def _worksheet(
    path: Path, book: Any, wanted: Collection[str], sheet_name: str | None
) -> tuple[str, Iterator[Row]]:
    found: dict[str, Iterator[Row]] = {}
    for page in book.worksheets:
        if sheet_name is None or page.title.casefold() == sheet_name.casefold():
            page.reset_dimensions()  # some programs record a wrong size, which would cut rows off
            rows = enumerate(([*map(_as_text, row)] for row in page.iter_rows(values_only=True)), 1)
            top_rows = list(islice(rows, _TITLE_LINES))
            scores = [_familiarity(row, wanted) for _, row in top_rows]
            if scores and (max(scores) > 1 or sheet_name or len(book.worksheets) == 1):
                found[page.title] = chain(top_rows[scores.index(max(scores)) :], rows)
    if len(found) != 1:
        cause = "several sheets that may hold" if found else "no sheet that seems to hold"
        raise KhromixError(
            f"{path} has {cause} the trials{f' named {sheet_name!r}' if sheet_name else ''}. "
            f"Choose with --sheet: {', '.join(found or book.sheetnames)}."
        )
    return found.popitem()


def _json(path: Path, text: str) -> Sheet:
    check_limit(_UNPACKED, len(text) / 1e6, path, "Save it as CSV.")
    try:
        records = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise KhromixError(f"{path} is not valid JSON: {error}.") from error
    if isinstance(records, dict):
        records = records.get("trials")
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise NotTrialsError(f"{path} is not a list of trials, as jsPsych saves them.")
    names = list(dict.fromkeys(name for record in records for name in record))
    rows = ([_as_text(record.get(name)) for name in names] for record in records)
    return _sheet(path, enumerate(chain([names], rows)), ragged=True)


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def _sheet(path: Path, rows: Iterator[Row], ragged: bool) -> Sheet:
    """The first row is the header. Where rows are `ragged`, their length means nothing."""
    header = [name.strip() for name in next(rows)[1]]
    check_limit("columns", len(header), path)
    while header and not header[-1]:
        header.pop()
    width, short_lines = len(header), []
    if not width:
        raise NotTrialsError(f"{path} has no row of column names.")

    def fitted(line: int, row: Sequence[str]) -> Sequence[str]:
        if not ragged and "".join(row[width:]).strip():
            raise KhromixError(
                f"{path}, line {line}: {len(row)} cells under {width} column names. A decimal "
                "comma, or a delimiter inside a cell, needs quotation marks around the cell."
            )
        if not ragged and len(row) < width and "".join(row).strip():
            short_lines.append(line)
        return [*row, *[""] * (width - len(row))][:width]

    lines: list[int] = []
    blocks = [np.empty((0, width), dtype=object)]
    while batch := list(islice(rows, _CELLS_AT_ONCE // width)):
        lines += [line for line, _ in batch]
        flat = chain.from_iterable(r if len(r) == width else fitted(n, r) for n, r in batch)
        # Equal cells share one string, which keeps a large file small in memory.
        codes, values = pd.factorize(np.array(list(flat), dtype=object))
        blocks.append(np.array([*map(_clean, values)], dtype=object)[codes].reshape(-1, width))
    cells = np.concatenate(blocks)
    # Files that were joined end to end repeat the header.
    filled = (cells != "").any(axis=1) & (cells != np.array(header, dtype=object)).any(axis=1)
    table = pd.DataFrame(cells[filled], np.array(lines)[filled], _distinct(header), dtype=object)
    sheet = Sheet(path, table)
    if short_lines:
        sheet.warnings.append(
            f"{len(short_lines)} of the rows have fewer cells than the header, the first on line "
            f"{short_lines[0]}. The missing cells count as empty. Was the file cut off?"
        )
    return sheet


def _clean(cell: str) -> str:
    return unguarded(unicodedata.normalize("NFC", cell.strip()))


def _distinct(names: Iterable[str]) -> list[str]:
    """Mark a repeated name with stars, so that it stays a rival of the first."""
    distinct: dict[str, None] = {}
    for place, name in enumerate(names, 1):
        name = name or f"({place})"
        while name in distinct:
            name += "*"
        distinct[name] = None
    return list(distinct)
