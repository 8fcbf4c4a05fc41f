"""What a session asks of its sound source, real or simulated."""

import time
from collections.abc import Callable
from typing import Any, Final, Protocol

from khromix_exp.errors import KhromixError
from khromix_exp.rig.audio_buffer import AudioBuffer
from khromix_exp.rig.clock import now
from khromix_exp.rig.quality import has_zero_run

_SETTLE_S: Final = 1.0
_PATIENCE_S: Final = 5.0
_GATE_CLOSES_S: Final = 2.5
_STEP_S: Final = 0.05


class Source(Protocol):
    buffer: AudioBuffer
    device: dict[str, Any]

    def close(self) -> None: ...


def wait_for_sound(
    source: Source,
    ask_for_speech: Callable[[], None] = lambda: None,
    sleep: Callable[[float], None] = time.sleep,
) -> None:
    """Return once the stream carries sound, or say why it does not. Notes a noise gate.

    Only a voice can tell a gate from a dead microphone, so zeros call `ask_for_speech`.
    """
    buffer, name = source.buffer, source.device["name"]

    def within(seconds: float, condition: Callable[[], bool]) -> bool:
        end = now() + seconds
        while not (met := condition()) and now() < end:
            sleep(_STEP_S)
        return met

    def flowing() -> bool:
        return now() - buffer.last_time < _SETTLE_S / 2

    sleep(_SETTLE_S)
    if not within(_PATIENCE_S / 2, flowing):
        raise KhromixError(
            f"The microphone {name!r} sends no audio. Plug it in again, close other programs "
            "that use it, or choose another with --mic."
        )
    if not has_zero_run(buffer.latest(_SETTLE_S / 2), buffer.rate):
        return
    ask_for_speech()
    if not within(_PATIENCE_S, lambda: now() - buffer.last_sound_time < _SETTLE_S / 2):
        raise KhromixError(
            f"The microphone {name!r} gives only zeros. Unmute it, turn noise suppression off, "
            "allow this terminal to use it (macOS: Privacy & Security > Microphone), or choose "
            "another with --mic."
        )
    buffer.gated = within(
        _GATE_CLOSES_S, lambda: buffer.last_time - buffer.last_sound_time > _STEP_S
    )
