"""A recording as the page wants it. Decoding here keeps a browser's own delays out of the times."""

import base64
import io
import math
from typing import Any, Final

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from khromix_exp.audio.channels import Samples
from khromix_exp.web.review.items import Sound

_RATE: Final = 32_000
# A 5 ms window is the broad band that phoneticians use: sharp in time, coarse in pitch.
_WINDOW: Final = _RATE // 200
_FFT: Final = 512
_TOP_HZ: Final = 8_000
_MOST_COLUMNS: Final = 16_000
_RANGE_DB: Final = (30.0, 65.0)


def for_page(sound: Sound) -> dict[str, Any]:
    samples = soxr.resample(sound.samples - sound.samples.mean(), sound.rate, _RATE)
    samples = np.pad(samples, (0, max(0, _WINDOW - len(samples))))
    samples *= 0.9 / max(float(np.abs(samples).max()), 1e-9)
    hop = max(_RATE // 1000, math.ceil(len(samples) / _MOST_COLUMNS))
    picture = io.BytesIO()
    Image.fromarray(_spectrogram(samples, hop)).save(picture, "PNG", compress_level=1)
    return {
        "rate": _RATE,
        "zero_ms": sound.zero_ms,
        "samples": base64.b64encode(samples.astype("<f4").tobytes()).decode(),
        "spectrogram": base64.b64encode(picture.getvalue()).decode(),
        "column_ms": 1000 * hop / _RATE,
        "top_hz": _TOP_HZ,
    }


def _spectrogram(samples: Samples, hop: int) -> np.ndarray:
    """Dark is loud. Column i is centred on sample i * hop."""
    brightened = np.append(np.float32(0), samples[1:] - 0.95 * samples[:-1])
    frames = sliding_window_view(np.pad(brightened, _WINDOW // 2), _WINDOW)[::hop]
    size = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW), _FFT))[:, : _FFT * _TOP_HZ // _RATE]
    level = 20 * np.log10(size + 1e-9)
    # White starts at the room's level, so that a voice stands out in a noisy recording too.
    span = np.clip(level.max() - np.percentile(level, 25), *_RANGE_DB)
    below_peak = np.clip((max(level.max(), -60) - level) / span, 0, 1)
    return np.asarray(255 * below_peak.T[::-1], np.uint8, order="C")
