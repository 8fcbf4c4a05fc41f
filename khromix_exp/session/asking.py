"""The steps that both kinds of microphone check share."""

from dataclasses import replace
from typing import Final

from khromix_exp.rig.live_scorer import LiveScorer, ScoredRecording
from khromix_exp.rig.scenes import Blank, Message, Prompt
from khromix_exp.session import texts
from khromix_exp.session.pauses import recover
from khromix_exp.session.rig import Rig

TRIES: Final = 3
_DEADLINE_S: Final = 5.0
_READING_S: Final = 1.5


def introduce(rig: Rig, text: str) -> None:
    rig.tell(replace(texts.page(text, rig.config.texts.go_on), meter=True))


def ask(rig: Rig, scorer: LiveScorer, prompt: Prompt) -> ScoredRecording:
    """Show a prompt until it is answered, and again after any fault of the equipment."""
    screen = rig.screen
    while True:
        screen.hold(screen.show(Blank()) + 0.1)
        pending = scorer.listen(screen.show(prompt), _DEADLINE_S)
        screen.hold(done=pending.heard)
        screen.show(Message("", meter=True))
        screen.hold(done=pending.final.done)
        recording = pending.final.result()
        if recording.verdict.status != "fault":
            return recording
        recover(rig, recording.verdict.reasons[0])


def remark(rig: Rig, title: str, *lines: str) -> None:
    shown = rig.screen.show(Message(title, "\n".join(lines), meter=True))
    rig.screen.hold(shown + _READING_S)


def goes_on_anyway(rig: Rig, text: str, **values: str) -> bool:
    """Put a problem to the experimenter. With nobody there, the session goes on."""
    message = texts.page(texts.fill(text, **values), rig.config.texts.check_keys)
    return rig.tell(replace(message, meter=True), "c", "r") == "c"
