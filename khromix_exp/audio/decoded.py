"""What a decoder hands over, and how it refuses."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final

from khromix_exp.audio.channels import Samples
from khromix_exp.errors import KhromixError

FORMATS: Final = "WAV, FLAC, OGG, MP3, AIFF, WebM or M4A"
DAMAGED: Final = f"it is damaged, or is not {FORMATS}"
BLOCK: Final = 2**18


class UnusableRecordingError(KhromixError):
    """`reason` is the flag that stands for the `problem`, which does not name the file."""

    def __init__(self, source: object, problem: str, reason: str = "unreadable_file") -> None:
        super().__init__(f"Cannot use {source}: {problem}.")
        self.reason, self.problem = reason, problem


@dataclass
class Recording:
    """`blocks` gives the sound a few seconds at a time. `seconds` is 0 if the file does not say.

    The rest may change as it is read. `gaps_s` are where the file's clock jumps, and silence was
    put in. `guess` tells of a codec's delay that had to be assumed.
    """

    rate: int
    seconds: float
    blocks: Iterator[Samples] = field(default_factory=lambda: iter(()))
    cut_short: bool = False
    gaps_s: list[float] = field(default_factory=list)
    guess: str = ""
