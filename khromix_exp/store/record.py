"""The measured part of a row of trials.csv."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """What a trial measured. The fields are columns; docs/data.md explains each."""

    response: str | None
    status: str
    correct: bool | None
    error_type: str | None
    disfluency: str | None
    rt_ms: float | None
    needs_review: bool
    review_reason: str | None
    recogniser: str
    audio: str | None
    card_sample: int | None
    onset_sample: int | None
    sample_rate: int | None
    fitted_rate: float | None
    offset_ms: float
    voice_end_ms: float | None
    verdict_ms: float | None
    card_ms: float
    cue_to_card_ms: float | None
    dropped_frames: int
    card_time_s: float
    onset_confidence: float | None
    clock_s: float
    block_start_s: float
    display_times_ms: str
