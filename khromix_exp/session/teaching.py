"""The microphone check in which the participant teaches the recogniser every answer."""

import random
from collections import Counter
from typing import Any

from khromix_exp.errors import KhromixError
from khromix_exp.rig.live_scorer import LiveScorer
from khromix_exp.rig.scenes import Prompt
from khromix_exp.session.asking import TRIES, ask, goes_on_anyway, introduce, remark
from khromix_exp.session.rig import Rig
from khromix_exp.speech.examples.enrolment import Enrolment
from khromix_exp.speech.examples.recogniser import ExamplesRecogniser
from khromix_exp.speech.examples.takes import Examples, Flaw, Take


class Teaching:
    """`recogniser` is the scorer's. It learns only at the end, and until then times any speech."""

    def __init__(self, rig: Rig, scorer: LiveScorer, recogniser: ExamplesRecogniser) -> None:
        self._rig, self._scorer, self._recogniser = rig, scorer, recogniser
        config = rig.config
        # The synthetic voice has no clips of synonyms.
        spoken = config.answers if rig.simulated else config.vocabulary
        self._words = [word for word in spoken if config.meaning(word) in config.answers]
        self._outcomes: dict[str, list[str]] = {word: [] for word in self._words}
        self._flawed: set[str] = set()

    def run(self, rng: random.Random) -> dict[str, Any]:
        """Return the record for session.json."""
        rig, config = self._rig, self._rig.config
        introduce(rig, config.texts.examples_check)
        enrolment = Enrolment(rng.sample(self._words, len(self._words)))
        alike: list[tuple[str, str]] = []
        while enrolment.wanted:
            self._collect(enrolment)
            alike = ExamplesRecogniser(self._by_answer(enrolment)).alike()
            for first, second in alike:
                if not goes_on_anyway(rig, config.texts.sound_alike, first=first, second=second):
                    for word in self._words:
                        if config.meaning(word) in (first, second):
                            self._forget(enrolment, word)
                    break
        self._recogniser.learn(self._by_answer(enrolment))
        for first, second in alike:
            rig.events.warn(f"The answers {first!r} and {second!r} sound alike in this voice.")
        for word in sorted(self._flawed):
            rig.events.warn(f"The examples of {word!r} are few or flawed. Review its trials.")
        return {"passed": not (self._flawed or alike), "takes": self._outcomes, "alike": alike}

    def _collect(self, enrolment: Enrolment) -> None:
        rig, wording = self._rig, self._rig.config.texts
        failures: Counter[str] = Counter()
        while word := enrolment.wanted:
            # With a patch alone, someone who calls red "green" would teach it so.
            named = not enrolment.examples[word] or failures[word] > 0
            recording = ask(rig, self._scorer, Prompt(word, named))
            heard = recording.verdict.onset_s is not None
            flaw = (
                enrolment.offer(word, Take(recording.samples, recording.rate))
                if heard
                else "silent"
            )
            self._outcomes[word].append(flaw or "kept")
            if not flaw:
                continue
            failures[word] += 1
            if failures[word] % TRIES:
                remark(rig, wording.once_more, self._advice(flaw))
            elif not goes_on_anyway(rig, wording.check_failed, answer=word):
                self._forget(enrolment, word)
            elif enrolment.make_do(word):
                self._flawed.add(word)
            elif not rig.waits_for_keys:
                raise KhromixError(
                    f"Nobody said {word!r} in the microphone check. The examples recogniser "
                    "learns its words there, so not even --unattended can skip it."
                )

    def _forget(self, enrolment: Enrolment, word: str) -> None:
        enrolment.forget(word)
        self._flawed.discard(word)

    def _by_answer(self, enrolment: Enrolment) -> Examples:
        """A synonym's takes are its answer's, so that it does not matter if the two sound alike."""
        examples: dict[str, list[Take]] = {}
        for word in self._words:
            examples.setdefault(self._rig.config.meaning(word), []).extend(enrolment.examples[word])
        return examples

    def _advice(self, flaw: Flaw) -> str:
        wording = self._rig.config.texts
        return {
            "silent": wording.nothing_heard,
            "noisy": wording.too_faint,
            "clipped": wording.too_loud,
            "too_long": wording.only_the_answer,
            "unlike": wording.unlike_before,
        }[flaw]
