"""Reading the session's CSV files into checked, typed tables."""

import csv
import io
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

import numpy as np
import pandas as pd

from khromix_exp.design.config import CONGRUENCIES, TASKS
from khromix_exp.design.trial import TRANSITIONS
from khromix_exp.errors import KhromixError
from khromix_exp.files.formulas import guarded_unless_number, unguarded
from khromix_exp.files.text import plain_name, read_rows
from khromix_exp.store.judgement import STATUSES

_LARGEST_PLAIN_BYTES: Final = 5_000_000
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
    return _checked(path, table, required, own, cells.delimiter)


def read_tables(
    paths: Mapping[int, Path], required: Sequence[str], own: Sequence[str] = ()
) -> pd.DataFrame:
    """Return several such tables as one, indexed by each one's key and then by line."""
    alike: dict[bytes, dict[int, bytes]] = defaultdict(dict)
    for key, path in paths.items() if len(paths) > 1 else ():
        with suppress(OSError):
            if path.stat().st_size < _LARGEST_PLAIN_BYTES:
                header, _, body = path.read_bytes().partition(b"\n")
                if body.endswith(b"\n"):
                    alike[header][key] = body
    parts, left = [], dict(paths)
    for header, bodies in alike.items():
        # Whatever is unusual or wrong is left to read_table(), which can name its file and line.
        with suppress(ValueError, OverflowError, KhromixError):
            parts.append(_checked(Path(), _joined(header, bodies), required, own, ","))
            left = {key: path for key, path in left.items() if key not in bodies}
    parts += [pd.concat({key: read_table(path, required, own)}) for key, path in left.items()]
    parts = list(filter(len, parts)) or parts[:1]
    return parts[0] if len(parts) == 1 else pd.concat(parts).sort_index()


def _joined(header: bytes, bodies: Mapping[int, bytes]) -> pd.DataFrame:
    """Parse tables that are as the session wrote them in one go. Raises ValueError for others."""
    names = [plain_name(name) for name in next(csv.reader([header.decode().strip()]), [])]
    content, lengths = b"".join(bodies.values()), [own.count(b"\n") for own in bodies.values()]
    types: dict[Any, Any] = dict.fromkeys(range(len(names)), object)
    types |= {n: float for n, name in enumerate(names) if name in (*_WHOLE, *_FLAGS, *_DECIMAL)}
    empty: Any = {n: [""] for n, name in enumerate(names) if name in _DECIMAL}
    table = pd.read_csv(
        io.BytesIO(content),
        header=None,
        dtype=types,
        na_values=empty,
        keep_default_na=False,
        skip_blank_lines=False,
        low_memory=False,
    )
    commas = (len(names) - 1) * len(table)
    for place in [place for place in table.columns if types.get(place) is object]:
        codes, values = pd.factorize(table[place].to_numpy(), use_na_sentinel=False)
        texts = [unicodedata.normalize("NFC", str(text).strip()) for text in values]
        commas += np.array([text.count(",") for text in texts])[codes].sum()
        table[place] = pd.Series(texts, dtype=str).array.take(codes)
    whole = table.shape == (sum(lengths), len(set(names))) and commas == content.count(b",")
    if not whole or b"\0" in content:
        raise ValueError("not one whole row on each line")
    lines = np.concatenate([np.arange(2, length + 2) for length in lengths])
    index = pd.MultiIndex.from_arrays([np.repeat(list(bodies), lengths), lines])
    return table.set_axis(names, axis=1).set_axis(index)


def _checked(
    path: Path, table: pd.DataFrame, required: Sequence[str], own: Sequence[str], delimiter: str
) -> pd.DataFrame:
    missing = [column for column in required if column not in table]
    if missing:
        raise KhromixError(f"{path} lacks the column {', '.join(missing)}. Restore the original.")
    typed = {plain_name(guarded_unless_number(name)): name for name in own}
    table = table.rename(columns=typed | {plain_name(name): name for name in own})
    for column in table.columns.intersection([*own, *_NAMED]):
        if table[column].str.startswith("'").any():
            table[column] = table[column].map(unguarded).astype(str)
    as_typed = {"task", "word", "ink"} if own else set()
    for column in table.columns.intersection(list(set(_LOWER_CASE) - as_typed - set(_FLAGS))):
        table[column] = table[column].str.lower()
    for column in table.columns.intersection([*_WHOLE, *_FLAGS, *_DECIMAL]):
        # Where commas separate the cells, "1,234" could be a thousand or a decimal.
        text = table[column] if delimiter == "," else table[column].str.replace(",", ".")
        numbers = pd.to_numeric(text, errors="coerce").astype(float)
        if column in _DECIMAL:
            _require(
                path,
                table[column],
                np.isfinite(numbers) | text.eq("") | text.isna(),
                "a number or empty",
            )
            table[column] = numbers
        else:
            _require(path, table[column], numbers.mod(1).eq(0), "a whole number")
            table[column] = numbers.astype("int64")
    for column in table.columns.intersection(list(_CHOICES.keys() - as_typed)):
        allowed = ", ".join(choice or "empty" for choice in _CHOICES[column])
        choices = [0, 1] if column in _FLAGS else _CHOICES[column]
        _require(path, table[column], table[column].isin(choices), allowed)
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
