"""Saying a labelled word in another way: faster, duller, held, or cut close."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from khromix_exp.speech.onset_input import FirstSound
from khromix_exp.speech.sound import RATE, frame_levels
from tools.onset.corpus import LEAD_MS, Take
from tools.onset.labels import MS

LENGTH = 25_600
ONSET = 700 * MS
# Phoneticians mark a fricative at its very foot, this much before the labels.
FOOT_OF_HISS = 7 * MS
# Playing this many samples in the time of LENGTH changes speed and pitch. All suit the FFT.
SPANS = (20_480, 23_040, 24_000, 24_576, 25_600, 25_600, 27_000, 28_800, 30_720, 36_000)


@dataclass
class Spoken:
    """`marks` are samples: the three readings of the onset, the voice and the loud part."""

    samples: np.ndarray
    marks: np.ndarray
    first_sound: FirstSound


def gain(decibels: float | np.ndarray) -> np.ndarray:
    return np.float32(10) ** np.asarray(decibels / 20, np.float32)


def colouring(rng: np.random.Generator, bins: int, spread_db: float, tilt_db: float) -> np.ndarray:
    """Return a smooth random filter, which rises by `tilt_db` from bottom to top."""
    knots = np.geomspace(0.008, 1, 9)
    shape = rng.normal(0, spread_db, 9) + np.linspace(-0.5, 0.5, 9) * tilt_db
    return gain(np.interp(np.arange(bins) / bins, knots, shape))


def band_noise(rng: np.random.Generator, length: int, low_hz: float, high_hz: float) -> np.ndarray:
    size = fft.next_fast_len(length, True)
    hertz = np.maximum(fft.rfftfreq(size, 1 / RATE), 1).astype(np.float32)
    order = rng.choice([2, 4, 8])
    shape = colouring(rng, len(hertz), 3, 0) / (
        1 + (low_hz / hertz) ** order + (hertz / high_hz) ** order
    )
    sound = fft.irfft(fft.rfft(rng.standard_normal(size, np.float32)) * shape, size)[:length]
    return np.asarray(sound / sound.std(), np.float32)


def faded(sound: np.ndarray, rise: float, fall: float) -> np.ndarray:
    at = np.arange(len(sound), dtype=np.float32)
    return sound * np.minimum(np.minimum(at / (rise + 1), at[::-1] / (fall + 1)), 1)


def at_unit_peak(samples: np.ndarray) -> np.ndarray:
    return samples * gain(-frame_levels(samples).max())


def say(take: Take, rng: np.random.Generator) -> Spoken:
    span = SPANS[rng.integers(len(SPANS))]
    first = LEAD_MS * MS - ONSET * span // LENGTH
    source = np.zeros(span, np.float32)
    piece = take.samples[max(first, 0) : first + span]
    source[max(-first, 0) :][: len(piece)] = faded(piece.astype(np.float32), 300, 300)
    spectrum = fft.rfft(source)[: LENGTH // 2 + 1]
    spectrum *= colouring(rng, len(spectrum), 2.5, rng.normal(-2, 7))
    found = take.label
    marks = ONSET + np.array([*found.onsets, found.voice, found.loud]) * MS * LENGTH // span
    word = Spoken(at_unit_peak(fft.irfft(spectrum, LENGTH)), marks, found.first_sound)

    voiced = word.first_sound is FirstSound.VOICE
    if rng.random() < 0.04:
        word, voiced = _buzz(rng), True
    if word.first_sound is FirstSound.HISS:
        word.marks[:3] -= FOOT_OF_HISS
        word.samples[: word.marks[3]] *= gain(rng.uniform(-12, 3) * (rng.random() < 0.4))
    if rng.random() < 0.2:
        _cut_close(word)
    chance = rng.random()
    if voiced and chance < 0.09:
        _add_hiss(word, rng)
    elif voiced and chance < 0.125:
        _hold(word, rng)
    elif voiced and chance < 0.131:
        _add_burst(word, rng)
    elif voiced and chance < 0.145:
        # A voice can start with a long, faint murmur.
        ends = ONSET + rng.integers(60, 200) * MS + np.array([0, 50 * MS])
        level = frame_levels(word.samples[ONSET : ends[0]]).max()
        softer = min(rng.uniform(-24, -14) - level, 0)
        word.samples *= gain(np.interp(np.arange(LENGTH), ends, [softer, 0]))
    elif voiced and chance < 0.21:
        # An article can be much softer than its noun.
        ends = ONSET + rng.integers(60, 220) * MS + np.array([0, 40 * MS])
        word.samples *= gain(np.interp(np.arange(LENGTH), ends, [rng.uniform(-10, -3), 0]))
    word.samples = at_unit_peak(word.samples)
    return word


def _cut_close(word: Spoken) -> None:
    word.samples[:ONSET] = 0
    word.marks[:3] = ONSET


def _buzz(rng: np.random.Generator) -> Spoken:
    """A made-up vowel, such as people test their equipment with."""
    pitch, length = rng.uniform(90, 280), rng.integers(150, 600) * MS
    phase = (2 * np.pi * pitch / RATE * np.arange(length) + 7 * rng.random()).astype(np.float32)
    slope = rng.uniform(0.3, 1.5)
    vowel = sum(np.sin(n * phase) / n**slope for n in range(1, rng.integers(4, 16)))
    rise = rng.integers(1, 25) * MS
    samples = np.zeros(LENGTH, np.float32)
    samples[ONSET:][:length] = faded(vowel, rise, 30 * MS)
    samples[ONSET:][:rise] *= np.linspace(0, 1, rise) ** rng.choice([0, 0.5])
    marks = ONSET + np.array([0, 0, 0, 0, rise // 5])
    return Spoken(at_unit_peak(samples), marks, FirstSound.VOICE)


def _add_hiss(word: Spoken, rng: np.random.Generator) -> None:
    """Start with an s, or with an s and a stop's silence."""
    length, level = rng.integers(70, 260) * MS, rng.uniform(-39, -8)
    gap = rng.integers(20, 150) * MS if level > -35 and rng.random() < 0.5 else 0
    rise, start = rng.integers(1, 70) * MS, ONSET - gap - length
    low_hz = rng.uniform(1500 if level < -28 else 900, 4800)
    hiss = band_noise(rng, length, low_hz, low_hz * rng.uniform(1.5, 4))
    word.samples[start:][:length] += faded(hiss, rise, rng.integers(1, 40) * MS) * gain(level)
    word.marks[:3] = start + rise // 20
    word.first_sound = FirstSound.HISS


