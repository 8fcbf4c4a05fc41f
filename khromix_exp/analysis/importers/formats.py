"""A file as a sheet, however it was saved."""

import csv
import gzip
import io
import json
import re
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, Final

import numpy as np
import pandas as pd

from khromix_exp.analysis.importers.cells import (
    NotTrialsError,
    Row,
    Sheet,
    as_text,
    sheet_of_columns,
    sheet_of_rows,
)
from khromix_exp.analysis.importers.names import is_familiar, plain
from khromix_exp.analysis.importers.tools import native_log
from khromix_exp.analysis.limits import LIMITS, check_limit
from khromix_exp.errors import KhromixError
from khromix_exp.files.text import read_text

FOREIGN: Final = (".xls", ".ods", ".sav", ".dta", ".psydat", ".mat", ".rds", ".rdata", ".zip")
_DELIMITERS: Final = ",;\t| "
_TITLE_LINES: Final = 100
_UNPACKED: Final = "MB in a workbook or JSON file, unpacked"


def read_sheet(
    path: Path, named: Collection[str] = (), sheet_name: str | None = None, no_header: bool = False
) -> Sheet:
    """Read CSV, TSV, xlsx or jsPsych's JSON. Columns `named` by the user help find the header."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    wanted = {plain(name) for name in named}
    if suffix in (".xlsx", ".xlsm"):
        return _workbook(path, wanted, sheet_name, no_header)
    if suffix in FOREIGN:
        raise KhromixError(f"{path}: {suffix} files cannot be read. Save it as CSV or xlsx.")
    text = (
        "" if native_log(path) else _unpacked(path) if path.suffix == ".gz" else _text(path, path)
    )
    if advice := native_log(path, text):
        raise NotTrialsError(advice)
    return _json(path, text) if suffix == ".json" else _delimited(path, text, wanted, no_header)


def _unpacked(path: Path) -> str:
    try:
        with gzip.open(path) as packed:
            raw = packed.read(LIMITS["MB of tables"] * 10**6 + 10**6)
    except (OSError, EOFError, zlib.error) as error:
        raise KhromixError(f"{path} cannot be unpacked: {error}.") from error
    check_limit("MB of tables", len(raw) / 1e6, f"{path}, unpacked")
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, path.stem)).write_bytes(raw)
        return _text(copy, path)


def _text(file: Path, path: Path) -> str:
    text = read_text(file)
    if "\0" in text[:2]:  # UTF-16 with no byte-order mark
        with suppress(UnicodeDecodeError):
            text = file.read_bytes().decode("utf-16-be" if text[0] == "\0" else "utf-16-le")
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


def _delimited(path: Path, text: str, wanted: Collection[str], no_header: bool) -> Sheet:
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
    if no_header:
        top = next((n for n, line in enumerate(top_lines) if line.strip()), 0)
        delimiter = max(_DELIMITERS, key=lambda mark: _evenness(top_lines[top:], mark))
    else:
        places = [(top, mark) for top in range(len(top_lines)) for mark in _DELIMITERS]
        top, delimiter = max(places, key=likeness)
        if not top and (sheet := _regular(path, text, delimiter)):
            return sheet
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

    return sheet_of_rows(path, rows(), ragged=False, no_header=no_header)


def _evenness(lines: list[str], mark: str) -> tuple[bool, int]:
    """Rank a delimiter that every line has. A comma may be a decimal mark, so it comes late."""
    return all(mark in line.strip() for line in lines if line.strip()), " ,|;\t".index(mark)


def _regular(path: Path, text: str, delimiter: str) -> Sheet | None:
    """Read a table with one whole row on each line through pandas, which is five times as fast."""
    lines = text.count("\n") + (not text.endswith("\n"))
    marks = next(_lines(text)).count(delimiter)
    if delimiter == " " or text.count(delimiter) != marks * lines or marks >= LIMITS["columns"]:
        return None
    with suppress(ValueError):
        table = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=delimiter,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
        if table.shape == (lines, marks + 1):
            columns = [pd.factorize(own.to_numpy()) for _, own in table.items()]
            header = [str(name).strip() for name in table.iloc[0]]
            return sheet_of_columns(path, header, np.arange(1, lines + 1), columns)
    return None


def _workbook(
    path: Path, wanted: Collection[str], sheet_name: str | None, no_header: bool
) -> Sheet:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as packed:
            size = sum(part.file_size for part in packed.infolist())
        check_limit(_UNPACKED, size / 1e6, path, "Save it as CSV.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles, which we do not read
            with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
                name, rows = _worksheet(path, book, wanted, sheet_name, no_header)
                sheet = sheet_of_rows(path, rows, ragged=True, no_header=no_header)
    except (OSError, zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise KhromixError(
            f"{path} cannot be read as a workbook ({error}). Save it again, as xlsx or CSV."
        ) from error
    sheet.notes.append(f"sheet: {name}")
    return sheet


def _worksheet(
    path: Path, book: Any, wanted: Collection[str], sheet_name: str | None, no_header: bool
) -> tuple[str, Iterator[Row]]:
    found: dict[str, Iterator[Row]] = {}
    for page in book.worksheets:
        if sheet_name is None or page.title.casefold() == sheet_name.casefold():
            page.reset_dimensions()  # some programs record a wrong size, which would cut rows off
            rows = enumerate(([*map(as_text, row)] for row in page.iter_rows(values_only=True)), 1)
            top_rows = list(islice(rows, _TITLE_LINES))
            scores = [any(row) if no_header else _familiarity(row, wanted) for _, row in top_rows]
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
    rows = ([as_text(record.get(name)) for name in names] for record in records)
    return sheet_of_rows(path, enumerate(chain([names], rows)), ragged=True)
