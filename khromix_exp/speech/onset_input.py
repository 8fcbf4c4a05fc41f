"""What the onset model is shown of the sound around a word's first loud part."""

from enum import IntEnum
from typing import Final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.sound import RATE

Matrix = NDArray[np.float32]

STEP: Final = 64
STEPS: Final = 224
STEPS_BEFORE: Final = 168
BANDS: Final = 28
CHANNELS: Final = 2 * BANDS + 8

_WINDOW: Final = 256
_TAPER: Final = np.hanning(_WINDOW + 2)[1:-1].astype(np.float32)
_FAINTEST_BAND: Final = 10 ** (-78 / 10)
_FAINTEST: Final = 10 ** (-66 / 10)
_ROOM_STEPS: Final = 8
_ROWS_AT_ONCE: Final = 14


class FirstSound(IntEnum):
    """What a recognised word starts with. Faint hiss is breath before a voice, but may be an f."""

    VOICE = -1
    UNKNOWN = 0
    HISS = 1


def _mel_filters() -> Matrix:
    mels = np.log1p(np.fft.rfftfreq(_WINDOW, 1 / RATE) / 700)
    centres, width = np.linspace(np.log1p(100 / 700), np.log1p(7200 / 700), BANDS, retstep=True)
    filters = np.maximum(1 - np.abs(mels[:, None] - centres) / width, 0)
    return np.asarray(filters * 2 / _WINDOW / np.sum(_TAPER**2), np.float32)


_FILTERS: Final = _mel_filters()


def product(rows: Matrix, weights: Matrix) -> Matrix:
    """Multiply a few rows at a time. For more, BLAS would wake threads that then spin, and take
    the processor from the recogniser and the screen.
    """
    pieces = rows.reshape(-1, _ROWS_AT_ONCE, rows.shape[1])
    return (pieces @ weights).reshape(len(rows), -1)


def first_sample(loud: int) -> int:
    """Return the sample on which step 0 is centred."""
    return loud - STEPS_BEFORE * STEP


def first_step(loud: int, earliest: int) -> int:
    """Return the first step that is centred on or after sample `earliest`."""
    return max(-((first_sample(loud) - earliest) // STEP), 0)


def model_input(
    audio: Samples, loud: int, earliest: int, peak_db: float, first_sound: FirstSound
) -> Matrix:
    """Return a row of `CHANNELS` for each step. Sound before sample `earliest` is left out.

    Every level is taken against the word's peak or against the room, so gain changes nothing.
    """
    start = first_sample(loud) - _WINDOW // 2
    sound = np.zeros((STEPS - 1) * STEP + _WINDOW, np.float32)
    skipped = max(earliest - start, 0)
    heard = audio[start + skipped : start + len(sound)]
    sound[skipped : skipped + len(heard)] = heard * np.float32(10 ** (-peak_db / 20))

    spectra = np.fft.rfft(sliding_window_view(sound, _WINDOW)[::STEP] * _TAPER)
    power = (
        product((spectra.real**2 + spectra.imag**2).astype(np.float32), _FILTERS) + _FAINTEST_BAND
    )
    present = first_step(loud, earliest)
    # The quietest stretches are the room, if there is any of it.
    blocks = power.reshape(-1, _ROOM_STEPS, BANDS).mean(axis=1)
    blocks = blocks[-(-present // _ROOM_STEPS) : (skipped + len(heard)) // (STEP * _ROOM_STEPS)]
    room = np.sort(blocks, axis=0)[len(blocks) // 6] if len(blocks) else power.min(axis=0)

    centred = sound[(_WINDOW - STEP) // 2 - 1 :][: STEPS * STEP + 1]
    rows = np.empty((STEPS, CHANNELS), np.float32)
    rows[:, :BANDS] = np.log10(power) / 2 + 2
    rows[:, BANDS : 2 * BANDS] = np.clip(np.log10(power / room), -1, 3) / 1.5 - 0.5
    # The spectrum is blurred over 16 ms. These show each ms, and each 2 ms of treble.
    for place, fine, parts in ((0, centred[1:], 4), (4, np.diff(centred), 2)):
        energy = np.mean(fine.reshape(STEPS, parts, -1) ** 2, axis=2)
        rows[:, 2 * BANDS + place :][:, :parts] = np.log10(energy + _FAINTEST) / 2 + 1.5
    rows[:, -2] = first_sound
    rows[:, -1] = np.arange(STEPS) / STEPS_BEFORE
    rows[:present] = 0
    return rows
