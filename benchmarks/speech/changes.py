"""Simulated changes of room, microphone and voice, laid over real recordings."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import soxr
from scipy import signal

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.sound import RATE, decibels, frame_levels

MS = RATE // 1000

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


def _envelope_db(samples: np.ndarray, release_db_s: float) -> np.ndarray:
    """The level of each ms, which falls no faster than `release_db_s`."""
    padded = np.pad(samples, (0, -len(samples) % MS))
    levels = decibels(
        signal.lfilter(np.ones(5) / 5, 1, np.mean(padded.reshape(-1, MS) ** 2, axis=1))
    )
    slope = np.arange(len(levels)) * release_db_s / 1000
    return np.repeat(np.maximum.accumulate(levels + slope) - slope, MS)[: len(samples)]


def automatic_gain(samples: Samples, _: np.random.Generator) -> np.ndarray:
    """Up to 25 dB of gain, which falls within 10 ms of a loud sound and recovers 60 dB a second."""
    gain_db = np.minimum(frame_levels(samples).max() - _envelope_db(samples, 60), 25) - 25
    lag = np.exp(-1 / (10 * MS))
    return samples * 10 ** ((signal.lfilter([1 - lag], [1, -lag], gain_db) + 20) / 20)


def gate(samples: Samples, _: np.random.Generator) -> np.ndarray:
    """Silence for all that is under 15 dB above the room."""
    return samples * (_envelope_db(samples, 150) > np.quantile(frame_levels(samples), 0.3) + 15)


def fan(samples: Samples, rng: np.random.Generator) -> np.ndarray:
    """A rumble with the whine of its blades, 25 dB below the loudest sound."""
    rumble = signal.lfilter([1], [1, -0.95], rng.normal(size=len(samples)))
    blades = np.sin(2 * np.pi * rng.uniform(110, 240) * np.arange(len(samples)) / RATE)
    return _below_peak(samples, rumble / rumble.std() + 0.5 * blades, 25)


def overload(samples: Samples, _: np.random.Generator) -> np.ndarray:
    """6 dB more gain than fits."""
    return np.clip(2 * samples / np.abs(samples).max(), -1, 1)


def babble_of(trials: pd.DataFrame) -> Change:
    """Return a change that adds a crowd saying these trials' words, 22 dB down."""

    def babble(samples: Samples, rng: np.random.Generator) -> np.ndarray:
        crowd = np.zeros(len(samples))
        for other in trials["samples"].sample(24, replace=True, random_state=rng):
            crowd += np.roll(np.resize(other / other.std(), len(crowd)), rng.integers(len(crowd)))
        return _below_peak(samples, crowd, 22)

    return babble


def ordinary_rooms(colours: pd.DataFrame) -> pd.DataFrame:
    """Put the quiet colour words under each of six changes, which `condition` names."""
    quiet = colours[colours["condition"] == "quiet"]
    crowd = babble_of(colours[colours["condition"] == "other_word"])
    kinds = (automatic_gain, gate, crowd, fan, echo, overload)
    made = [changed(quiet, kind).assign(condition=kind.__name__) for kind in kinds]
    return pd.concat(made, ignore_index=True)
