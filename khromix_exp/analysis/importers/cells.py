"""A table of text, whatever it was read from."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, Final

import numpy as np
import pandas as pd

from khromix_exp.analysis.limits import check_limit
from khromix_exp.errors import KhromixError
from khromix_exp.files.formulas import unguarded

_CELLS_AT_ONCE: Final = 400_000

Row = tuple[int, Sequence[str]]


class NotTrialsError(KhromixError):
    """The file holds something else, such as notes or a list of stimuli."""


@dataclass(eq=False)
class Sheet:
    """`cells` is indexed by line. `notes` say how it was read, `warnings` what looks wrong.

    `name` stands for a participant or session where no column does, and `speakers` for each row's
    participant. `unread` columns hold conditions beyond ours. `task_names` may be several tasks.
    """

    path: Path
    cells: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    name: str = "1"
    speakers: Any = None
    unread: set[str] = field(default_factory=set)
    task_names: dict[str, list[str]] = field(default_factory=dict)

    @cached_property
    def starred(self) -> set[str]:
        """The values that hold a *, which a label then takes as they stand."""
        values = (value for _, column in self.cells.items() for value in column.unique().tolist())
        return {value.casefold() for value in values if "*" in value}

    def refuse(self, cells: "pd.Series[Any]", advice: str) -> KhromixError:
        """Return the error for the first of some bad cells."""
        return KhromixError(
            f"{self.path}, line {cells.index[0]}: {cells.name} is {cells.iloc[0][:60]!r}. {advice}"
        )


def frame_sheet(frame: pd.DataFrame) -> Sheet:
    """Treat a DataFrame as the file that it would be saved as."""
    path = Path("DataFrame")
    check_limit("rows", len(frame), path)
    columns = {}
    for name, (_, column) in zip(_distinct(map(str, frame.columns)), frame.items(), strict=True):
        codes, values = pd.factorize(column)
        columns[name] = pd.Series([*map(as_text, values.tolist()), ""]).array.take(codes)
    return Sheet(path, pd.DataFrame(columns, np.arange(1, len(frame) + 1)))


def as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def sheet_of_rows(path: Path, rows: Iterator[Row], ragged: bool, no_header: bool = False) -> Sheet:
    """The first row is the header. Where rows are `ragged`, their length means nothing."""
    if no_header:
        top = list(islice(rows, 100))
        longest = max(len(row) for _, row in top)
        rows = chain([(0, [str(place + 1) for place in range(longest)])], top, rows)
    header = [name.strip() for name in next(rows)[1]]
    check_limit("columns", len(header), path)
    width, short_lines = len(header), []
    named = max((place + 1 for place, name in enumerate(header) if name), default=0)
    if not named:
        raise NotTrialsError(f"{path} has no row of column names.")

    def fitted(line: int, row: Sequence[str]) -> Sequence[str]:
        if not ragged and len(row) > width and "".join(row[named:]).strip():
            raise KhromixError(
                f"{path}, line {line}: {len(row)} cells under {named} column names. A decimal "
                "comma, or a delimiter inside a cell, needs quotation marks around the cell."
            )
        # Gorilla ends each file with these words.
        if not ragged and len(row) < named and "".join(row).strip() not in ("", "END OF FILE"):
            short_lines.append(line)
        return [*row, *[""] * (width - len(row))][:width]

    lines: list[int] = []
    blocks = [np.empty((0, width), dtype=object)]
    while batch := list(islice(rows, _CELLS_AT_ONCE // width)):
        lines += [line for line, _ in batch]
        flat = chain.from_iterable(r if len(r) == width else fitted(n, r) for n, r in batch)
        # Equal cells share one string, which keeps a large file small in memory.
        codes, values = pd.factorize(np.array(list(flat), dtype=object))
        blocks.append(values[codes].reshape(-1, width))
    columns = [pd.factorize(column) for column in np.concatenate(blocks).T]
    sheet = sheet_of_columns(path, header, np.array(lines, dtype=int), columns, not no_header)
    if short_lines:
        sheet.warnings.append(
            f"{len(short_lines)} of the rows have fewer cells than the header, the first on line "
            f"{short_lines[0]}. The missing cells count as empty. Was the file cut off?"
        )
    return sheet


def sheet_of_columns(
    path: Path, header: Sequence[str], lines: Any, columns: Sequence[Any], headed: bool = True
) -> Sheet:
    """Each column is its codes and their texts. Empty rows go, and so do repeats of the header."""
    texts = [pd.Series([*map(_clean, values.tolist()), ""]) for _, values in columns]
    empty, heading = np.ones(len(lines), dtype=bool), np.full(len(lines), headed)
    for name, own, (codes, _) in zip(header, texts, columns, strict=True):
        empty &= own.eq("").to_numpy()[codes]
        heading &= own.eq(_clean(name)).to_numpy()[codes]
    kept = ~empty & ~heading
    cells = {
        name: own.array.take(codes[kept])
        for name, given, own, (codes, _) in zip(
            _distinct(header), header, texts, columns, strict=True
        )
        if given or own.ne("").any()
    }
    return Sheet(path, pd.DataFrame(cells, lines[kept]))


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
