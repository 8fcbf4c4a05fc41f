"""Windows and macOS, on stand-ins that follow the sources of PsychoPy, pyglet and PortAudio."""

import ast
import ctypes
import fcntl
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest

from khromix_exp import KhromixError
from khromix_exp.files import durable, narrow
from khromix_exp.rig import systems
from khromix_exp.rig.devices import on_offer, same_microphone
from khromix_exp.rig.microphone import Microphone, plugged_in

YETI = "Microphone (Yeti Stereo Microphone)"
HEADSET = "Headset Microphone (Jabra Evolve 65)"
APIS = ("MME", "Windows DirectSound", "Windows WASAPI")


def taken_from(package, file, name, **names):
    """Run one function of an installed library, which cannot be imported on this system."""
    source = (Path(find_spec(package).origin).parent / file).read_text(encoding="utf-8")
    found = [node for node in ast.walk(ast.parse(source)) if getattr(node, "name", "") == name]
    module = ModuleType(name)
    vars(module).update(names)
    exec(compile(ast.Module(found, []), file, "exec"), vars(module))
    return module


@pytest.mark.parametrize("macos", [13, 14])
def test_a_flip_returns_on_macos_13_and_keeps_its_display_link_on_14(monkeypatch, macos):
    monkeypatch.setattr(systems, "_LINK_PATIENCE_S", 0.05)
    handler, pumped = SimpleNamespace(frameLock=None), []

    def dispatch_events():
        pumped.append(1)
        handler.frameLock = handler.frameLock and macos < 14
        assert not flipping or len(pumped) < 1000, "the flip hangs"

    backend = SimpleNamespace(
        refreshEventHandlerMacOS=handler,
        win=SimpleNamespace(_eventDispatchers=[]),
        winHandle=SimpleNamespace(dispatch_events=dispatch_events, flip=list),
    )
    flipping = False
    systems.drop_dead_display_link(backend)
    flipping, pumped[:] = True, []
    taken_from(
        "psychopy",
        "visual/backends/pygletbackend.py",
        "swapBuffers",
        globalVars=SimpleNamespace(currWindow=backend),
        USE_LEGACY_GL=False,
        pyglet=SimpleNamespace(version="1.5.27"),
    ).swapBuffers(backend)
    assert hasattr(backend, "refreshEventHandlerMacOS") == (macos == 14)


@pytest.mark.parametrize(
    ("code", "typed", "name"),
    [
        (0x10, "\u043d", "Y"),  # Russian
        (0x2D, "\u03bd", "N"),  # Greek
        (0x12, "&", "_1"),  # AZERTY
        (0x13, "\u00e9", "_2"),
        (0x0C, "a", "A"),
        (0x06, "y", "Y"),  # QWERTZ
        (0x31, " ", "SPACE"),
    ],
)
def test_keys_on_a_mac_keep_their_names_on_any_layout(monkeypatch, code, typed, name):
    def load(name, file):
        module = ModuleType(name)
        monkeypatch.setitem(sys.modules, name, module)
        exec((Path(find_spec("pyglet").origin).parent / file).read_bytes(), vars(module))
        return module

    key = load("pyglet.window.key", "window/key.py")
    monkeypatch.setitem(sys.modules, "pyglet.window", SimpleNamespace(key=key))
    places = load("pyglet.libs.darwin.quartzkey", "libs/darwin/quartzkey.py")
    names = {**vars(places), "cocoapy": SimpleNamespace(cfstring_to_string=str)}
    file = "window/cocoa/pyglet_view.py"
    view = taken_from("pyglet", file, "getSymbol", **names)
    monkeypatch.setitem(sys.modules, "pyglet.window.cocoa.pyglet_view", view)
    monkeypatch.setattr(sys, "platform", "darwin")
    systems.read_keys_on_any_layout()
    event = SimpleNamespace(keyCode=lambda: code, charactersIgnoringModifiers=lambda: typed)
    assert view.getSymbol(event) == getattr(key, name)


@pytest.mark.parametrize("network_drive", [False, True])
def test_a_mac_is_asked_to_flush_the_drive(monkeypatch, tmp_path, network_drive):
    calls = []

    def control(_handle, command):
        calls.append(command)
        if network_drive:
            raise OSError("not supported")

    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
    durable.write(tmp_path / "trials.csv", b"1", "ab")
    assert calls == ([51, "fsync"] if network_drive else [51])


