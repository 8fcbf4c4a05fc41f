"""Personal bests, kept in the user's data folder."""

import warnings
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import Field

from khromix_exp.design.fields import Section
from khromix_exp.errors import KhromixError
from khromix_exp.files import durable
from khromix_exp.games.khromix.checked import read_json
from khromix_exp.games.khromix.deck import load_deck
from khromix_exp.games.khromix.match import Match
from khromix_exp.games.khromix.summary import clock_ms, main_input, right_times


class _Stored(Section):
    format_version: Literal[1] = 1
    knows_rules: bool = False
    bests: dict[str, int] = Field(default_factory=dict)


def bests_path() -> Path:
    return platformdirs.user_data_path("khromix", False) / "bests.json"


class Bests:
    """With no `path` nothing is kept. A file that cannot be read is left as it is."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._stored = _Stored()
        self._load()

    @property
    def knows_rules(self) -> bool:
        return self._stored.knows_rules

    def note_rules_shown(self) -> None:
        self._load()
        self._save(self._stored.model_copy(update={"knows_rules": True}))

    def enter(self, match: Match) -> list[str]:
        """Keep the bests of one person's finished game, and return a line for each figure."""
        self._load()
        if self._path is None or match.setup.is_party:
            return []
        setup, by = match.setup, main_input(match.races)
        own_deck = match.deck != load_deck()
        cards = ", matching cards" * setup.matching + ", own deck" * own_deck
        # The sign turns each figure into one where more is better.
        figures = []
        if setup.is_time_trial:
            figures.append((f"Time trial by {by}{cards}", clock_ms(match.races), -1))
        else:
            kind = f"Score, {setup.players} players, {setup.level}{cards}"
            figures.append((kind, match.state.players[0].score, 1))
        if times := right_times(match.races, by):
            figures.append((f"Fastest answer by {by}{cards}", min(times), -1))

        bests, lines = dict(self._stored.bests), []
        for name, value, sign in figures:
            is_new = name not in bests or sign * value > sign * bests[name]
            best = bests[name] = value if is_new else bests[name]
            note = "a new best!" if is_new else f"your best is {_with_unit(name, best)}"
            lines.append(f"{name}: {_with_unit(name, value)}, {note}")
        self._save(self._stored.model_copy(update={"bests": bests}))
        return lines

    def _load(self) -> None:
        try:
            if self._path and self._path.exists():
                self._stored = read_json(_Stored, self._path, "list of bests")
        except (KhromixError, OSError) as error:
            warnings.warn(f"{error}\nPersonal bests are not kept this time.", stacklevel=1)
            self._path = None

    def _save(self, stored: _Stored) -> None:
        self._stored = stored
        if self._path is None:
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            durable.replace(self._path, stored.model_dump_json(indent=2).encode())
        except OSError as error:
            warnings.warn(f"Cannot save {self._path}: {error.strerror}.", stacklevel=1)


def _with_unit(name: str, value: int) -> str:
    if name.startswith("Time trial"):
        return f"{value / 1000:.2f} s"
    return f"{value} ms" if name.startswith("Fastest") else str(value)
