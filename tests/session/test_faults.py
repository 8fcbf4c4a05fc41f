"""What goes wrong in labs, done to a real session."""

import signal
import subprocess
import sys
import time

import pytest

from tests.support.kills import kill_and_resume
from tests.support.lab import says, wait_until

CARDS = ["name red blue", "color blue red", "name red green"]
RED = says("red", after=0.5)
OTHER_WINDOW = """
import time, pyglet
window = pyglet.window.Window(50, 50)
print(window._window, flush=True)
time.sleep(120)
"""


def at_second_card(lab, study):
    wait_until(lambda: study.saved() == 1 and lab.card_is_up(), "the second card")


def read_until(session, text):
    assert any(text in line for line in iter(session.stdout.readline, ""))


def assert_only_the_second_trial_failed(study, reason):
    trials = study.trials()
    assert list(trials.status) == ["ok", "fault", "ok"]
    assert (trials.review_reason[1], trials.correct[1], trials.rt_ms[1]) == (reason, "", "")
    assert float(trials.rt_ms[2]) == pytest.approx(500, abs=30)
    assert list(trials.run) == [1, 1, 2] and study.info()["runs"][0]["ended_by"] == reason


def test_kills_lose_and_double_nothing(lab):
    moments = [("launch", 1.0), ("save", 0.002), ("screen", 5.0), ("save", 0.008)]
    kills, rows = kill_and_resume(lab, 12, moments)
    assert kills == 4 and rows.run.nunique() > 1


def test_an_unplugged_microphone_is_waited_for(lab, study):
    robot = lab.seat_robot([RED, None])
    session = lab.start_khromix(*study.command(*CARDS))
    at_second_card(lab, study)
    lab.unplug_microphone()
    robot.kill()
    read_until(session, "Plug it in again")
    lab.seat_robot([RED])
    assert session.wait() == 0
    assert_only_the_second_trial_failed(study, "microphone_stopped")
    assert study.trials().card_ms[1] < 1500


def test_a_muted_microphone_is_the_equipments_fault_not_a_silent_participant(lab, study):
    robot = lab.seat_robot([RED, None, RED])
    session = lab.start_khromix(*study.command(*CARDS))
    at_second_card(lab, study)
    robot.send_signal(signal.SIGUSR1)
    read_until(session, "Unmute it")
    robot.send_signal(signal.SIGUSR1)
    assert session.wait() == 0
    assert_only_the_second_trial_failed(study, "microphone_zeros")


def test_with_nobody_to_fix_a_stalled_microphone_the_session_saves_and_exits(lab, study):
    robot = lab.seat_robot([RED])
    session = lab.start_khromix(*study.command(*CARDS))
    at_second_card(lab, study)
    robot.kill()
    assert session.wait(120) == 1
    assert "--resume" in session.stdout.read()
    assert list(study.trials().status) == ["ok", "fault"]


def test_a_noise_gate_is_warned_of_and_not_taken_for_a_dead_microphone(lab, study):
    robot = lab.seat_robot([RED, None, RED], room_db=None)
    session = lab.start_khromix(*study.command(*CARDS))
    read_until(session, "Say something")
    robot.send_signal(signal.SIGUSR2)
    assert session.wait() == 0
    assert list(study.trials().status) == ["ok", "no_response", "ok"]
    assert any("noise gate" in warning for warning in study.info()["runs"][0]["warnings"])


def test_a_computer_that_stands_still(lab, study):
    lab.seat_robot([RED] * 3)
    session = lab.start_khromix(*study.command(*CARDS))
    at_second_card(lab, study)
    session.send_signal(signal.SIGSTOP)
    time.sleep(3)
    session.send_signal(signal.SIGCONT)
    assert session.wait() == 0
    assert_only_the_second_trial_failed(study, "computer_paused")


def test_another_window_takes_the_focus(lab, study):
    other = lab.start([sys.executable, "-c", OTHER_WINDOW], stdout=subprocess.PIPE)
    window = other.stdout.readline().strip()
    lab.seat_robot([RED] * 3)
    session = lab.start_khromix(*study.command(*CARDS))
    at_second_card(lab, study)
    subprocess.run(["xdotool", "windowfocus", window], env=lab.env, check=True)
    assert session.wait() == 0
    assert_only_the_second_trial_failed(study, "focus_lost")


def test_lost_audio_flags_its_trial_and_shifts_no_other(lab, study):
    lab.seat_robot([RED, {**RED, "lose_s": 0.1}, RED, {**RED, "start_s": 0.0, "lose_s": 0.6}])
    assert lab.khromix(*study.command(*CARDS, CARDS[0])).returncode == 0
    trials = study.trials()
    assert "audio_gap" in trials.review_reason[1] and trials.needs_review[1] == 1
    assert float(trials.rt_ms[2]) == pytest.approx(500, abs=30)
    assert (trials.status[3], trials.correct[3]) == ("fault", "")
    assert any("vertical sync" in warning for warning in study.info()["runs"][0]["warnings"])


def test_a_file_that_cannot_be_written_pauses_the_session(lab, study):
    lab.seat_robot([RED] * 3)
    session = lab.start_khromix(*study.command(*CARDS))
    at_second_card(lab, study)
    # File modes do not bind root, so a folder in its place stands for a spreadsheet's lock.
    table, aside = study.folder / "trials.csv", study.folder / "aside"
    table.rename(aside)
    table.mkdir()
    read_until(session, "Paused: Cannot save")
    time.sleep(2)
    assert len(lab.cards_seen()) == 2
    table.rmdir()
    assert session.wait() == 0
    assert list(study.trials().status) == ["ok"] * 3 and list(study.trials().run) == [1, 1, 2]
