"""Where a word starts, read from the waveform."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import NDArray

from khromix_exp.audio.channels import Samples
from khromix_exp.speech import phones
from khromix_exp.speech.faint_start import ANY_START, FRICATIVE, Search, measure_faint_start
from khromix_exp.speech.sound import FRAME, RATE, bands, decibels, frame_levels, runs

_MS: Final = RATE // 1000
_LONGEST_START: Final = 450 * _MS
_ABOVE_ROOM_DB: Final = 7.0
_START_UP_BELOW_ROOM_DB: Final = 15.0
_SHORTEST_SOUND: Final = 6 * _MS
_EDGE_WINDOW: Final = _MS
_VOICE_BAND, _UPPER_BAND, _HISS_BAND = (0, 1000), (250, 10 * RATE), (3000, 10 * RATE)
_HISS_WINDOW: Final = 20 * _MS
_SHORTEST_HISS: Final = 40 * _MS
_VOWEL_BELOW_PEAK_DB: Final = 20.0
_FAINTEST_FRICATIVE_DB: Final = 48.0
_SAME_HISS_DB: Final = 8.0
_LONGEST_CONSONANT: Final = 220 * _MS
_LARGEST_DOUBT: Final = 40 * _MS


@dataclass(frozen=True)
class _Rule:
    """How far below a word's peak its start may lie, in dB, for each kind of sound.

    The room alone is no guide: in a quiet one, breath runs straight into the word, 34 dB or more
    below it. `dip_ms` is the longest quiet inside the start, as between a b's voicing and its
    burst. Hiss is sound with `hiss_share` of its power in the highest band.
    """

    any_sound: float
    voice: float
    hiss: float
    dip_ms: int
    hiss_share: float = 0.7


_UNKNOWN: Final = _Rule(any_sound=27, voice=28, hiss=33, dip_ms=30)
_RULES: Final = (
    (phones.SONORANTS, _Rule(any_sound=22, voice=31, hiss=0, dip_ms=30)),
    (phones.SIBILANTS, _Rule(any_sound=30, voice=22, hiss=42, dip_ms=40)),
    (phones.FRICATIVES, _Rule(any_sound=33, voice=33, hiss=36, dip_ms=40)),
    (phones.PHONES, _Rule(any_sound=31, voice=31, hiss=0, dip_ms=40)),
)
# A more generous listener. Where it would start the word much earlier, a person should look.
_GENEROUS: Final = _Rule(any_sound=29, voice=33, hiss=42, dip_ms=70, hiss_share=0.8)


@dataclass(frozen=True)
class Onset:
    sample: int
    sure: bool


def find_onset(
    samples: Samples, loud: int, room_db: float, peak_db: float, sounds: Sequence[str]
) -> Onset:
    """Work back from sample `loud`, in a word's loud part, to the word's first sample.

    `sounds` are the word's phones, if they are known.
    """
    first = sounds[0] if sounds else ""
    rule = next((rule for kind, rule in _RULES if first in kind), _UNKNOWN)
    start = _Start(samples, loud, room_db, peak_db)
    onset = start.follow(rule)
    generous = start.follow(_GENEROUS)
    # Faint sound that lasts longer than any consonant is breath or the room.
    earliest = generous if 0 < onset - generous < _LONGEST_CONSONANT else onset
    sure = not start.is_cut_off(onset)

    # A recorder's first moments can be far quieter than the room.
    begun = FRAME * int(np.argmax(frame_levels(samples) > room_db - _START_UP_BELOW_ROOM_DB))

    def faint_start(floor_db: float, search: Search) -> tuple[int, int]:
        likely, possible = measure_faint_start(samples[begun:onset], floor_db, search)
        return onset - likely, min(earliest, onset - possible)

    faintest_db = peak_db - max(rule.any_sound, rule.voice)
    if room_db + _ABOVE_ROOM_DB > faintest_db:
        onset, earliest = faint_start(faintest_db, ANY_START)
    if first in phones.FRICATIVES:
        hiss_db = start.hiss_db(onset)
        floor_db = peak_db - _FAINTEST_FRICATIVE_DB if hiss_db is None else hiss_db - _SAME_HISS_DB
        longer, earliest = faint_start(floor_db, FRICATIVE)
        # More of an s is plainly s, but a faint f or th is too like breath to be taken unseen.
        if first in phones.SIBILANTS and hiss_db is not None:
            onset = longer
    return Onset(onset, sure and onset - earliest <= _LARGEST_DOUBT)


class _Start:
    """The sound that leads up to sample `loud`."""

    def __init__(self, samples: Samples, loud: int, room_db: float, peak_db: float) -> None:
        self._offset = max(loud - _LONGEST_START, 0)
        self._loud = loud - self._offset
        self._peak_db = peak_db
        samples = samples[self._offset : loud + FRAME]
        self._power = samples.astype(np.float64) ** 2
        voice, upper, hiss = bands(samples, [_VOICE_BAND, _UPPER_BAND, _HISS_BAND]) ** 2
        self._all, self._voice = _smooth(self._power, FRAME), _smooth(voice, FRAME)
        self._upper = _smooth(upper, FRAME)
        self._hiss, self._all_slow = _smooth(hiss, _HISS_WINDOW), _smooth(self._power, _HISS_WINDOW)
        self._audible = self._all > 10 ** ((room_db + _ABOVE_ROOM_DB) / 10)

    def follow(self, rule: _Rule) -> int:
        """Return the first sample of the unbroken sound that `rule` counts as the word."""
        counted = self._upper > self._floor(rule.any_sound)
        counted |= self._voice > self._floor(rule.voice)
        hissing = self._hiss > np.maximum(self._floor(rule.hiss), rule.hiss_share * self._all_slow)
        for start, end in runs(hissing):
            if end - start >= _SHORTEST_HISS:
                counted[start + (_HISS_WINDOW - FRAME) // 2 : end] = True
        counted &= self._audible
        onset = self._loud
        for start, end in reversed(runs(counted)):
            if onset - end > rule.dip_ms * _MS:
                break
            if end - start >= _SHORTEST_SOUND:
                onset = min(onset, start)
        # A frame-long window sees a sharp start half a frame early, so a short one places the edge.
        sharp = _smooth(self._power, _EDGE_WINDOW)[onset : onset + FRAME]
        return self._offset + onset + int(np.argmax(sharp >= min(self._all[onset], sharp.max())))

    def is_cut_off(self, onset: int) -> bool:
        """Tell whether the sound reaches back further than any word's start does."""
        return self._offset > 0 and onset < self._offset + FRAME

    def hiss_db(self, onset: int) -> float | None:
        """Return the hiss at `onset`, or None if a vowel follows too soon for there to be any."""
        soon = slice(max(onset - self._offset, 0), None)
        if self._voice[soon][:_SHORTEST_HISS].max() > self._floor(_VOWEL_BELOW_PEAK_DB):
            return None
        return float(decibels(self._hiss[soon][:_SHORTEST_HISS].mean(keepdims=True))[0])

    def _floor(self, below_peak_db: float) -> float:
        return float(10 ** ((self._peak_db - below_peak_db) / 10))


def _smooth(power: NDArray[np.float64], window: int) -> NDArray[np.float64]:
    total = np.cumsum(np.concatenate([np.zeros(window // 2), power, np.zeros(window // 2)]))
    return np.asarray((total[window:] - total[:-window]) / window)
