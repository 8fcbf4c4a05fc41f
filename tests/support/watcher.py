"""Logs when things appear on the screen, from its own process. It shares no code with Khromix.

Usage: python -m tests.support.watcher SCREEN LOG.csv NAME=ROW,COLUMN ...
Each place is a short strip of pixels, which counts as lit while any of them is bright.
"""

import sys
import time
from pathlib import Path

from tests.support.framebuffer import map_screen

TICK_S = 0.0005


def main(screen_path, log_path, *places):
    screen, strips = map_screen(Path(screen_path)), {}
    for name, _, place in (text.partition("=") for text in places):
        row, column = map(int, place.split(","))
        strips[name] = screen[row, column - 15 : column + 15]
    lit = dict.fromkeys(strips, False)
    with Path(log_path).open("w", buffering=1) as log:
        print("place,lit,time", file=log)
        while True:
            for name, strip in strips.items():
                if (now := strip.max() > 200) != lit[name]:
                    lit[name] = now
                    print(name, int(now), time.perf_counter(), sep=",", file=log)
            time.sleep(TICK_S)


if __name__ == "__main__":
    main(*sys.argv[1:])
