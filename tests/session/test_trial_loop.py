"""The rules of the trial loop, in no time."""

import os
import re

import pytest

from khromix_exp.rig.scenes import Message
from tests.support.tables import KEYS, PATCH_AND_WORD, STIMULI, WORD, table_config
from tests.support.virtual import VirtualSession

BY_KEYS = f"response = {{ mode = 'keys', {KEYS} }}\n"
NO_PRACTICE = BY_KEYS + "practice.trials = 0\n"
KEY = {"red": "d", "green": "f", "blue": "j"}
FRAME_MS = 1000 / 59.95


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr(os, "fsync", bool)


def right(trial):
    return KEY[trial.expected], 0.5


def display_times(cell):
    return [[float(ms or "nan") for ms in pair] for pair in re.findall(r"\((.*?)\.\.(.*?)\)", cell)]


def test_asynchronies_fall_on_the_nearest_frame_and_are_stored(tmp_path):
    trials = VirtualSession(
        table_config(tmp_path, NO_PRACTICE, PATCH_AND_WORD), tmp_path, right
    ).run()
    assert trials.correct.all() and list(trials.rt_ms) == pytest.approx([500] * 6, abs=FRAME_MS)
    for soa, cell in zip(trials.soa, trials.display_times_ms, strict=True):
        patch, word = display_times(cell)
        assert patch[0] == 0 and word[0] == pytest.approx(int(soa), abs=FRAME_MS / 2)
        assert patch[1] == word[1] == pytest.approx(500, abs=2 * FRAME_MS)
    assert set(trials["Word Freq"]) == {"007", "1.50", "NA", "=1+1", 'a, "b" c', "+++"}
    assert set(trials.word) == {"SKY", "LEMON", "DESK", "####"}


def test_a_duration_is_kept_whenever_the_answer_comes(tmp_path):
    show = f"{WORD}duration_ms = 50{WORD}size = 0.2\nduration_ms = 1000{WORD}start_ms = 800"
    trials = VirtualSession(table_config(tmp_path, NO_PRACTICE, show), tmp_path, right).run()
    brief, long, late = display_times(trials.display_times_ms[0])
    assert (brief, long) == (pytest.approx([0, 50], abs=1), pytest.approx([0, 1000], abs=2))
    assert late[0] != late[0] and trials.rt_ms[0] == pytest.approx(500, abs=1)
    # The duration, the pause and the fixation.
    assert trials.clock_s.diff().median() == pytest.approx(1.8, abs=0.02)


def test_a_key_after_the_deadline_is_no_answer_even_while_a_display_lasts(tmp_path):
    config = table_config(
        tmp_path, NO_PRACTICE + "timing.deadline_ms = 400", WORD + "duration_ms = 900"
    )
    assert set(VirtualSession(config, tmp_path, right).run().status) == {"no_response"}


def test_200_trials_at_fixed_times_follow_the_scanner_and_do_not_drift(tmp_path):
    items = "word,ink,relation,soa,count,iti\nA,red,x,-100,100,2000\nB,blue,x,50,100,2345"
    design = (
        "timing = { deadline_ms = 700, jitter_ms = 300, cue_ms = 110 }\n"
        "blocks = [{ wait_for_key = 5, trial_every_ms = '{iti}', first_trial_ms = 3000 }]"
    )
    config = table_config(
        tmp_path, NO_PRACTICE + design, PATCH_AND_WORD, items, STIMULI + "cue = 'GO'"
    )

    def stall(event):
        if event.kind == "saved" and event.trial.trial == 50:
            session.window.sleep(2.0)

    session = VirtualSession(config, tmp_path, lambda t: right(t) if t.trial < 150 else None, stall)
    trials = session.run()
    pulse = session.of_kind("notice")[0].time + 7.123
    planned = 3 + trials.iti.astype(float).shift(fill_value=0).cumsum() / 1000
    late_ms = 1000 * ([event.time for event in session.of_kind("stimulus")] - planned - pulse)
    assert late_ms.drop(50).abs().max() < FRAME_MS < late_ms[50]
    assert list(trials.planned_s) == pytest.approx(list(planned))
    stored_ms = 1000 * (trials.clock_s - trials.block_start_s - planned)
    assert list(stored_ms) == pytest.approx(list(late_ms), abs=1)
    # A scanner cannot wait, so unanswered trials only warn.
    warnings = " ".join(session.rig.events.warnings)
    assert "started late" in warnings and "5 trials in a row" in warnings and set(trials.run) == {1}


