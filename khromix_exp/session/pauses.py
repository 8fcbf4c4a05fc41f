"""Pausing a session until a fault is mended. Escape leaves any pause, and keeps what is saved."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Final

from khromix_exp.errors import KhromixError
from khromix_exp.rig.microphone import Microphone
from khromix_exp.rig.quality import NOISE_GATE
from khromix_exp.rig.scenes import Message
from khromix_exp.rig.source import wait_for_sound
from khromix_exp.session.stage import Stage
from khromix_exp.store.claim import SaveError

_RETRY_S: Final = 0.5
# With nobody there to mend it, a session does not wait for ever.
_UNATTENDED_MICROPHONE_S: Final = 20.0
_UNATTENDED_DISK_S: Final = 300.0
_DISTURBANCES: Final = {
    "computer_paused": "The computer slept or froze.",
    "focus_lost": "Another window took the focus. Click on this one.",
}
_CAUSES: Final = {
    "microphone_stopped": "The microphone stopped sending sound. Plug it in again.",
    "microphone_zeros": "The microphone gives only zeros. Unmute it, and say something.",
    "only_zeros": "The microphone has been silent for several cards. Say something.",
    **_DISTURBANCES,
}


def keep_trying(stage: Stage, save: Callable[[], None]) -> bool:
    """Repeat a write until the disk takes it. Return whether the session had to pause."""
    paused, give_up = False, _give_up_time(stage, _UNATTENDED_DISK_S)
    while True:
        try:
            save()
            return paused
        except SaveError as error:
            if stage.now() > give_up:
                raise
            if not paused:
                _announce(stage, str(error), meter=False)
            paused = True
        stage.screen.hold(stage.now() + _RETRY_S)


def recover(stage: Stage, trouble: str) -> None:
    """Return once the equipment works again."""
    cause, microphone, wording = _CAUSES[trouble], stage.microphone, stage.config.texts
    _announce(stage, cause, meter=microphone is not None)
    if microphone and (trouble not in _DISTURBANCES or microphone.tape.trouble()):
        _await_microphone(stage, microphone)
    state = _DISTURBANCES.get(trouble, "The microphone works again.")
    stage.tell(Message(wording.paused, state, wording.go_on))


def _await_microphone(stage: Stage, microphone: Microphone) -> None:
    screen, give_up = stage.screen, _give_up_time(stage, _UNATTENDED_MICROPHONE_S)

    def ask_for_speech() -> None:
        screen.show(_pause_message(stage, _CAUSES["microphone_zeros"], meter=True))

    while True:
        try:
            wait_for_sound(microphone, ask_for_speech, lambda s: screen.hold(stage.now() + s))
            break
        except KhromixError:
            if stage.now() > give_up:
                raise
        with suppress(KhromixError):
            microphone.reopen()
    if microphone.tape.gated:
        stage.warn(NOISE_GATE)


def _announce(stage: Stage, cause: str, meter: bool) -> None:
    stage.notify(f"Paused: {cause}")
    stage.screen.show(_pause_message(stage, cause, meter))


def _pause_message(stage: Stage, cause: str, meter: bool) -> Message:
    footer = "The session goes on once this is mended. Esc stops it."
    return Message(stage.config.texts.paused, cause, footer, meter=meter)


def _give_up_time(stage: Stage, patience_s: float) -> float:
    return math.inf if stage.waits_for_keys else stage.now() + patience_s
