"""What a session can show, as plain values."""

from dataclasses import dataclass

from khromix_exp.design.trial import Display


@dataclass(frozen=True)
class Blank:
    pass


@dataclass(frozen=True)
class Fixation:
    pass


@dataclass(frozen=True)
class Cue:
    text: str


@dataclass(frozen=True)
class Stimulus:
    """Those of a trial's displays that are up. `lit` turns the photodiode's corner white."""

    displays: tuple[Display, ...]
    lit: bool = False


@dataclass(frozen=True)
class Prompt:
    """An answer to say in the microphone check: a patch of a colour, or else the written word.

    A patch that is `named` has its word too. The level meter is shown with it.
    """

    answer: str
    named: bool = False


@dataclass(frozen=True)
class Message:
    """`example` is a card drawn beside the text; `meter` adds the level meter."""

    title: str
    body: str = ""
    footer: str = ""
    example: Display | None = None
    meter: bool = False


Scene = Blank | Fixation | Cue | Stimulus | Prompt | Message
