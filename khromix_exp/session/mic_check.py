"""The participant names a patch of each colour, which tests microphone, model and eyes at once."""

import random
from typing import Any, Final

from khromix_exp.rig.live_scorer import LiveScorer
from khromix_exp.rig.scenes import Blank, Message, Patch
from khromix_exp.session import texts
from khromix_exp.session.pauses import recover
from khromix_exp.session.rig import Rig
from khromix_exp.speech.verdict import Verdict

_TRIES: Final = 3
_DEADLINE_S: Final = 5.0
_READING_S: Final = 1.5
_LEVEL_ADVICE: Final = {
    "clipped": "The microphone is too loud: lower its level.",
    "poor_signal": "The voice is faint: move the microphone closer.",
}


def check_microphone(rig: Rig, scorer: LiveScorer, rng: random.Random) -> dict[str, Any]:
    """Return the record for session.json: whether it passed, and what each try was heard as."""
    rig.tell(texts.microphone_intro(rig.config))
    heard: dict[str, list[str | None]] = {color: [] for color in rig.config.colors}
    # The introduction lists the colours, so the same order would prove nothing about the eyes.
    for color in rng.sample(list(heard), len(heard)):
        tries = heard[color]
        while color not in tries:
            tries.append(_name_patch(rig, scorer, color))
            failed = color not in tries and len(tries) % _TRIES == 0
            if failed and rig.tell(_failure(color), "c", "r") == "c":
                break
    return {"passed": all(color in tries for color, tries in heard.items()), "heard": heard}


def _name_patch(rig: Rig, scorer: LiveScorer, color: str) -> str | None:
    screen = rig.screen
    screen.hold(screen.show(Blank()) + 0.1)
    pending = scorer.listen(screen.show(Patch(color)), _DEADLINE_S)
    screen.hold(done=pending.heard)
    if pending.provisional:
        screen.show(_result(rig, pending.provisional, color))
    screen.hold(done=pending.final.done)
    verdict = pending.final.result().verdict
    if verdict.status == "fault":
        recover(rig, verdict.reasons[0])
        return _name_patch(rig, scorer, color)
    response = verdict.response and rig.config.meaning(verdict.response)
    if response != color or _LEVEL_ADVICE.keys() & verdict.reasons:
        screen.show(_result(rig, verdict, color))
        screen.hold(rig.now() + _READING_S)
    return response


def _result(rig: Rig, verdict: Verdict, color: str) -> Message:
    wording = rig.config.texts
    response = verdict.response and rig.config.meaning(verdict.response)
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
