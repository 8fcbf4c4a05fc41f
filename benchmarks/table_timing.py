"""Asynchronies, fixed times and spoken answers of a table study, on other processes' clocks.

Usage: python -m benchmarks.table_timing
"""

import pandas as pd

from tests.support.lab import Lab
from tests.support.model import vosk_model
from tests.support.timed_study import run_timed_study


def main() -> None:
    with Lab(vosk_model()) as lab:
        trials = run_timed_study(lab, repeats=25)
    seen_late_s = trials["seen_s"] - trials["planned_s"]
    errors = {
        "asynchrony, seen less planned": trials["seen_soa_ms"] - trials["soa"],
        "asynchrony, stored less seen": trials["stored_soa_ms"] - trials["seen_soa_ms"],
        "time zero, seen less planned, from trial 1": 1000 * (seen_late_s - seen_late_s[0]),
        "time zero, stored less planned": 1000
        * (trials["clock_s"] - trials["block_start_s"] - trials["planned_s"]),
        "rt_ms less the robot's delay": trials["rt_ms"] - trials["spoken_ms"],
    }
    rows = {
        name: [error.median(), error.std(), error.abs().max(), error.iloc[-1]]
        for name, error in errors.items()
    }
    print(f"Synthetic voice. Right words: {trials['correct'].sum():.0f} of {len(trials)}.")
    print(pd.DataFrame(rows, ["median, ms", "SD", "largest", "last trial"]).T.round(2).to_string())


if __name__ == "__main__":
    main()
