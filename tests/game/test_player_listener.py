"""Which sounds count as the player's answer, and when they began."""

import numpy as np
import pandas as pd
import pytest

from khromix_exp.games.khromix.bot_voices import find_echo, game_clip
from khromix_exp.games.khromix.player_listener import ExpectedWords
from khromix_exp.games.khromix.words import COMMANDS
from khromix_exp.speech.vosk_recogniser import VoskRecogniser
from tests.support import games, human
from tests.support.lab import read_sound

RATE = 48_000
COLORS = tuple(games.DECK.colors)
SHOWN = 1.0
needs_recordings = pytest.mark.skipif(not human.SPEECH.is_dir(), reason="no human recordings")


@pytest.fixture(scope="module")
def recognisers(model):
    return VoskRecogniser(model, [*COLORS, "pause"]), VoskRecogniser(model, [*COMMANDS, *COLORS])


def room(*sounds, seconds=4.0, seed=0):
    """Room noise, with each (seconds after the card, samples) laid in."""
    audio = np.random.default_rng(seed).normal(0, 10 ** (-62 / 20), round(seconds * RATE))
    for after, samples in sounds:
        audio[round((SHOWN + after) * RATE) :][: len(samples)] += samples
    return audio.astype(np.float32)


def attend(recognisers, audio, words, right=None, shown=SHOWN, lost=(0, 0)):
    return games.listen(audio, RATE, ExpectedWords(words, right), shown, recognisers, lost=lost)


@pytest.mark.slow
@pytest.mark.parametrize("color", COLORS)
def test_a_colour_is_timed_from_the_start_of_the_voice(recognisers, color):
    heard = attend(recognisers, room((0.612, games.spoken(color))), COLORS).heard
    assert heard.word == color
    assert heard.onset - SHOWN == pytest.approx(0.612, abs=0.008)


def test_every_command_is_understood(recognisers):
    commands = [word for word in COMMANDS if word not in ("pause", "see", "swap", "pass", "no")]
    for word in commands:
        assert attend(recognisers, room((0.2, games.spoken(word))), commands).heard.word == word


@pytest.mark.parametrize(
    ("said", "options", "meant"),
    [
        (["swap", "tiger"], ("fox", "tiger", "skip"), "tiger"),
        (["swap"], ("fox", "skip"), "fox"),
        (["yes"], ("inverse", "skip"), "inverse"),
        (["no"], ("fox", "tiger", "skip"), "skip"),
        (["red", "name"], ("color", "name"), "name"),
    ],
)
def test_a_choice_may_be_put_naturally(recognisers, said, options, meant):
    sounds = [(0.3 + 0.9 * place, games.spoken(word)) for place, word in enumerate(said)]
    assert attend(recognisers, room(*sounds), options).heard.word == meant


def test_a_cough_is_no_answer_and_does_not_start_the_clock(recognisers):
    for words in (COLORS, ("anything",)):
        assert attend(recognisers, room((0.3, games.cough())), words).heard is None
        heard = attend(recognisers, room((0.3, games.cough()), (0.8, games.spoken("red"))), words)
        assert heard.heard.onset - SHOWN == pytest.approx(0.8, abs=0.008)


def test_a_word_under_way_as_the_card_turns_does_not_count(recognisers):
    audio = room((-0.1, games.spoken("green")), (1.5, games.spoken("blue")))
    assert attend(recognisers, audio, COLORS).heard.word == "blue"


def test_the_call_in_the_microphone_does_not_move_the_onset(recognisers):
    call = game_clip("bots", "color", RATE)
    audio = room((-len(call) / RATE, 1.9 * call), (0.35, 0.1 * games.spoken("pink")))
    heard = attend(recognisers, audio, COLORS).heard
    assert (heard.word, heard.onset - SHOWN) == ("pink", pytest.approx(0.35, abs=0.01))


def test_audio_lost_after_the_card_does_not_make_an_answer_early(recognisers):
    audio = room((0.7, games.spoken("red")))
    heard = attend(recognisers, audio, COLORS, lost=(SHOWN + 0.2, SHOWN + 0.3)).heard
    assert heard.onset - SHOWN == pytest.approx(0.7, abs=0.008)


def test_only_a_race_has_false_starts(recognisers):
    assert attend(recognisers, room((0.06, games.spoken("red"))), COLORS, "red").heard is None
    assert attend(recognisers, room((0.06, games.spoken("name"))), ("color", "name")).heard


def test_any_speech_answers_a_mystery_card_but_not_a_colour_card(recognisers):
    audio = room((0.5, game_clip("bots", "tuesday", RATE)))
    assert attend(recognisers, audio, ("anything",)).heard.word == "anything"
    pending = attend(recognisers, audio, COLORS)
    assert (pending.heard, pending.not_understood) == (None, True)


def test_a_question_waits_for_as_long_as_the_player_thinks(recognisers):
    audio = room((20, games.spoken("name")), seconds=23)
    heard = attend(recognisers, audio, ("color", "name")).heard
    assert (heard.word, heard.onset - SHOWN) == ("name", pytest.approx(20, abs=0.008))


def test_pause_is_heard_in_a_race(recognisers):
    pending = attend(recognisers, room((0.4, games.spoken("pause"))), COLORS)
    assert (pending.heard, pending.wants_pause) == (None, True)


def test_the_greeting_is_found_in_the_microphone_only_if_it_is_there():
    greeting = game_clip("bots", "greeting", RATE)
    echoing = room((-0.4, 0.05 * greeting), (-0.37, 0.03 * greeting), (-0.3, 0.02 * greeting))
    assert find_echo(echoing, greeting) == pytest.approx(0.6 * RATE, abs=2)
    assert find_echo(room(), greeting) is None
    assert find_echo(room((0.2, games.spoken("winnings"))), greeting) is None


def heard_in(recognisers, recording):
    audio = read_sound(human.SPEECH / "colours" / recording.file)
    return attend(recognisers, audio, COLORS, shown=0.0).heard


@pytest.mark.slow
@needs_recordings
def test_human_colours_are_heard_within_the_margin_even_after_a_cough(recognisers):
    recordings = list(human.recordings(COLORS, ["quiet", "cough"]).itertuples())
    pairs = [(recording, heard_in(recognisers, recording)) for recording in recordings]
    fair = sum(
        bool(heard and heard.word == told.word and abs(1000 * heard.onset - told.onset_ms) < 30)
        for told, heard in pairs
    )
    print(f"{fair} of {len(pairs)} human answers had the right word and an onset within 30 ms.")
    assert fair >= 0.9 * len(pairs) > 0


@pytest.mark.slow
@needs_recordings
def test_recorded_coughs_and_noises_are_never_wrong_answers(recognisers):
    noises = pd.read_csv(human.SPEECH / "colours.csv").query("condition == 'no_speech'")
    print(f"{len(noises)} noises")
    assert [heard_in(recognisers, noise) for noise in noises.itertuples()] == [None] * len(noises)
