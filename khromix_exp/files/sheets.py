"""Reading a table that a person made, as text, from CSV or a workbook."""

import csv
import datetime
import io
import warnings
import zipfile
from itertools import islice
from pathlib import Path
from typing import Any, Final

from khromix_exp.errors import KhromixError, trying_to
from khromix_exp.files.encodings import read_shown_text
from khromix_exp.files.text import Table, parse_rows

MOST_ROWS: Final = 10_000
MOST_COLUMNS: Final = 200

_LARGEST_BYTES: Final = 10_000_000
_LARGEST_UNPACKED_BYTES: Final = 100_000_000
# A sheet whose whole columns are formatted claims a million rows.
_MOST_BLANK_ROWS: Final = 1_000


def read_sheet(path: Path, key_column: str, sheet: str = "") -> Table:
    """Read the table whose header has `key_column`. In a workbook, `sheet` is the first if ""."""
    with trying_to("read", path), path.open("rb") as file:
        start = file.read(4)
    if start == b"\xd0\xcf\x11\xe0":
        raise KhromixError(f"{path} is an old or encrypted workbook. Save it as xlsx or CSV.")
    text = (
        _workbook(path, sheet) if start == b"PK\x03\x04" else read_shown_text(path, _LARGEST_BYTES)
    )
    # A no-break space cannot be seen, and would split one level into two.
    table = parse_rows(text.replace("\xa0", " "), path, key_column)
    if not 0 < len(table.rows) <= MOST_ROWS or len(table.columns) > MOST_COLUMNS:
        raise KhromixError(
            f"{path} has {len(table.rows)} rows and {len(table.columns)} columns. The limits are "
            f"1 to {MOST_ROWS} rows, and {MOST_COLUMNS} columns."
        )
    return table


def _workbook(path: Path, name: str) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > _LARGEST_UNPACKED_BYTES:
                raise KhromixError(f"{path} is too large: the limit is 100 MB when unpacked.")
        values, formulas = (_cells(path, name, computed) for computed in (True, False))
    except KhromixError:
        raise
    except Exception as error:  # openpyxl raises whatever a damaged file leads it to.
        raise KhromixError(
            f"{path} cannot be read as a workbook ({error}). Save it as xlsx or CSV."
        ) from error
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for row, typed in zip(values, formulas, strict=True):
        for cell, source in zip(row, typed, strict=True):
            uncomputed = source.data_type == "f" and cell.value is None and cell.data_type == "n"
            if uncomputed or cell.data_type == "e":
                raise KhromixError(
                    f"{path}, cell {source.coordinate}: {source.value} has no value. Correct it "
                    "in a spreadsheet, and save the file."
                )
        writer.writerow(map(_as_text, row))
    return text.getvalue()


def _cells(path: Path, name: str, computed: bool) -> list[Any]:
    from openpyxl import load_workbook

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        book = load_workbook(file, read_only=True, data_only=computed)
        shown = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if name and name not in book.sheetnames:
            raise KhromixError(f"{path} has no sheet {name!r}. It has: {', '.join(shown)}.")
        sheet = book[name or shown[0]]
        # Some programs state a wrong size, which would cut the table short.
        sheet.reset_dimensions()
        rows = sheet.iter_rows(max_col=MOST_COLUMNS + 1)
        kept = list(islice(rows, MOST_ROWS + _MOST_BLANK_ROWS))
        if any(cell.value is not None for row in islice(rows, MOST_ROWS) for cell in row):
            raise KhromixError(f"{path} has more than {MOST_ROWS} rows, which is the limit.")
    return kept


def _as_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        padded = set(cell.number_format) == {"0"} and value == int(value)
        return f"{int(value):0{len(cell.number_format)}}" if padded else f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
