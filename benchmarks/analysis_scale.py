"""Time and memory of `khromix analyze`, with its report and figures, beside a peer.

Usage: python -m benchmarks.analysis_scale [--sessions]
A million simulated trials in one file are set beside a pandas read and group-by. With --sessions,
400 session folders are set beside the same trials in one file.
"""

import argparse
import json
import platform
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.sessions import write_session
from tests.support.studies import lifelike, simulated_trials

TRIALS, TRIALS_EACH, SESSIONS = 1_000_000, 200, 400
MOST_OVER_PANDAS, MOST_OVER_FILE, MOST_MB = 15, 2, 2_000
PANDAS = """
import sys, pandas as pd
trials = pd.read_csv(sys.argv[1])
cells = ["participant", "task", "congruency", "transition"]
trials[trials.correct == 1].groupby(cells).rt_ms.mean()
"""


def measure(name: str, *arguments: object) -> tuple[float, float]:
    """Return the processor seconds and peak MB of a new Python process, sampled every 20 ms."""
    start, peak, used = time.perf_counter(), 0, 0.0
    process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
            used = sum(process.cpu_times()[:2])
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"Failed: {arguments}")
    mb = peak / 1e6
    print(f"{name:18} {used:6.1f} s of CPU, {time.perf_counter() - start:6.1f} s, {mb:5.0f} MB")
    return used, mb


def write_sessions(folder: Path, file: Path) -> None:
    """Copy one session under many ids, as the real writer is slow, and join them in a `file`."""
    first = write_session(folder, "p0", config="khromix", answer=lifelike(0), simulated=True)
    info = json.loads((first / "session.json").read_text(encoding="utf-8"))
    plan, trials = ((first / name).read_bytes() for name in ("plan.csv", "trials.csv"))
    rows = [trials]
    for person in range(1, SESSIONS):
        copy = folder / f"sub-p{person}" / "ses-1"
        copy.mkdir(parents=True)
        (copy / "session.json").write_text(json.dumps(info | {"participant": f"p{person}"}))
        (copy / "plan.csv").write_bytes(plan)
        own = trials.replace(b"\np0,", f"\np{person},".encode())
        for name in ("trials.csv", "trials.backup"):
            (copy / name).write_bytes(own)
        rows.append(own.partition(b"\n")[2])
    file.write_bytes(b"".join(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", action="store_true")
    as_sessions = parser.parse_args().sessions
    print(f"{platform.platform()}, {psutil.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as scratch:
        folder, file = Path(scratch, "data"), Path(scratch, "trials.csv")
        analyze = ("-m", "khromix_exp", "analyze", "--out", Path(scratch, "out"))
        if as_sessions:
            write_sessions(folder, file)
            ours, mb = measure(f"{SESSIONS} folders", *analyze, folder)
            peer, _ = measure("one file", *analyze, file)
        else:
            simulated_trials(TRIALS // TRIALS_EACH, TRIALS_EACH).to_csv(file, index=False)
            ours, mb = measure(f"{TRIALS:,} trials", *analyze, file)
            peer, _ = measure("pandas", "-c", PANDAS, file)
    most = MOST_OVER_FILE if as_sessions else MOST_OVER_PANDAS
    met = "met" if ours / peer <= most and mb <= MOST_MB else "MISSED"
    print(f"Ratio {ours / peer:.1f} (target {most}), in {mb:.0f} MB (target {MOST_MB}): {met}.")


if __name__ == "__main__":
    main()
