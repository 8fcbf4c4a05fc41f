"""What labs use today: one Vosk grammar pass, and a threshold voice key.

Run as a program, it is the plain Vosk pass that `benchmarks.transcribe_speed` times, so it imports
no more than that needs:
    python -m benchmarks.speech.peers MODEL FOLDER WORD...
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
import vosk

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.recogniser import pcm16
from khromix_exp.speech.sound import FRAME_S, RATE, frame_levels
from khromix_exp.speech.verdict import Verdict

KEY_ABOVE_ROOM_DB = 15
KEY_FRAMES = 3


class VoskAlone:
    """The first listed word in the whole file, at Vosk's own time for it."""

    def __init__(self, model: Path, words: Sequence[str]) -> None:
        vosk.SetLogLevel(-2)
        self._model = vosk.Model(str(model))
        self._words = words

    def __call__(self, samples: Samples) -> Verdict:
        decoder = vosk.KaldiRecognizer(self._model, RATE, json.dumps([*self._words, "[unk]"]))
        decoder.SetWords(True)
        decoder.AcceptWaveform(pcm16(samples))
        for found in json.loads(decoder.FinalResult()).get("result", []):
            if found["word"] in self._words:
                return Verdict("ok", found["word"], found["start"])
        return Verdict("no_response")


def voice_key(samples: Samples) -> Verdict:
    """Trips on the first 30 ms that stay 15 dB above the room."""
    levels = frame_levels(samples - samples.mean())
    above = levels > np.quantile(levels, 0.2) + KEY_ABOVE_ROOM_DB
    held = np.flatnonzero(np.convolve(above, np.ones(KEY_FRAMES), "valid") == KEY_FRAMES)
    return Verdict("ok", None, held[0] * FRAME_S) if len(held) else Verdict("no_response")


if __name__ == "__main__":
    scorer = VoskAlone(Path(sys.argv[1]), sys.argv[3:])
    for path in sorted(Path(sys.argv[2]).iterdir()):
        print(path.name, scorer(soundfile.read(path, dtype="float32")[0]))
