"""People from public speech data, each with several takes of many words. They may be absent.

KHROMIX_DATA names a folder that holds `arabic`, `mandarin` and `fsdd`: see docs/play.md.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage, signal

from tests.support.lab import ROOT, read_sound

DATA = Path(os.environ.get("KHROMIX_DATA") or ROOT.parent / "data")
RATE = 16_000
LEAD_S = 0.1
# Where a take is; the eight words that stand for the colours and two for the calls; other talk.
CORPORA = {
    "arabic": (
        "dataset/{word}/{person}_NO_{take_from_1:02}.wav",
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "start", "stop"],
        ["yes", "no", "left", "right", "open", "close", "next", "cancel", "move", "send"],
    ),
    "mandarin": (
        "speech_data/{person}/{person}-{word}-{take_from_1:02}.wav",
        ["00", "01", "03", "04", "06", "08", "10", "12", "16", "17"],
        ["13", "14", "15", "18", "19", "05", "09", "11"],
    ),
    "fsdd": ("recordings/{word}_{person}_{take}.wav", list("01234567"), ["8", "9"]),
}


def people(corpus):
    """Odd places in this list were used to choose the settings, and even ones were not."""
    folder = DATA / corpus
    if corpus == "arabic":
        return sorted({file.name[:8] for file in folder.glob("dataset/one/*.wav")})
    if corpus == "mandarin":
        return sorted(place.name for place in folder.glob("speech_data/*") if place.is_dir())
    return sorted({file.name.split("_")[1] for file in folder.glob("recordings/0_*.wav")})


@cache
def said(corpus, person, word, take, levelled=False):
    """Return a word at a common level, which starts `LEAD_S` in. `levelled`: see `_levelling`."""
    name = CORPORA[corpus][0].format(word=word, person=person, take=take, take_from_1=take + 1)
    samples = np.pad(read_sound(DATA / corpus / name, RATE), RATE // 5)
    if levelled:
        samples = signal.fftconvolve(samples, _levelling(corpus, person), "same")
    power = ndimage.uniform_filter1d(np.square(samples, dtype=float), RATE // 50)
    # A click of the recorder's mouse is loud too, but is brief and stands apart.
    lasting = ndimage.median_filter(power[::160], 7)
    stretches, _ = ndimage.label(ndimage.binary_closing(lasting > lasting.max() / 200, [1] * 20))
    loud = 160 * np.flatnonzero(stretches == stretches[lasting.argmax()])
    lead = round(LEAD_S * RATE)
    word = samples[max(0, loud[0] - lead) : loud[-1] + lead]
    fades = signal.windows.tukey(len(word), lead / len(word))
    return (0.06 * word * fades / np.sqrt(lasting.max())).astype(np.float32)


@cache
def _levelling(corpus, person):
    """A filter that gives everyone the same long-term spectrum.

    That removes the colour of each one's own microphone, and with it some of the voice's.
    """
    words = np.concatenate([said(corpus, person, word, 0) for word in CORPORA[corpus][1]])
    hertz, power = signal.welch(words, RATE, nperseg=64)
    wanted = 1 / (1 + (hertz / 600) ** 2)
    gains = np.sqrt(wanted / wanted.sum() / (power / power.sum())).clip(0.1, 10)
    return signal.firwin2(129, hertz, gains, fs=RATE)


def in_room(sounds, rng, seconds=3.0):
    """Lay each (onset in seconds, word) in one room's noise, a little louder, softer or duller."""
    audio = rng.normal(0, 10 ** (-62 / 20), round(seconds * RATE))
    for onset_s, word in sounds:
        varied = signal.lfilter([1, rng.uniform(-0.2, 0.2)], 1, word) * 10 ** rng.uniform(-0.2, 0.2)
        place = audio[round((onset_s - LEAD_S) * RATE) :][: len(word)]
        place += varied[: len(place)]
    return audio.astype(np.float32)
