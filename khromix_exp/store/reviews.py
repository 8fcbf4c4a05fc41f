"""review.csv: raters' decisions, only ever appended to. docs/review.md gives the format."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Final, Literal

from pydantic import BaseModel, ConfigDict, Field

from khromix_exp.errors import KhromixError
from khromix_exp.files import durable
from khromix_exp.files.formulas import guarded, unguarded
from khromix_exp.store.identity import saving
from khromix_exp.store.judgement import JUDGEMENT_COLUMNS, Judgement, Name, Plain, consensus
from khromix_exp.store.layout import spare_name
from khromix_exp.store.rows import parse_row, text_rows

KeyColumn = Literal["trial_id", "file"]

# `blind` is last and never empty, so that a row torn by a power cut can be told.
_COLUMNS: Final = ("rater", "action", *JUDGEMENT_COLUMNS, "time", "settles", "blind")


class Entry(BaseModel):
    """One row. `key` names the trial. An undo has no judgement."""

    model_config = ConfigDict(frozen=True)

    key: str
    rater: Annotated[Name, Field(min_length=1)]
    action: Annotated[Literal["decide", "undo"], Plain]
    time: str
    settles: bool
    blind: bool
    judgement: Judgement | None = None


class _TrialId(BaseModel):
    trial_id: int


@dataclass
class Review:
    """The decisions that stand on one trial: each rater's latest, and any that settles it."""

    by_rater: dict[str, Judgement] = field(default_factory=dict)
    settlement: Entry | None = None

    @property
    def outcome(self) -> Judgement | None:
        """None while the raters disagree."""
        if self.settlement:
            return self.settlement.judgement
        return consensus(list(self.by_rater.values()))

    @property
    def raters(self) -> str:
        return self.settlement.rater if self.settlement else "; ".join(sorted(self.by_rater))


def standing(entries: Iterable[Entry]) -> list[Entry]:
    """Return the decisions, oldest first, less each that an undo took back."""
    kept: dict[int, Entry] = {}
    stacks: dict[tuple[str, str, bool], list[int]] = defaultdict(list)
    for place, entry in enumerate(entries):
        stack = stacks[entry.key, entry.rater, entry.settles]
        if entry.action == "decide":
            kept[place] = entry
            stack.append(place)
        elif stack:
            del kept[stack.pop()]
    return list(kept.values())


class ReviewLog:
    """Several processes may share one log, so each question is answered from the file."""

    def __init__(self, path: Path, key_column: KeyColumn) -> None:
        self.path = path
        self._key_column = key_column
        self._header = durable.csv_lines([(key_column, *_COLUMNS)])
        self._read: tuple[bytes, list[Entry]] = b"", []

    def entries(self) -> list[Entry]:
        content = self._content()
        if content != self._read[0]:
            self._read = content, self._parse() if content else []
        return self._read[1]

    def reviews(self) -> dict[str, Review]:
        reviews: dict[str, Review] = defaultdict(Review)
        for entry in standing(self.entries()):
            if entry.settles:
                reviews[entry.key].settlement = entry
            elif entry.judgement:
                reviews[entry.key].by_rater[entry.rater] = entry.judgement
        return dict(reviews)

    def append(self, entry: Entry) -> None:
        """The row is on disk when this returns."""
        with saving(self.path.parent):
            self._make_appendable()
            (content, entries), line = self._read, self._lines([entry])
            durable.append(self.path, line)
        self._read = content + line, [*entries, entry]

    def _content(self) -> bytes:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise KhromixError(f"Cannot read {self.path}: {error.strerror}.") from error

    def _parse(self) -> list[Entry]:
        entries = []
        rows = text_rows(self.path, (self._key_column, *_COLUMNS), appended=True)
        for line, row in rows.items():
            key = unguarded(row[self._key_column])
            if self._key_column == "trial_id":
                key = str(parse_row(_TrialId, row, self.path, line).trial_id)
            entry = parse_row(Entry, row | {"key": key}, self.path, line)
            if entry.action == "decide":
                judgement = parse_row(Judgement, row, self.path, line)
                if self._key_column == "trial_id" and judgement.verdict[:2] == ("ok", ""):
                    raise KhromixError(f"{self.path}, line {line}: status ok needs a response.")
                entry = entry.model_copy(update={"judgement": judgement})
            entries.append(entry)
        return entries

    def _lines(self, entries: Iterable[Entry]) -> bytes:
        rows = [
            entry.model_dump() | (entry.judgement.model_dump() if entry.judgement else {})
            for entry in entries
        ]
        return durable.csv_lines([guarded(row["key"]), *map(row.get, _COLUMNS)] for row in rows)

    def _make_appendable(self) -> None:
        """Start the file, or put right one that a spreadsheet saved or a power cut tore."""
        entries = self.entries()
        content = self._read[0]
        if not content:
            durable.write(self.path, self._header, "ab" if self.path.exists() else "xb")
            self._read = self._header, []
        elif not (
            content.startswith(self._header)
            and content.endswith(b"\n")
            and content.decode(errors="ignore").replace("\r", "").encode() == content
        ):
            durable.write(spare_name(self.path, "altered"), content, "xb")
            content = self._header + self._lines(entries)
            durable.replace(self.path, content)
            self._read = content, entries
