import os
import subprocess
import sys

import pandas as pd
import pytest

import run
from tests.support.lab import ROOT


@pytest.mark.slow
def test_the_demo_needs_no_display_and_recovers_its_planted_effects(model, tmp_path):
    env = {**os.environ, "KHROMIX_VOSK_MODEL": str(model), "DISPLAY": ""}
    command = [sys.executable, ROOT / "run.py", "demo", "--out", tmp_path / "étude 1"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "SIMULATED" in done.stdout and "27 of 27 words" in done.stdout
    line = next(line for line in done.stdout.splitlines() if "COLOR" in line and "Stroop" in line)
    planted, spoken, recovered = map(float, line.split()[-3:])
    assert planted == 100 and recovered == pytest.approx(planted, abs=20)
    assert recovered == pytest.approx(spoken, abs=1)
    effects = pd.read_csv(tmp_path / "étude 1" / "results" / "effects.csv")
    stroop = effects.query("task == 'color' and transition == 'all' and effect == 'stroop'")
    assert stroop.mean_ms.item() == pytest.approx(recovered, abs=0.06)
    trials = pd.read_csv(tmp_path / "étude 1" / "sub-simulated" / "ses-1" / "trials.csv")
    assert set(trials.simulated) == {1} and 1 <= (trials.correct == 0).sum() <= 4


def test_an_unsupported_python_is_passed_over(monkeypatch, tmp_path):
    (too_new := tmp_path / "python").write_text("#!/bin/sh\necho 3.14\n")
    too_new.chmod(0o755)
    unusable = [[str(too_new)], ["no-such-python"]]
    monkeypatch.setattr(run, "python_candidates", lambda: [*unusable, [sys.executable]])
    assert run.find_python() == [sys.executable]
    monkeypatch.setattr(run, "python_candidates", lambda: unusable)
    with pytest.raises(SystemExit, match=r"Install Python 3\.11 with"):
        run.find_python()


def test_without_the_right_to_install_it_prints_the_one_command(monkeypatch):
    monkeypatch.setattr(run, "output_of", lambda command: "1000" if command[0] == "id" else "")
    monkeypatch.setattr(run.shutil, "which", lambda name: name)
    with pytest.raises(SystemExit, match="sudo apt-get install -y xvfb libgl1"):
        run.install_system_packages(["xvfb", "libgl1"])
