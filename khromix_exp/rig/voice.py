"""The synthetic voice, and a sound source that speaks with it in real time."""

import threading
from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, Final

import numpy as np

from khromix_exp.audio.channels import Samples
from khromix_exp.audio.recordings import load_clip
from khromix_exp.errors import KhromixError
from khromix_exp.rig.audio_buffer import AudioBuffer
from khromix_exp.rig.clock import now

CLIPS: Final = Path(__file__).parent / "clips"

_RATE: Final = 44_100
_ROOM_DB: Final = -65.0
_BLOCK_S: Final = 0.005


def word_clip(word: str, rate: int) -> Samples:
    """Return a word, cut so that the voice starts on the first sample."""
    path = CLIPS / f"{word}.flac"
    if not path.is_file():
        known = ", ".join(sorted(clip.stem for clip in CLIPS.glob("*.flac")))
        raise KhromixError(f"The synthetic voice cannot say {word!r}. It can say: {known}.")
    return load_clip(path, rate)


def clip_names(words: Sequence[str]) -> dict[str, str]:
    """Return the clip that stands for each word: its own, or else one that is not in use."""
    known = sorted(clip.stem for clip in CLIPS.glob("*.flac") if clip.stem != "um")
    spare = cycle([clip for clip in known if clip not in words] or known)
    return {word: word if word in known else next(spare) for word in words}


class SyntheticSource:
    """Stands where the microphone would: room noise, and the words it is told to say."""

    def __init__(self, words: Iterable[str], rng: np.random.Generator) -> None:
        self.buffer = AudioBuffer(_RATE)
        self.device: dict[str, Any] = {
            "name": "synthetic voice",
            "host_api": None,
            "sample_rate": _RATE,
            "channels": 1,
        }
        self._clips = {word: word_clip(clip, _RATE) for word, clip in clip_names([*words]).items()}
        self._rng = rng
        self._speech: list[tuple[int, Samples]] = []
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._origin = now()
        self._thread = threading.Thread(target=self._play, name="khromix-voice", daemon=True)
        self._thread.start()

    def say(self, word: str, moment: float) -> None:
        with self._lock:
            self._speech.append((round((moment - self._origin) * _RATE), self._clips[word]))

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _play(self) -> None:
        while not self._closed.wait(_BLOCK_S):
            moment = now()
            first, end = self.buffer.count, int((moment - self._origin) * _RATE)
            block = self._rng.normal(0, 10 ** (_ROOM_DB / 20), end - first).astype(np.float32)
            with self._lock:
                self._speech = [(at, clip) for at, clip in self._speech if at + len(clip) > first]
                for at, clip in self._speech:
                    piece = clip[max(0, first - at) : max(0, end - at)]
                    block[max(0, at - first) :][: len(piece)] += piece
            self.buffer.append(block, moment)
