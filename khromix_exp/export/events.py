"""A session's trials as BIDS events."""

from collections.abc import Iterator
from typing import Any, Final

import pandas as pd

from khromix_exp.export.codebook import Entry

ENTRIES: Final = {
    "onset": Entry(
        "Time zero of the trial: from the scanner's key where a block waited for one, and "
        "otherwise from the start of the session",
        "s",
    ),
    "duration": Entry("From time zero until the answer was heard, or the deadline", "s"),
}


def event_tables(
    trials: pd.DataFrame, config: dict[str, Any]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each table with the run's part of its file name. Each scanner start begins a run."""
    if "clock_s" not in trials or trials["clock_s"].isna().any():
        # Format 1 has a clock for each run, so only an unbroken session has onsets.
        if trials["run"].nunique() == 1:
            yield "", _events(trials, trials["card_time_s"])
        return
    trials = trials.sort_values("clock_s")
    waiting = [n for n, kind in enumerate(config["blocks"], 1) if kind["wait_for_key"]]
    waited = trials["block_kind"].isin(waiting) & trials["practice"].eq(0)
    if not waited.any():
        yield "", _events(trials, trials["clock_s"])
    for number, (start, run) in enumerate(
        trials.groupby(trials["block_start_s"].where(waited).ffill()), 1
    ):
        yield f"_run-{number}", _events(run, run["clock_s"] - float(str(start)))


def _events(trials: pd.DataFrame, onsets: "pd.Series[float]") -> pd.DataFrame:
    times = pd.DataFrame({"onset": onsets.round(5), "duration": trials["card_ms"] / 1000})
    return pd.concat([times, trials], axis="columns")
