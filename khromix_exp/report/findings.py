"""The results paragraph, in APA style. Statistical symbols stand between marks for italics."""

from collections.abc import Iterator
from typing import Any, Final

import pandas as pd

from khromix_exp.analysis.results import Results
from khromix_exp.report.formats import (
    TIMES,
    bayes,
    capital,
    degrees,
    interval,
    number,
    p_value,
    stated,
)
from khromix_exp.report.headlines import main_effects

# A character for private use, which no one's text is likely to hold.
ITALIC: Final = "\ue000"
_ALPHA: Final = 0.05
_MOST_SENTENCES: Final = 40


def results_paragraphs(results: Results) -> list[str]:
    """Return a paragraph for each --by group."""
    paragraphs, effects, anova = [], main_effects(results), results.anova.table
    for group in sorted({*effects["group_number"], *anova["group_number"]}):
        own = effects[effects["group_number"].eq(group)]
        tests = anova[anova["group_number"].eq(group) & anova["F"].notna()]
        sentences = [*_effects(results, own), *_anova(tests)]
        if len(sentences) > _MOST_SENTENCES:
            sentences[_MOST_SENTENCES:] = ["[The tables have the rest.]"]
        simulated = "These data are simulated. " * results.dataset.simulated
        paragraphs.append(simulated + results.in_group(int(group), " ".join(sentences)))
    return paragraphs


def _is(symbol: str, value: str, after: str = "") -> str:
    return stated(f"{ITALIC}{symbol}{ITALIC}{after}", value)


def _t_test(row: Any, df: float, size: str) -> str:
    parts = [_is("t", number(row["t"], 2), f"({degrees(df)})"), _is("p", p_value(row["p"]))]
    parts += [_is(size, number(row[size], 2)), _is("BF", bayes(row["bf10"]), "₁₀")]
    return ", ".join(parts)


def _size(row: Any, unit: str, word: str) -> str:
    mean = f"{number(row[f'mean_{unit}'])} {word}"
    if pd.isna(row["t"]):
        return mean
    spread = _is("SD", number(row[f"sd_{unit}"]))
    span = interval(row[f"ci_low_{unit}"], row[f"ci_high_{unit}"])
    return f"{mean} ({spread}), 95% CI {span}, {_t_test(row, row['n'] - 1, 'dz')}"


def _effects(results: Results, effects: pd.DataFrame) -> Iterator[str]:
    keys = ["group_number", "task", "effect"]
    several = results.effects["task"].nunique() > 1
    for place in range(len(effects)):
        this = effects.iloc[[place]]
        row = this.iloc[0]
        name = results.label(row["task"], row["effect"])
        name += " effect" * (
            row["effect"] in results.design.effects and "effect" not in name.lower()
        )
        task = f"in the {row['task'].upper()} task, " * (several and row["task"] != "all")
        caution = f" [Caution: {row['caution']}.]" * bool(row["caution"])
        yield capital(f"{task}the {name} ({row['formula']}) was {_size(row, 'ms', 'ms')}.{caution}")
        for pair in results.comparisons.merge(this[keys]).to_dict("records"):
            if pair["measure"] == "rt" and pd.notna(pair["t"]):
                yield _comparison(pair)
        for errors in results.error_effects.merge(this[[*keys, "transition"]]).to_dict("records"):
            if errors["n"]:
                yield f"In error rates it was {_size(errors, 'pct', 'percentage points')}."


def _comparison(pair: Any) -> str:
    paired = pair["test"] == "paired"
    sides = [
        f"{number(pair[f'mean_{side}'])} ms for {pair['factor']} {pair[f'level_{side}']}"
        + f" ({_is('n', str(pair[f'n_{side}']))})" * (not paired)
        for side in "ab"
    ]
    test = _t_test(pair | {"dz": pair["d"]}, pair["df"], "dz" if paired else "d")
    return (
        f"It was {' and '.join(sides)}, a difference of {number(pair['difference'])} ms, 95% CI "
        f"{interval(pair['ci_low'], pair['ci_high'])}, {test}."
    )


def _anova(tests: pd.DataFrame) -> Iterator[str]:
    for place, row in enumerate(tests[tests["measure"].eq("rt")].to_dict("records")):
        source, epsilon = row["source"].replace(" x ", f" {TIMES} "), row["epsilon_gg"]
        name = f"{source} interaction" if source != row["source"] else f"main effect of {source}"
        size = number(row["partial_eta2"], 2).removeprefix("0")
        df = f"({degrees(row['df1'] * epsilon)}, {degrees(row['df2'] * epsilon)})"
        yield (
            f"{'In the ANOVA of reaction times, the' if place == 0 else 'The'} {name} was "
            f"{'not ' * (row['p_gg'] >= _ALPHA)}significant, {_is('F', number(row['F'], 2), df)}, "
            f"{_is('p', p_value(row['p_gg']))}, ηp² = {size}."
        )
