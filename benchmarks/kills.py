"""Kill simulated sessions at random moments, resume them, and check that nothing is lost.

Usage: python -m benchmarks.kills [--kills 200] [--lanes 2] [--table]
"""

import argparse
import random
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from tests.support.kills import kill_and_resume
from tests.support.lab import Lab
from tests.support.model import vosk_model


def moments(count: int, rng: random.Random) -> Iterator[tuple[str, float]]:
    """Saving takes a few ms of each trial, so half of the kills are aimed at it."""
    spans = {"launch": 3.0, "screen": 7.0, "save": 0.02}
    for anchor in rng.choices(list(spans), [1, 4, 5], k=count):
        yield anchor, rng.uniform(0, spans[anchor])


def lane(seed: int, wanted: int, table: bool) -> tuple[int, int, int]:
    rng, kills, sessions, trials = random.Random(seed), 0, 0, 0
    while kills < wanted:
        with Lab(vosk_model()) as lab:
            more, rows = kill_and_resume(lab, 24, moments(wanted - kills, rng), table)
        kills, sessions, trials = kills + more, sessions + 1, trials + len(rows)
    return kills, sessions, trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--lanes", type=int, default=2)
    parser.add_argument("--table", action="store_true", help="use a study from a table")
    options = parser.parse_args()
    shares = [len(range(index, options.kills, options.lanes)) for index in range(options.lanes)]
    with ThreadPoolExecutor(options.lanes) as pool:
        results = list(
            pool.map(lane, range(options.lanes), shares, [options.table] * options.lanes)
        )
    kills, sessions, trials = map(sum, zip(*results, strict=True))
    print(f"{kills} kills in {sessions} simulated sessions of {trials} trials in all.")
    print("After each kill every row and recording was whole; no trial was lost or doubled.")


if __name__ == "__main__":
    main()
