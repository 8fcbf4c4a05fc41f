"""What the user tells us about their files."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

from khromix_exp.analysis.importers.labels import Labels
from khromix_exp.analysis.importers.names import NAMES
from khromix_exp.analysis.levels import choices
from khromix_exp.analysis.settings import Settings
from khromix_exp.design.analysis_plan import parse_effect
from khromix_exp.errors import KhromixError

# What --column takes in place of one of their columns.
FROM_FILE_NAME: Final = "FILE"
NO_COLUMN: Final = "NONE"


@dataclass(frozen=True)
class Hints:
    """`columns` maps our names to theirs. The rest are their columns that other flags name."""

    settings: Settings
    columns: Mapping[str, str]
    labels: Labels
    compared: tuple[str, ...]
    wanted: tuple[str, ...]
    choosing: tuple[str, ...]

    @classmethod
    def of(cls, settings: Settings) -> "Hints":
        for ours, theirs in settings.column.items():
            if ours not in NAMES:
                raise KhromixError(
                    f"--column {ours}={theirs}: {ours!r} is not one of our columns. Write "
                    f"OURS=THEIRS, where OURS is one of {', '.join(NAMES)}."
                )
        compared = tuple(parse_effect(text)[1] for text in settings.effect)
        wanted = dict.fromkeys([*settings.by, *settings.between, *settings.factor, *compared])
        choosing = tuple(choices([*settings.keep, *settings.drop]))
        return cls(
            settings, settings.column, Labels(settings.label), compared, (*wanted,), choosing
        )

    @property
    def named(self) -> list[str]:
        """Every column of theirs that the user has spoken of."""
        return [*self.columns.values(), *self.wanted, *self.choosing]