def _add_burst(word: Spoken, rng: np.random.Generator) -> None:
    """Start with a stop's burst or a catch in the throat, which only some raters would count."""
    start, times = ONSET - rng.integers(25, 85) * MS, np.arange(25 * MS)
    low_hz = np.exp(rng.uniform(4.5, 7.5))
    burst = band_noise(rng, len(times), low_hz, low_hz * rng.uniform(3, 12))
    burst = at_unit_peak(burst * np.exp(-times / rng.uniform(2, 10) / MS))
    word.samples[start:][: len(times)] += burst * gain(rng.uniform(-24, -10))
    word.marks[1] = start


def _hold(word: Spoken, rng: np.random.Generator) -> None:
    """Draw out the first sound, as in "mmmauve"."""
    at, length = word.marks[3] + 50 * MS, rng.integers(80, 540) * MS
    held = np.pad(word.samples[at - 35 * MS : at], (0, length), "reflect")[35 * MS :]
    # Some speakers then start the word afresh.
    rest = word.samples[ONSET if rng.random() < 0.5 else at :]
    word.samples = np.concatenate([word.samples[:at], held, rest])[:LENGTH]
    if rng.random() < 0.6:
        level = frame_levels(held).max()
        ends = at + length + np.array([0, rng.integers(30, 120) * MS])
        softer = min(rng.uniform(-27, -12) - level, 0)
        word.samples *= gain(np.interp(np.arange(LENGTH), ends, [softer, 0]))
        word.marks[4] = max(word.marks[4], at + 1)
    word.marks[4] += length * (word.marks[4] > at)
