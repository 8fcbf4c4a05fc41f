"""Killing a session at random moments, and checking what each kill leaves."""

import time

import pandas as pd
import soundfile

from khromix_exp import load_session
from tests.support.tables import ITEMS, PATCH_AND_WORD, write_study

CONFIG = """
blocks = [{{ trials = {trials} }}]
practice = {{ trials = 0 }}
timing = {{ fixation_ms = 0, cue_ms = 50, pause_ms = 100 }}
texts = {{ instructions = "Ready" }}
"""
TABLE = """
blocks = [{{ name = "main", repeat = {repeats} }}]
practice = {{ trials = 0 }}
timing = {{ fixation_ms = 0, pause_ms = 100 }}
"""


def kill_and_resume(lab, trials, moments, table=False):
    """Run one session, killed at each of `moments` until it ends. Return the number of kills.

    A moment is ("launch" | "screen" | "save", seconds): that long after the process starts, its
    window opens, or a trial's verdict is printed, which is just before it is saved.
    """
    config, out = lab.folder / "kills.toml", lab.folder / f"kills-{time.monotonic_ns()}"
    config.write_text(CONFIG.format(trials=trials))
    if table:
        items = ITEMS.replace("007", '"two\nlines"')
        config = write_study(lab.folder, TABLE.format(repeats=trials // 6), PATCH_AND_WORD, items)
    folder = out / "sub-k" / "ses-1"
    command = ["run", config, "--participant", "k", "--simulate", "--unattended", "--out", out]
    kills, saved = 0, {}
    for anchor, delay in moments:
        session = lab.start_khromix(*command, *["--resume"] * folder.exists())
        printed = []
        for line in session.stdout if anchor != "launch" else []:
            printed.append(line)
            if "vertical sync" in line if anchor == "screen" else line[:4].strip().isdecimal():
                break
        time.sleep(delay)
        session.kill()
        printed += session.stdout.readlines()
        if session.wait() == 0:
            break
        assert not any("Traceback" in line or "Error" in line for line in printed), printed
        kills += 1
        if folder.exists():
            saved = check_whole(folder, saved)
            judged = [int(line[:4]) for line in printed if line[:4].strip().isdecimal()]
            assert len(load_session(folder).trials) >= max(judged, default=1) - 1
    done = lab.khromix(*command, *["--resume"] * folder.exists())
    assert done.returncode == 0, done.stderr
    check_whole(folder, saved)
    plan, rows = pd.read_csv(folder / "plan.csv"), pd.read_csv(folder / "trials.csv")
    pd.testing.assert_frame_equal(rows[plan.columns], plan)
    assert load_session(folder).info["complete"]
    return kills, rows


def check_whole(folder, before):
    """Every row has readable audio, none is lost or doubled, and earlier bytes are unchanged."""
    trials = load_session(folder).trials
    assert list(trials["trial_id"]) == list(range(1, len(trials) + 1))
    for trial in trials.itertuples():
        assert len(soundfile.read(folder / trial.audio)[0]) > trial.card_sample
    files = {name: (folder / name).read_bytes() for name in ["trials.csv", *trials["audio"]]}
    assert all(files[name].startswith(content) for name, content in before.items())
    return files
