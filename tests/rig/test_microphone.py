"""Devices that a virtual microphone cannot imitate, on a stand-in for sounddevice."""

import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from khromix_exp import KhromixError
from khromix_exp.rig.microphone import Microphone


class PortAudioError(Exception):
    pass


def plug_in(monkeypatch, rate, channels, close=lambda **_: None, names=("ReviewQueue mic",)):
    streams = []

    def open_stream(**asked):
        if (asked["samplerate"], asked["channels"]) != (rate, channels):
            raise PortAudioError("Invalid sample rate")
        streams.append(SimpleNamespace(**asked, start=list, abort=close, close=close))
        streams[-1].latency = 0.01
        return streams[-1]

    details = {"max_input_channels": channels, "default_samplerate": 44_100.0, "hostapi": 0}
    module = SimpleNamespace(
        PortAudioError=PortAudioError,
        InputStream=open_stream,
        default=SimpleNamespace(device=(0, 0), hostapi=0),
        query_devices=lambda: [{"name": n, "index": i, **details} for i, n in enumerate(names)],
        query_hostapis=lambda _: {"name": "Test"},
        get_portaudio_version=lambda: (0, "test"),
        _exit_handler=list,
    )
    monkeypatch.setitem(sys.modules, "sounddevice", module)
    return streams


@pytest.mark.parametrize(("rate", "channels"), [(8_000, 1), (44_100, 2), (48_000, 2)])
def test_a_fussy_device_is_opened_as_it_wishes_and_its_capture_times_are_not_used(
    monkeypatch, rate, channels
):
    streams = plug_in(monkeypatch, rate, channels)
    buffer = Microphone(None).buffer
    block = np.zeros((80, channels), np.float32)
    block[:, -1] = 0.5
    streams[0].callback(block, 80, None, SimpleNamespace(input_overflow=True))
    assert (buffer.rate, buffer.count, buffer.overflows) == (rate, 80, 1)
    assert np.all(buffer.read(0, 80) == 0.5 / channels)


def test_a_driver_that_hangs_on_close_does_not_hang_us(monkeypatch):
    released = threading.Event()
    plug_in(monkeypatch, 44_100, 1, close=lambda **_: released.wait(60))
    Microphone(None).close()
    assert any(thread.name == "khromix-close" for thread in threading.enumerate())
    released.set()


def test_a_microphone_is_chosen_by_name_or_number_and_never_by_guess(monkeypatch):
    plug_in(monkeypatch, 44_100, 1, names=("ReviewQueue mic", "Head mic"))
    assert Microphone("head").device["name"] == Microphone("1").device["name"] == "Head mic"
    with pytest.raises(KhromixError, match=r"(?s)matches 2.*0: ReviewQueue mic.*1: Head mic"):
        Microphone("mic")
