"""The memory that `khromix transcribe` takes for a short and for a long recording.

Each is room noise with one synthetic word at its very end, so all of it must be heard.

Usage: python -m benchmarks.long_recording [--minutes 60]
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
import soundfile

from benchmarks.transcribe_speed import measure
from khromix_exp.cli.output import print_table
from tests.speech.scenes import scene

RATE = 48_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    room, ending = scene(rate=RATE, length_s=60), scene((1.0, "red"), rate=RATE)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        path, out = Path(scratch) / "long.wav", Path(scratch) / "result.csv"
        for minutes in (2, parser.parse_args().minutes):
            with soundfile.SoundFile(path, "w", RATE, 1) as file:
                for part in [*[room] * minutes, ending]:
                    file.write(part)
            _, megabytes = measure("khromix_exp", "transcribe", path, "--out", out, "--force")
            error_ms = pd.read_csv(out)["rt_ms"].item() - 1000 * (60 * minutes + 1)
            rows.append([minutes, f"{megabytes:.0f}", f"{error_ms:+.1f}"])
    print_table(["Minutes", "Memory, MB", "Onset error, ms"], rows, text_columns=0)


if __name__ == "__main__":
    main()
