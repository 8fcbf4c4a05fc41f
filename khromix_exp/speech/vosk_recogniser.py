"""The adapter for Vosk."""

import json
from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final

import vosk

from khromix_exp.audio.channels import Samples
from khromix_exp.speech.choice import (
    Reading,
    choose,
    has_near_miss,
    join_phrases,
    without_homophones,
)
from khromix_exp.speech.decoys import DECOYS
from khromix_exp.speech.lexicon import Lexicon
from khromix_exp.speech.models import check_model_folder, model_fingerprint
from khromix_exp.speech.recogniser import FILLERS, UNKNOWN_WORD, Word, pcm16, refuse_unknown
from khromix_exp.speech.sound import RATE
from khromix_exp.speech.vosk_model import load_model

# Vosk weighs a word by how often the grammar lists it. A decoy counts once.
_ANSWER_WEIGHT: Final = 30
_FILLER_WEIGHT: Final = 8
_READINGS: Final = 30
# Vosk's result depends on how the audio was cut up, so it always gets pieces of this size.
_PIECE_BYTES: Final = 2 * RATE // 10
_ROOM_BYTES: Final = 2 * RATE // 20
# A decoder's word times count all the audio that it ever had, and lose precision as they grow.
_DECODER_LIFE_S: Final = 1000.0
_LEAST_ENGLISH_SHARE: Final = 0.97


@dataclass
class _Decoder:
    kaldi: Any
    heard_bytes: int = 0

    @property
    def heard_s(self) -> float:
        return self.heard_bytes / 2 / RATE


class VoskRecogniser:
    """Vosk with a grammar of the answers, fillers and decoys. Threads may share one."""

    name = "vosk"

    def __init__(
        self, folder: Path, vocabulary: Sequence[str], distractors: Collection[str] = ()
    ) -> None:
        """`distractors` are the words of `vocabulary` that are no right answer."""
        check_model_folder(folder)
        with ThreadPoolExecutor(1) as loader:
            loading = loader.submit(load_model, folder)
            self.model = {"name": folder.resolve().name, "sha256": model_fingerprint(folder)}
            lexicon = Lexicon(vocabulary, DECOYS)
            self._model = loading.result()
        self.vocabulary = tuple(w for w in vocabulary if w not in distractors or self._knows(w))
        refuse_unknown([word for word in self.vocabulary if not self._knows(word)], str(folder))
        self._distractors = frozenset(distractors)
        # English decoys and sounds would mislead a model of another language.
        english = sum(map(self._knows, DECOYS)) >= _LEAST_ENGLISH_SHARE * len(DECOYS)
        self._sounds = lexicon.all_sounds if english else {}
        self._answers = {w: lexicon.homophones[w] if english else {w} for w in self.vocabulary}
        taken = set().union(*self._answers.values())
        weights = dict.fromkeys([*DECOYS, *lexicon.neighbours] if english else [], 1)
        weights |= dict.fromkeys(FILLERS, _FILLER_WEIGHT)
        weights = {
            word: n for word, n in weights.items() if word not in taken and self._knows(word)
        }
        weights |= dict.fromkeys(self.vocabulary, _ANSWER_WEIGHT)
        weights[UNKNOWN_WORD] = 1 if english else _ANSWER_WEIGHT
        grammar = [word for word, weight in weights.items() for _ in range(weight)]
        self._grammar = json.dumps(grammar, ensure_ascii=False)
        self._idle: deque[_Decoder] = deque()

    def _knows(self, answer: str) -> bool:
        return all(self._model.vosk_model_find_word(word) != -1 for word in answer.split())

    def begin(self) -> "_VoskUtterance":
        # A decoder builds its search graph as it goes, so a used one is much faster. After a
        # final result it keeps nothing else but its clock.
        try:
            decoder = self._idle.pop()
        except IndexError:
            decoder = _Decoder(vosk.KaldiRecognizer(self._model, RATE, self._grammar))
            decoder.kaldi.SetWords(True)
            decoder.kaldi.SetMaxAlternatives(_READINGS)
        return _VoskUtterance(decoder, self._conclude)

    def _conclude(self, decoder: _Decoder, start_s: float) -> list[Word]:
        def word(found: dict[str, Any]) -> Word:
            start, end = (round(found[key] - start_s, 2) for key in ("start", "end"))
            return Word(found["word"], start, end)

        readings = [
            Reading(
                join_phrases(list(map(word, reading.get("result", []))), self._answers),
                reading["confidence"],
            )
            for reading in json.loads(decoder.kaldi.FinalResult()).get("alternatives", [])
        ]
        if decoder.heard_s < _DECODER_LIFE_S:
            self._idle.append(decoder)
        if not readings:
            return []
        readings = without_homophones(readings, self._answers, self._distractors)
        return [self._described(word, readings) for word in choose(readings, self._answers)]

    def _described(self, word: Word, readings: Sequence[Reading]) -> Word:
        if word.text not in self._answers:
            return word
        near_miss = has_near_miss(word.text, readings, self._sounds)
        return replace(word, sounds=self._sounds.get(word.text, ()), near_miss=near_miss)


class _VoskUtterance:
    def __init__(
        self, decoder: _Decoder, conclude: Callable[[_Decoder, float], list[Word]]
    ) -> None:
        self._decoder = decoder
        self._conclude = conclude
        self._start_s = decoder.heard_s
        self._waiting = self._room = b""

    def feed(self, samples: Samples) -> None:
        self._waiting += pcm16(samples)
        self._room = self._room or self._waiting[:_ROOM_BYTES]
        while len(self._waiting) >= _PIECE_BYTES:
            self._pass_on()

    def finish(self) -> list[Word]:
        # Kaldi repeats the last frame to fill its network's view, so that frame should be quiet.
        self._waiting += self._room
        while self._waiting:
            self._pass_on()
        return self._conclude(self._decoder, self._start_s)

    def abandon(self) -> None:
        self._conclude(self._decoder, self._start_s)

    def _pass_on(self) -> None:
        piece, self._waiting = self._waiting[:_PIECE_BYTES], self._waiting[_PIECE_BYTES:]
        self._decoder.kaldi.AcceptWaveform(piece)
        self._decoder.heard_bytes += len(piece)
