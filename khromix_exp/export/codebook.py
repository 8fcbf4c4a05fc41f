"""What each exported column means."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Final

from khromix_exp.analysis.clean import REASONS
from khromix_exp.store.judgement import NOT_ANSWERS


@dataclass(frozen=True)
class Entry:
    description: str
    unit: str = ""
    levels: Mapping[str, str] = field(default_factory=dict)


def _flag(description: str) -> Entry:
    return Entry(description, levels={"1": "yes", "0": "no"})


_STATUSES: Final = {
    "ok": "an answer was identified",
    **{name: REASONS[name] for name in NOT_ANSWERS},
}
_DISFLUENCIES: Final = {
    "hesitation": "a filler came before the answer",
    "self_correction": "the speaker changed the answer",
}
_CONGRUENCY_MEANINGS: Final = {
    "congruent": "the word names the ink",
    "incongruent": "the word names another colour",
    "neutral": "the part to be ignored is no answer",
}

CODEBOOK: Final = {
    "participant": Entry("The participant's id. Read it as text: 007 is not 7"),
    "session": Entry("The session's number"),
    "trial_id": Entry("Unique in the session"),
    "block": Entry("The block's number; practice is 0"),
    "trial": Entry("The trial's number in its block, from 1"),
    "practice": _flag("A practice trial"),
    "warmup": _flag("The extra trial that opens a block"),
    "task": Entry("What to answer with", levels={"color": "the ink", "name": "the word"}),
    "cue": Entry("The cue as shown; empty where there was none"),
    "word": Entry("The word on the card"),
    "ink": Entry("The name of the word's ink"),
    "congruency": Entry(
        "How word and ink relate; empty on a mystery card", levels=_CONGRUENCY_MEANINGS
    ),
    "transition": Entry(
        "How the task relates to the one before; empty on a mystery card",
        levels={
            "first": "opens a mixed block",
            "repeat": "the same task, in a mixed block",
            "switch": "the other task",
            "pure": "in a single-task block",
        },
    ),
    "word_repeat": _flag("The card before had the same word"),
    "ink_repeat": _flag("The card before had the same ink"),
    "answer_repeat": _flag("The card before had the same right answer"),
    "negative_priming": _flag("The right answer was to be ignored on the card before"),
    "fixation_ms": Entry("The planned duration of the fixation cross", "ms"),
    "gap_ms": Entry("The planned blank between the cue and the card", "ms"),
    "card_value": Entry("The card's points, or x2; empty where points were off"),
    "expected": Entry("The right answer, or several joined by |; empty on a mystery card"),
    "block_name": Entry("The block's name in the config; practice for the practice"),
    "block_kind": Entry("Which of the config's [[blocks]] entries it is, from 1"),
    "response_mode": Entry("How it was answered", levels={"voice": "aloud", "keys": "by key"}),
    "assigned_group": Entry("The group that the participant's number gave, if there were groups"),
    "table_row": Entry("Which item of the study's table it is, from 1; empty for a dealt card"),
    "invited": Entry("The wrong answer that the trial invites, if any"),
    "planned_s": Entry("At fixed times, when time zero was due, from the block's start", "s"),
    "response": Entry("The first answer given"),
    "status": Entry("What came of the trial", levels=_STATUSES),
    "correct": _flag("The answer was right; 0 for no_response, empty for the other non-answers"),
    "error_type": Entry(
        "The kind of wrong answer",
        levels={
            "other_dimension": "the word for the ink, or the reverse",
            "other_color": "a colour that is not on the card",
        },
    ),
    "disfluency": Entry("Empty for a fluent answer", levels=_DISFLUENCIES),
    "rt_ms": Entry("From the card's first frame to the start of the voice or the key press", "ms"),
    "needs_review": _flag("The scoring was flagged as doubtful"),
    "review_reason": Entry("Why it was flagged; several reasons are separated by spaces"),
    "reviewed": _flag("A rater's decision replaces the automatic scoring"),
    "rater": Entry("Who made that decision"),
    "auto_response": Entry("The answer, before any review"),
    "auto_status": Entry("The status, before any review", levels=_STATUSES),
    "auto_disfluency": Entry("The disfluency, before any review", levels=_DISFLUENCIES),
    "auto_rt_ms": Entry("The reaction time, before any review", "ms"),
    "recogniser": Entry("What scored the answer"),
    "audio": Entry("The recording, relative to the export; empty where none was kept"),
    "card_sample": Entry("The sample of the recording at which the card appeared"),
    "onset_sample": Entry("The sample of the recording at which the voice started"),
    "sample_rate": Entry("The recording's nominal sample rate", "Hz"),
    "fitted_rate": Entry("The sample rate as measured on the screen's clock", "Hz"),
    "offset_ms": Entry("The equipment's lag, already taken off rt_ms", "ms"),
    "voice_end_ms": Entry("From the card to the end of the answer", "ms"),
    "verdict_ms": Entry("From the card to the first, provisional recognition", "ms"),
    "card_ms": Entry("How long the card was shown", "ms"),
    "cue_to_card_ms": Entry("From the cue's first frame to the card's, as measured", "ms"),
    "dropped_frames": Entry("Frames that the screen missed in the lead-up to the card"),
    "card_time_s": Entry("When the card appeared, from the start of the run", "s"),
    "onset_confidence": Entry("How sure the onset model was of its time, from 0 to 1"),
    "clock_s": Entry("Time zero of the trial, from the start of the session", "s"),
    "block_start_s": Entry("When the block began or the scanner's key came, on that clock", "s"),
    "display_times_ms": Entry("When each display really came and went, as (on..off) in ms"),
    "run": Entry("Counts up from 1 at each resume or pause"),
    "simulated": _flag("A simulated participant: no person gave this answer"),
    "excluded": Entry(
        "Why `khromix analyze`, with its defaults, leaves the trial out of reaction times; "
        "empty for a trial that counts",
        levels=REASONS,
    ),
    # BIDS has its own names for these.
    "trial_type": Entry(
        "The congruency", levels={**_CONGRUENCY_MEANINGS, "mystery": "a catch trial"}
    ),
    "response_time": Entry("The reaction time", "s"),
}
_IN_TABLE_STUDIES: Final = {
    "task": Entry(
        "The table's task; if it has none, color for the ink, name for the word, or item"
    ),
    "word": Entry("The table's word, if it has that column"),
    "ink": Entry("The table's ink, if it has that column"),
    "congruency": Entry("The table's congruency, if it has that column"),
    "trial_type": Entry("The levels of the study's factors, joined by /, or else the congruency"),
}


def describe(column: str, info_columns: Collection[str], from_table: bool = False) -> Entry:
    if column in info_columns:
        return Entry(f"As the experimenter recorded it with --info {column.removeprefix('info_')}")
    if from_table:
        own = Entry("A column of the study's table of items, as text")
        return _IN_TABLE_STUDIES.get(column) or CODEBOOK.get(column, own)
    return CODEBOOK.get(column, Entry("A column that was added to the session's trials.csv"))
