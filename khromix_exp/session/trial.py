"""One trial: fixation, cue, card, answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from khromix_exp.design.trial import Trial
from khromix_exp.rig import scenes
from khromix_exp.rig.live_scorer import LiveScorer, ScoredRecording
from khromix_exp.rig.window import EscapeError
from khromix_exp.session import texts
from khromix_exp.session.events import Kind
from khromix_exp.session.rig import Rig
from khromix_exp.session.scoring import score
from khromix_exp.speech.verdict import Verdict


class TroubleError(Exception):
    """The equipment failed before the card was shown, so the trial can still be run."""


@dataclass(frozen=True)
class Shown:
    """When a trial's cue and card appeared, on the rig's clock."""

    cue_time: float | None
    card_time: float
    dropped_frames: int


@dataclass(frozen=True)
class Answer:
    """`onset_time` is when the voice started or the key went down; the trial ends at `end_time`."""

    verdict: Verdict
    onset_time: float | None
    card_off_time: float
    end_time: float
    recording: ScoredRecording | None = None


Saver = Callable[[Shown, Answer], None]


def run_trial(rig: Rig, trial: Trial, start_time: float, save: Saver) -> float:
    """Run a trial from `start_time`, save it, and return when the next should start."""
    config = rig.config
    shown = _show_card(rig, trial, start_time)

    def keep(answer: Answer) -> Answer:
        if disturbance := rig.screen.window.interruptions.disturbance:
            fault = Verdict("fault", reasons=(disturbance,))
            answer = replace(answer, verdict=fault, onset_time=None)
        save(shown, answer)
        return answer

    if rig.scorer:
        answer = _await_voice(rig, rig.scorer, trial, shown.card_time, keep)
    else:
        answer = keep(_await_key(rig, shown.card_time))
    follow_up = _follow_up(rig, trial, answer.verdict)
    rig.screen.show(follow_up)
    extra_ms = 0 if follow_up == scenes.Blank() else config.timing.feedback_ms
    # Counted from the voice in the buffer, so that slow recognition does not move the next cue.
    return answer.end_time + (config.timing.pause_ms + extra_ms) / 1000


def _show_card(rig: Rig, trial: Trial, start_time: float) -> Shown:
    screen, window = rig.screen, rig.screen.window
    value = trial.card_value if rig.config.cards.show_values == "card" else None
    card = scenes.Card(trial.word, trial.ink, value)
    lead_in: list[tuple[scenes.Scene, int]] = [(scenes.Fixation(), trial.fixation_ms)]
    if trial.cue:
        lead_in += [(scenes.Cue(trial.cue), rig.config.timing.cue_ms)]
        lead_in += [(scenes.Blank(), trial.gap_ms)]
    screen.prepare(card, *(scene for scene, _ in lead_in))

    def show(scene: scenes.Scene, kind: Kind) -> float:
        return screen.show(scene, lambda moment: rig.events.emit(kind, "", moment, trial=trial))

    def hold(until: float) -> None:
        screen.hold(until, done=rig.trouble)
        if trouble := rig.trouble():
            raise TroubleError(trouble)

    window.interruptions.forget_pause()
    hold(start_time)
    cue_time, dropped = None, None
    for scene, duration_ms in lead_in:
        if duration_ms:
            if isinstance(scene, scenes.Cue):
                moment = cue_time = show(scene, "cue")
            else:
                moment = screen.show(scene)
            dropped = window.dropped_frames if dropped is None else dropped
            hold(moment + duration_ms / 1000)
    card_time = show(card, "stimulus")
    return Shown(cue_time, card_time, 0 if dropped is None else window.dropped_frames - dropped)


def _await_voice(
    rig: Rig, scorer: LiveScorer, trial: Trial, card_time: float, keep: Callable[[Answer], Answer]
) -> Answer:
    screen, timing = rig.screen, rig.config.timing
    # The equipment's lag delays the voice in the buffer, and so the deadline with it.
    pending = scorer.listen(card_time, (timing.deadline_ms + timing.offset_ms) / 1000)
    screen.hold(card_time + timing.deadline_ms / 1000, done=pending.heard)
    card_off_time = screen.show(scenes.Blank())

    def answer() -> Answer:
        recording = pending.final.result()
        return Answer(
            recording.verdict, recording.onset_time, card_off_time, recording.stop_time, recording
        )

    try:
        screen.show(_follow_up(rig, trial, pending.provisional))
        screen.hold(done=pending.final.done)
    except EscapeError:
        # The answer has been given, so it is worth the moment that it takes to keep it.
        keep(answer())
        raise
    return keep(answer())


def _await_key(rig: Rig, card_time: float) -> Answer:
    config = rig.config
    colors = {key: color for color, key in config.response.keys.items()}
    press = rig.screen.timed_key(colors, card_time + config.timing.deadline_ms / 1000)
    card_off_time = rig.screen.show(scenes.Blank())
    if press is None:
        return Answer(Verdict("no_response"), None, card_off_time, card_off_time)
    return Answer(Verdict("ok", colors[press[0]]), press[1], card_off_time, press[1])


def _follow_up(rig: Rig, trial: Trial, verdict: Verdict | None) -> scenes.Scene:
    scoring = score(verdict, trial.word, trial.ink, rig.config) if verdict else None
    return texts.after_answer(rig.config, trial, scoring) or scenes.Blank()
