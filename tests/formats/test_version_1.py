"""What format version 1 stored, with a simulated participant. Never change the files in v1/."""

import hashlib
import math
import shutil
import warnings
from pathlib import Path

import pytest
import soundfile

from khromix_exp import KhromixError, analyze, load_session
from khromix_exp.design.loading import load_config
from khromix_exp.design.plan import make_plan
from khromix_exp.store.formats import VERSION_1
from khromix_exp.store.identity import Identity
from khromix_exp.store.resume import reopen
from tests.support.lab import ROOT

V1 = Path(__file__).parent / "v1"
SESSION = V1 / "sub-example" / "ses-1"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SESSION, tmp_path / "sub-example" / "ses-1")


def test_the_session_opens_whole_with_its_rescoring_and_review():
    session = load_session(SESSION)
    trials = session.trials.set_index("trial_id")
    assert session.info["simulated"] and session.info["info"] == {"group": "simulated"}
    assert (
        " ".join(trials.response) == "blue green red yellow red green yellow red green blue green"
    )
    assert list(trials.correct) == [1] * 10 + [0]
    assert list(trials.index[trials.reviewed == 1]) == [3, 11]
    assert (trials.rt_ms[1], trials.rt_ms[3]) == (537.75, 550.0)
    assert all(soundfile.info(SESSION / name).samplerate == 44_100 for name in trials.audio)
    # Won, top first: x2 1 x2 1 1 1 2, once the last error has cost an x2.
    assert session.points[["points", "perfect_points"]].to_numpy().tolist() == [[22, 45]]


def test_the_session_is_analysed():
    effects = analyze(SESSION).effects.set_index(["task", "transition", "effect"]).mean_ms
    expected = (467.24 + 427.13) / 2 - (384.81 + 433.32) / 2
    assert effects["name", "all", "stroop"] == pytest.approx(expected, abs=0.05)


def test_the_config_still_means_what_it_did_and_could_resume_its_session(copy, tmp_path):
    config = load_config(V1 / "config.toml")
    assert (config.timing.deadline_ms, config.cards.values) == (2500, (1, 2, "x2"))
    assert list(reopen(Identity(tmp_path, "example", 1, 3, True), config).done) == [*range(1, 12)]


def test_the_example_in_data_opens():
    assert len(load_session(ROOT / "data/example-simulated/sub-example/ses-1").trials) == 11


def test_a_session_that_a_spreadsheet_saved_reads_the_same(copy):
    text = (copy / "trials.csv").read_text().replace(",", ";").replace("\n", "\r\n")
    (copy / "trials.csv").write_bytes(
        text.replace(".", ",").replace(",flac", ".flac").encode("utf-16")
    )
    assert load_session(copy).trials.equals(load_session(SESSION).trials)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("session.json", '"format_version": 1', '"format_version": 99', "upgrade"),
        ("trials.csv", "537.74", "fast", "line 2: rt_ms is 'fast'"),
        ("trials.csv", "example,1,2,", "example,1,1,", "trial_id 1 comes twice"),
        ("trials.csv", "example,1,11,", "example,1,12,", "lacks 1 of the session's 11 trials"),
    ],
)
def test_a_damaged_session_is_refused_with_its_cause(copy, name, old, new, message):
    (copy / name).write_text((copy / name).read_text().replace(old, new))
    with pytest.raises(KhromixError, match=message), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*is not as the session wrote it")
        load_session(copy)


def test_times_that_were_changed_by_hand_are_warned_of(copy):
    (copy / "trials.csv").write_text((copy / "trials.csv").read_text().replace("438.31", "538.31"))
    with pytest.warns(UserWarning, match="1 of 11 rows are changed"):
        load_session(copy)


def test_a_review_cannot_vouch_for_the_time_across_lost_audio(copy):
    scoring = copy / "scorings" / "1.csv"
    scoring.write_text(scoring.read_text().replace(",,vosk,0", ",audio_gap,vosk,1"))
    trial = load_session(copy).trials.set_index("trial_id").loc[3]
    assert (trial.response, trial.reviewed) == ("red", 1) and math.isnan(trial.rt_ms)


def test_the_columns_are_those_that_were_stored():
    for name, columns in [
        ("plan.csv", VERSION_1.plan),
        ("trials.csv", VERSION_1.trials),
        ("scorings/1.csv", ("trial_id", *VERSION_1.scoring)),
    ]:
        assert (SESSION / name).read_text().splitlines()[0] == ",".join(columns)


# The SHA-256 of what `khromix design PRESET --seed SEED --participant 2` printed in format 1.
@pytest.mark.parametrize(
    ("preset", "seed", "digest"),
    [
        ("khromix", 1, "5531bbe165177118"),
        ("khromix", 20240, "1bef66328fef2c41"),
        ("classic", 1, "b3d4907bd1257a9b"),
        ("classic", 20240, "4bd76259da20bbad"),
        ("quick", 1, "5518489990c25dca"),
        ("quick", 20240, "5dd9df9dbcbc1cf3"),
        ("demo", 1, "0abec7a5e7164310"),
        ("demo", 20240, "6e85654b25ce5fbc"),
    ],
)
def test_a_preset_and_a_seed_still_give_the_same_list(preset, seed, digest):
    content = VERSION_1.plan_csv(make_plan(load_config(preset), seed, "2"))
    assert hashlib.sha256(content).hexdigest()[:16] == digest


def test_an_unfinished_session_resumes_and_stays_in_format_1(lab, copy, tmp_path):
    shutil.rmtree(copy / "scorings")
    (copy / "review.csv").unlink()
    kept = "".join((copy / "trials.csv").read_text().splitlines(keepends=True)[:-1])
    for name in ("trials.csv", "trials.backup"):
        (copy / name).write_text(kept)
    info = copy / "session.json"
    info.write_text(info.read_text().replace('"complete": true', '"complete": false'))
    flags = ["--participant", "example", "--out", tmp_path, "--simulate", "--unattended"]
    done = lab.khromix("run", V1 / "config.toml", *flags, "--resume")
    assert done.returncode == 0, done.stderr
    session = load_session(copy)
    assert session.info["complete"] and session.info["format_version"] == 1
    assert (copy / "trials.csv").read_text().startswith(kept) and len(session.trials) == 11
    assert "clock_s" not in session.trials and session.info["runs"][-1]["scorer"]["onset_model"]
