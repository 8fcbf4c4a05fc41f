"""Writing tables for other people's programs."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final

import numpy as np
import pandas as pd

from khromix_exp.errors import KhromixError
from khromix_exp.files.formulas import guarded_unless_number

_ROWS_AT_ONCE: Final = 50_000


def write_table(
    table: pd.DataFrame,
    path: Path,
    *,
    decimal_comma: bool = False,
    delimiter: str = ",",
    missing: str = "",
) -> None:
    """Write CSV in which a spreadsheet takes no text for a formula."""

    def as_text(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.10g}".replace(".", "," if decimal_comma else ".")
        return guarded_unless_number(value) if isinstance(value, str) else str(value)

    # Excel needs the byte-order mark to read UTF-8.
    encoding, delimiter = ("utf-8-sig", ";") if decimal_comma else ("utf-8", delimiter)
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        writer.writerow(map(as_text, table.columns))
        for start in range(0, len(table), _ROWS_AT_ONCE):
            columns = []
            for _, column in table.iloc[start : start + _ROWS_AT_ONCE].items():
                # Formatting each distinct value once is several times faster than to_csv().
                codes, values = pd.factorize(column)
                texts = np.array([*map(as_text, values.tolist()), missing], dtype=object)
                columns.append(texts[codes].tolist())
            writer.writerows(zip(*columns, strict=True))


@contextmanager
def writing(out: Path) -> Iterator[None]:
    """Turn a failure to write into advice."""
    try:
        yield
    except OSError as error:
        raise KhromixError(
            f"Cannot write {error.filename2 or error.filename or out}: {error.strerror}. Close "
            "the file if it is open, or choose another --out."
        ) from error
