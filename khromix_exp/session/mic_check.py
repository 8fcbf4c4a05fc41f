"""The participant says some answers, which tests microphone, recogniser and eyes at once."""

import random
from typing import Any, Final

from khromix_exp.design.language import listed
from khromix_exp.rig.live_scorer import LiveScorer
from khromix_exp.rig.scenes import Prompt
from khromix_exp.session import texts
from khromix_exp.session.asking import TRIES, ask, goes_on_anyway, introduce, remark
from khromix_exp.session.rig import Rig
from khromix_exp.session.scoring import score
from khromix_exp.session.teaching import Teaching
from khromix_exp.speech.examples.recogniser import ExamplesRecogniser
from khromix_exp.speech.recogniser import Recogniser

_MOST_WORDS: Final = 4
_MOST_UNJUDGED: Final = 2
# Stands in the record for speech whose word nothing judged.
_VOICE: Final = "[voice]"


def must_learn(recogniser: Recogniser) -> bool:
    """Tell whether the check cannot be skipped, because the recogniser learns its words in it."""
    return isinstance(recogniser, ExamplesRecogniser) and not recogniser.vocabulary


def check_microphone(rig: Rig, scorer: LiveScorer, rng: random.Random) -> dict[str, Any]:
    """Return the record for session.json: whether it passed, and what each try was heard as."""
    config, recogniser = rig.config, scorer.recogniser
    if isinstance(recogniser, ExamplesRecogniser) and must_learn(recogniser):
        return Teaching(rig, scorer, recogniser).run(rng)
    answers = _to_ask(rig, recogniser, rng)
    patches = all(answer in config.colors for answer in answers)
    intro = config.texts.microphone_check if patches else config.texts.words_check
    introduce(rig, texts.fill(intro, colors=listed(answers, config.language)))
    heard: dict[str, list[str | None]] = {answer: [] for answer in answers}
    # The introduction lists the colours, so the same order would prove nothing about the eyes.
    for answer in rng.sample(answers, len(answers)):
        tries = heard[answer]
        while not _passed(answer, tries):
            tries.append(_hear(rig, scorer, answer))
            failed = not _passed(answer, tries) and len(tries) % TRIES == 0
            if failed and goes_on_anyway(rig, config.texts.check_failed, answer=answer):
                break
    return {"passed": all(_passed(*item) for item in heard.items()), "heard": heard}


def _to_ask(rig: Rig, recogniser: Recogniser, rng: random.Random) -> list[str]:
    """Every colour is asked for, but few words: to read one primes its item."""
    config = rig.config
    if not recogniser.vocabulary:
        # Any speech will do, so no answer is given away. The synthetic voice says only answers.
        return list(config.answers if rig.simulated else config.colors)[:_MOST_UNJUDGED]
    colors = [answer for answer in config.answers if answer in config.colors]
    words = [answer for answer in config.answers if answer not in colors]
    return colors + rng.sample(words, min(len(words), max(_MOST_WORDS - len(colors), 0)))


def _passed(answer: str, tries: list[str | None]) -> bool:
    return answer in tries or _VOICE in tries


def _hear(rig: Rig, scorer: LiveScorer, answer: str) -> str | None:
    wording, verdict = rig.config.texts, ask(rig, scorer, Prompt(answer)).verdict
    trial = {"expected": answer}
    response = score(verdict, trial, rig.config, rig.simulated).response
    if texts.UNJUDGED in verdict.reasons:
        response = _VOICE
    flaws = {*verdict.reasons, *verdict.notes}
    advice = [wording.too_loud] if "clipped" in flaws else []
    advice += [wording.too_faint] if flaws & {"soft", "poor_signal"} else []
    if not _passed(answer, [response]):
        unheard = wording.nothing_heard if verdict.onset_s is None else wording.not_understood
        line = texts.fill(wording.heard, response=response) if response else unheard
        remark(rig, wording.once_more, line, *advice)
    elif advice:
        remark(rig, wording.thanks, *advice)
    return response
