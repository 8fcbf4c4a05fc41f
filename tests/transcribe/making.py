"""Recordings as browsers and phones store them, and a quick way to score them."""

import base64
import csv
import io

import av
import numpy as np

from khromix_exp.cli.app import app
from tests.speech.scenes import scene

RATE = 48_000


def encoded(samples, container="webm", codec="libopus", jump_at=None, **options):
    """With `jump_at`, the time stamps skip half a second from that sample on."""
    content = io.BytesIO()
    with av.open(content, "w", container, options=options) as file:
        track = file.add_stream(codec, rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.float32(samples)[None], "flt", "mono")
        frame.rate, frame.pts = RATE, 0
        for packet in [*track.encode(frame), *track.encode(None)]:
            if jump_at and packet.pts >= jump_at:
                packet.pts = packet.dts = packet.pts + RATE // 2
            file.mux(packet)
    return content.getvalue()


def spoken(word="red", onset_s=0.6):
    return scene((onset_s, word), rate=RATE, length_s=onset_s + 1, room_db=-60)


def as_base64(word="red", onset_s=0.6):
    return base64.b64encode(encoded(spoken(word, onset_s), live="1")).decode()


def run(*arguments):
    app([*map(str, arguments)], standalone_mode=False)


def scored(place, *options, out=None):
    out = out or place.parent / "result.csv"
    run("transcribe", place, "--out", out, "--force", *options)
    with out.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def column(rows, name):
    return [row[name] for row in rows]


def times(rows):
    return [float(row["rt_ms"] or "nan") for row in rows]
