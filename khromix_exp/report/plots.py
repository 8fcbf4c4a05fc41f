"""The report's figures, as SVG inside data addresses."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from khromix_exp.analysis.coding import NO_GROUP, UNSTATED
from khromix_exp.analysis.effects import EFFECTS, label, main_blocks
from khromix_exp.analysis.results import Results
from khromix_exp.analysis.sensitivity import AS_ANALYSED, WITH_FLAGGED, WITHOUT_FLAGGED
from khromix_exp.design.config import CONGRUENCIES
from khromix_exp.report.formats import leading, number

# The --by values and the task, which together select one row of plots.
Panel = Mapping[str, str]
Drawing = Callable[[Axes, Results, Panel], None]

MOST_PANELS: Final = 8
MOST_DOTS: Final = 200
_LEAST_FOR_HISTOGRAM: Final = 150
_WIDTH_INCHES: Final = 9.6
_INK, _FAINT, _ACCENT = "#1f2933", "#9aa5b1", "#1d5fa8"
# Told apart by marker as well, for print and for colour-blind readers.
_LOOKS: Final = {
    "congruent": ("#00876c", "o"),
    "neutral": ("#7b8794", "s"),
    "incongruent": ("#c8401f", "^"),
    UNSTATED: (_ACCENT, "o"),
    "pure": ("#52606d", "s"),
    "repeat": (_ACCENT, "o"),
    "switch": ("#dd8500", "^"),
    "stroop": (_ACCENT, "o"),
    "switch_cost": ("#dd8500", "^"),
}
_STYLE: Final[Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _FAINT,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#edf0f3",
    "legend.frameon": False,
    "lines.markersize": 5,
    "text.parse_math": False,  # a $ in a group's name is a dollar sign
    "svg.fonttype": "none",  # the browser draws the text, so any script works
    "svg.hashsalt": "khromix",
}


def panels(analysis: Results) -> list[dict[str, str]]:
    table = analysis.conditions
    keys = table[[*leading(table, "task"), "task"]].drop_duplicates()
    return [dict(zip(keys.columns, row, strict=True)) for row in keys.to_numpy()]


def figures(analysis: Results) -> dict[str, str]:
    """Return each figure that the data allow, by name."""
    shown, made = panels(analysis)[:MOST_PANELS], {}
    if not analysis.conditions["n"].any():
        return {}
    few = analysis.conditions["kept"].sum() < _LEAST_FOR_HISTOGRAM * len(panels(analysis))
    rows: dict[str, list[Drawing]] = {
        "means": [_times, *[_errors] * bool(analysis.conditions["error_pct"].notna().any())],
        "distributions": [_dots if few else _histogram],
    }
    rows["distributions"] += [_delta] * bool(len(analysis.delta))
    rows["distributions"] += [_accuracy] * bool(len(analysis.conditional_accuracy))
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|constrained_layout")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        for name, drawings in rows.items():
            tiles = [(draw, panel) for panel in shown for draw in drawings]
            columns = len(drawings) if len(drawings) > 1 else 2
            made[name] = _grid(analysis, tiles, columns)
        if analysis.effects["n"].any():
            made["effects"] = _forest(analysis, shown)
        if analysis.sensitivity["effect"].isin(_LOOKS).any():
            made["trimming"] = _grid(analysis, [(_trimming, panel) for panel in shown], 2)
    return made


def _address(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    plain = svg.getvalue().replace(b"'DejaVu Sans', ", b"system-ui, 'DejaVu Sans', ")
    return f"data:image/svg+xml;base64,{base64.b64encode(plain).decode()}"


def _title(panel: Panel) -> str:
    parts = [f"{name} {value}"[:24] for name, value in panel.items() if name != "task"]
    title = ", ".join([panel["task"].upper()[:24], *parts])
    return "".join(letter if letter.isprintable() else " " for letter in title)


def _of(table: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    chosen = np.ones(len(table), dtype=bool)
    for name, value in panel.items():
        plain = name.removeprefix("by_")
        column = next(column for column in (f"by_{plain}", name, plain) if column in table)
        chosen &= table[column].astype(str).eq(value).to_numpy()
    return table[chosen]


def _grid(analysis: Results, tiles: Sequence[tuple[Drawing, Panel]], columns: int) -> str:
    columns = min(columns, len(tiles))
    rows = -(-len(tiles) // columns)
    figure = Figure((_WIDTH_INCHES, 2.8 * rows + 0.3), layout=ConstrainedLayoutEngine(hspace=0.08))
    first: dict[Drawing, Axes] = {}
    legend: dict[str, Any] = {}
    for place, (draw, panel) in enumerate(tiles, 1):
        # Like plots share a scale, so that tasks and groups can be compared by eye.
        axes = figure.add_subplot(rows, columns, place, sharey=first.get(draw))
        first.setdefault(draw, axes)
        axes.set_title(_title(panel))
        draw(axes, analysis, panel)
        handles, names = axes.get_legend_handles_labels()
        legend.update(zip(names, handles, strict=True))
    if len(legend) > 1:
        figure.legend(legend.values(), legend, loc="outside upper right", ncols=len(legend))
    return _address(figure)


def _line(axes: Axes, name: str, text: str, x: Any, values: pd.DataFrame) -> None:
    """The columns of `values` are the mean and the ends of its interval."""
    mean, low, high = values.to_numpy(dtype=float).T
    color, marker = _LOOKS[name]
    axes.plot(x, mean, color=color, marker=marker, label=text)
    axes.vlines(x, low, high, color=color, linewidth=1.2, alpha=0.6)


def _means(axes: Axes, table: pd.DataFrame, columns: list[str]) -> None:
    levels = [level for level in (*CONGRUENCIES, UNSTATED) if level in set(table["congruency"])]
    lines = [name for name in ("pure", "repeat", "switch") if name in set(table["transition"])]
    for place, name in enumerate(lines):
        own = table[table["transition"].eq(name)]
        x = own["congruency"].map(levels.index) + 0.06 * (place - (len(lines) - 1) / 2)
        _line(axes, name, name, x, own[columns].clip(lower=0))
    axes.set_xticks(range(len(levels)), levels)
    axes.set_xlim(-0.5, max(1, len(levels)) - 0.5)


def _times(axes: Axes, analysis: Results, panel: Panel) -> None:
    _means(axes, _of(analysis.conditions, panel), ["mean_ms", "ci_low_ms", "ci_high_ms"])
    axes.set_ylabel("Mean correct time (ms)")


def _errors(axes: Axes, analysis: Results, panel: Panel) -> None:
    _means(axes, _of(analysis.conditions, panel), ["error_pct", "ci_low_pct", "ci_high_pct"])
    axes.update_datalim([(0, 0), (0, 1)])
    axes.set_ylabel("Errors (%)")


def _kept(analysis: Results, panel: Panel) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return all trials that count, and those of them behind a panel's effects."""
    columns = [name if name in analysis.trials else name.removeprefix("by_") for name in panel]
    wanted = dict.fromkeys([*columns, "transition", "congruency", "rt_ms"])
    kept = analysis.trials[list(wanted)][analysis.trials["excluded"].eq("")]
    kept = kept.fillna({**dict.fromkeys(columns, NO_GROUP), "congruency": UNSTATED})
    return kept, main_blocks(_of(kept, panel))


