"""Which rows are practice."""

from collections.abc import Iterator, Mapping
from typing import Any, Final

import pandas as pd

from khromix_exp.analysis.importers import names
from khromix_exp.analysis.importers.cells import Sheet
from khromix_exp.analysis.importers.columns import matching
from khromix_exp.analysis.importers.hints import Hints
from khromix_exp.analysis.importers.labels import Label
from khromix_exp.analysis.importers.values import TRUTH, each, filled
from khromix_exp.errors import KhromixError

_STAGES: Final = ("practice", "block", "task", "congruency", "transition", "session")


def read_practice(sheet: Sheet, found: Mapping[str, str], hints: Hints) -> "pd.Series[bool]":
    cells = sheet.cells
    marks: dict[str, Any] = {}
    if "practice" not in hints.columns:
        stages = [found[ours] for ours in _STAGES[1:] if ours in found]
        for name in dict.fromkeys([*matching(sheet, names.STAGE), *stages]):
            marks[name] = each(cells[name], names.says_practice, bool)
        # PsychoPy fills a loop's counter only on that loop's rows.
        for name in matching(sheet, ".*this(trial)?n"):
            if names.PRACTICE.search(name):
                marks[name] = filled(cells[name])
    labelled = list(_labelled(sheet, found, hints))
    # A label on the practice column says what its codes mean, so 1 need not mean yes.
    if "practice" in found and found["practice"] not in [name for name, _ in labelled]:
        marks[found["practice"]] = each(
            cells[found["practice"]],
            lambda cell: TRUTH.get(cell.lower(), names.says_practice(cell)),
            bool,
        )
    practice, used = pd.Series(False, cells.index), dict[str, None]()
    for name, marked in [*labelled, *marks.items()]:
        if (marked & ~practice).any():
            used[f"{name} marks the practice"] = None
            practice |= marked
    sheet.notes += used
    return practice


def _labelled(sheet: Sheet, found: Mapping[str, str], hints: Hints) -> Iterator[tuple[str, Any]]:
    for label in hints.labels.all:
        if label.meaning != "practice":
            continue
        marks = {}
        for name in _columns_for(label, sheet, found):
            values = hints.labels.read(sheet, sheet.cells[name], [label])
            if values or (label.ours == "practice" and name == found.get("practice")):
                marks[name] = sheet.cells[name].isin(list(values))
        if found.get("practice") in marks:
            marks = {found["practice"]: marks[found["practice"]]}
        # A word such as "training" means one thing wherever it stands, but 0 may mean anything.
        if len({own.to_numpy().tobytes() for own in marks.values()}) > 1 and (
            label.is_number or label.theirs.lower() in TRUTH
        ):
            raise KhromixError(
                f"{label}: {sheet.path} has that value in {', '.join(marks)}. Say which column is "
                f"meant, as in --drop {next(iter(marks))}={label.theirs}."
            )
        yield from marks.items()


def _columns_for(label: Label, sheet: Sheet, found: Mapping[str, str]) -> list[str]:
    if label.ours:
        return [found[label.ours]] if label.ours in found else []
    others = {theirs for ours, theirs in found.items() if ours not in _STAGES}
    return [name for name in sheet.cells.columns if name not in others]
