"""Run Khromix's Windows build under Wine, as a user whose name is not ASCII.

Usage: python -m tools.wine [--folder DIR] [STEP ...]
"""

import argparse
import io
import json
import random
import shutil
import sys
from pathlib import Path

import pandas as pd
import soundfile

from tests.support.console import ask
from tests.support.lab import ROOT, Lab, clip, says, wait_until
from tests.support.model import vosk_model
from tools.wine_setup import Windows

WORDS = ["red", "green", "blue", "yellow"]
STUDY = """
blocks = [{ task = "color", trials = 24 }]
practice = { trials = 0 }
timing = { fixation_ms = 300, pause_ms = 200, feedback_ms = 0 }
"""
WITH_PID = "import os; print(os.getpid(), flush=True); import khromix_exp.__main__"
NO_SHORT_NAMES = (
    "from khromix_exp.files import narrow; narrow._short_name = str; import khromix_exp.__main__"
)


def require(holds: object, seen: object) -> None:
    if not holds:
        raise RuntimeError(f"Unexpected:\n{seen}")


def saved(session: Path) -> int:
    table = session / "trials.csv"
    return len(table.read_bytes().splitlines()) - 1 if table.exists() else 0


def demo(windows: Windows, lab: Lab, work: Path) -> str:
    """At a scaling of 125 %, which must not cost the window any pixels."""
    scaling = ["reg", "add", "HKCU\\Control Panel\\Desktop", "/v", "LogPixels", "/t", "REG_DWORD"]
    windows.call(*scaling, "/d", 120, "/f")
    printed = windows.khromix("demo", "--out", work)
    info = json.loads((work / "sub-simulated/ses-1/session.json").read_bytes())
    run = info["runs"][0]
    require(info["complete"] and run["recogniser"] == "vosk", printed)
    require(run["screen"]["size_px"] == [1280, 720], run["screen"])
    return next(line for line in printed.splitlines() if " words" in line and " of " in line)


def transcribe(windows: Windows, lab: Lab, work: Path) -> str:
    """With each recogniser, and again as on a drive that keeps no short names."""
    for word in WORDS:
        soundfile.write(work / f"{word}-\u00e9.wav", [0.0] * 8000 + [*clip(word, 16_000)], 16_000)
    for name in ("vosk", "pocketsphinx"):
        for start in (["-m", "khromix_exp"], ["-c", NO_SHORT_NAMES]):
            out, options = work / "words.csv", ["--words", ",".join(WORDS), "--recogniser", name]
            command = ["transcribe", work, "--out", out, *options, "--force"]
            windows.call(windows.venv_python, *start, *command)
            require(list(pd.read_csv(out)["response"]) == sorted(WORDS), out.read_text("utf-8"))
    return "4 of 4 words, with Vosk and with PocketSphinx"


def analyze(windows: Windows, lab: Lab, work: Path) -> str:
    example = Path(shutil.copytree(ROOT / "data/example-simulated", work / "data"))
    printed = windows.khromix("analyze", example, "--out", work / "results")
    lab.khromix("analyze", example, "--out", work / "linux")
    ours, linux = (pd.read_csv(work / f"{folder}/cells.csv") for folder in ("results", "linux"))
    require(ours.equals(linux) and (work / "results/report.html").exists(), printed)
    return "the same cell means as on Linux, and a report"


def resume(windows: Windows, lab: Lab, work: Path) -> str:
    session = work / "sub-\u00e91/ses-1"
    command = ["run", work / "study.toml", "--participant", "\u00e91", "--out", work, "--simulate"]
    with windows.start(windows.venv_python, "-c", WITH_PID, *command) as process:
        pid = next(line for line in process.stdout if line.strip().isdigit()).strip()
        wait_until(lambda: saved(session) >= 3 or process.poll() is not None, "3 trials", 300)
        windows.call("taskkill", "/f", "/pid", pid)
    before = (session / "trials.csv").read_bytes()
    kept = saved(session)
    printed = windows.khromix(*command, "--resume", "--trials", 3)
    require((session / "trials.csv").read_bytes().startswith(before), "Saved rows changed.")
    ids = list(pd.read_csv(session / "trials.csv")["trial_id"])
    require(kept >= 3 and len(ids) >= kept + 3 and ids == list(range(1, len(ids) + 1)), printed)
    return f"killed after {kept} trials, and went on with none lost or doubled"


