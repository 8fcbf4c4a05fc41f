"""Trials at fixed times, as a scanner needs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from khromix_exp.design.config import Config
from khromix_exp.design.templates import RowError, number
from khromix_exp.design.trial import Trial, lead_ms
from khromix_exp.errors import KhromixError

# To score and save a trial, and to build the next.
SAVING_MS: Final = 200
# For a word that starts at the deadline to be heard.
_WORD_MS: Final = {"voice": 400, "keys": 0}


def scheduled(trials: Sequence[Trial], config: Config, kind: int) -> list[Trial]:
    """Plan each trial's time zero from the block's start. Refuse times that cannot be kept."""
    blocks, timing = config.kind(kind), config.timing
    setting = f"blocks[{kind}].trial_every_ms"
    # The longest lead-in, so that a design that passes for one participant passes for all.
    longest_fixation = max(timing.fixation_ms + timing.jitter_ms, *(t.fixation_ms for t in trials))
    lead = max(lead_ms(replace(t, fixation_ms=longest_fixation), timing.cue_ms) for t in trials)
    if blocks.first_trial_ms < lead:
        raise KhromixError(
            f"blocks[{kind}].first_trial_ms is {blocks.first_trial_ms}, and what comes before "
            f"the stimulus takes up to {lead:g} ms. Raise it."
        )
    planned, time_ms = [], float(blocks.first_trial_ms)
    for trial in trials:
        planned.append(replace(trial, planned_s=round(time_ms / 1000, 6)))
        ends = [display.start_ms + display.duration_ms for display in trial.displays]
        answered = max(timing.deadline_ms + _WORD_MS[trial.response_mode], *ends)
        least = answered + SAVING_MS + config.follow_up_ms(trial.practice) + lead
        try:
            time_ms += number(setting, blocks.trial_every_ms, trial.columns, least, 120_000)
        except RowError as error:
            row = f"Item {trial.table_row} of the table: " * bool(trial.table_row)
            raise KhromixError(
                f"{row}{error}. A trial needs room for its lead-in, timing.deadline_ms and saving."
            ) from None
    return planned
