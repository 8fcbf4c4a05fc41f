"""Reading the session's CSV files into checked, typed tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Final

import numpy as np
import pandas as pd

from khromix_exp.design.config import CONGRUENCIES, TASKS
from khromix_exp.design.trial import TRANSITIONS
from khromix_exp.errors import KhromixError
from khromix_exp.files.formulas import guarded_unless_number, unguarded
from khromix_exp.files.text import plain_name, read_rows
from khromix_exp.store.judgement import STATUSES

_WHOLE: Final = (
    "session",
    "trial_id",
    "block",
    "trial",
    "run",
    "fixation_ms",
    "gap_ms",
    "block_kind",
    "dropped_frames",
)
_FLAGS: Final = (
    "practice",
    "warmup",
    "word_repeat",
    "ink_repeat",
    "answer_repeat",
    "negative_priming",
    "needs_review",
    "simulated",
)
_DECIMAL: Final = (
    "rt_ms",
    "sample_rate",
    "card_sample",
    "onset_sample",
    "fitted_rate",
    "offset_ms",
    "voice_end_ms",
    "verdict_ms",
    "card_ms",
    "cue_to_card_ms",
    "card_time_s",
    "table_row",
    "planned_s",
    "onset_confidence",
    "clock_s",
    "block_start_s",
)
_CHOICES: Final[dict[str, tuple[str, ...]]] = {
    "task": TASKS,
    "congruency": (*CONGRUENCIES, ""),
    "transition": (*TRANSITIONS, ""),
    "response_mode": ("voice", "keys"),
    "status": STATUSES,
    "disfluency": ("hesitation", "self_correction", ""),
    **dict.fromkeys(_FLAGS, ("0", "1")),
}
_NAMED: Final = ("cue", "block_name", "assigned_group", "invited")
_LOWER_CASE: Final = ("word", "ink", "expected", "response", "card_value", *_CHOICES)


def read_table(path: Path, required: Sequence[str], own: Sequence[str] = ()) -> pd.DataFrame:
    """Read one of our tables, even after a spreadsheet saved it. Empty text stays "".

    `own` names the columns of a study's table of items, whose text is kept as it was typed.
    """
    cells = read_rows(path, "trial_id", appended=path.stem == "trials")
    table = pd.DataFrame(list(cells.rows.values()), list(cells.rows), cells.columns, dtype=str)
    missing = [column for column in required if column not in table]
    if missing:
        raise KhromixError(f"{path} lacks the column {', '.join(missing)}. Restore the original.")
    typed = {plain_name(guarded_unless_number(name)): name for name in own}
    table = table.rename(columns=typed | {plain_name(name): name for name in own})
    for column in table.columns.intersection([*own, *_NAMED]):
        table[column] = table[column].map(unguarded).astype(str)
    as_typed = {"task", "word", "ink"} if own else set()
    for column in table.columns.intersection(list(set(_LOWER_CASE) - as_typed)):
        table[column] = table[column].str.lower()
    for column in table.columns.intersection([*_WHOLE, *_FLAGS, *_DECIMAL]):
        # Where commas separate the cells, "1,234" could be a thousand or a decimal.
        text = table[column] if cells.delimiter == "," else table[column].str.replace(",", ".")
        numbers = pd.to_numeric(text, errors="coerce").astype(float)
        if column in _DECIMAL:
            _require(path, table[column], np.isfinite(numbers) | text.eq(""), "a number or empty")
            table[column] = numbers
        else:
            _require(path, table[column], numbers.mod(1).eq(0), "a whole number")
            table[column] = numbers.astype("int64")
    for column in table.columns.intersection(list(_CHOICES.keys() - as_typed)):
        allowed = ", ".join(choice or "empty" for choice in _CHOICES[column])
        _require(path, table[column], table[column].astype(str).isin(_CHOICES[column]), allowed)
    if "card_value" in table:
        valid = table["card_value"].str.fullmatch(r"|x2|-?[0-9]{1,9}")
        _require(path, table["card_value"], valid, "a whole number, x2 or empty")
    return table


def _require(path: Path, cells: "pd.Series[str]", valid: "pd.Series[bool]", allowed: str) -> None:
    if not valid.all():
        line = cells.index[~valid][0]
        raise KhromixError(
            f"{path}, line {line}: {cells.name} is '{cells[line]}'. Allowed: {allowed}."
        )
