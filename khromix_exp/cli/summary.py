"""An analysis, as printed in the terminal."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from khromix_exp.analysis.dataset import SIMULATED_NOTICE
from khromix_exp.analysis.effects import EFFECTS, label
from khromix_exp.analysis.saving import REPORT, TABLES
from khromix_exp.api.analysis import Analysis, analyze
from khromix_exp.cli.output import milliseconds, print_table
from khromix_exp.report.formats import interval, leading, number, p_value
from khromix_exp.rig.simulated import PLANTED_MS, Spoken

_MOST_PRINTED_ROWS = 12


def print_counts(analysis: Analysis) -> None:
    if analysis.simulated:
        print(f"\n{SIMULATED_NOTICE}")
    (_, kept), *dropped = analysis.exclusions[["reason", "trials"]].to_numpy().tolist()
    left_out = ", ".join(f"{count} {reason}" for reason, count in dropped)
    print(
        f"Participants: {analysis.participants['participant'].nunique()}. Trials: "
        f"{len(analysis.trials)}, of which {kept} count toward reaction times.\n"
        f"Left out: {left_out or 'none'}."
    )


def print_points(analysis: Analysis) -> None:
    """Print points by block, by participant or as their mean: the first that is short."""
    columns = ["participant", "session", "block"]
    scores = ["points", "perfect_points"]
    points = analysis.points.drop_duplicates(columns)[[*columns, *scores]]
    if len(points) > _MOST_PRINTED_ROWS:
        points = points.groupby("participant", sort=False)[scores].sum().reset_index()
    if len(points) > _MOST_PRINTED_ROWS:
        won, perfect = points[scores].mean()
        print(
            f"Points: {won:.1f} for each participant on average; perfect play gives {perfect:.1f}."
        )
    elif len(points):
        names = [*points.columns[:-1], "perfect play"]
        print_table(names, points.to_numpy().tolist(), text_columns=1)


def print_effects(analysis: Analysis) -> None:
    overall = analysis.effects[analysis.effects["transition"].eq("all")]
    by, tested = leading(overall, "task"), overall["t"].notna().any()
    rows = [
        [
            *(row[name] for name in by),
            *_name(row["task"], row["effect"]),
            row["n"],
            milliseconds(row["mean_ms"]),
            *[
                interval(row["ci_low_ms"], row["ci_high_ms"]),
                number(row["t"], 2),
                p_value(row["p"]),
                number(row["dz"], 2),
            ]
            * int(tested),
        ]
        for row in overall.to_dict("records")
    ]
    if overall["n"].any():
        tests = ["95% CI", "t", "p", "dz"] if tested else []
        print_table([*by, "task", "effect", "formula", "n", "mean ms", *tests], rows, len(by) + 3)
    for note in analysis.notes:
        print(note)


def print_recovery(analysis: Analysis, spoken: Sequence[Spoken]) -> None:
    """Set a simulated participant's effects beside those that came out of its audio."""
    trials = analysis.trials
    truth = trials.assign(rt_ms=[answer.rt_ms for answer in spoken])
    as_spoken, recovered = (
        effects[effects["transition"].eq("all")].set_index(["task", "effect"])["mean_ms"]
        for effects in (analyze(truth).effects, analysis.effects)
    )
    rows = [
        [*_name(*key), *map(milliseconds, (planted, as_spoken[key], recovered[key]))]
        for key, planted in PLANTED_MS.items()
    ]
    print_table(["task", "effect, ms", "formula", "planted", "spoken", "recovered"], rows, 3)
    heard = int(trials["response"].eq(pd.Series([answer.word for answer in spoken])).sum())
    largest = (trials["rt_ms"] - truth["rt_ms"]).abs().max()
    print(
        "Planted is the long-run effect. Spoken is what the voice really did on these few trials.\n"
        f"Recovered comes from the audio alone: {heard} of {len(spoken)} words heard as spoken, "
        f"every onset within {largest:.1f} ms."
    )


def print_saved(out: Path) -> None:
    print(f"Wrote effects.csv, participants.csv and {len(TABLES) - 2} more tables in {out}")
    print(f"Open {out / REPORT} in a browser.")


def _name(task: str, effect: str) -> tuple[str, str, str]:
    return task.upper(), label(task, effect), EFFECTS[effect].formula
