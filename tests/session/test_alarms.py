from types import SimpleNamespace

import pytest

from khromix_exp.session.alarms import Alarm, judge_quality
from khromix_exp.store.reader import load_session
from tests.support.sessions import write_session

STATUS = {".": "ok", "-": "no_response", "?": "unrecognized", "!": "fault"}
SILENT = {"status": "no_response", "response": None, "rt_ms": None}
MUMBLED = {"status": "unrecognized", "response": None}


def rings(statuses, recogniser="vosk"):
    alarm = Alarm()
    said = [alarm.after(SimpleNamespace(status=STATUS[s], recogniser=recogniser)) for s in statuses]
    return {place: text for place, text in enumerate(said, 1) if text}


@pytest.mark.parametrize(
    ("statuses", "places"),
    [("----.----.", []), ("-------------", [5, 10]), (".-?-?-", [6]), ("--!!--!-", [8])],
)
def test_the_alarm_rings_at_five_misses_in_a_row(statuses, places):
    assert list(rings(statuses)) == places


def test_the_alarm_says_what_to_check():
    assert "microphone" in rings("-----")[5]
    assert "not recognised" in rings("?????")[5]
    assert "keys" in rings("-----", "keys")[5]


def test_with_no_recogniser_only_silence_rings():
    assert list(rings("??????-----", "none")) == [11]


def quality(tmp_path, *changes, **options):
    """Of a session of 20 trials after practice, whose first ones have the given columns."""
    left = iter(changes)
    folder = write_session(
        tmp_path, answer=lambda t: {} if t.practice else next(left, {}), **options
    )
    trials = load_session(folder).trials
    practice = trials["practice"].eq(1)
    return judge_quality(trials[practice | (~practice).cumsum().le(20)])


@pytest.mark.parametrize(
    ("changes", "grade", "words"),
    [
        ([SILENT] * 2, "good", "18 of 20 trials have an answer, and 18 of those are correct."),
        ([SILENT] * 3, "doubtful", "3 of 20 trials had no answer."),
        ([SILENT] * 20, "poor", "0 of 20 trials have an answer. 20 of 20 trials had no answer."),
        ([SILENT, MUMBLED] * 2, "doubtful", "4 of 20 trials gave no usable answer."),
        ([SILENT, MUMBLED] * 4, "poor", "4 of 20 trials were not recognised."),
        ([{"response": "cup"}] * 9, "poor", "9 of 20 trials were answered wrongly."),
        ([{"rt_ms": 90.0}] * 2, "doubtful", "too soon"),
        ([{"needs_review": True}] * 20, "doubtful", "20 of 20 trials wait for review."),
        ([MUMBLED | {"recogniser": "none"}] * 20, "good", "left to review"),
    ],
)
def test_the_verdict_names_its_reasons(tmp_path, changes, grade, words):
    verdict = quality(tmp_path, *changes)
    assert verdict.grade == grade and words in str(verdict)


def test_a_session_stopped_in_practice_is_judged_on_that(tmp_path):
    assert "2 of 2 practice trials have an answer" in str(quality(tmp_path, trials=2))
