"""Moving a clean word's marks to where a rater would put them, once the word is in a room."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from khromix_exp.speech.sound import decibels
from tools.onset.labels import MS

WINDOW, HOP = 16 * MS, 4 * MS
BAND_EDGES = [1, 4, 8, 16, 32, 64]
# The model may guess its way across a hidden stretch this short.
SHORT = 30 * MS


def rated(word: np.ndarray, rest: np.ndarray, marks: np.ndarray, breath_db: float) -> np.ndarray:
    """Return the marks of someone who cannot see under `rest`, which is all other sound, and takes
    hiss over `breath_db` below the word for breath. The most generous reading is left as it was.
    """
    _, onset, _, voice, loud = marks
    if onset < WINDOW or loud - onset < SHORT + WINDOW or loud + WINDOW > len(word):
        return marks
    start = onset
    if voice - onset > SHORT + WINDOW:
        hiss = _bands(word[onset : voice - 10 * MS]).sum(axis=1)
        if -decibels(np.quantile(hiss, 0.8)) > breath_db:
            start = voice
    around = slice(onset - WINDOW // 2, loud + WINDOW // 2)
    ours, others = _bands(word[around]), _bands(rest[around]).mean(axis=0)
    shows = (ours > others).any(axis=1)
    shows = np.append(shows[:-2] & shows[1:-1] & shows[2:], True)
    if (hidden := int(shows.argmax()) * HOP) > SHORT:
        start = max(start, onset + hidden + HOP)
    return np.concatenate([np.maximum(marks[:2], start if start > onset else 0), marks[2:]])


def _bands(sound: np.ndarray) -> np.ndarray:
    taper = np.hanning(WINDOW)
    power = np.abs(fft.rfft(sliding_window_view(sound, WINDOW)[::HOP] * taper)) ** 2
    return np.add.reduceat(power, BAND_EDGES, axis=1) * 2 / WINDOW / np.sum(taper**2)
