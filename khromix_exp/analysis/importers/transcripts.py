"""A result of `khromix transcribe`, with its reviews laid over it."""

from typing import Final

import pandas as pd

from khromix_exp.analysis.importers.cells import Sheet, frame_sheet
from khromix_exp.analysis.importers.columns import named
from khromix_exp.analysis.importers.hints import Hints
from khromix_exp.analysis.importers.names import NAMES
from khromix_exp.store import transcripts

_COLUMNS: Final = ("file", "status", "needs_review", "review_reason", "audio")


def is_transcript(sheet: Sheet) -> bool:
    return all(named(sheet, name) for name in _COLUMNS) and not named(sheet, "warmup")


def prepare_transcript(sheet: Sheet, hints: Hints) -> None:
    if not named(sheet, "reviewed") and sheet.path.is_file():
        lines = sheet.cells.index
        sheet.cells = frame_sheet(pd.DataFrame(transcripts.reviewed_rows(sheet.path))).cells
        if len(lines) == len(sheet.cells):
            sheet.cells.index = lines
    # What the machine heard first, or the browser recorded, is no rival of the final answer.
    asked = {named(sheet, name) for name in hints.named}
    copies = [f"{prefix}{name}" for prefix in ("auto_", "table_") for name in NAMES]
    sheet.cells = sheet.cells.drop(columns=[n for n in copies if n not in asked], errors="ignore")
    speakers = sheet.cells[named(sheet, "file")].map(transcripts.speaker_of)
    sheet.speakers = speakers.mask(speakers.eq(""), sheet.name) if speakers.ne("").any() else None
