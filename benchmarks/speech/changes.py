"""Simulated changes of room, microphone and voice, laid over real recordings."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import soxr
from scipy import signal

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.sound import RATE, frame_levels

Change = Callable[[Samples, np.random.Generator], np.ndarray]


def _below_peak(samples: Samples, sound: np.ndarray, decibels: float) -> np.ndarray:
    return samples + sound / sound.std() * 10 ** ((frame_levels(samples).max() - decibels) / 20)


def hiss(samples: Samples, rng: np.random.Generator) -> np.ndarray:
    """White noise 25 dB below the loudest sound."""
    return _below_peak(samples, rng.normal(size=len(samples)), 25)


def hum(samples: Samples, rng: np.random.Generator) -> np.ndarray:
    """Mains hum with six harmonics, and a fan's rumble, 25 dB below the loudest sound."""
    phase = 2 * np.pi * 50 * np.arange(len(samples)) / RATE
    mains = sum(np.sin(n * phase + rng.uniform(0, 7)) / n for n in range(1, 8))
    fan = signal.lfilter([1], [1, -0.97], rng.normal(size=len(samples)))
    return _below_peak(samples, mains + fan / fan.std(), 25)


def echo(samples: Samples, rng: np.random.Generator) -> np.ndarray:
    """Reverberation that takes 0.5 s to fall by 60 dB, 5 dB weaker than the direct sound."""
    times = np.arange(RATE // 2) / RATE
    response = rng.normal(size=len(times)) * 10 ** (-3 * times / 0.5) * (times > 0.004)
    response *= 10 ** (-5 / 20) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(samples, response)[: len(samples)]


def faint(samples: Samples, _: np.random.Generator) -> np.ndarray:
    """20 dB less gain, stored in 16 bits."""
    return np.round(samples * 0.1 * 32768) / 32768


def loud(samples: Samples, _: np.random.Generator) -> np.ndarray:
    """As much gain as fits without clipping."""
    return samples * 0.95 / np.abs(samples).max()


def telephone(samples: Samples, _: np.random.Generator) -> np.ndarray:
    """Sampled at 8 kHz."""
    return soxr.resample(soxr.resample(samples, RATE, 8000), 8000, RATE)


def changed(trials: pd.DataFrame, change: Change) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    return trials.assign(samples=[change(x, rng).astype(np.float32) for x in trials["samples"]])


def other_voice(trials: pd.DataFrame, speed: float) -> pd.DataFrame:
    """Play faster or slower, which moves pitch and formants as another speaker would."""
    return trials.assign(
        samples=[soxr.resample(samples, RATE * speed, RATE) for samples in trials["samples"]],
        onset_ms=trials["onset_ms"] / speed,
    )


def false_starts(trials: pd.DataFrame) -> pd.DataFrame:
    """Put 150-250 ms of another of the speaker's words just 40-200 ms before each quiet answer."""
    rng = np.random.default_rng(2)
    quiet = trials[trials["condition"] == "quiet"]
    made = []
    for trial in quiet.itertuples():
        others = quiet[(quiet["speaker"] == trial.speaker) & (quiet["word"] != trial.word)]
        other = others.iloc[rng.integers(len(others))]
        length, gap = (round(rng.uniform(*s) * RATE) for s in ((0.15, 0.25), (0.04, 0.2)))
        fragment = other["samples"][round(other["onset_ms"] * RATE / 1000) :][:length]
        fade = np.minimum(np.arange(length)[::-1] / (0.02 * RATE), 1)
        samples = trial.samples.copy()
        samples[round(trial.onset_ms * RATE / 1000) - gap - length :][:length] += fragment * fade
        made.append(samples)
    return quiet.assign(samples=made, condition="correction")
