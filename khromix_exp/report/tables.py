"""The report's tables, as text for the template to lay out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final

import pandas as pd

from khromix_exp.analysis.effects import label
from khromix_exp.analysis.results import Results
from khromix_exp.analysis.sensitivity import WITH_FLAGGED, WITHOUT_FLAGGED
from khromix_exp.report.formats import interval, leading, number, p_value

Row = Mapping[Any, Any]
Columns = Mapping[str, Callable[[Row], object]]

_MOST_ROWS: Final = 300


@dataclass(frozen=True)
class Table:
    """The first `texts` columns hold text, and the rest numbers. `more` rows were cut."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    texts: int
    more: int

    def __len__(self) -> int:
        return len(self.rows)


def _table(frame: pd.DataFrame, first_own: str, texts: Columns, numbers: Columns) -> Table:
    by = {name: _text(name) for name in leading(frame, first_own)}
    columns = [*by.items(), *texts.items(), *numbers.items()]
    records = frame.head(_MOST_ROWS).to_dict("records")
    rows = [[str(cell(record)) for _, cell in columns] for record in records]
    return Table([name for name, _ in columns], rows, len(by) + len(texts), len(frame) - len(rows))


def _text(column: str) -> Callable[[Row], object]:
    return lambda row: "" if pd.isna(row[column]) else row[column]


def _count(column: str) -> Callable[[Row], str]:
    return lambda row: "" if pd.isna(row[column]) else f"{int(row[column]):,}"


def _number(column: str, places: int = 1) -> Callable[[Row], str]:
    return lambda row: number(row[column], places)


def _interval(low: str, high: str, places: int = 1) -> Callable[[Row], str]:
    return lambda row: interval(row[low], row[high], places)


_TASK: Final[Columns] = {"Task": lambda row: row["task"].upper()}
_EFFECT: Final[Columns] = {**_TASK, "Effect": lambda row: label(row["task"], row["effect"])}
_CELL: Final[Columns] = {**_TASK, "Transition": _text("transition"), "Card": _text("congruency")}


def tables(analysis: Results, own: bool) -> dict[str, Table]:
    """Only our `own` sessions flag answers."""
    cells = analysis.conditions
    cells = cells[cells["transition"].ne("first")]
    return {
        **_effects("effects", analysis.effects, "ms", "ms"),
        **_effects("errors", analysis.error_effects, "pct", "pp"),
        "means": _means(cells),
        "quality": _quality(cells, own),
        **{f"anova_{name}": _anova(analysis.anova, name) for name in ("rt", "errors")},
        "reliability": _reliability(analysis.reliability),
        "retest": _retest(analysis.retest),
        "trimming": _trimming(analysis.sensitivity),
        "flagged": _flagged(analysis.sensitivity),
        "exclusions": _table(
            analysis.exclusions,
            "reason",
            {"Reason": _text("reason"), "Meaning": _text("meaning")},
            {"Trials": _count("trials"), "%": _number("share_pct")},
        ),
        "participants": _participants(analysis.participants),
        "points": _table(
            analysis.points,
            "participant",
            {name.title(): _text(name) for name in ("participant", "session", "block")},
            {"Points": _count("points"), "Perfect play": _count("perfect_points")},
        ),
    }


def _effects(name: str, frame: pd.DataFrame, unit: str, shown: str) -> dict[str, Table]:
    numbers = {"n": _count("n"), f"Mean ({shown})": _number(f"mean_{unit}")}
    if frame["t"].notna().any():
        numbers |= {
            "SD": _number(f"sd_{unit}"),
            "95% CI": _interval(f"ci_low_{unit}", f"ci_high_{unit}"),
            "t": _number("t", 2),
            "p": lambda row: p_value(row["p"]),
            "dz": _number("dz", 2),
        }
    overall = frame["transition"].eq("all")
    # With single-task blocks alone, `pure` would only repeat `all`.
    split = frame[~overall & bool(frame["transition"].isin(["repeat", "switch"]).any())]
    return {
        name: _table(frame[overall], "task", {**_EFFECT, "Formula": _text("formula")}, numbers),
        f"{name}_split": _table(
            split, "task", {**_TASK, "Transition": _text("transition"), **_EFFECT}, numbers
        ),
    }


def _by_transition(cells: pd.DataFrame) -> pd.DataFrame:
    panel = cells.groupby([*leading(cells, "task"), "task"], sort=False).ngroup()
    return cells.assign(panel=panel).sort_values(["panel", "transition"])


