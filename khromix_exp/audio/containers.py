"""What a file's own bytes say: whether it is sound, and whether its end is missing."""

import io
import re
from typing import BinaryIO, Final

HEAD: Final = 16

_WEBM: Final = b"\x1a\x45\xdf\xa3"
# Photos share the start of M4A.
_COMPRESSED: Final = re.compile(
    _WEBM + rb"|....ftyp(?!hei|avi|mif|crx)|ID3[\x02-\x04]|#!AMR|\x30\x26\xb2\x75"
    rb"|\xff[\xe2\xe3\xf0-\xf3\xf8-\xfb]",
    re.DOTALL,
)
_PLAIN: Final = re.compile(rb"(RIFF|RIFX|RF64)....WAVE|fLaC|OggS|FORM....AIF|caff", re.DOTALL)
_SEGMENT_AND_CLUSTER: Final = (b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75")
_LARGEST_OGG_PAGE: Final = 65_307


def is_sound(head: bytes) -> bool:
    return bool(_PLAIN.match(head)) or needs_ffmpeg(head)


def needs_ffmpeg(head: bytes) -> bool:
    return bool(_COMPRESSED.match(head))


def ends_inside_a_packet(stream: BinaryIO) -> bool:
    """A browser's WebM or Ogg states no length, so only a torn last packet shows a cut."""
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    head = stream.read(4)
    check = {_WEBM: _is_torn_webm, b"OggS": _is_torn_ogg}.get(head)
    torn = check is not None and check(stream, size)
    stream.seek(0)
    return torn


def _is_torn_webm(stream: BinaryIO, size: int) -> bool:
    place = 0
    while place < size:
        stream.seek(place)
        # An element is an id, a length and a body. Leading zero bits give the first two's widths.
        top = stream.read(12).ljust(12, b"\xff")
        id_width = 9 - top[0].bit_length()
        if id_width > 4 or not top[id_width]:
            return False
        width = 9 - top[id_width].bit_length()
        unknown = 2 ** (7 * width) - 1
        length = int.from_bytes(top[id_width : id_width + width], "big") & unknown
        place += id_width + width
        if length != unknown and place + length > size:
            return True
        place += 0 if top[:4] in _SEGMENT_AND_CLUSTER else length
    return place > size


def _is_torn_ogg(stream: BinaryIO, size: int) -> bool:
    stream.seek(max(0, size - _LARGEST_OGG_PAGE))
    tail = stream.read()
    page = tail[max(0, tail.rfind(b"OggS\0")) :]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
