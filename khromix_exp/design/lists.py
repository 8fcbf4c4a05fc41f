"""Reading a trial list that a person may have edited."""

import re
import warnings
from collections.abc import Collection
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Final, cast

from khromix_exp.cards.scoring import MYSTERY, parse_value
from khromix_exp.design.checks import MOST_TRIALS
from khromix_exp.design.config import Config, Task
from khromix_exp.design.trial import PLAN_COLUMNS, Trial, TrialSpec, label_block
from khromix_exp.errors import KhromixError
from khromix_exp.files.text import read_rows

_LARGEST_BYTES: Final = 10_000_000
# Room for practice, warm-ups and mystery cards beside the counted trials.
_MOST_ROWS: Final = 2 * MOST_TRIALS
_CHECKED: Final = ("congruency", "transition", "expected")


class _Row:
    def __init__(self, path: Path, line: int, cells: dict[str, str]) -> None:
        self.line, self.cells, self._path = line, cells, path

    def refusal(self, column: str, allowed: str) -> KhromixError:
        return KhromixError(
            f"{self._path}, line {self.line}: {column} is {self.cells.get(column, '')!r}. "
            f"Allowed: {allowed}."
        )

    def choice(self, column: str, allowed: Collection[str], default: str = "") -> str:
        text = (self.cells.get(column) or default).lower()
        found = next((option for option in allowed if option.lower() == text), None)
        if found is None:
            raise self.refusal(column, ", ".join(allowed))
        return found

    def number(self, column: str, default: int, most: int) -> int:
        text = self.cells.get(column) or str(default)
        text = {"true": "1", "false": "0"}.get(text.lower(), text)
        whole = re.fullmatch(r"([0-9]{1,6})([.,]0{1,2})?", text)
        if not whole or int(whole[1]) > most:
            raise self.refusal(column, f"a whole number from 0 to {most}")
        return int(whole[1])


def read_list(path: Path, config: Config) -> list[Trial]:
    """Return the trials of a list. Numbers and conditions are derived afresh from its cards."""
    table = read_rows(path, "ink", _LARGEST_BYTES)
    rows = [_Row(path, line, cells) for line, cells in table.rows.items()]
    if not 0 < len(rows) <= _MOST_ROWS:
        raise KhromixError(f"{path} has {len(rows)} trials. Allowed: 1 to {_MOST_ROWS}.")
    plan: list[Trial] = []
    for block, group in groupby(rows, _block_of):
        own = list(group)
        if plan and block < plan[-1].block:
            raise own[0].refusal("block", "blocks in rising order, with practice first")
        specs = [_spec(row, config, block > 0 and row is own[0]) for row in own]
        labels = {row.cells.get("transition", "").lower() for row in own}
        tasks = {spec.task for spec in specs if spec.word != MYSTERY}
        mixed = len(tasks) > 1 or bool(labels & {"first", "repeat", "switch"})
        plan += label_block(specs, block, mixed, len(plan) + 1, list(config.colors))
    if unknown := [column for column in table.columns if column not in PLAN_COLUMNS]:
        warnings.warn(f"{path}: these columns are not used: {', '.join(unknown)}.", stacklevel=2)
    if "warmup" not in table.columns:
        warnings.warn(
            f"{path} has no warmup column, so each block's first trial is a warm-up, which the "
            "analysis leaves out. Add the column, with 0 or 1, to choose.",
            stacklevel=2,
        )
    stale = [
        f"{column} on line {row.line}"
        for row, trial in zip(rows, map(asdict, plan), strict=True)
        for column in _CHECKED
        if row.cells.get(column, "").lower() not in ("", trial[column])
    ]
    if stale:
        warnings.warn(
            f"{path}: {len(stale)} cells do not fit their cards and were derived again "
            f"({', '.join(stale[:3])}{', ...' * (len(stale) > 3)}).",
            stacklevel=2,
        )
    return plan


def _block_of(row: _Row) -> int:
    return 0 if row.number("practice", 0, 1) else row.number("block", 1, MOST_TRIALS)


def _spec(row: _Row, config: Config, opens_block: bool) -> TrialSpec:
    only_task = config.tasks[0] if len(config.tasks) == 1 else ""
    task = cast(Task, row.choice("task", config.tasks, only_task))
    fixation_ms = row.number("fixation_ms", config.timing.fixation_ms, 20_000)
    neutral_words = config.neutral_words if task == "color" else ()
    word = row.choice("word", [*config.colors, *neutral_words, MYSTERY])
    if word == MYSTERY:
        return TrialSpec(task, word, config.cards.neutral_ink, fixation_ms=fixation_ms)
    try:
        text = re.sub(r"[.,]0{1,2}$", "", row.cells.get("card_value", ""))
        value = parse_value(text) if text else None
    except KhromixError:
        raise row.refusal("card_value", "a whole number, x2 or empty") from None
    cues = config.cues.of(task)
    return TrialSpec(
        task=task,
        word=word,
        ink=row.choice("ink", config.colors if task == "color" else config.inks),
        card_value=value,
        cue=None if only_task else row.choice("cue", cues, cues[0]),
        warmup=bool(row.number("warmup", int(opens_block), 1)),
        fixation_ms=fixation_ms,
        gap_ms=row.number("gap_ms", config.timing.gap_ms, 10_000),
    )
