"""A spoken study at fixed times, with asynchronies, as other processes see and answer it."""

import io
import random
import sys
import time

import pandas as pd

from tests.support.lab import ROOT, says
from tests.support.tables import STIMULI, write_study

ASYNCHRONIES = (-300, -200, -100, -50, 0, 50, 100, 200)
EVERY_S = 1.8
DESIGN = f"""
practice.trials = 0
timing = {{ fixation_ms = 100, deadline_ms = 800 }}
blocks = [{{ wait_for_key = 5, trial_every_ms = {1000 * EVERY_S:g}, first_trial_ms = 1000 }}]
"""
# Both lie clear of the texts between blocks.
SHOW = """
[[stimuli.show]]
patch = "{ink}"
position = [-0.75, 0]
size = 0.1

[[stimuli.show]]
text = "{word}"
position = [0.75, 0]
start_ms = "{soa}"
"""


def run_timed_study(lab, repeats):
    """Return the stored trials, with what the watcher and the robot measured beside them."""
    inks = ["red", "green", "blue", "yellow"] * 2
    rows = [f"####,{ink},x,{soa},{repeats}" for ink, soa in zip(inks, ASYNCHRONIES, strict=True)]
    items = "\n".join(["word,ink,relation,soa,count", *rows])
    config = write_study(lab.folder, DESIGN, SHOW, items, STIMULI)
    plan = pd.read_csv(io.StringIO(lab.khromix("design", config, "--seed", 1).stdout))
    rng = random.Random(1)
    delays = [rng.uniform(0.35, 0.7) for _ in plan.index]
    lab.seat_robot(says(word, after=delay) for word, delay in zip(plan.ink, delays, strict=True))
    log, places = lab.folder / "seen.csv", ["patch=360,100", "word=360,1180"]
    watcher = [sys.executable, "-m", "tests.support.watcher", lab.folder / "Xvfb_screen0", log]
    lab.start([*watcher, *places], None, cwd=ROOT)
    flags = ["--participant", 1, "--seed", 1, "--unattended", "--photodiode", "--out", lab.folder]
    session = lab.start_khromix("run", config, *flags)
    printed = []
    for line in session.stdout:
        printed.append(line)
        if "scanner" in line:
            time.sleep(0.5)
            lab.press("5")
    assert session.wait() == 0, printed
    seen = pd.read_csv(log).query("lit == 1")
    patch, word = (seen.time[seen.place == name].to_numpy() for name in ("patch", "word"))
    trials = pd.read_csv(lab.folder / "sub-1" / "ses-1" / "trials.csv")
    return trials.assign(
        spoken_ms=[1000 * delay for delay in delays],
        seen_soa_ms=1000 * (word - patch),
        stored_soa_ms=trials.display_times_ms.str.extract(r" \((.*?)\.\.")[0].astype(float),
        seen_s=patch,
    )
