"""Chroma's move counts, and its solver beside a plain memoised search.

Usage: python -m benchmarks.chroma_search
"""

import platform
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from khromix_exp.chroma import Position, perft
from khromix_exp.games.chroma.rules import ORDERS
from tests.chroma.plain import KNOWN_COUNTS

SOLVE = ["khromix_exp", "chroma", "solve", "--side", "5", "--order"]


def timed(name: str, module: list[str]) -> float:
    """Run a whole program, start-up included, and return its seconds."""
    began, peak = time.perf_counter(), 0
    with psutil.Popen([sys.executable, "-m", *module], stdout=subprocess.PIPE, text=True) as child:
        while child.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, child.memory_info().rss)
            time.sleep(0.01)
        seconds = time.perf_counter() - began
        said = [line for line in child.stdout if line.startswith(("Searched", "winner"))]
    print(f"{name}: {seconds:.2f} s, {peak / 1e6:.0f} MB. {' '.join(map(str.strip, said))}")
    return seconds


def main() -> None:
    print(platform.platform(), f"Python {platform.python_version()}")
    for order in ORDERS:
        began = time.perf_counter()
        for side, known in KNOWN_COUNTS.items():
            counts = [perft(Position(side, order), depth) for depth in range(1, len(known) + 1)]
            if counts != known:
                raise SystemExit(f"Side {side}, {order}: counted {counts}, not {known}")
        print(f"perft, {order}: all counts match, {time.perf_counter() - began:.1f} s")
    ours = {order: timed(f"Solver, {order}", [*SOLVE, order]) for order in ORDERS}
    plain = timed("Plain search, printed", ["tests.chroma.plain"])
    print(f"The solver is {plain / ours['printed']:.0f} times as fast.")


if __name__ == "__main__":
    main()
