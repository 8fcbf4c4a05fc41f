"""Effects: differences between a participant's condition means."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Final

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from khromix_exp.analysis.factors import NamedEffect, plain_name
from khromix_exp.analysis.stats import Floats, mean_by, one_sample
from khromix_exp.analysis.words import listed

KEYS: Final = ["group_number", "task", "transition", "effect"]
ALL: Final = "all"
Condition = Mapping[str, tuple[Any, ...]]
Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Effect:
    """The means of the conditions in `plus`, less those in `minus`.

    It is reported where trials of all those were run, and of the condition that it `needs`.
    """

    label: str
    formula: str
    plus: tuple[Condition, ...]
    minus: tuple[Condition, ...]
    needs: Condition | None = None
    named: bool = False

    @property
    def is_pooled(self) -> bool:
        """Costs and named effects take all of a task's trials; the rest, each transition's."""
        return self.named or "congruency" not in self.plus[0] or "transition" in self.plus[0]


_CON: Final[Condition] = {"congruency": ("congruent",)}
_INC: Final[Condition] = {"congruency": ("incongruent",)}
_NEUTRAL: Final[Condition] = {"congruency": ("neutral",)}
_COLORED: Final[Condition] = {"congruency": ("congruent", "incongruent")}
_SWITCH: Final[Condition] = {"transition": ("switch",)}
_REPEAT: Final[Condition] = {"transition": ("repeat",)}
_CUE_SWITCH: Final[Condition] = {"cue": ("new cue",)}
_CUE_REPEAT: Final[Condition] = {"cue": ("same cue",)}
_AFTER_CON: Final[Condition] = {"previous": ("congruent",)}
_AFTER_INC: Final[Condition] = {"previous": ("incongruent",)}

EFFECTS: Final = {
    "stroop": Effect("Stroop effect", "incongruent - congruent", (_INC,), (_CON,)),
    "interference": Effect("interference", "incongruent - neutral", (_INC,), (_NEUTRAL,)),
    "facilitation": Effect("facilitation", "neutral - congruent", (_NEUTRAL,), (_CON,)),
    "switch_cost": Effect("switch cost", "switch - repeat", (_SWITCH,), (_REPEAT,)),
    "switch_cost_no_neutral": Effect(
        "switch cost (no neutral)",
        "switch - repeat, no neutral cards",
        ({**_SWITCH, **_COLORED},),
        ({**_REPEAT, **_COLORED},),
        needs=_NEUTRAL,
    ),
    "cue_switch_cost": Effect(
        "cue switch cost", "new-cue repeat - same-cue repeat", (_CUE_SWITCH,), (_CUE_REPEAT,)
    ),
    "task_switch_cost": Effect(
        "task switch cost", "switch - new-cue repeat", (_SWITCH,), (_CUE_SWITCH,)
    ),
    "mixing_cost": Effect("mixing cost", "repeat - pure", (_REPEAT,), ({"transition": ("pure",)},)),
    "sequence_effect": Effect(
        "sequence effect",
        "Stroop after congruent - after incongruent",
        ({**_AFTER_CON, **_INC}, {**_AFTER_INC, **_CON}),
        ({**_AFTER_CON, **_CON}, {**_AFTER_INC, **_INC}),
    ),
}


def catalogue(named: Mapping[str, NamedEffect]) -> dict[str, Effect]:
    """Return a study's own effects, and then those of ours whose names it did not take."""
    effects = {}
    for name, own in named.items():
        confined = [f"{plain_name(k)} is {listed(v, last='or')}" for k, v in own.where.items()]
        formula = f"{own.plus} - {own.minus}" + f", where {listed(confined)}" * bool(confined)
        plus, minus = ({**own.where, own.factor: (level,)} for level in (own.plus, own.minus))
        effects[name] = Effect(name, formula, (plus,), (minus,), named=True)
    return effects | {name: effect for name, effect in EFFECTS.items() if name not in effects}


@dataclass(frozen=True, eq=False)
class Term:
    """The trials of one condition of an effect, and the session of each."""

    sign: int
    condition: Condition
    rows: Rows
    units: Rows

    def only(self, chosen: NDArray[np.bool_]) -> "Term":
        return replace(self, rows=self.rows[chosen], units=self.units[chosen])


@dataclass(frozen=True, eq=False)
class Contrast:
    """One effect in one group, task and transition."""

    keys: dict[str, Any]
    effect: Effect
    terms: list[Term]

    def within(self, chosen: NDArray[np.bool_]) -> "Contrast":
        """Return the same on the `chosen` ones of all trials."""
        return replace(self, terms=[term.only(chosen[term.rows]) for term in self.terms])

    @cached_property
    def spans_sessions(self) -> bool:
        """Whether each session has only one of the conditions, as before and after training."""
        first, last = self.terms[0].units, self.terms[-1].units
        return self.effect.named and not np.isin(first, last).any()


