"""What the user tells us about their files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final

from khromix_exp.analysis.importers.names import NAMES
from khromix_exp.analysis.importers.values import LABELS
from khromix_exp.errors import KhromixError

# What --column takes in place of one of their columns.
FROM_FILE_NAME: Final = "FILE"
NO_COLUMN: Final = "NONE"


@dataclass(frozen=True)
class Hints:
    """`columns` maps our names to theirs, `labels` their values to ours. `keep` is for --by."""

    columns: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    rt_unit: str | None = None
    sheet: str | None = None
    keep: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for ours, theirs in self.columns.items():
            if ours not in NAMES:
                raise KhromixError(
                    f"--column {ours}={theirs}: {ours!r} is not one of our columns. Write "
                    f"OURS=THEIRS, where OURS is one of {', '.join(NAMES)}."
                )
        meanings = [meaning for labels in LABELS.values() for meaning in labels]
        for theirs, ours in self.labels.items():
            if ours not in meanings:
                raise KhromixError(
                    f"--label {theirs}={ours}: {ours!r} is not one of our labels. Write "
                    f"THEIRS=OURS, where OURS is one of {', '.join(meanings)}."
                )
        if self.rt_unit not in (None, "s", "ms"):
            raise KhromixError(f"--rt-unit {self.rt_unit} is not allowed. Use s or ms.")
