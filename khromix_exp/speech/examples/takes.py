"""A take: one recording of one answer."""

from collections.abc import Mapping, Sequence
from typing import Final, Literal

import numpy as np

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.intake import Intake
from khromix_exp.speech.sound import FRAME, frame_levels, runs
from khromix_exp.speech.voicing import voiced_frames

Flaw = Literal["silent", "noisy", "clipped", "too_long", "unlike"]

FULL_SCALE: Final = 2**23
_ABOVE_ROOM_DB: Final = 6.0
_BELOW_PEAK_DB: Final = 27.0
_LONGEST_PAUSE_FRAMES: Final = 25
_MARGIN_FRAMES: Final = 20


class Take:
    """`samples` may have silence around the answer. `speech` is the answer, at the working rate."""

    def __init__(self, samples: Samples, rate: int) -> None:
        # Rounded as a 24-bit file is, so that a stored take is the same take.
        steps = np.clip(np.round(samples * float(FULL_SCALE)), -FULL_SCALE, FULL_SCALE - 1)
        self.samples, self.rate = (steps / FULL_SCALE).astype(np.float32), rate
        intake = Intake(rate)
        intake.add(self.samples, last=True)
        self.speech = intake.audio
        self.flaw: Flaw | None = "silent"
        if len(intake.audio) < 10 * FRAME:
            return
        levels = frame_levels(intake.audio)
        voiced = voiced_frames(intake.audio)
        if not voiced.any():
            return
        peak = int(np.where(voiced, levels, -np.inf).argmax())
        floor = max(np.quantile(levels, 0.1) + _ABOVE_ROOM_DB, levels[peak] - _BELOW_PEAK_DB)
        sounding = levels > floor
        for start, end in runs(~sounding):
            sounding[start:end] = (
                0 < start < end < len(levels) and end - start <= _LONGEST_PAUSE_FRAMES
            )
        for start, end in runs(sounding):
            if start <= peak < end:
                self.speech = intake.audio[
                    max(start - _MARGIN_FRAMES, 0) * FRAME : (end + 7) * FRAME
                ]
                self.flaw = None


Examples = Mapping[str, Sequence[Take]]
