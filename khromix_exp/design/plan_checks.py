"""Faults that show only in a list of trials: effects with nothing to compare, and bad codes."""

from collections.abc import Iterator, Sequence

from khromix_exp.design.config import Config
from khromix_exp.design.plan import make_plan
from khromix_exp.design.stimuli import Effect
from khromix_exp.design.table import place as place_of
from khromix_exp.design.templates import RowError, cell, matches, number
from khromix_exp.design.trial import Trial, counted
from khromix_exp.errors import KhromixError

MARKED = ("block", "cue", "stimulus", "answer", "wrong_answer")


def sides(effect: Effect, trials: Sequence[Trial]) -> list[list[Trial]]:
    """Return the trials of each level that an effect compares."""
    where = {column: [level] for column, level in effect.where.items()}
    return [
        [trial for trial in trials if matches(trial.columns, {**where, effect.factor: [level]})]
        for level in effect.difference
    ]


def marker_code(config: Config, name: str, trial: Trial) -> int:
    template = getattr(config.markers, name) or config.markers.answer
    code = number(f"markers.{name}", template, trial.columns, 0, 255)
    if code != int(code):
        raise RowError(f"markers.{name} is {code}. Allowed: a whole number")
    return int(code)


def plan_faults(config: Config) -> Iterator[str]:
    """Make a list for each group, and look it over."""
    try:
        groups = range(len(config.order.groups) or 1)
        trials = [trial for group in groups for trial in make_plan(config, 0, str(group + 1))]
    except KhromixError as error:
        yield str(error).rstrip(".")
        return
    names = [effect.name.casefold() for effect in config.effects]
    for place, effect in enumerate(config.effects, 1):
        if names.index(effect.name.casefold()) + 1 < place:
            yield f"effects[{place}].name = {effect.name!r} is used twice"
        try:
            yield from _empty_sides(effect, counted(trials), f"effects[{place}]")
        except RowError as error:
            yield f"effects[{place}]: {error}"
    for trial in trials if config.markers.lsl or config.markers.serial else ():
        try:
            for name in MARKED:
                marker_code(config, name, trial)
        except RowError as error:
            stimuli, row = config.stimuli, trial.table_row
            yield f"{place_of(stimuli, row)}: {error}" if stimuli and row else str(error)


def _empty_sides(effect: Effect, trials: Sequence[Trial], setting: str) -> Iterator[str]:
    if effect.difference[0].casefold() == effect.difference[1].casefold():
        yield f"{setting}.difference needs two different levels"
    for level, side in zip(effect.difference, sides(effect, trials), strict=True):
        if not side:
            found = ", ".join(sorted({cell(trial.columns, effect.factor) for trial in trials})[:20])
            within = f" where {effect.where}" * bool(effect.where)
            yield f"{setting}: no trial has {effect.factor} = {level!r}{within}. It has: {found}"
