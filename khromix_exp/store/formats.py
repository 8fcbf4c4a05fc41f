"""The columns of each format version. Those of a released version never change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from khromix_exp.design.trial import Trial
from khromix_exp.files import durable


@dataclass(frozen=True)
class Format:
    """The columns of plan.csv, what trials.csv adds to them, and those of a rescoring."""

    version: int
    plan: tuple[str, ...]
    results: tuple[str, ...]
    scoring: tuple[str, ...]

    @property
    def trials(self) -> tuple[str, ...]:
        return ("participant", "session", *self.plan, *self.results, "run", "simulated")

    def plan_csv(self, plan: Sequence[Trial]) -> bytes:
        rows = ([getattr(trial, column) for column in self.plan] for trial in plan)
        return durable.csv_lines([self.plan, *rows])


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


VERSION_1: Final = Format(
    1,
    _names(
        "trial_id block trial practice warmup task cue word ink congruency transition word_repeat "
        "ink_repeat answer_repeat negative_priming fixation_ms gap_ms card_value expected"
    ),
    _names(
        "response status correct error_type disfluency rt_ms needs_review review_reason recogniser "
        "audio card_sample onset_sample sample_rate fitted_rate offset_ms voice_end_ms verdict_ms "
        "card_ms cue_to_card_ms dropped_frames card_time_s"
    ),
    _names(
        "response status disfluency rt_ms onset_sample voice_end_ms review_reason recogniser "
        "needs_review"
    ),
)
FORMATS: Final = {1: VERSION_1}
CURRENT: Final = VERSION_1
