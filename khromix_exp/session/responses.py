"""Waiting for one answer, spoken or by key."""

from collections.abc import Callable
from dataclasses import dataclass

from khromix_exp.design.config import Config
from khromix_exp.rig.live_scorer import LiveScorer, ScoredRecording
from khromix_exp.rig.screen import Screen
from khromix_exp.speech.verdict import Verdict


@dataclass(frozen=True)
class Answer:
    """`onset_time` is when the voice started or the key went down; the trial ends at `end_time`."""

    verdict: Verdict
    onset_time: float | None
    end_time: float
    recording: ScoredRecording | None = None


class SpokenResponse:
    def __init__(
        self, screen: Screen, config: Config, scorer: LiveScorer, zero: float, latest: float
    ) -> None:
        # The equipment's lag delays the voice in the buffer, and so the deadline with it.
        deadline_s = (config.timing.deadline_ms + config.timing.offset_ms) / 1000
        self._pending = scorer.listen(zero, deadline_s, latest)
        self.heard, self.is_final = self._pending.heard, self._pending.final.done
        self.wait = screen.hold

    def started(self) -> bool:
        return self._pending.voice_started

    def provisional(self) -> Verdict | None:
        return self._pending.provisional

    def answer(self, removed: float) -> Answer:
        recording = self._pending.final.result()
        return Answer(recording.verdict, recording.onset_time, recording.stop_time, recording)


class KeyResponse:
    def __init__(self, screen: Screen, config: Config) -> None:
        self._screen = screen
        self._answers = {key: answer for answer, key in config.response.keys.items()}
        self._press: tuple[str, float] | None = None

    def heard(self) -> bool:
        return self._press is not None

    started = heard

    def is_final(self) -> bool:
        return True

    def provisional(self) -> None:
        return None

    def wait(self, until: float, done: Callable[[], object]) -> None:
        if self._press:
            self._screen.hold(until, done)
        else:
            self._press = self._screen.timed_key(self._answers, until)

    def answer(self, removed: float) -> Answer:
        """A key pressed after the stimulus was `removed` at the deadline is too late."""
        if self._press is None or self._press[1] > removed:
            return Answer(Verdict("no_response"), None, removed)
        key, moment = self._press
        return Answer(Verdict("ok", self._answers[key]), moment, moment)


Response = SpokenResponse | KeyResponse
