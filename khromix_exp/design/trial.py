"""The rows of a trial list."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Final, Literal, get_args

from khromix_exp.cards.scoring import MYSTERY, CardValue
from khromix_exp.design.config import Congruency, Task

Transition = Literal["first", "repeat", "switch", "pure"]
TRANSITIONS: Final[tuple[Transition, ...]] = get_args(Transition)


@dataclass(frozen=True)
class TrialSpec:
    """What is chosen about a trial. All else follows from it and from the trial before."""

    task: Task
    word: str
    ink: str
    card_value: CardValue | None = None
    cue: str | None = None
    warmup: bool = False
    fixation_ms: int = 0
    gap_ms: int = 0


@dataclass(frozen=True)
class Trial:
    """The fields are the columns of plan.csv, in order. Practice is block 0."""

    trial_id: int
    block: int
    trial: int
    practice: bool
    warmup: bool
    task: Task
    cue: str | None
    word: str
    ink: str
    congruency: Congruency | None
    transition: Transition | None
    word_repeat: bool
    ink_repeat: bool
    answer_repeat: bool
    negative_priming: bool
    fixation_ms: int
    gap_ms: int
    card_value: CardValue | None
    expected: str | None


PLAN_COLUMNS: Final = tuple(field.name for field in fields(Trial))


def label_block(
    specs: Sequence[TrialSpec], block: int, mixed: bool, first_id: int, colors: Sequence[str]
) -> list[Trial]:
    """Number a block's trials and derive their conditions. Mystery cards are looked past."""
    trials: list[Trial] = []
    last: Trial | None = None
    for index, spec in enumerate(specs):
        task, word, ink = spec.task, spec.word, spec.ink
        mystery = word == MYSTERY
        before = None if mystery else last
        expected, ignored = (ink, word) if task == "color" else (word, ink)
        congruency: Congruency = (
            "congruent" if word == ink else "incongruent" if ignored in colors else "neutral"
        )
        transition: Transition = (
            "first" if before is None else "repeat" if before.task == task else "switch"
        )
        trial = Trial(
            trial_id=first_id + index,
            block=block,
            trial=index + 1,
            practice=block == 0,
            warmup=spec.warmup,
            task=task,
            cue=spec.cue,
            word=word,
            ink=ink,
            congruency=None if mystery else congruency,
            transition=None if mystery else transition if mixed else "pure",
            word_repeat=before is not None and before.word == word,
            ink_repeat=before is not None and before.ink == ink,
            answer_repeat=before is not None and before.expected == expected,
            negative_priming=before is not None
            and before.expected != expected
            and expected in (before.word, before.ink),
            fixation_ms=spec.fixation_ms,
            gap_ms=spec.gap_ms,
            card_value=spec.card_value,
            expected=None if mystery else expected,
        )
        trials.append(trial)
        last = last if mystery else trial
    return trials
