"""The flow of blocks: practice, blocks with breaks, and pauses for faults."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Final

from khromix_exp.cards.scoring import block_points
from khromix_exp.design.trial import Trial
from khromix_exp.rig.clock import wall_time
from khromix_exp.rig.quality import AUTOMATIC_GAIN, GainDetector
from khromix_exp.rig.scenes import Blank, Message
from khromix_exp.session import texts
from khromix_exp.session.pauses import keep_trying, recover
from khromix_exp.session.results import make_result
from khromix_exp.session.rig import Rig
from khromix_exp.session.trial import Answer, Shown, TroubleError, run_trial
from khromix_exp.store.writer import SessionWriter

# Long enough for the click of the space bar to stay out of the first recording.
_SETTLE_S: Final = 0.6
_MOST_GATED_SILENCES: Final = 3
_SAVING: Final = "saving_failed"


class TrialLimitError(Exception):
    """As many trials have run as were asked for."""


class Flow:
    """Runs the trials that are not yet saved, and saves each before the next starts."""

    def __init__(self, rig: Rig, writer: SessionWriter, limit: int | None) -> None:
        self.points: list[tuple[int, int]] = []
        self._rig, self._writer = rig, writer
        self._left = limit
        self._run_start = rig.now()
        self._tally: Counter[str] = Counter()
        self._gain = GainDetector()
        self._gated_silences = 0
        self._trouble: str | None = None
        self._warnings_saved = len(rig.events.warnings)

    def run(self, plan: Sequence[Trial], use_criterion: bool) -> None:
        for block, group in groupby(plan, key=lambda trial: trial.block):
            trials = list(group)
            for lot in (
                self._practice_rounds(trials, plan, use_criterion) if block == 0 else [trials]
            ):
                self._run_block(lot, plan[-1].block)
            done = self._writer.done
            plays = [(t.card_value, done[t.trial_id]) for t in trials if t.card_value is not None]
            if plays and block:
                self.points.append(block_points(plays))

    def _practice_rounds(
        self, trials: list[Trial], plan: Sequence[Trial], use_criterion: bool
    ) -> Iterator[list[Trial]]:
        """Yield the practice, and again under new ids for as long as the criterion is missed."""
        practice, done, size = self._rig.config.practice, self._writer.done, len(trials)
        yield (lot := trials)
        if not use_criterion or any(not t.practice and t.trial_id in done for t in plan):
            return
        for repeats in range(practice.rounds):
            if sum(bool(done[trial.trial_id]) for trial in lot) / size >= practice.criterion:
                return
            if repeats < practice.rounds - 1:
                ids, numbers = len(plan) + repeats * size, (repeats + 1) * size
                lot = [replace(t, trial_id=ids + t.trial, trial=numbers + t.trial) for t in trials]
                yield lot
        self._rig.events.warn(f"The practice criterion was not met in {practice.rounds} rounds.")

    def _run_block(self, trials: Sequence[Trial], blocks: int) -> None:
        rig = self._rig
        waiting = [trial for trial in trials if trial.trial_id not in self._writer.done]
        if not waiting:
            return
        if self._left == 0:
            raise TrialLimitError
        points = self.points[-1][0] if self.points else None
        rig.tell(texts.block_intro(rig.config, trials, blocks, points, self._note()))
        rig.events.emit("block", trial=waiting[0])
        start_time = self._settle()
        for trial in waiting:
            if self._left == 0:
                raise TrialLimitError
            while trial.trial_id not in self._writer.done:
                if self._trouble:
                    start_time = self._pause(self._trouble)
                try:
                    start_time = run_trial(rig, trial, start_time, partial(self._save, trial))
                except TroubleError as error:
                    self._trouble = str(error)
            self._left = self._left and self._left - 1
        rig.screen.hold(start_time)

    def _settle(self) -> float:
        rig = self._rig
        rig.screen.hold(rig.screen.show(Blank()) + 0.05)
        rig.screen.window.interruptions.disturbance = None
        return rig.now() + _SETTLE_S

    def _pause(self, trouble: str) -> float:
        rig, wording = self._rig, self._rig.config.texts
        if trouble == _SAVING:
            rig.tell(Message(wording.paused, "The trial is saved now.", wording.go_on))
        else:
            recover(rig, trouble)
        self._trouble, self._gated_silences, self._run_start = None, 0, rig.now()
        self._writer.begin_run(trouble, {"started": wall_time()})
        keep_trying(rig, self._writer.save_info)
        return self._settle()

    def _note(self) -> str:
        """Sum up the block just run, for the experimenter."""
        tally, self._tally = self._tally, Counter()
        if not tally:
            return ""
        judged = tally["right"] + tally["wrong"]
        accuracy = f"{tally['right'] / judged:.0%}" if judged else "unknown"
        unrecognized = tally["unrecognized"] / tally.total()
        note = f"Last block: accuracy {accuracy}, unrecognized {unrecognized:.0%}"
        self._rig.events.emit("notice", note)
        return note

    def _save(self, trial: Trial, shown: Shown, answer: Answer) -> None:
        rig, recording, verdict = self._rig, answer.recording, answer.verdict
        recogniser = rig.scorer.recogniser.name if rig.scorer else "keys"
        result = make_result(trial, shown, answer, rig.config, recogniser, self._run_start)
        samples = recording.samples if recording else None
        rig.events.emit("answer", "", answer.onset_time, trial=trial, result=result)
        paused = keep_trying(rig, partial(self._writer.add, trial, result, samples))
        rig.events.emit("saved", trial=trial, result=result)
        self._tally[{True: "right", False: "wrong", None: result.status}[result.correct]] += 1

        self._gated_silences = self._gated_silences + 1 if "only_zeros" in verdict.reasons else 0
        # Lost audio is over and done with; any other fault needs fixing.
        broken = verdict.status == "fault" and verdict.reasons != ("audio_gap",)
        if broken or self._gated_silences >= _MOST_GATED_SILENCES:
            self._trouble = verdict.reasons[0]
        elif paused:
            self._trouble = _SAVING
        self._store_warnings(shown, answer)

    def _store_warnings(self, shown: Shown, answer: Answer) -> None:
        rig, recording = self._rig, answer.recording
        if shown.dropped_frames:
            rig.events.warn("Frames were dropped. dropped_frames and cue_to_card_ms show where.")
        if rig.screen.window.interruptions.wall_clock_jumped:
            rig.events.warn(
                "The wall clock jumped. Durations are unaffected; start times may be off."
            )
        spoke = recording and answer.verdict.status == "ok"
        if recording and spoke and self._gain.suspects(recording.samples, recording.rate):
            rig.events.warn(AUTOMATIC_GAIN)
        if len(rig.events.warnings) > self._warnings_saved:
            self._warnings_saved = len(rig.events.warnings)
            keep_trying(rig, self._writer.save_info)