def test_a_rename_outlasts_a_virus_scanner(monkeypatch, tmp_path):
    refusals, rename = [PermissionError(13, "in use")] * 3, Path.replace

    def scanned(self, target):
        if refusals:
            raise refusals.pop()
        return rename(self, target)

    monkeypatch.setattr(Path, "replace", scanned)
    durable.replace(tmp_path / "session.json", b"{}")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"{}"]


def test_a_folder_has_an_ascii_name_even_on_a_drive_with_no_short_names(monkeypatch, tmp_path):
    (folder := tmp_path / "Zo\u00e9").mkdir()
    before = Path.cwd()
    kernel = SimpleNamespace(GetShortPathNameW=lambda name, to, _: setattr(to, "value", name))
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
    with narrow.narrow_name(folder) as name:
        assert name.isascii() and folder.samefile(name)
    assert Path.cwd() == before


@pytest.fixture
def sound(monkeypatch):
    """PortAudio as on Windows. `plugged` maps each microphone's name to its true rate."""
    plugged, opened = {YETI: 48_000, HEADSET: 16_000}, []

    def query_devices():
        listed = [("Microsoft Sound Mapper - Input", 0, 44_100)]
        listed += [(name[:31], 0, 44_100) for name in plugged]
        listed += [(name, 1, 44_100) for name in plugged]
        listed += [(name, 2, rate) for name, rate in plugged.items()]
        keys = ("name", "hostapi", "default_samplerate")
        same = {"max_input_channels": 1, "default_low_input_latency": 0.005}
        return [dict(zip(keys, row, strict=True), index=i, **same) for i, row in enumerate(listed)]

    def open_stream(**asked):
        opened.append(asked | {"name": query_devices()[asked["device"]]["name"]})
        stream = asked | {"latency": 0.09}
        return SimpleNamespace(**stream, start=list, abort=dict, close=dict)

    module = SimpleNamespace(
        PortAudioError=type("PortAudioError", (Exception,), {}),
        InputStream=open_stream,
        default=SimpleNamespace(device=(1, 0), hostapi=0),
        query_devices=query_devices,
        query_hostapis=lambda index: {"name": APIS[index]},
        get_portaudio_version=lambda: (0, "test"),
        _terminate=list,
        _initialize=list,
    )
    monkeypatch.setitem(sys.modules, "sounddevice", module)
    return SimpleNamespace(plugged=plugged, opened=opened)


@pytest.mark.parametrize("name", [None, YETI, YETI[:31], "stereo microphone)"])
def test_any_spelling_of_a_name_gives_the_one_microphone(sound, name):
    device = Microphone(name).device
    assert (device["name"], device["host_api"]) == (YETI, "MME")


def test_each_microphone_is_offered_once(sound):
    assert [device.name for device in on_offer(plugged_in())] == [YETI, HEADSET]


@pytest.mark.parametrize(("name", "warned"), [(YETI, False), (HEADSET, True)])
def test_a_headset_is_noticed_through_16_bit_noise(sound, name, warned):
    microphone = Microphone(name)
    room = np.random.default_rng(0).integers(-1, 2, 44_100) / 32_768
    microphone.buffer.append(room.astype(np.float32), 0.0)
    assert any("headset" in flaw for flaw in microphone.flaws()) == warned


def test_a_replugged_microphone_is_found_under_its_new_name(sound):
    microphone, renamed = Microphone(YETI), YETI.replace("(", "(2- ")
    sound.plugged[renamed] = sound.plugged.pop(YETI)
    microphone.reopen()
    assert sound.opened[-1]["name"] == renamed[:31]
    assert Microphone(YETI).device["name"] == renamed
    assert same_microphone(YETI[:31], renamed) and not same_microphone(HEADSET[:31], renamed)


def test_a_twin_that_was_there_all_along_never_stands_in(sound):
    sound.plugged[YETI.replace("(", "(2- ")] = 48_000
    microphone = Microphone(YETI)
    del sound.plugged[YETI]
    with pytest.raises(KhromixError, match="not plugged in"):
        microphone.reopen()


def test_a_mac_gets_blocks_that_outlast_a_late_callback(sound, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    Microphone(None)
    assert sound.opened[0]["latency"] >= 0.04 and sound.opened[0]["blocksize"] == 0