def _dots(axes: Axes, analysis: Results, panel: Panel) -> None:
    kept, own = _kept(analysis, panel)
    levels = [level for level in (*CONGRUENCIES, UNSTATED) if level in set(kept["congruency"])]
    for place, name in enumerate(levels):
        times = own["rt_ms"][own["congruency"].eq(name)]
        color, marker = _LOOKS[name]
        x = place + np.linspace(-0.2, 0.2, len(times) + 2)[1:-1]
        axes.plot(x, times, marker, color=color, alpha=0.7, mew=0)
    axes.set_xticks(range(len(levels)), levels)
    axes.set(xlim=(-0.5, len(levels) - 0.5), ylabel="Time of each trial (ms)")


def _histogram(axes: Axes, analysis: Results, panel: Panel) -> None:
    kept, own = _kept(analysis, panel)
    bins = int(np.clip(np.sqrt(len(own)), 10, 40))
    low, high = np.quantile(kept["rt_ms"], [0.001, 0.99 if len(kept) > 500 else 1])
    edges = np.linspace(low - 1, high + 1, bins + 1)
    for name in (*CONGRUENCIES, UNSTATED):
        times = own["rt_ms"][own["congruency"].eq(name)]
        if len(times):
            shares = 100 * np.histogram(times, edges)[0] / len(times)
            axes.stairs(shares, edges, color=_LOOKS[name][0], fill=True, alpha=0.1)
            axes.stairs(shares, edges, color=_LOOKS[name][0], linewidth=1.3, label=name)
    axes.set(xlabel="Reaction time (ms)", ylabel="Share of trials (%)")