def _means(cells: pd.DataFrame) -> Table:
    numbers = {"n": _count("n"), "Mean (ms)": _number("mean_ms")}
    if cells["n"].max() > 1:
        numbers |= {"SD": _number("sd_ms"), "95% CI": _interval("ci_low_ms", "ci_high_ms")}
    numbers["Errors (%)"] = _number("error_pct")
    return _table(_by_transition(cells), "task", _CELL, numbers)


def _quality(cells: pd.DataFrame, own: bool) -> Table:
    numbers = {
        "Trials": _count("trials"),
        "Kept": _count("kept"),
        "No answer (%)": _number("no_response_pct"),
    }
    if own:
        numbers["Flagged (%)"] = _number("flagged_pct")
        numbers["Unrecognized (%)"] = _number("unrecognized_pct")
    return _table(_by_transition(cells), "task", _CELL, numbers)


def _anova(anova: pd.DataFrame, measure: str) -> Table:
    numbers: Columns = {
        "n": _count("n"),
        "df": lambda row: f"{row['df1']}, {row['df2']}",
        "F": _number("F", 2),
        "p": lambda row: p_value(row["p"]),
        "ε": _number("epsilon_gg", 2),
        "p, corrected": lambda row: p_value(row["p_gg"]),
        "partial η²": _number("partial_eta2", 3),
    }
    source: Columns = {"Source": lambda r: r["source"].replace(" x ", " \N{MULTIPLICATION SIGN} ")}
    return _table(
        anova[anova["measure"].eq(measure) & anova["F"].notna()], "measure", source, numbers
    )


def _reliability(frame: pd.DataFrame) -> Table:
    numbers = {
        "n": _count("n"),
        "r of halves": _number("r", 2),
        "Spearman-Brown": _number("spearman_brown", 2),
        "95% of splits": _interval("low", "high", 2),
    }
    return _table(frame[frame["r"].notna()], "task", _EFFECT, numbers)


def _retest(frame: pd.DataFrame) -> Table:
    numbers = {"n": _count("n")}
    for kind, name in (("agreement", "ICC(A,1)"), ("consistency", "ICC(C,1)")):
        numbers[name] = _number(f"icc_{kind}", 2)
        numbers[f"95% CI, {kind}"] = _interval(f"icc_{kind}_low", f"icc_{kind}_high", 2)
    return _table(frame[frame["icc_agreement"].notna()], "task", _EFFECT, numbers)


def _wide(sensitivity: pd.DataFrame, value: str) -> pd.DataFrame:
    keys = [*leading(sensitivity, "task"), "task", "effect"]
    wide = sensitivity.pivot(index=keys, columns="variant", values=value).reset_index()
    return sensitivity[keys].drop_duplicates().merge(wide)


def _trimming(sensitivity: pd.DataFrame) -> Table:
    variants = [
        v for v in sensitivity["variant"].unique() if v not in (WITH_FLAGGED, WITHOUT_FLAGGED)
    ]
    return _table(_wide(sensitivity, "mean_ms"), "task", _EFFECT, {v: _number(v) for v in variants})


def _flagged(sensitivity: pd.DataFrame) -> Table:
    variants = [WITHOUT_FLAGGED, WITH_FLAGGED]
    chosen = sensitivity[sensitivity["variant"].isin(variants)]
    wide = _wide(chosen, "mean_ms")
    errors = _wide(chosen, "error_pct").reindex(columns=variants).add_suffix(" errors")
    numbers = {f"{v.capitalize()} (ms)": _number(v) for v in variants}
    numbers |= {f"Errors {v.split()[0]} (pp)": _number(f"{v} errors") for v in variants}
    return _table(wide.join(errors), "task", _EFFECT, numbers)


def _participants(people: pd.DataFrame) -> Table:
    columns = list(people.columns)
    described = columns[columns.index("participant") : columns.index("excluded")][:5]
    described += ["excluded"] * bool(people["excluded"].ne("").any())
    numbers = {
        "Kept": lambda row: f"{row['kept']} of {row['trials']}",
        "Correct (%)": _number("accuracy_pct"),
        "Mean (ms)": _number("mean_rt_ms", 0),
    }
    for suffix, title in (("_stroop_ms", "Stroop"), ("_switch_cost_ms", "switch cost")):
        for name in columns:
            task = name.removesuffix(suffix)
            if task != name and not task.endswith(("_cue", "_task")):
                numbers[f"{task.upper()} {title}"] = _number(name, 0)
    if "points" in people:
        numbers |= {"Points": _count("points"), "Perfect play": _count("perfect_points")}
    texts = {name.capitalize(): _text(name) for name in described}
    return _table(people, "participant", texts, numbers)
