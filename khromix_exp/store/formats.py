"""The columns of each format version. Those of a released version never change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final

from khromix_exp.design.trial import Trial
from khromix_exp.files import durable
from khromix_exp.files.formulas import guarded_unless_number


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

    @property
    def header(self) -> bytes:
        """The first line of trials.csv."""
        return durable.csv_lines([map(_safe, self.trials)])

    def with_table(self, columns: Sequence[str]) -> "Format":
        """A table's own columns follow the plan's."""
        return replace(self, plan=tuple(dict.fromkeys([*self.plan, *columns])))

    def plan_csv(self, plan: Sequence[Trial]) -> bytes:
        columns = self.with_table(list(plan[0].item)).plan
        return durable.csv_lines([map(_safe, columns), *(cells(t.columns, columns) for t in plan)])


def cells(row: Mapping[str, Any], columns: Sequence[str]) -> list[Any]:
    return [_safe(row[column]) for column in columns]


def _safe(cell: Any) -> Any:
    """Keep a spreadsheet from running text. Signs alone, such as +++ or @@@, can run nothing."""
    runnable = isinstance(cell, str) and any(character.isalnum() for character in cell)
    return guarded_unless_number(cell) if runnable else cell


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
VERSION_2: Final = Format(
    2,
    VERSION_1.plan
    + _names("block_name block_kind response_mode assigned_group table_row invited planned_s"),
    VERSION_1.results + _names("onset_confidence clock_s block_start_s display_times_ms"),
    VERSION_1.scoring + _names("onset_confidence"),
)
FORMATS: Final = {1: VERSION_1, 2: VERSION_2}
CURRENT: Final = VERSION_2
