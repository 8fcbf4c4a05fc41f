"""Whole sessions with no speech model: the participant's own words, or no words at all."""

import csv
import shutil

import numpy as np
import pandas as pd
import pytest
import soxr

from khromix_exp import KhromixError
from khromix_exp.design.config import Config
from khromix_exp.session.scorers import examples_to_store, session_recogniser
from khromix_exp.speech.examples.recogniser import ExamplesRecogniser
from khromix_exp.store.layout import SessionFolder
from tests.session.test_attended import press_until
from tests.speech.test_examples import takes
from tests.support.lab import RATE, clip, read_sound, says
from tests.support.takes import speakers

RED, BLUE = "#ff0000", "#0000ff"
TWO_WORDS = f"colors = {{ rot = '{RED}', blau = '{BLUE}' }}\ncards.neutral = 0\n"
EXAMPLES = "response.recogniser = 'examples'\n"


@pytest.fixture
def bare(lab, tmp_path):
    """A lab in which any use of a speech model fails."""
    lab.env["KHROMIX_VOSK_MODEL"] = str(tmp_path / "no model")
    return lab


def paced(word, *paces):
    return [soxr.resample(clip(word), RATE * pace, RATE) for pace in paces]


def test_examples_are_taught_retaken_stored_resumed_rescored_and_erased(bare, study, tmp_path):
    cards = ["color rot blau", "color rot rot", "color blau rot", "color blau blau"]
    settings = study.fast + TWO_WORDS + EXAMPLES + "blocks = [{ task = 'color' }]\n"
    command = study.command(*cards, settings=settings)
    paces = (0.97, 1, 1.03) * 3
    patches = {RED: [clip("chair"), *paced("red", *paces)], BLUE: paced("blue", *paces)}
    bare.seat_robot([says(word, after=0.4) for word in ("blue", "red", "blue", "pocket")], patches)

    first = bare.khromix(*command, "--trials", 2)
    assert first.returncode == 0, first.stderr
    check = study.info()["runs"][0]["microphone_check"]
    # A busy computer can lose part of a take, which is then unlike the others too.
    assert check["takes"]["rot"][:3] == ["kept", "kept", "unlike"]
    stored = sorted(p.relative_to(study.folder).as_posix() for p in study.folder.glob("ex*/*/*"))
    assert stored == [f"examples/{word}/{n}.flac" for word in ("blau", "rot") for n in (1, 2, 3)]

    assert bare.khromix(*command, "--resume").returncode == 0
    runs, live = study.info()["runs"], study.trials()
    assert runs[-1]["microphone_check"] is None and runs[-1]["model"] == runs[0]["model"]
    assert list(live.response[:3]) == ["blau", "rot", "blau"] and live.needs_review[3]
    assert np.abs(live.rt_ms[:3].astype(float) - 400).max() < 50

    rescored = bare.khromix("rescore", study.folder)
    assert "0 changed their verdict and 0" in rescored.stdout and "model" not in rescored.stderr
    assert bare.khromix("erase", 1, "--out", tmp_path, "--yes").returncode == 0
    assert not list(tmp_path.rglob("*.flac"))


def test_an_unattended_session_with_nobody_to_learn_from_stops_and_says_why(bare, study):
    bare.seat_robot()
    done = bare.khromix(*study.command(settings=study.fast + TWO_WORDS + EXAMPLES))
    assert done.returncode == 1 and "Nobody said" in done.stderr and not study.folder.exists()


def test_no_examples_are_stored_without_keep_audio_and_a_resume_learns_again(tmp_path):
    recogniser = ExamplesRecogniser({"red": takes("red")})
    assert "examples/red/1.flac" in examples_to_store(Config(), recogniser)
    private = Config.model_validate({"response": {"keep_audio": False}})
    assert examples_to_store(private, recogniser) == {}
    resumed = session_recogniser(
        private, "examples", None, SessionFolder(tmp_path), simulated=False
    )
    assert resumed.vocabulary == ()


def test_lost_examples_stop_a_rescoring_but_not_a_resume(tmp_path):
    config, folder = Config(), SessionFolder(tmp_path)
    taught = ExamplesRecogniser({word: takes(word)[:1] for word in config.answers})
    for name, content in examples_to_store(config, taught).items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(content)
    arguments = (config, "examples", None, folder)
    assert session_recogniser(*arguments, simulated=False, rescoring=True).model == taught.model
    shutil.rmtree(folder.examples / "blue")
    with pytest.raises(KhromixError, match="no examples of 'blue'"):
        session_recogniser(*arguments, simulated=False, rescoring=True)
    with pytest.warns(UserWarning, match="asked for again"):
        assert session_recogniser(*arguments, simulated=False).vocabulary == ()


def test_with_no_recogniser_a_session_times_answers_and_judges_none(bare, study):
    settings = study.fast + TWO_WORDS + "response.recogniser = 'none'\n"
    bare.seat_robot([says("pocket", after=0.5)], {RED: clip("chair"), BLUE: clip("ship")})
    command = study.command("color rot blau", settings=settings, unattended=False)
    session = bare.start_khromix(*command)
    press_until(bare, lambda: session.poll() is not None, "space")
    trial = study.trials().iloc[0]
    assert study.info()["runs"][0]["microphone_check"]["passed"]
    assert (trial.response, trial.correct, trial.needs_review) == ("", "", 1)
    assert abs(trial.rt_ms - 500) < 50


def test_an_arabic_speaker_goes_from_the_microphone_check_to_the_report(bare, study, tmp_path):
    people = speakers("arabic")
    if not people:
        pytest.skip("KHROMIX_TAKES names no folder with the Arabic speech commands")
    files = next(iter(people.values()))
    # The set has no colour words, so the speaker answers each colour with a number.
    words = {"واحد": "one", "اثنان": "two", "ثلاثة": "three", "أربعة": "four"}
    colors = dict(zip(words, (RED, BLUE, "#00ff00", "#ffff00"), strict=True))
    settings = (
        f"language = 'ar'\n{study.fast}{EXAMPLES}"
        "cards = { neutral = 0, values = [] }\nblocks = [{ task = 'color', trials = 16 }]\n"
        "[colors]\n" + "".join(f"'{word}' = '{color}'\n" for word, color in colors.items())
    )
    command = [*study.command(settings=settings, unattended=False), "--seed", 1]
    plan = list(csv.DictReader(bare.khromix("design", command[1], "--seed", 1).stdout.splitlines()))
    sounds = {word: [0.5 * read_sound(file) for file in files[words[word]]] for word in words}
    patches = {colors[word]: sounds[word][:4] for word in words}
    answers = [{"samples": sounds[row["expected"]].pop(), "start_s": 0.3} for row in plan]
    bare.seat_robot(answers, patches)
    session = bare.start_khromix(*command)
    # Each stage has its own time limit.
    press_until(bare, study.folder.exists, "space", "c")
    press_until(bare, lambda: session.poll() is not None, "space")

    trials = study.trials()
    assert session.returncode == 0 and len(list(study.folder.glob("examples/*"))) == 4
    # A busy computer can lose a trial's sound.
    heard = trials[trials.status != "fault"]
    assert len(heard) >= 12 and list(heard.response) == list(heard.expected)
    assert set(trials.recogniser) == {"examples"}
    assert "0 changed their verdict and 0" in bare.khromix("rescore", study.folder).stdout
    assert bare.khromix("analyze", study.folder, "--out", tmp_path / "results").returncode == 0
    assert "stroop" in set(pd.read_csv(tmp_path / "results" / "effects.csv").effect)
    assert "examples" in (tmp_path / "results" / "report.html").read_text(encoding="utf-8")
