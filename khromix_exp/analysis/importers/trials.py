"""A sheet of someone else's as trials in our columns."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Final

import numpy as np
import pandas as pd

from khromix_exp.analysis.importers import conditions, order
from khromix_exp.analysis.importers.cells import NotTrialsError, Sheet
from khromix_exp.analysis.importers.columns import find_columns, lacks, matching, named
from khromix_exp.analysis.importers.hints import FROM_FILE_NAME, Hints
from khromix_exp.analysis.importers.names import NAMES
from khromix_exp.analysis.importers.times import read_times
from khromix_exp.analysis.importers.values import TRUTH, each, filled, lower, numbers
from khromix_exp.errors import KhromixError
from khromix_exp.store.judgement import NOT_ANSWERS

# A table with these came from `khromix export`, and follows the rules for our own sessions.
_OUR_FLAGS: Final = ("warmup", "needs_review", "reviewed")
_OUR_LABELS: Final = ("status", "disfluency", "run")
_OUR_NAMES: Final = (*_OUR_FLAGS, *_OUR_LABELS, "kind", "own", "file", "line", "excluded")
_MOST_TRIALS_OF_ONE: Final = 1_000
_ENTITIES: Final = {"participant": "sub", "session": "ses", "block": "run"}


def entity(path: Path, key: str) -> str | None:
    """Return a part of a BIDS file name, such as the 01 of sub-01."""
    match = re.search(rf"(?:^|_){key}-([^_]+)", path.stem)
    return match[1] if match else None


def read_trials(sheet: Sheet, hints: Hints, default_task: str = "color") -> pd.DataFrame:
    """Return a row for each of the sheet's. `kind` tells the trials from the rest."""
    if sheet.cells.empty:
        raise NotTrialsError(f"{sheet.path} has no rows under its column names.")
    own = all(named(sheet, name) for name in ("status", "disfluency", *_OUR_FLAGS[:2]))
    if own:
        same = {name: name for name in NAMES if named(sheet, name)}
        hints = replace(hints, columns={**same, **hints.columns})
    found = find_columns(sheet, hints)
    pairs = [f"{ours} = {found[ours]}" for ours in NAMES if ours in found]
    sheet.notes.insert(0, ", ".join(pairs))
    table = _conditions(sheet, found, hints, own)
    rows = table["kind"].ne("not_a_trial")
    if not rows.any():
        raise NotTrialsError(f"{sheet.path} has no row with a condition and an answer.")
    table["practice"] = conditions.read_practice(sheet, found, hints).astype(int)
    table["participant"] = _participants(sheet, found, hints, rows)
    for ours, default in (("session", "1"), ("block", "1"), ("task", default_task)):
        table[ours] = _grouping(sheet, found, hints, ours, default)
    for ours in ("cue", "word", "ink"):
        if ours in found:
            table[ours] = lower(sheet.cells[found[ours]])
    if "task" not in found:
        sheet.notes.append(f"no task column, so the task is {table['task'].iloc[0]}")
    elif (untasked := table["task"].eq("") & table["kind"].eq("trial")).any():
        table.loc[untasked, "kind"] = conditions.UNKNOWN
        sheet.warnings.append(
            f"{found['task']} is empty in {untasked.sum()} of the rows, the first on line "
            f"{table.index[untasked][0]}. They are left out as {conditions.UNKNOWN}."
        )

    trials = _answers(sheet, found, hints, table[rows], own)
    if "trial" in found:
        trials["trial"] = each(sheet.cells[found["trial"]][rows], _trial_number, float)
    trials = order.number_trials(sheet, trials, "block" in found)
    trials["transition"] = order.fill_transitions(sheet, trials)
    if not rows.all():
        trials = pd.concat([trials, table[~rows].dropna(axis=1, how="all")])
    if simulated := named(sheet, "simulated"):
        trials["simulated"] = _flag(sheet.cells[simulated])
    for name in hints.keep:
        if name not in found and (theirs := named(sheet, name)):
            column = f"info_{name}" if name in _OUR_NAMES or name in NAMES else name
            trials[column] = sheet.cells[theirs].where(filled(sheet.cells[theirs]), None)
    return trials.assign(own=own, file=str(sheet.path), line=trials.index)


