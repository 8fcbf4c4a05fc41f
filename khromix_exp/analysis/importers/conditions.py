"""Each row's congruency, transition and correctness, and whether it is practice."""

import re
from collections.abc import Mapping
from typing import Any, Final

import pandas as pd

from khromix_exp.analysis.importers import names
from khromix_exp.analysis.importers.cells import Sheet
from khromix_exp.analysis.importers.columns import lacks, matching
from khromix_exp.analysis.importers.hints import NO_COLUMN, Hints
from khromix_exp.analysis.importers.values import MISSING, TRUTH, each, filled, lower, vocabulary
from khromix_exp.errors import KhromixError

UNKNOWN: Final = "unknown_label"
# What 1 and 0 mean in a column whose name says so.
_YES_NO: Final = {
    "congruency": {
        ".*in[ck]o(ng|mp).*": ("incongruent", "congruent"),
        ".*([ck]ong|compatib).*": ("congruent", "incongruent"),
    },
    "transition": {
        ".*(repeat|noswitch).*": ("repeat", "switch"),
        ".*switch.*": ("switch", "repeat"),
    },
}
_MOST_REPORTED: Final = 5


def read_factor(sheet: Sheet, ours: str, theirs: str, hints: Hints) -> Any:
    """Return our labels: None for an empty cell, UNKNOWN for one that we cannot read."""
    cells = sheet.cells[theirs]
    known = vocabulary(ours, hints.labels)
    counts = lower(cells).value_counts()
    spellings, truths = set(counts.index), set(counts.index) & set(TRUTH)
    # One stray cell is a slip or a total. More are a third code, and then 1 need not mean yes.
    strays = counts.drop(list(truths)).sum()
    is_yes_no = truths and strays <= min(1, counts.sum() // 20)
    if is_yes_no and not truths & {label.lower() for label in hints.labels}:
        for pattern, (yes, no) in _YES_NO[ours].items():
            if re.fullmatch(pattern, names.plain(theirs)):
                known = {word: yes if TRUTH[word] else no for word in sorted(truths)}
                sheet.notes.append(f"{theirs}: " + ", ".join(map(" is ".join, known.items())))
                break
    labels = each(cells, lambda c: known.get(c.lower(), None if c.lower() in MISSING else UNKNOWN))
    strange = cells[labels.eq(UNKNOWN)]
    meanings = ", ".join(dict.fromkeys(vocabulary(ours, {}).values()))
    if len(strange) and not spellings & set(known):
        raise sheet.refuse(
            strange,
            f"Its codes ({', '.join(sorted(spellings)[:8])}) do not say which condition is which. "
            f"Give --label THEIRS=OURS for each, where OURS is one of {meanings}.",
        )
    for value, count in strange.value_counts().head(_MOST_REPORTED).items():
        sheet.warnings.append(
            f"{theirs} is {str(value)[:60]!r} in {count} of the rows, the first on line "
            f"{strange.index[strange.eq(str(value))][0]}. They are left out as {UNKNOWN}. To count "
            f"them, give --label THEIRS=OURS, where OURS is one of {meanings}."
        )
    return labels


def read_congruency(sheet: Sheet, found: Mapping[str, str], hints: Hints) -> Any:
    """Return None if the sheet does not say."""
    cards = _congruency_of_cards(sheet, found)
    if "congruency" not in found:
        if cards is not None:
            sheet.notes.append(f"congruency follows from {found['word']} and {found['ink']}")
        return cards
    labels = read_factor(sheet, "congruency", found["congruency"], hints)
    if cards is not None:
        denied = cards.eq("congruent") & labels.eq("incongruent")
        if denied.sum() > cards.eq("congruent").sum() / 2:
            raise sheet.refuse(
                sheet.cells[found["congruency"]][denied],
                f"We read that as incongruent, but {found['word']} and {found['ink']} agree. "
                "Say what the codes mean, as in --label 0=congruent --label 1=incongruent.",
            )
    return labels


def _congruency_of_cards(sheet: Sheet, found: Mapping[str, str]) -> Any:
    if "word" not in found or "ink" not in found:
        return None
    word, ink = lower(sheet.cells[found["word"]]), lower(sheet.cells[found["ink"]])
    inks = set(ink.dropna())
    colors = inks & set(word.dropna())
    # One ink may be the neutral one. With more, words and inks are not in the same language.
    if len(colors) < max(2, len(inks) - 1):
        return None
    labels = pd.Series("neutral", word.index, dtype=object)
    labels[word.isin(colors) & ink.isin(colors)] = "incongruent"
    labels[word.eq(ink)] = "congruent"
    return labels.where(word.notna() & ink.notna(), None)


def read_correct(
    sheet: Sheet, found: Mapping[str, str], hints: Hints, rows: "pd.Series[bool]"
) -> Any:
    """Return 1, 0 or NaN for some rows, or None if the user says that there is no such column."""
    if hints.columns.get("correct") == NO_COLUMN:
        sheet.notes.append("every answer is taken as correct, so there are no error rates")
        return None
    if "correct" not in found:
        if "response" in found and "expected" in found:
            given, right = (lower(sheet.cells[found[n]][rows]) for n in ("response", "expected"))
            if given.eq(right).mean() > 0.5:
                sheet.notes.append(f"correct where {found['response']} is {found['expected']}")
                return given.eq(right).astype(float).where(right.notna())
        raise KhromixError(
            f"{lacks(sheet, 'accuracy', 'correct')} If it holds only correct trials, give "
            f"--column correct={NO_COLUMN}."
        )
    cells = sheet.cells[found["correct"]][rows]
    known = vocabulary("correct", {})
    if re.fullmatch(names.NAMES["correct"][-1], names.plain(found["correct"])):
        sheet.notes.append(f"{cells.name}: 1 is an error")
        known |= {word: "error" if truth else "correct" for word, truth in TRUTH.items()}
    known |= {w.lower(): ours for w, ours in hints.labels.items() if ours in ("correct", "error")}
    labels = each(cells, lambda cell: known.get(cell.lower()))
    strange = cells[labels.isna() & filled(cells)]
    if len(strange):
        raise sheet.refuse(
            strange,
            "Allowed: 1 or 0, true or false, yes or no, or empty. Give --label THEIRS=correct or "
            "--label THEIRS=error, or name another column with --column correct=THEIRS.",
        )
    return labels.eq("correct").astype(float).where(labels.notna())


def read_practice(sheet: Sheet, found: Mapping[str, str], hints: Hints) -> "pd.Series[bool]":
    cells = sheet.cells
    marks: dict[str, pd.Series[bool]] = {}
    if "practice" not in hints.columns:
        for name in matching(sheet, names.STAGE):
            marks[name] = each(cells[name], lambda cell: bool(names.PRACTICE.match(cell)), bool)
        # PsychoPy fills a loop's counter only on that loop's rows.
        for name in matching(sheet, ".*this(trial)?n"):
            if names.PRACTICE.search(name):
                marks[name] = filled(cells[name])
    if "practice" in found:
        marks[found["practice"]] = each(
            cells[found["practice"]],
            lambda cell: TRUTH.get(cell.lower(), bool(names.PRACTICE.match(cell))),
            bool,
        )
    practice = pd.Series(False, cells.index)
    for name, marked in marks.items():
        if (marked & ~practice).any():
            sheet.notes.append(f"{name} marks the practice")
            practice |= marked
    return practice
