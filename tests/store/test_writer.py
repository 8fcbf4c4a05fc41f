import resource
import signal

import numpy as np
import pandas as pd
import pytest

from khromix_exp import KhromixError, load_session
from khromix_exp.design.loading import load_config
from khromix_exp.design.plan import make_plan
from khromix_exp.store.identity import Identity, SaveError, lock_participant
from khromix_exp.store.layout import check_participant
from khromix_exp.store.resume import reopen
from khromix_exp.store.writer import SessionWriter
from tests.support.lab import khromix
from tests.support.sessions import make_result, write_session

QUICK = load_config("quick")
PLAN = make_plan(QUICK, 1)
SOUND = np.zeros(16, np.float32)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def resume(out, participant="007", config=QUICK):
    return reopen(Identity(out, participant, 1, 99, False), config)


def as_a_spreadsheet_saves(path):
    table = pd.read_csv(path).round(1)
    table.to_csv(
        path, sep=";", decimal=",", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    )


@pytest.fixture
def cut_short(tmp_path):
    return write_session(tmp_path, "007", trials=10, answer=lambda _: {"rt_ms": 612.34})


def test_a_session_is_never_overwritten(tmp_path, cut_short):
    before = files(cut_short)
    with pytest.raises(KhromixError, match=r"never overwritten.*--resume.*--session 2"):
        write_session(tmp_path, "007")
    assert files(cut_short) == before


@pytest.mark.parametrize("participant", ["../x", "=1+1", "<script>", "-1", "a b", "", "x" * 65])
def test_an_id_that_is_not_plain_text_is_refused(participant):
    with pytest.raises(KhromixError, match="--participant"):
        check_participant(participant)


@pytest.mark.parametrize("participant", ["Zoë", "007", "NA", "1e5"])
def test_an_id_stays_text(tmp_path, participant):
    folder = write_session(tmp_path / "étude 1", participant, trials=1)
    assert list(load_session(folder).trials["participant"]) == [participant]


@pytest.mark.slow
def test_a_second_run_of_a_participant_is_refused_in_any_case(tmp_path):
    with lock_participant(tmp_path, "ab"):
        second = khromix("run", "quick", "--participant", "AB", "--session", 2, "--out", tmp_path)
    assert "by another Khromix right now" in second.stderr
    write_session(tmp_path, "ab", trials=1)
    assert (
        "only in case" in khromix("run", "quick", "--participant", "AB", "--out", tmp_path).stderr
    )


def test_a_row_that_only_half_fits_on_the_disk_leaves_no_trace_and_can_be_saved_again(tmp_path):
    writer = SessionWriter(Identity(tmp_path, "1", 1, 1, False), QUICK, PLAN, {})
    writer.add(PLAN[0], make_result(PLAN[0]), SOUND)
    before, limits = writer.folder.trials.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 30, limits[1]))
    try:
        with pytest.raises(SaveError, match="disk has room"):
            writer.add(PLAN[1], make_result(PLAN[1]), SOUND)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert writer.folder.trials.read_bytes() == writer.folder.backup.read_bytes() == before
    writer.add(PLAN[1], make_result(PLAN[1]), SOUND)
    assert list(pd.read_csv(writer.folder.trials)["trial_id"]) == [1, 2]


def test_a_resume_follows_the_stored_plan_not_the_seed(tmp_path, cut_short):
    as_a_spreadsheet_saves(cut_short / "plan.csv")
    stored = resume(tmp_path)
    assert stored.plan == PLAN and list(stored.done) == list(range(1, 11))


def test_a_resume_fixes_what_a_spreadsheet_saved_and_keeps_that_too(tmp_path, cut_short):
    original = (cut_short / "trials.csv").read_bytes()
    as_a_spreadsheet_saves(cut_short / "trials.csv")
    altered = (cut_short / "trials.csv").read_bytes()
    with pytest.warns(UserWarning, match="Another program changed"):
        resume(tmp_path)
    assert (cut_short / "trials.csv").read_bytes() == original
    assert (cut_short / "trials-altered-1.csv").read_bytes() == altered


def test_a_resume_drops_a_torn_row_and_keeps_its_audio_aside(tmp_path, cut_short):
    lines = (cut_short / "trials.csv").read_bytes().splitlines(keepends=True)
    (cut_short / "trials.csv").write_bytes(b"".join(lines[:-2]) + lines[-2][:20])
    (cut_short / "trials.backup").write_bytes(b"".join(lines)[:-20])
    assert list(resume(tmp_path).done) == list(range(1, 10))
    assert (cut_short / "trials.csv").read_bytes() == b"".join(lines[:-1])
    assert (cut_short / "audio" / "trial-0010-unfinished-1.flac").exists()


@pytest.mark.parametrize(
    ("name", "edit", "cause"),
    [
        (
            "plan.csv",
            lambda text: text.replace(",x2,", ",3,"),
            "not the list that the session began",
        ),
        ("trials.backup", lambda text: "", "missing or damaged"),
        ("trials.backup", lambda text: "".join(text.splitlines(True)[:-1]), "more rows"),
    ],
)
def test_a_resume_that_would_be_a_guess_is_refused(tmp_path, cut_short, name, edit, cause):
    (cut_short / name).write_text(edit((cut_short / name).read_text()))
    before = files(cut_short)
    with pytest.raises(KhromixError, match=cause):
        resume(tmp_path)
    assert files(cut_short) == before


def test_a_resume_refuses_a_changed_config_or_a_missing_session(tmp_path, cut_short):
    with pytest.raises(KhromixError, match=r"timing\.cue_ms was 500, and is now 600"):
        resume(tmp_path, config=load_config("khromix"))
    with pytest.raises(KhromixError, match="no session to resume"):
        resume(tmp_path, "7")


def test_erase_asks_and_removes_one_participant_only(tmp_path, cut_short):
    other = write_session(tmp_path, "7", trials=1)
    assert khromix("erase", "007", "--out", tmp_path, typed="n\n").returncode == 1
    assert cut_short.exists()
    assert khromix("erase", "007", "--out", tmp_path, typed="y\n").returncode == 0
    assert not cut_short.parent.exists() and other.exists()
    assert "not allowed" in khromix("erase", "../x", "--out", tmp_path, "--yes").stderr


def test_rows_that_the_backup_lacks_are_noticed_whatever_the_task_is_called(tmp_path, cut_short):
    text = (cut_short / "trials.csv").read_text().replace("color", "ink").replace("name", "read")
    lines = (cut_short / "trials.backup").read_text().splitlines(keepends=True)
    (cut_short / "trials.csv").write_text(text)
    (cut_short / "trials.backup").write_text("".join(lines[:-1]))
    with pytest.raises(KhromixError, match="more rows"):
        resume(tmp_path)
