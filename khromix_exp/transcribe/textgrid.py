"""Praat TextGrids, in Praat's long text format."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from khromix_exp.errors import trying_to
from khromix_exp.files import durable
from khromix_exp.transcribe.recordings import Transcript

_Interval = tuple[float, float, str]


class TextGridFolder:
    """One TextGrid for each recording, laid out as the recordings are."""

    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        self._folder = folder
        stems = Counter(_stem(name).lower() for name in names)
        self._shared_stems = {stem for stem, count in stems.items() if count > 1}

    def path(self, name: str) -> Path:
        # Praat pairs "1.wav" with "1.TextGrid", but "1.mp3" beside it must not take that too.
        stem = name if _stem(name).lower() in self._shared_stems else _stem(name)
        return self._folder / f"{stem}.TextGrid"

    def write(self, name: str, found: Transcript) -> None:
        if not found.duration_s:
            return
        path = self.path(name)
        with trying_to("write", path):
            path.parent.mkdir(parents=True, exist_ok=True)
            durable.replace(path, _textgrid(found, found.duration_s).encode())


def _stem(name: str) -> str:
    return str(PurePosixPath(name).with_suffix(""))


def _textgrid(found: Transcript, duration_s: float) -> str:
    verdict = found.verdict
    answer = [(0.0, duration_s, "")]
    if verdict.onset_s is not None and verdict.end_s is not None:
        label = verdict.response or ("speech" if verdict.status == "ok" else "?")
        onset, end = min(verdict.onset_s, duration_s), min(verdict.end_s, duration_s)
        answer = [(0.0, onset, ""), (onset, end, label), (end, duration_s, "")]
    tiers = {"response": answer, "review": [(0.0, duration_s, " ".join(verdict.reasons))]}
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', ""]
    lines += [*_span(0, duration_s, ""), "tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, intervals) in enumerate(tiers.items(), 1):
        lines += [f"    item [{number}]:", *_tier(name, intervals, duration_s)]
    return "\n".join(lines) + "\n"


def _tier(name: str, intervals: Sequence[_Interval], duration_s: float) -> list[str]:
    indent = " " * 8
    lasting = [interval for interval in intervals if round(interval[0], 7) < round(interval[1], 7)]
    lines = [f'{indent}class = "IntervalTier"', f'{indent}name = "{name}"']
    lines += [*_span(0, duration_s, indent), f"{indent}intervals: size = {len(lasting)}"]
    for number, (start, end, text) in enumerate(lasting, 1):
        quoted = text.replace('"', '""')
        lines += [f"{indent}intervals [{number}]:", *_span(start, end, indent + " " * 4)]
        lines.append(f'{indent}    text = "{quoted}"')
    return lines


def _span(start: float, end: float, indent: str) -> list[str]:
    return [f"{indent}xmin = {start:.7f}", f"{indent}xmax = {end:.7f}"]
