"""Whether the scorer's accuracy holds in other rooms and on other voices.

Usage: python -m benchmarks.robustness DATA
"""

import argparse
from pathlib import Path

from benchmarks.speech import changes, sets
from khromix_exp.speech.vosk_recogniser import VoskRecogniser
from tests.support.model import vosk_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder as benchmarks/speech/sets.py describes")
    data, model = parser.parse_args().data, vosk_model()
    trials = sets.load(data, "colours")
    recogniser = VoskRecogniser(model, sets.vocabulary(trials))
    scorer = sets.khromix(recogniser)
    voices = sets.spoken(sets.score(trials, scorer)).groupby("speaker")
    sets.show("Speaker", {speaker: sets.figures(rows) for speaker, rows in voices})

    columns = {"live": sets.figures(sets.score(trials, sets.khromix(recogniser, unhurried=False)))}
    for name in ("hiss", "hum", "echo", "faint", "loud", "telephone"):
        changed = changes.changed(trials, getattr(changes, name))
        columns[name] = sets.figures(sets.score(changed, scorer))
    for name, speed in (("lower", 0.88), ("higher", 1.12)):
        columns[name] = sets.figures(sets.score(changes.other_voice(trials, speed), scorer))
    sets.show("Simulated change", columns)

    others = trials[trials["condition"] == "other_word"].assign(condition="quiet")
    own_words = sets.score(others, sets.khromix(VoskRecogniser(model, sets.vocabulary(others))))
    right, flagged = own_words["response"].eq(own_words["word"]), own_words["reasons"].ne("")
    print(
        f"The {len(others)} other words, listened for: {right.sum()} right, "
        f"{flagged.sum()} flagged, {(~right & ~flagged).sum()} wrong and unflagged."
    )
    for label, made in (
        ("Digits taken for colours", sets.load(data, "digits")),
        ("Spliced false starts missed", changes.false_starts(trials)),
    ):
        scored = sets.score(made, scorer)
        passed = scored["ok"] & scored["reasons"].eq("")
        print(f"{label}, unflagged: {passed.sum()} of {len(made)}.")


if __name__ == "__main__":
    main()