def console(windows: Windows, lab: Lab, work: Path) -> str:
    """A session must outlive the console that began it, and obey the next."""
    made = windows.khromix("lab", work, "--shortcut")
    require(list(windows.home.glob("Desktop/*.lnk")), made)

    def serve() -> tuple[object, str]:
        process = windows.start(
            windows.venv_python, "-m", "khromix_exp", "lab", work, "--no-browser"
        )
        return process, next(line for line in process.stdout if "Open " in line).split()[1]

    process, url = serve()
    require(ask(url, "equipment")["screens"] == [[1280, 720]], "Screens are not listed.")
    ask(url, "choose", choices={"rehearsal": True})
    require(ask(url, "start", participant="1") == {}, "The session did not start.")
    ask(url, "quit")
    process.wait(60)
    wait_until(lambda: saved(work / "rehearsal/data/sub-1/ses-1") >= 2, "2 trials", 300)
    process, url = serve()
    require(ask(url, "command", command="stop") == {}, ask(url, "live"))
    wait_until(lambda: not ask(url, "live")["running"], "the session's end", 120)
    ask(url, "choose", choices={"rehearsal": True})
    require("path" in (answer := ask(url, "export")), answer)
    ask(url, "quit")
    process.wait(60)
    return "made its icon; a session outlived it, and was stopped and exported from the next"


def loop(windows: Windows, lab: Lab, work: Path) -> str:
    """A robot outside Wine watches the screen and speaks into the microphone at known times."""
    plan = pd.read_csv(io.StringIO(lab.khromix("design", work / "study.toml", "--seed", 1).stdout))
    rng = random.Random(1)
    delays = pd.Series([rng.uniform(0.4, 1.0) for _ in plan.index])
    lab.seat_robot(says(word, after=at) for word, at in zip(plan["expected"], delays, strict=True))
    options = ["--participant", 1, "--seed", 1, "--out", work, "--unattended", "--photodiode"]
    printed = windows.khromix("run", work / "study.toml", *options)
    trials = pd.read_csv(work / "sub-1/ses-1/trials.csv")
    device = json.loads((work / "sub-1/ses-1/session.json").read_bytes())["runs"][0]["microphone"]
    right, error = trials["correct"].sum(), trials["rt_ms"] - 1000 * delays
    require(right >= 0.9 * len(plan), printed)
    return (
        f"{right:.0f} of {len(plan)} words right through {device['host_api']}; error of rt_ms: "
        f"median {error.median():+.1f}, SD {error.std():.1f}; "
        f"flags: {trials['review_reason'].value_counts().to_dict()}"
    )


STEPS = {step.__name__: step for step in (demo, transcribe, analyze, resume, console, loop)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", help=f"some of {', '.join(STEPS)}; by default all")
    parser.add_argument("--folder", type=Path, default=ROOT / ".cache/wine")
    options = parser.parse_args()
    if unknown := set(options.steps) - STEPS.keys():
        parser.error(f"no such step: {', '.join(unknown)}")
    failed = 0
    for place, name in enumerate(options.steps or STEPS):
        with Lab(vosk_model()) as lab:
            windows = Windows(options.folder, lab.env)
            lab.callback(windows.shut_down)
            if not place:
                windows.set_up(vosk_model())
            work = windows.home / "\u00e9tudes" / name
            shutil.rmtree(work, ignore_errors=True)
            work.mkdir(parents=True)
            (work / "study.toml").write_text(STUDY)
            try:
                print(f"pass  {name}: {STEPS[name](windows, lab, work).strip()}", flush=True)
            except (RuntimeError, AssertionError) as error:
                print(f"FAIL  {name}: {error}", flush=True)
                failed += 1
    return failed


if __name__ == "__main__":
    sys.exit(main())
