"""Why a trial was flagged, in words that tell a rater what to listen for."""

from typing import Final

_ADVICE: Final = {
    "audio_gap": "Audio was lost here, so the time may be wrong even if the mark looks right. "
    "Accepting the trial keeps its word, and drops its time.",
    "before_card": "Speech began before the stimulus.",
    "clipped": "The recording is clipped.",
    "clock_jump": "The file's clock jumps before the answer. The gap was filled with silence, so "
    "the time may be wrong even if the mark looks right.",
    "cut_short": "The file is cut off after the answer, so a correction may be missing.",
    "disfluent": "Something was said before the answer, or it was corrected.",
    "extra_speech": "More speech follows the answer.",
    "faint_speech_before": "A fainter answer may come first.",
    "faint_voice": "Far fainter than this speaker's other answers. It may be someone else's.",
    "no_stimulus_time": "The table has no stimulus time, so this counts from the file's start.",
    "noise_gate": "A noise gate was shut just before the word, so its start may be cut off.",
    "noise_only": "There is only noise. It may be a whisper.",
    "only_zeros": "A noise gate let nothing through, so a quiet answer may be missing.",
    "poor_signal": "The voice is barely above the room.",
    "recording_ended": "The recording ends early, so an answer or a correction may be missing.",
    "sound_before": "A sound before the answer may be speech.",
    "unlikely_word": "The recogniser may have the wrong word.",
    "unrecognized": "There is speech, but none of the listed words.",
    "unsure_onset": "The onset is uncertain.",
    "unsure_word": "The word is uncertain.",
    "near_miss": "It may be a like word, or a blend of two.",
    "unvoiced": "No voicing was found. It may be a whisper or a noise.",
}


def describe(reason: str) -> str:
    return _ADVICE.get(reason, f"{reason.replace('_', ' ').capitalize()}.")
