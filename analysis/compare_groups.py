"""Test whether each effect differs between groups of people, with Welch's t test.

Usage: python analysis/compare_groups.py PATH... [--by group] [--rt-max MS] [--trim sd:2.5] ...

Trials are left out as by `khromix analyze`: by the sessions' plan, and by the flags given here.
If PATH is a folder of results, or its analysed_trials.csv, the trials that counted there are used.
"""

import argparse
from pathlib import Path

import khromix_exp


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("paths", nargs="+", type=Path, help="sessions, tables of trials, or a folder of results")
    add("--by", "--between", default="group", help="an --info key or a column")
    for flag in ("--rt-min", "--rt-max", "--min-accuracy", "--min-trials", "--skip-first"):
        add(flag, type=float)
    for flag in ("--trim", "--drop-after-error", "--plan"):
        add(flag)
    for flag in ("--exclude", "--keep", "--drop", "--effect"):
        add(flag, action="append")
    add("--raw", action="store_true", default=None)
    options = vars(parser.parse_args())
    paths, group = options.pop("paths"), options.pop("by")
    analysed = paths[0] / "analysed_trials.csv" if paths[0].is_dir() else paths[0]
    if len(paths) == 1 and analysed.name == "analysed_trials.csv" and analysed.is_file():
        paths = [analysed]
        options |= {"raw": True, "keep": [*(options["keep"] or ()), "excluded="]}
    try:
        analysis = khromix_exp.analyze(paths, between=group, by=(), factor=(), **options)
    except khromix_exp.KhromixError as error:
        parser.error(str(error))

    pairs = analysis.comparisons.query("measure == 'rt' and test == 'Welch'")
    if pairs.empty:
        parser.error(f"--by {group} must give two groups that have an effect in common")
    for (first, second), own in pairs.groupby(["level_a", "level_b"], sort=False):
        print(f"{'SIMULATED DATA. ' * analysis.simulated}{first} - {second}, uncorrected:")
        for row in own.itertuples():
            test = (
                f"[{row.ci_low:.1f}, {row.ci_high:.1f}], t({row.df:.1f}) = {row.t:.2f}, "
                f"p = {row.p:.3g}, d = {row.d:.2f}"
            )
            untested = "(a test needs 2 people in each group, who differ)"
            print(
                f"{row.task} {row.effect}: {row.difference:.1f} ms",
                test if row.df > 0 else untested,
            )
    for caution in analysis.cautions:
        print(f"Warning: {caution}")


if __name__ == "__main__":
    main()