class Contrasts:
    """Every effect that the design allows, ready to be applied to times or to errors."""

    def __init__(self, trials: pd.DataFrame, effects: Mapping[str, Effect]) -> None:
        sessions = trials[["unit", "participant"]].drop_duplicates("unit").sort_values("unit")
        sessions = sessions[sessions["unit"].ge(0)]
        self.person_of_unit = np.asarray(sessions["participant"].cat.codes, dtype=np.intp)
        self.people = trials["participant"].cat.categories
        self.all = list(_contrasts(trials, effects))
        self.overall = [own for own in self.all if own.keys["transition"] == ALL]

    def _means(self, contrast: Contrast, values: Floats) -> list[Floats]:
        size = len(self.person_of_unit)
        return [t.sign * mean_by(t.units, values[t.rows], size) for t in contrast.terms]

    def by_session(self, contrast: Contrast, values: Floats) -> Floats:
        return np.asarray(np.sum(self._means(contrast, values), axis=0))

    def by_person(self, contrast: Contrast, values: Floats) -> Floats:
        """A person's sessions are averaged, so that each person counts once."""
        parts = self._means(contrast, values)
        parts = parts if contrast.spans_sessions else [np.sum(parts, axis=0)]
        means = [mean_by(self.person_of_unit, part, len(self.people)) for part in parts]
        return np.asarray(np.sum(means, axis=0))

    def group_table(self, values: Floats, unit: str, overall: bool = False) -> pd.DataFrame:
        """Return a row for each effect whose conditions were run; n is 0 if no one has them all."""
        rows = [
            {
                **contrast.keys,
                **one_sample(self.by_person(contrast, values), unit),
                "formula": contrast.effect.formula,
            }
            for contrast in (self.overall if overall else self.all)
        ]
        return pd.DataFrame(rows, columns=[*KEYS, *one_sample(np.empty(0), unit), "formula"])

    def participant_table(self, times: Floats, errors: Floats) -> pd.DataFrame:
        parts = [
            pd.DataFrame(
                {
                    "participant": self.people,
                    **contrast.keys,
                    "effect_ms": self.by_person(contrast, times),
                    "effect_pct": self.by_person(contrast, errors),
                }
            ).dropna(subset=["effect_ms", "effect_pct"], how="all")
            for contrast in self.all
        ]
        if not parts:
            return pd.DataFrame(columns=["participant", *KEYS, "effect_ms", "effect_pct"])
        return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def panels(
    trials: pd.DataFrame, keys: tuple[str, ...] = ("group_number", "task")
) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Yield the trials of each group and task."""
    for values, own in trials[trials["in_design"]].groupby(list(keys), observed=True):
        yield dict(zip(keys, values, strict=True)), own


def main_blocks(trials: pd.DataFrame) -> pd.DataFrame:
    """Return what `all` means: the mixed blocks, or the pure ones where there are no others."""
    mixed = trials["transition"].ne("pure")
    return trials[mixed] if mixed.any() else trials


def _contrasts(trials: pd.DataFrame, effects: Mapping[str, Effect]) -> Iterator[Contrast]:
    used = {name for own in effects.values() for part in own.plus + own.minus for name in part}
    trials = trials[list({*KEYS[:3], "in_design", "unit", "congruency", *used})]
    # Tasks are never pooled, but an effect may compare two of them.
    across = {
        n: own for n, own in effects.items() if own.plus[0].get("task") != own.minus[0].get("task")
    }
    for group, everything in panels(trials, ("group_number",)):
        yield from _of_panel(group | {"task": ALL}, everything, across)
        for task, own in panels(everything, ("task",)):
            rest = {name: effect for name, effect in effects.items() if name not in across}
            yield from _of_panel(group | task, own, rest)


def _of_panel(
    keys: dict[str, Any], trials: pd.DataFrame, effects: Mapping[str, Effect]
) -> Iterator[Contrast]:
    rows, units = trials.index.to_numpy(), trials["unit"].to_numpy()
    masks: dict[Any, NDArray[np.bool_]] = {}

    def mask(condition: Condition) -> NDArray[np.bool_]:
        chosen = np.ones(len(trials), dtype=bool)
        for name, levels in condition.items():
            if (name, levels) not in masks:
                column = trials[name].cat
                masks[name, levels] = np.append(column.categories.isin(levels), False)[column.codes]
            chosen &= masks[name, levels]
        return chosen

    mixed = ~mask({"transition": ("pure",)})
    subsets = {ALL: mixed if mixed.any() else ~mixed}
    subsets |= {name: mask({"transition": (name,)}) for name in ("repeat", "switch", "pure")}
    for transition, subset in subsets.items():
        for name, effect in effects.items() if subset.any() else ():
            if effect.is_pooled and transition != ALL:
                continue
            terms = []
            for sign, conditions in ((1, effect.plus), (-1, effect.minus)):
                for condition in conditions:
                    chosen = np.flatnonzero(mask(condition) & (subset | effect.is_pooled))
                    terms.append(Term(sign, condition, rows[chosen], units[chosen]))
            run = (any if effect.named else all)(len(term.rows) for term in terms)
            if run and (subset & mask(effect.needs or {})).any():
                yield Contrast({**keys, "transition": transition, "effect": name}, effect, terms)