def test_five_silent_trials_pause_the_session_and_the_clock_goes_on(tmp_path):
    session = VirtualSession(table_config(tmp_path, NO_PRACTICE), tmp_path, lambda trial: None)
    trials = session.run()
    assert (
        list(trials.run) == [1] * 5 + [2]
        and "5 trials in a row" in session.of_kind("pause")[0].text
    )
    assert trials.card_time_s[5] < trials.card_time_s[4] < trials.clock_s[5]


def test_the_experimenter_pauses_between_trials(tmp_path):
    def pause(event):
        if event.kind == "stimulus" and event.trial.trial == 2:
            session.controls.pause()

    session = VirtualSession(table_config(tmp_path, NO_PRACTICE), tmp_path, right, pause)
    trials = session.run()
    assert list(trials.run) == [1, 1, 2, 2, 2, 2] and trials.correct.all()


def test_events_come_in_order_and_a_failing_listener_costs_nothing(tmp_path):
    def fail(event):
        raise RuntimeError("unplugged")

    config = table_config(tmp_path, NO_PRACTICE, stimuli=STIMULI + "cue = '{relation}'")
    session = VirtualSession(config, tmp_path, right, fail)
    assert len(session.run()) == 6 and session.rig.events.warnings == ["unplugged"]
    kinds = [event.kind for event in session.events if event.kind != "warning"]
    assert kinds == ["screen", "block", *["cue", "stimulus", "answer", "saved"] * 6]


@pytest.mark.parametrize(("feedback", "shown"), [("practice", True), ("never", False)])
def test_breaks_show_accuracy_only_where_there_is_feedback(tmp_path, feedback, shown):
    design = f"{NO_PRACTICE}display.feedback = '{feedback}'\nblocks = [{{ repeat = 2 }}]"
    session = VirtualSession(table_config(tmp_path, design), tmp_path, right)
    session.run()
    footers = [scene.footer for scene, _ in session.scenes if isinstance(scene, Message)]
    assert any("accuracy" in footer for footer in footers) == shown
    assert "accuracy 100%" in session.of_kind("notice")[0].text


def test_each_kind_of_block_has_its_instructions_once_and_practice_repeats(tmp_path):
    design = (
        "practice = { trials = 2, criterion = 1.0 }\n"
        "blocks = [{ instructions = 'First', repeat = 2 }, { instructions = ['Then', 'More'] }]"
    )
    config = table_config(tmp_path, BY_KEYS + design)
    session = VirtualSession(config, tmp_path, lambda t: right(t) if t.trial_id > 1 else None)
    assert list(session.run().trial_id[:5]) == [1, 2, 21, 22, 3]
    assert [event.text.partition("\n")[0] for event in session.of_kind("screen")] == [
        *["First", "Practice", "A little more practice", "Block 1 of 3", "Take a break"],
        *["Then", "More", "Take a break"],
    ]


def test_any_of_several_answers_is_right_and_the_invited_one_is_named(tmp_path):
    items = "word,ink,relation\nblue,Red | green,x\ngreen,blue,x\nred,blue,x"
    show, stimuli = '[[stimuli.show]]\ntext = "{word}"', STIMULI + "distractor = 'word'"
    config = table_config(tmp_path, NO_PRACTICE, show, items, stimuli)
    trials = (
        VirtualSession(config, tmp_path, lambda trial: ("f", 0.4)).run().sort_values("table_row")
    )
    assert list(trials.correct) == [1, 0, 0] and trials.expected.iloc[0] == "red|green"
    assert list(trials.error_type[1:]) == ["other_dimension", "other_color"]
