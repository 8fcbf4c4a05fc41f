"""Stimulus times, which cut one long recording into trials."""

import math
import re
import statistics
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Final

from khromix_exp.errors import KhromixError
from khromix_exp.files.records import plain
from khromix_exp.transcribe.trial import Columns, Trial, listing, named_column, names_in

LONGEST_WAIT_S: Final = 30.0

_UNIT: Final = "(?:in)?(?:(ms|msecs?|milliseconds)|(s|secs?|seconds))?"
_NAMES: Final = (
    "stim(?:ulus)?(?:onset|start|time)(?:time)?",
    "(?:trial|picture|word|target)?onset(?:time)?",
    "stim(?:ulus)?|(?:trial)?start(?:time)?|time(?:stamp)?|t",
)
# Stimuli come neither every 100 ms nor every 100 s, so their spacing tells the unit.
_UNIT_BOUNDARY: Final = 100
_EMPTY: Final = ("", "n/a", "na", "nan", "null", "none")
_BROWSERS_ESTIMATE: Final = "estimated_stimulus_onset"
_FLAG: Final = "--column stimulus_ms=THEIRS or --column stimulus_s=THEIRS"


def with_times(trials: Sequence[Trial], columns: Columns) -> tuple[list[Trial], str]:
    """Return the trials with their stimulus times, and how those were read.

    Unasked, times are looked for only where rows share a recording: beside a file for each trial,
    a column of onsets is on some other clock.
    """
    groups: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        groups[trial.name].append(trial)
    names = names_in(trial.record for trial in trials)
    shared = [group for group in groups.values() if len(group) > 1]
    if ours := next((name for name in ("stimulus_ms", "stimulus_s") if name in columns), None):
        column, in_ms = named_column(ours, columns[ours], names), ours == "stimulus_ms"
    elif shared:
        column, in_ms = _find_column(shared, names)
    elif _BROWSERS_ESTIMATE in names:
        flag = f"--column stimulus_ms={_BROWSERS_ESTIMATE}"
        return list(
            trials
        ), f"Times count from each recording's start. To count from the stimulus, add {flag}."
    else:
        return list(trials), ""
    timed = [one for group in groups.values() for one in _timed(group, column, in_ms)]
    return timed, f"Stimulus times are the column {column}, in {'ms' if in_ms else 'seconds'}."


def _find_column(shared: Sequence[Sequence[Trial]], names: Sequence[str]) -> tuple[str, bool]:
    first, second = shared[0][:2]
    for pattern in _NAMES:
        matches = {name: re.fullmatch(f"(?:{pattern}){_UNIT}", plain(name)) for name in names}
        found = {
            name: match
            for name, match in matches.items()
            if match and any(re.match(r"-?[0-9.]", t.record.number(name)) for t in shared[0])
        }
        if len(found) > 1:
            raise KhromixError(
                f"{first.table} has several columns that could be stimulus times: "
                f"{', '.join(found)}. Choose with {_FLAG}."
            )
        for name, match in found.items():
            times = [sorted(t for one in g if (t := _time(one, name)) is not None) for g in shared]
            steps = [later - earlier for some in times for earlier, later in pairwise(some)]
            in_ms = statistics.median(steps or [0]) >= _UNIT_BOUNDARY
            if match[2 if in_ms else 1] and steps:
                raise KhromixError(
                    f"{first.table}: the times in {name} do not fit the unit in its name. Say "
                    f"which is right with {_FLAG}."
                )
            return name, in_ms or bool(match[1])
    raise KhromixError(
        f"{first.table}: lines {first.record.line} and {second.record.line} are both in "
        f"{first.name}, but no column has stimulus times. Name it with {_FLAG}. {listing(names)}"
    )


def _time(trial: Trial, column: str) -> float | None:
    cell = trial.record.number(column)
    if cell.lower() in _EMPTY:
        return None
    try:
        time = float(cell)
    except ValueError:
        time = math.nan
    if not math.isfinite(time):
        raise KhromixError(
            f"{trial.where}: {column} is {trial.record.cells[column][:40]!r}. It must be a number, "
            "such as 1234.5, that counts from the recording's start."
        )
    return time


def _timed(group: Sequence[Trial], column: str, in_ms: bool) -> list[Trial]:
    """Return one recording's trials, earliest first. Each lasts until the next begins."""
    times = [(_time(trial, column), number, trial) for number, trial in enumerate(group, 1)]
    rows = sorted((t / (1000 if in_ms else 1), n, trial) for t, n, trial in times if t is not None)
    if untimed := [trial for time, _, trial in times if time is None and trial.table]:
        fate = "left out" if rows else "timed from the recording's start, and flagged"
        warnings.warn(f"{untimed[0].where}: rows with no {column} are {fate}.", stacklevel=2)
    if not rows:
        return [replace(group[0], doubts=("no_stimulus_time",))]
    waits = [later[0] - earlier[0] for earlier, later in pairwise(rows)]
    if 0 in waits:
        trial = rows[waits.index(0) + 1][2]
        raise KhromixError(f"{trial.where}: an earlier row of {trial.name} has the same {column}.")
    waits.append(max(waits, default=LONGEST_WAIT_S))
    return [
        replace(
            trial,
            name=f"{trial.name}#{number}" if len(group) > 1 else trial.name,
            stimulus_s=time,
            until_s=min(wait, LONGEST_WAIT_S),
        )
        for (time, number, trial), wait in zip(rows, waits, strict=True)
    ]
