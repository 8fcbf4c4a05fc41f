"""Each effect at each level of the user's factors, and whether it differs between two levels."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, Final

import numpy as np
import pandas as pd

from khromix_exp.analysis.effects import Contrast, Contrasts
from khromix_exp.analysis.factors import Design, plain_name
from khromix_exp.analysis.levels import NO_LEVEL
from khromix_exp.analysis.stats import Floats, bayes_factor, compare, one_sample

MOST_COMPARED: Final = 8
_KEYS: Final = ["group_number", "task", "effect", "factor"]


def level_tables(
    trials: pd.DataFrame, contrasts: Contrasts, design: Design, times: Floats, errors: Floats
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the effects at each level, and the comparisons of each pair of levels."""
    effects, pairs = [], []
    for factor in (*design.between, *design.within):
        paired = factor in design.within
        for contrast in contrasts.overall:
            parts = dict(_at_levels(trials[factor], contrast))
            keys = contrast.keys | {"factor": plain_name(factor)}
            for measure, values in (("rt", times), ("errors", errors)) if len(parts) > 1 else ():
                people = {level: contrasts.by_person(own, values) for level, own in parts.items()}
                for level, own in people.items() if measure == "rt" else ():
                    test = one_sample(own, "ms")
                    test["bf10"] = bayes_factor(test["t"], test["n"], test["n"] - 1)
                    effects.append({**keys, "level": level, **test})
                levels = [level for level in people if level != NO_LEVEL]
                for a, b in combinations(levels, 2) if len(levels) <= MOST_COMPARED else ():
                    test = compare(people[a], people[b], paired)
                    how = {"measure": measure, "test": "paired" if paired else "Welch"}
                    pairs.append({**keys, "level_a": a, "level_b": b, **how, **test})
    nothing = np.empty(0)
    compared = ["level_a", "level_b", "measure", "test", *compare(nothing, nothing, False)]
    return (
        pd.DataFrame(effects, columns=[*_KEYS, "level", *one_sample(nothing, "ms"), "bf10"]),
        pd.DataFrame(pairs, columns=[*_KEYS, *compared]),
    )


def _at_levels(factor: "pd.Series[Any]", contrast: Contrast) -> Iterator[tuple[str, Contrast]]:
    """Yield the effect at those levels at which all of its conditions were run."""
    codes = factor.cat.codes.to_numpy()
    for code, level in enumerate(factor.cat.categories):
        part = contrast.within(codes == code)
        if all(len(term.rows) for term in part.terms):
            yield level, part
