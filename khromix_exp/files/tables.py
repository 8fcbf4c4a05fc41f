"""Writing tables for other people's programs."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

import numpy as np
import pandas as pd

from khromix_exp.errors import KhromixError
from khromix_exp.files.formulas import guarded_unless_number

_ROWS_AT_ONCE: Final = 250_000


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
    special = re.compile(f'["\n\r{re.escape(delimiter)}]')

    def quoted(text: str) -> str:
        alone = not text and table.shape[1] == 1  # or the row would pass for an empty line
        return '"' + text.replace('"', '""') + '"' if alone or special.search(text) else text

    def cells(column: "pd.Series[Any]") -> Any:
        # Formatting each distinct value once is several times faster than to_csv().
        codes, values = pd.factorize(column)
        if values.dtype.kind == "f" and not decimal_comma:
            texts = list(map("{:.10g}".format, values.tolist()))
        elif values.dtype.kind in "iu":
            texts = list(map(str, values.tolist()))
        else:
            texts = [quoted(as_text(value)) for value in values.tolist()]
        texts += [quoted(missing)] * bool((codes < 0).any())
        return codes % len(texts), texts

    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        file.write(delimiter.join(quoted(as_text(name)) for name in table.columns) + "\n")
        for start in range(0, len(table), _ROWS_AT_ONCE):
            part = table.iloc[start : start + _ROWS_AT_ONCE]
            columns = _merged((cells(own) for _, own in part.items()), delimiter)
            file.write("\n".join(map(delimiter.join, zip(*columns, strict=True))) + "\n")


def _merged(columns: Iterable[tuple[Any, list[str]]], delimiter: str) -> list[list[str]]:
    """Return each column's texts. Neighbours with few values become one, so less is to join."""
    merged: list[tuple[Any, list[str]]] = []
    for codes, texts in columns:
        if merged and len(merged[-1][1]) * len(texts) <= len(codes) // 10:
            earlier, starts = merged.pop()
            codes = earlier * len(texts) + codes
            texts = [start + delimiter + text for start in starts for text in texts]
        merged.append((codes, texts))
    return [np.array(texts, dtype=object)[codes].tolist() for codes, texts in merged]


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
