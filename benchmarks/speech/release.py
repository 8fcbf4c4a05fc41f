"""The last scorer that found onsets by decibel rules, taken from this repository's history."""

import io
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import soundfile

from benchmarks.speech import sets
from khromix_exp.speech.sound import RATE
from khromix_exp.speech.verdict import Verdict

COMMIT = "537be0d"


def unpack(folder: Path) -> None:
    command = ["git", "-C", Path(__file__).parents[2], "archive", "--format=zip", COMMIT]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        raise SystemExit(f"This checkout lacks commit {COMMIT}. Add --no-release.")
    zipfile.ZipFile(io.BytesIO(done.stdout)).extractall(folder)


def score(trials: pd.DataFrame, model: Path, words: Sequence[str]) -> pd.DataFrame:
    """Run that version's own `khromix transcribe`."""
    with tempfile.TemporaryDirectory() as scratch:
        code, audio, out = (Path(scratch) / name for name in ("code", "audio", "result.csv"))
        unpack(code)
        audio.mkdir()
        for number, samples in enumerate(trials["samples"]):
            soundfile.write(audio / f"{number}.wav", samples, RATE, "FLOAT")
        command = [sys.executable, "-m", "khromix_exp", "transcribe", audio, "--out", out]
        command += ["--model", model.resolve(), "--words", ",".join(words)] if words else []
        environment = os.environ | {"PYTHONPATH": str(code)}
        subprocess.run(command, cwd=code, env=environment, check=True, stdout=subprocess.DEVNULL)
        result = pd.read_csv(out).fillna({"review_reason": ""})
    verdicts = [
        Verdict(
            row.status, row.response, row.rt_ms / 1000, reasons=tuple(row.review_reason.split())
        )
        for row in result.itertuples()
    ]
    return sets.with_verdicts(trials, verdicts)
