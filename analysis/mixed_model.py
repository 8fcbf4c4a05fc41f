"""Fit a linear mixed-effects model to the trials that counted in an analysis, with statsmodels.

Usage: python analysis/mixed_model.py RESULTS [FIXED] [SLOPES]
As in: python analysis/mixed_model.py results "congruency * age_group" congruency

RESULTS is the --out folder of `khromix analyze`. Each participant has an intercept and the SLOPES;
give 1 for none. Each level is set against the first in the alphabet.
"""

import argparse
from pathlib import Path

import pandas as pd
import statsmodels.formula.api as smf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("fixed", nargs="?", default="congruency")
    parser.add_argument("slopes", nargs="?", default="congruency")
    options = parser.parse_args()
    file = options.results / "analysed_trials.csv" if options.results.is_dir() else options.results
    if not file.is_file():
        parser.error(f"{file} does not exist. Run `khromix analyze --out {options.results}` first.")

    # Only an empty cell is missing, as NA may be a participant or a group.
    trials = pd.read_csv(
        file, dtype={"participant": str}, keep_default_na=False, na_values=[""], low_memory=False
    )
    trials = trials[trials["excluded"].isna()]
    if trials["simulated"].any():
        print("SIMULATED DATA")
    if trials["task"].nunique() > 1 and "task" not in options.fixed:
        print('The tasks are pooled. To tell them apart, give "task * congruency" as FIXED.')
    formula, slopes = f"rt_ms ~ {options.fixed}", f"~ {options.slopes}"
    model = smf.mixedlm(formula, trials, groups="participant", re_formula=slopes, missing="drop")
    print(model.fit(method=["lbfgs", "powell"]).summary())


if __name__ == "__main__":
    main()
