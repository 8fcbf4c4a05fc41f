"""WebM, M4A and MP3 through FFmpeg, with each codec's delay taken off the start."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, BinaryIO, Final

import av
import numpy as np

from khromix_exp.audio.channels import Samples
from khromix_exp.audio.decoded import BLOCK, DAMAGED, Recording, UnusableRecordingError

# Other formats, such as playlists, would make FFmpeg open what the file names.
_OPTIONS: Final = {"format_whitelist": "matroska,mov,mp3,aac,ogg,wav,flac,caf,amr,asf"}
# In samples. Chromium's Opus has the usual delay, but its WebM states 0 and its MP4 states 3840.
_OPUS_DELAY: Final = 312
_UNTRUE_OPUS_DELAYS: Final = (0, 3840)
_MP3_DELAY: Final = 1105
_FFMPEG_AAC_DELAY: Final = 1024
_APPLE_AAC_DELAY: Final = 2112
# A browser's time stamps jitter by about 10 ms.
_SHORTEST_GAP_S: Final = 0.05
_SHORTEST_LOSS_S: Final = 0.2


@contextmanager
def open_compressed(source: object, stream: BinaryIO) -> Iterator[Recording]:
    """The blocks have a column for each channel."""
    try:
        with av.open(stream, "r", container_options=_OPTIONS, metadata_errors="ignore") as file:
            yield _start(source, file)
    except av.FFmpegError as error:
        raise UnusableRecordingError(source, DAMAGED) from error


def _start(source: object, file: Any) -> Recording:
    if not file.streams.audio or file.streams.audio[0].codec_context is None:
        raise UnusableRecordingError(source, "it has no sound track that can be read")
    track = file.streams.audio[0]
    codec = track.codec_context
    stated = int.from_bytes((codec.extradata or b"")[10:12], "little")
    untrue = codec.name == "opus" and stated in _UNTRUE_OPUS_DELAYS
    if untrue:
        codec.flags2 |= av.codec.context.Flags2.skip_manual
    packets = file.demux(track)
    packet = next(packets)
    frames = (frame for one in chain([packet], packets) for frame in one.decode())
    first = next(frames, None)
    if first is None:
        raise UnusableRecordingError(source, DAMAGED)

    recording = Recording(first.rate, 0.0)
    # FFmpeg has trimmed a delay that the file states, unless it gave those samples a time below 0.
    trimmed = (first.pts or 0) > (packet.pts or 0)
    delay = max(0, round(-(first.time or 0) * first.rate))
    if untrue:
        delay = _OPUS_DELAY
    elif codec.name.startswith("mp3") and not (trimmed or delay):
        delay = _MP3_DELAY
    elif codec.name == "aac" and not (trimmed or delay):
        delay = _FFMPEG_AAC_DELAY if b"Lavc" in bytes(packet) else _APPLE_AAC_DELAY
        if delay == _APPLE_AAC_DELAY:
            recording.guess = (
                f"does not state its encoder's delay, so Apple's {delay} samples are assumed. "
                "Onsets from that recorder may all be off by the same 20 to 50 ms"
            )
    # A raw stream's length is only FFmpeg's estimate, from its first bytes.
    if track.duration and (trimmed or file.format.name.startswith("mov")):
        recording.seconds = float(track.duration * track.time_base)
    elif file.format.name.startswith("matroska") and not file.streams.video:
        recording.seconds = (file.duration or 0) / av.time_base
    recording.blocks = _joined(_pieces(recording, chain([first], frames), delay))
    return recording


def _pieces(recording: Recording, frames: Iterator[Any], delay: int) -> Iterator[Samples]:
    converter, rate = av.AudioResampler("fltp"), recording.rate
    count, due_s = -delay, None
    try:
        for frame in frames:
            piece = np.hstack([one.to_ndarray() for one in converter.resample(frame)]).T
            if frame.rate != rate:
                raise ValueError("the rate changes")
            gap_s = 0 if due_s is None or frame.time is None else frame.time - due_s
            if gap_s > _SHORTEST_GAP_S:
                recording.gaps_s.append(count / rate)
                for left in range(round(gap_s * rate), 0, -BLOCK):
                    yield np.zeros((min(left, BLOCK), piece.shape[1]), np.float32)
                count += round(gap_s * rate)
            due_s = None if frame.time is None else frame.time + len(piece) / rate
            yield np.asarray(piece[max(0, -count) :], np.float32)
            count += len(piece)
    except (av.FFmpegError, ValueError):
        # What came before the damage is sound, and on time.
        recording.cut_short = True
    recording.cut_short |= count / rate < recording.seconds - _SHORTEST_LOSS_S


def _joined(pieces: Iterator[Samples]) -> Iterator[Samples]:
    held: list[Samples] = []
    size = 0
    for piece in pieces:
        if held and (size >= BLOCK or piece.shape[1] != held[0].shape[1]):
            yield np.concatenate(held)
            held, size = [], 0
        if len(piece):
            held.append(piece)
            size += piece.size
    if held:
        yield np.concatenate(held)
