"""What a trial list holds, for checking a design before anyone runs it."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from khromix_exp.design.config import Config
from khromix_exp.design.trial import Trial, counted, lead_ms

# A typical answer: 750 ms to start, and then 450 ms of word and 700 ms of recording if spoken.
_ANSWER_MS: Final = {"voice": 1_900, "keys": 750}


def cell_counts(plan: Sequence[Trial]) -> Counter[tuple[str, str, str]]:
    return Counter((t.task, str(t.transition), str(t.congruency)) for t in counted(plan))


def card_counts(plan: Sequence[Trial]) -> Counter[tuple[str, str]]:
    return Counter((trial.word, trial.ink) for trial in counted(plan))


def expected_minutes(plan: Sequence[Trial], config: Config) -> float:
    """The trials alone, without instructions and breaks."""
    timing, total_ms = config.timing, 0.0
    for trial, following in zip(plan, [*plan[1:], plan[-1]], strict=True):
        if trial.planned_s is not None and (following.planned_s or 0) > trial.planned_s:
            total_ms += 1000 * ((following.planned_s or 0) - trial.planned_s)
        else:
            total_ms += lead_ms(trial, timing.cue_ms) + _ANSWER_MS[trial.response_mode]
            total_ms += timing.pause_ms + config.follow_up_ms(trial.practice)
    return total_ms / 60_000