def _conditions(sheet: Sheet, found: Mapping[str, str], hints: Hints, own: bool) -> pd.DataFrame:
    cells = sheet.cells
    table = pd.DataFrame({"kind": "trial", "congruency": None}, cells.index, dtype=object)
    congruency = conditions.read_congruency(sheet, found, hints)
    if "transition" in found:
        table["transition"] = conditions.read_factor(
            sheet, "transition", found["transition"], hints
        )
    timed = filled(cells[found["rt_ms"]])
    scored = filled(cells[found["correct"]]) if "correct" in found else timed
    if congruency is not None:
        table["congruency"] = congruency
        blank = congruency.isna()
    elif "transition" in found or ("task" in found and lower(cells[found["task"]]).nunique() > 1):
        sheet.notes.append("no congruency column, so there are no Stroop effects")
        blank = ~timed & ~scored
    else:
        raise KhromixError(lacks(sheet, "conditions", "congruency"))
    for factor in table.columns.intersection(["congruency", "transition"]):
        for kind in (conditions.UNKNOWN, "mystery"):
            table.loc[table[factor].eq(kind), ["kind", factor]] = [kind, None]
    table.loc[blank, "kind"] = "mystery" if own else "not_a_trial"
    if not own and (lost := blank & timed & scored).any():
        sheet.warnings.append(
            f"{lost.sum()} of the rows have an answer but no condition, the first on line "
            f"{cells.index[lost][0]}. They are left out as not_a_trial."
        )
    if matching(sheet, "trialindex|.*thisn"):
        # jsPsych and PsychoPy copy a trial's condition to the rows of its other screens.
        table.loc[~timed & ~scored, "kind"] = "not_a_trial"
    return table


def _participants(
    sheet: Sheet, found: Mapping[str, str], hints: Hints, rows: "pd.Series[bool]"
) -> Any:
    if "participant" not in found:
        label = entity(sheet.path, "sub")
        sheet.notes.append("each file is one participant, named by the file")
        emptied = matching(sheet, "|".join(NAMES["participant"][:2]))
        suspect = emptied or rows.sum() > _MOST_TRIALS_OF_ONE
        if suspect and not label and "participant" not in hints.columns:
            sheet.warnings.append(
                f"no column names the participant, so all {rows.sum()} trials count as one "
                "person's. If there are several people, give --column participant=THEIRS."
            )
        return label if label and "participant" not in hints.columns else sheet.name
    # Only an empty cell is missing: NA and null may be someone's initials or name.
    ids = sheet.cells[found["participant"]]
    given = ids[ids.ne("")].unique()
    if len(given) == 1:
        return given[0]
    if (unnamed := ids.eq("") & rows).any():
        raise sheet.refuse(ids[unnamed], "Every trial needs its participant.")
    return ids


def _grouping(sheet: Sheet, found: Mapping[str, str], hints: Hints, ours: str, default: str) -> Any:
    if hints.columns.get(ours) == FROM_FILE_NAME:
        return sheet.name
    if ours in found:
        labels = lower(sheet.cells[found[ours]]).fillna("")
        run = entity(sheet.path, "run") if ours == "block" else None
        return f"{run}/" + labels if run else labels
    return (ours in _ENTITIES and entity(sheet.path, _ENTITIES[ours])) or default


def _answers(
    sheet: Sheet, found: Mapping[str, str], hints: Hints, trials: pd.DataFrame, own: bool
) -> pd.DataFrame:
    rows = pd.Series(sheet.cells.index.isin(trials.index), sheet.cells.index)
    cells = sheet.cells[found["rt_ms"]][rows]
    if own and found["rt_ms"].lower() == "rt_ms" and not hints.rt_unit:
        sheet.notes.append("a Khromix table, in milliseconds: the rules for our own sessions apply")
        times = numbers(sheet, cells)
    else:
        times = read_times(sheet, cells, trials["participant"], hints.rt_unit)
    correct = conditions.read_correct(sheet, found, hints, rows)
    status = pd.Series("ok", trials.index, dtype=object)
    if correct is not None:
        status[correct.isna()] = "unscored"
        status[correct.eq(0) & times.isna()] = "no_response"
    trials = trials.assign(rt_ms=times, correct=np.nan if correct is None else correct)
    for name in (*_OUR_FLAGS, *_OUR_LABELS) if own else ():
        if theirs := named(sheet, name):
            trials[name] = (_flag if name in _OUR_FLAGS else lower)(sheet.cells[theirs][rows])
    if own:
        status = status.mask(trials["status"].isin(NOT_ANSWERS), trials["status"])
    return trials.assign(status=status)


def _flag(cells: "pd.Series[Any]") -> Any:
    return each(cells, lambda cell: TRUTH.get(cell.lower(), False), int)


def _trial_number(cell: str) -> float:
    whole = re.fullmatch(r"([0-9]{1,9})([.,]0*)?", cell)
    return float(whole[1]) if whole else np.nan
