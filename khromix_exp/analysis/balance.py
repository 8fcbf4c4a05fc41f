"""Finding effects that an empty cell distorts.

An effect pools trials over the other factors. If one of its conditions has no switch trial that
counts and the other has some, part of the switch cost passes for the effect.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Final

import numpy as np
import pandas as pd

from khromix_exp.analysis.effects import ALL, Contrast, Contrasts, Term
from khromix_exp.analysis.factors import BUILT_IN, plain_name
from khromix_exp.analysis.stats import Floats, one_sample
from khromix_exp.analysis.words import counted

_NO_CHANGE: Final = 0.05


@dataclass(frozen=True, eq=False)
class Distortion:
    """`people` lack the `cells`. `matched` is the mean effect from the levels that they have."""

    cells: list[str]
    people: list[str]
    pooled: float
    matched: float

    def caution(self, unit: str) -> str:
        like = f"; {self.matched:.1f} {unit} from like trials only" * (not np.isnan(self.matched))
        return f"distorted by an empty cell in {counted(len(self.people), 'participant')}{like}"


def distortion(
    trials: pd.DataFrame,
    contrasts: Contrasts,
    contrast: Contrast,
    values: Floats,
    within: Sequence[str],
) -> Distortion | None:
    compared = contrast.terms[0].condition
    factors = [name for name in (*BUILT_IN[1:], *within) if len(compared.get(name, ())) != 1]
    if contrast.keys["transition"] != ALL:
        factors = [name for name in factors if name != "transition"]
    if not factors or contrast.spans_sessions:
        return None
    terms = [term.only(~np.isnan(values[term.rows])) for term in contrast.terms]
    unmatched, cells = np.zeros(len(trials), dtype=bool), list[str]()
    for factor in factors:
        levels, codes = trials[factor].cat.categories, trials[factor].cat.codes.to_numpy()
        run = [np.bincount(codes[term.rows], minlength=len(levels)) > 0 for term in contrast.terms]
        # A factor with no level on both sides is what the effect compares, under another name.
        if len(levels) < 2 or not np.all(run, axis=0).any() or np.any(run, axis=0).sum() < 2:
            continue
        has: Any = np.zeros((len(terms), len(contrasts.person_of_unit), len(levels)), dtype=bool)
        for place, term in enumerate(terms):
            has[place, term.units, codes[term.rows]] = True
        lopsided: Any = has.any(axis=0) & ~has.all(axis=0) & has.any(axis=2).all(axis=0)[:, None]
        if factor == "transition":
            lopsided[:, levels == "first"] = False
        for term, own in zip(terms, has, strict=True) if lopsided.any() else ():
            unmatched[term.rows] |= lopsided[term.units, codes[term.rows]]
            cells += _names(term, factor, levels[(lopsided & ~own).any(axis=0)])
    if not cells:
        return None
    matched = contrast.within(~unmatched)
    before, after = (contrasts.by_person(own, values) for own in (contrast, matched))
    changed = ~np.isnan(before) & ~(np.abs(before - after) < _NO_CHANGE)
    if not changed.any():
        return None
    means = (one_sample(own, "")["mean_"] for own in (before, after))
    return Distortion(cells, list(contrasts.people[changed]), *means)


def _names(term: Term, factor: str, levels: "pd.Index[str]") -> Iterator[str]:
    """Yield names such as "switch incongruent", alike whichever effect finds the cell empty."""
    for level in levels:
        cell = {name: own[0] for name, own in term.condition.items() if len(own) == 1}
        cell[factor] = level
        ours = [cell.pop(name) for name in ("cue", "transition", "congruency") if name in cell]
        after = [f"after {cell.pop('previous')}"] if "previous" in cell else []
        theirs = [f"{plain_name(name)} {value}" for name, value in sorted(cell.items())]
        yield ", ".join(filter(None, [" ".join(ours), *after, *theirs]))
