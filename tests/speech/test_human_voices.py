import pytest

from benchmarks.speech import sets
from khromix_exp.speech.vosk_recogniser import VoskRecogniser
from tests.support.human import SPEECH

pytestmark = pytest.mark.skipif(not SPEECH.is_dir(), reason="no human recordings")


@pytest.fixture(scope="module")
def found(model):
    trials = sets.load(SPEECH, "colours")
    scorer = sets.khromix(VoskRecogniser(model, sets.vocabulary(trials)))
    return sets.figures(sets.score(trials, scorer))


@pytest.mark.slow
@pytest.mark.xfail(strict=True, reason="the onset model misses it; see docs/scoring.md")
def test_colours_meet_the_target_for_gross_errors(found):
    assert found["Wrong or over 50 ms off, unflagged, %"] <= 1


@pytest.mark.slow
def test_colours_are_heard_and_timed(found):
    assert found["Spread of the words' median errors, ms"] <= 5
    # One take of "orange" is marked at a faint click, and is in three trials.
    assert found["Wrong or over 50 ms off, unflagged, %"] <= 1.2
    assert found["Right word, %"] >= 98
    assert found["Onset within 10 ms, %"] >= 90
    assert found["Spoken answers flagged, %"] <= 10
    assert found["Other words accepted unflagged, %"] <= 5
    assert found["Noises accepted unflagged, %"] <= 1
    assert found["Corrections accepted unflagged, %"] <= 10


@pytest.mark.slow
def test_onsets_alone_pass_over_breath_and_clicks():
    trials = sets.load(SPEECH, "colours").query("condition in ('quiet', 'breath', 'click')")
    found = sets.figures(sets.score(trials, sets.khromix(None)), words=False)
    assert found["Onset within 10 ms, %"] >= 90
    assert found["Wrong or over 50 ms off, unflagged, %"] == 0


@pytest.mark.slow
def test_marked_words_get_no_worse_and_fricatives_are_not_late():
    found = sets.figures(sets.score(sets.load(SPEECH, "marked"), sets.khromix(None)), words=False)
    assert abs(found["Median signed error, fricative, ms"]) <= 8
    assert found["Onset within 10 ms, %"] >= 78.5
    assert found["Spoken answers flagged, %"] <= 10
    assert found["Wrong or over 50 ms off, unflagged, %"] <= 3
