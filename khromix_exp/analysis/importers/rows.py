"""Setting aside the rows that the user did not choose, or that are no first answer to a trial."""

from dataclasses import dataclass
from typing import Any, Final

import numpy as np
import pandas as pd

from khromix_exp.analysis.importers.cells import Sheet
from khromix_exp.analysis.importers.columns import matching, named
from khromix_exp.analysis.importers.hints import Hints
from khromix_exp.analysis.importers.tools import layout
from khromix_exp.analysis.importers.values import each
from khromix_exp.analysis.levels import Chooser

_KINDS: Final = ("not_chosen", "not_a_trial", "later_attempt")


@dataclass(frozen=True, eq=False)
class SetAside:
    """`kinds` says why each row of `cells` is out. `silent` marks the rest's time-outs."""

    cells: pd.DataFrame
    kinds: Any
    silent: Any
    columns: dict[str, str]


def set_aside(sheet: Sheet, hints: Hints, chooser: Chooser) -> SetAside:
    """Take those rows out of the sheet, so that nothing in them can mislead or stop the reading."""
    cells = sheet.cells
    nowhere = pd.Series(False, cells.index)
    known = {name: cells[theirs] for name in hints.choosing if (theirs := named(sheet, name))}
    unchosen, other, later = nowhere | chooser.unchosen(known), nowhere, nowhere
    if tool := layout(cells):
        other = ~(tool.answered | tool.silent)
        sheet.notes.append(tool.note)
    for name in matching(sheet, "attempt(nr|no|num|number)?"):
        numbers = each(cells[name], lambda cell: float(cell) if cell.isdecimal() else np.nan, float)
        asked_for = name in [named(sheet, own) for own in hints.named]
        first = numbers[~unchosen & ~other].min()
        # A count from 0 may also be a count of the answers given, so 1 is never a later one.
        if (later := numbers.gt(max(1, first)) & (not asked_for)).any():
            sheet.notes.append(f"{name}: only the first attempt counts")
    out = unchosen | other | later
    kinds = np.select([own[out] for own in (unchosen, other, later)], _KINDS, "")
    sheet.cells = cells[~out] if out.any() else cells
    silent = (tool.silent if tool else nowhere)[~out]
    return SetAside(cells[out], kinds, silent, tool.columns if tool else {})