def _delta(axes: Axes, analysis: Results, panel: Panel) -> None:
    own = _of(analysis.delta, panel)
    _line(axes, "stroop", "", own["rt_ms"], own[["delta_ms", "ci_low_ms", "ci_high_ms"]])
    axes.axhline(0, color=_FAINT, linewidth=0.8)
    axes.set(xlabel="Reaction time at quantile (ms)", ylabel="Delta: incongruent - congruent (ms)")


def _accuracy(axes: Axes, analysis: Results, panel: Panel) -> None:
    for name, own in _of(analysis.conditional_accuracy, panel).groupby("congruency", sort=False):
        values = own[["accuracy_pct", "ci_low_pct", "ci_high_pct"]].clip(0, 100)
        _line(axes, str(name), str(name), own["rt_ms"], values)
    axes.set(xlabel="Reaction time in bin (ms)", ylabel="Conditional accuracy (%)")


def _trimming(axes: Axes, analysis: Results, panel: Panel) -> None:
    table = _of(analysis.sensitivity, panel)
    table = table[~table["variant"].isin([AS_ANALYSED, WITH_FLAGGED, WITHOUT_FLAGGED])]
    for shift, effect in ((-0.05, "stroop"), (0.05, "switch_cost")):
        own = table[table["effect"].eq(effect)]
        if len(own):
            values, text = own[["mean_ms", "ci_low_ms", "ci_high_ms"]], EFFECTS[effect].label
            _line(axes, effect, text, np.arange(len(own)) + shift, values)
            axes.set_xticks(range(len(own)), own["variant"], fontsize=8)
    names = axes.get_legend_handles_labels()[1]
    axes.axhline(0, color=_FAINT, linewidth=0.8)
    axes.set_ylabel(f"{names[0] if len(names) == 1 else 'Effect'} (ms)")


def _forest(analysis: Results, shown: Sequence[Panel]) -> str:
    effects = analysis.effects[
        analysis.effects["transition"].eq("all") & analysis.effects["n"].gt(0)
    ]
    people = analysis.participant_effects[analysis.participant_effects["transition"].eq("all")]
    parts = [(panel, own) for panel in shown if len(own := _of(effects, panel))]
    heights = [0.3 * len(own) + 0.3 for _, own in parts] or [1.0]
    figure = Figure((_WIDTH_INCHES, sum(heights) + 0.2 * len(parts) + 0.4), layout="constrained")
    column = figure.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False)[:, 0]
    rng = np.random.default_rng(0)
    for axes, (panel, own) in zip(column, parts, strict=False):
        theirs = _of(people, panel)
        for y, row in enumerate(own.to_dict("records")):
            if row["n"] > 1:
                dots = theirs["effect_ms"][theirs["effect"].eq(row["effect"])].dropna().to_numpy()
                dots = rng.permutation(dots)[:MOST_DOTS]
                spread = y + rng.uniform(-0.25, 0.25, len(dots))
                axes.plot(dots, spread, "o", color=_ACCENT, alpha=0.35, ms=4, mew=0)
                axes.hlines(y, row["ci_low_ms"], row["ci_high_ms"], color=_INK, linewidth=2.2)
            else:
                axes.barh(y, row["mean_ms"], 0.5, color=_ACCENT, alpha=0.35)
            axes.plot(row["mean_ms"], y, "D", color=_INK, mec="white", ms=6.5)
            at = axes.get_yaxis_transform()
            axes.text(
                1.09, y, f"{number(row['mean_ms'], 0)} ms", transform=at, ha="right", va="center"
            )
        axes.set_yticks(range(len(own)), [label(panel["task"], name) for name in own["effect"]])
        axes.set(ylim=(len(own) - 0.5, -0.5), title=_title(panel))
        axes.use_sticky_edges = False
        axes.axvline(0, color=_FAINT, linewidth=0.8)
    column[-1].set_xlabel("Effect on reaction time (ms)")
    return _address(figure)
