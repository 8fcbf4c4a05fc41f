"""The participant names a patch of each colour, which tests microphone, model and eyes at once."""

import random
from typing import Any, Final

from khromix_exp.rig.ear import Ear
from khromix_exp.rig.scenes import Blank, Message, Patch
from khromix_exp.session import texts
from khromix_exp.session.pauses import recover
from khromix_exp.session.stage import Stage
from khromix_exp.speech.verdict import Verdict

_TRIES: Final = 3
_DEADLINE_S: Final = 5.0
_READING_S: Final = 1.5
_LEVEL_ADVICE: Final = {
    "clipped": "The microphone is too loud: lower its level.",
    "poor_signal": "The voice is faint: move the microphone closer.",
}


def check_microphone(stage: Stage, ear: Ear, rng: random.Random) -> dict[str, Any]:
    """Return the record for session.json: whether it passed, and what each try was heard as."""
    stage.tell(texts.microphone_intro(stage.config))
    heard: dict[str, list[str | None]] = {color: [] for color in stage.config.colors}
    # The introduction lists the colours, so the same order would prove nothing about the eyes.
    for color in rng.sample(list(heard), len(heard)):
        tries = heard[color]
        while color not in tries:
            tries.append(_name_patch(stage, ear, color))
            failed = color not in tries and len(tries) % _TRIES == 0
            if failed and stage.tell(_failure(color), "c", "r") == "c":
                break
    return {"passed": all(color in tries for color, tries in heard.items()), "heard": heard}


def _name_patch(stage: Stage, ear: Ear, color: str) -> str | None:
    screen = stage.screen
    screen.hold(screen.show(Blank()) + 0.1)
    listening = ear.listen(screen.show(Patch(color)), _DEADLINE_S)
    screen.hold(done=listening.heard)
    if listening.provisional:
        screen.show(_result(stage, listening.provisional, color))
    screen.hold(done=listening.final.done)
    verdict = listening.final.result().verdict
    if verdict.status == "fault":
        recover(stage, verdict.reasons[0])
        return _name_patch(stage, ear, color)
    response = verdict.response and stage.config.meaning(verdict.response)
    if response != color or _LEVEL_ADVICE.keys() & verdict.reasons:
        screen.show(_result(stage, verdict, color))
        screen.hold(stage.now() + _READING_S)
    return response


def _result(stage: Stage, verdict: Verdict, color: str) -> Message:
    wording = stage.config.texts
    response = verdict.response and stage.config.meaning(verdict.response)
    lines = [texts.fill(wording.heard, response=response) if response else wording.not_understood]
    lines += [advice for flaw, advice in _LEVEL_ADVICE.items() if flaw in verdict.reasons]
    title = wording.thanks if response == color else wording.once_more
    return Message(title, "\n".join(lines), meter=True)


def _failure(color: str) -> Message:
    body = (
        f"The {color} patch was not named in three tries. Please call the experimenter.\n\n"
        "Check the microphone's place and level, and that the colours can be told apart."
    )
    footer = "R: try again      C: go on anyway      Esc: stop"
    return Message("The check did not pass", body, footer, meter=True)
