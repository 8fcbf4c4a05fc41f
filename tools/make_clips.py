"""Make the synthetic voice clips in khromix_exp/rig/clips.

Piper gives a new take on each call, and some are garbled, so takes are repeated until both
recognisers hear the word. The clips therefore say nothing about a recogniser's accuracy.

Usage, with piper-tts and huggingface_hub installed beside Khromix:
    python tools/make_clips.py VOSK_MODEL_FOLDER [WORD ...]
"""

import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from khromix_exp.speech.listener import Listener
from khromix_exp.speech.recogniser import Recogniser
from khromix_exp.speech.sound import RATE
from khromix_exp.speech.sphinx_recogniser import SphinxRecogniser
from khromix_exp.speech.vosk_recogniser import VoskRecogniser

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
FOLDER = Path(__file__).parents[1] / "khromix_exp" / "rig" / "clips"
WORDS = (
    "red green blue yellow orange purple pink brown black white grey cup ship chair pocket um "
    "one two three four day night cat fish table apple lemon car boat"
)
PEAK = 0.5
START_BELOW_PEAK_DB = 24
END_BELOW_PEAK_DB = 30
MOST_TAKES = 100


def trim(samples: np.ndarray) -> np.ndarray:
    """Cut at the first and last clear samples, so that a clip's ends are its word's ends."""
    size = np.abs(samples) / np.abs(samples).max()
    start = np.flatnonzero(size > 10 ** (-START_BELOW_PEAK_DB / 20))[0]
    end = np.flatnonzero(size > 10 ** (-END_BELOW_PEAK_DB / 20))[-1]
    return PEAK * samples[start : end + 1] / np.abs(samples).max()


def is_heard(clip: np.ndarray, word: str, recogniser: Recogniser) -> bool:
    rng = np.random.default_rng(0)
    for room_db in range(-75, -50, 3):
        audio = rng.normal(0, 10 ** (room_db / 20), 3 * RATE).astype(np.float32)
        audio[RATE + rng.integers(500) :][: len(clip)] += clip
        listener = Listener(recogniser, RATE, card_s=0.5, deadline_s=2)
        listener.feed(audio)
        verdict = listener.finish()
        if verdict.response != word or verdict.reasons:
            return False
    return True


def main() -> None:
    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))
    recognisers = [
        VoskRecogniser(Path(sys.argv[1]), WORDS.split()),
        SphinxRecogniser(WORDS.split()),
    ]
    for word in sys.argv[2:] or WORDS.split():
        for attempt in range(MOST_TAKES):
            pace = SynthesisConfig(length_scale=1.1 + 0.1 * (attempt % 7))
            (take,) = voice.synthesize(word.capitalize() + ".!,"[attempt % 3], pace)
            clip = trim(soxr.resample(take.audio_float_array, take.sample_rate, RATE))
            if all(is_heard(clip, word, recogniser) for recogniser in recognisers):
                with soundfile.SoundFile(FOLDER / f"{word}.flac", "w", RATE, 1, "PCM_16") as file:
                    file.comment = "Synthetic voice: Piper en_US-ljspeech-medium"
                    file.write(clip)
                break
        else:
            print(f"No clear take of {word!r}.")


if __name__ == "__main__":
    main()
