"""Opening a `transcribe` result for review, and writing its reviewed table."""

import os
import unicodedata
from functools import partial
from pathlib import Path
from typing import Any, Final

from pydantic import BaseModel

from khromix_exp.audio.recordings import read_recording
from khromix_exp.errors import KhromixError
from khromix_exp.files import durable
from khromix_exp.files.formulas import guarded, unguarded
from khromix_exp.store.judgement import JUDGEMENT_COLUMNS, RATERS_DISAGREE, Judgement
from khromix_exp.store.reviews import Review, ReviewLog
from khromix_exp.store.rows import Row, parse_row, text_rows
from khromix_exp.web.review.items import Batch, Item, Sound

_COLUMNS: Final = ("file", *JUDGEMENT_COLUMNS, "needs_review", "review_reason", "audio")


class _Flag(BaseModel):
    needs_review: bool


def reviewed_table_path(result: Path) -> Path:
    return result.with_suffix(".reviewed.csv")


def open_transcript(result: Path, channel: int | None = None) -> Batch:
    if result.name.endswith((".review.csv", ".reviewed.csv")):
        raise KhromixError(
            f"{result} is named as a review's output. Give the file that `transcribe` wrote."
        )
    log, table = ReviewLog(result.with_suffix(".review.csv"), "file"), reviewed_table_path(result)
    rows = text_rows(result, _COLUMNS)
    if not rows:
        raise KhromixError(f"{result} lists no recordings.")
    if table.exists() and not log.path.exists():
        raise KhromixError(
            f"{table} exists without the decisions that made it, {log.path.name}. Put those back "
            "beside it, or move it away."
        )
    items: dict[str, Item] = {}
    for line, row in rows.items():
        item = _item(result, line, row, channel)
        if items.setdefault(item.key, item) is not item:
            raise KhromixError(f"{result}, line {line}: the file {item.key!r} comes twice.")
    audible = [item for item in items.values() if item.automatic.status != "fault"]
    return Batch(
        # Not the file's name, which would change the sample if it were renamed.
        "",
        audible,
        log,
        tuple(sorted({item.automatic.response for item in audible} - {""})),
        is_session=False,
        left_out=len(items) - len(audible),
        after_decision=partial(_write_table, table, [*rows.values()], [*items.values()], log),
    )


def _item(result: Path, line: int, row: Row, channel: int | None) -> Item:
    file = unguarded(row["file"])
    return Item(
        file,
        result.name,
        parse_row(Judgement, row, result, line),
        parse_row(_Flag, row, result, line).needs_review,
        tuple(row["review_reason"].split()),
        # People name their recordings after the condition.
        {"File": file},
        lambda: Sound(
            *read_recording(_locate(result.parent, row["audio"]), channel=channel), zero_ms=0.0
        ),
    )


def _locate(folder: Path, audio: str) -> Path:
    """Cells are read with accents composed, but a name that came from a Mac has them apart."""
    path = folder
    for part in Path(unguarded(audio)).parts:
        spellings = [path / unicodedata.normalize(form, part) for form in ("NFC", "NFD")]
        path = next(filter(os.path.exists, spellings), spellings[0])
    return path


def _write_table(path: Path, rows: list[Row], items: list[Item], log: ReviewLog) -> None:
    if not log.path.exists():
        return
    reviews = log.reviews()
    table = [
        _reviewed(row, item, reviews.get(item.key)) for row, item in zip(rows, items, strict=True)
    ]
    try:
        durable.replace(path, durable.csv_lines([table[0], *(row.values() for row in table)]))
    except OSError as error:
        raise KhromixError(
            f"Your decisions are saved, but {path} is out of date: {error.strerror}. Close it if "
            "it is open. `khromix review --summary` writes it again."
        ) from error


def _reviewed(row: Row, item: Item, review: Review | None) -> dict[str, Any]:
    """The same overlay as `load_session` gives a session. Users' own columns pass through."""
    outcome = review.outcome if review else None
    cells = row | (outcome or item.automatic).model_dump()
    cells |= {"file": guarded(item.key), "needs_review": item.flagged}
    if review and not outcome:
        cells |= {"needs_review": True, "review_reason": " ".join([*item.reasons, RATERS_DISAGREE])}
    cells |= {f"auto_{name}": value for name, value in item.automatic.model_dump().items()}
    return cells | {"rater": review.raters if review and outcome else "", "reviewed": bool(outcome)}
