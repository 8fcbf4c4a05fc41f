"""Naming and choosing microphones. Windows lists each one several times, under several names."""

import re
from dataclasses import dataclass
from typing import Any, Final

from khromix_exp.errors import KhromixError

# MME, the usual host API on Windows, keeps 31 characters of a name, of which one may be a space.
_CUT_LENGTHS: Final = (30, 31)
_ALIASES: Final = ("Microsoft Sound Mapper", "Primary Sound")


@dataclass(frozen=True)
class Input:
    """One of PortAudio's inputs. `name` is whole, even where `listed_name` is cut short.

    `own_rate` is the device's true sample rate, which only some host APIs tell.
    """

    index: int
    name: str
    listed_name: str
    host_api: str
    usual_api: bool
    default: bool
    rate: int
    own_rate: int
    least_latency_s: float


def list_inputs(sounddevice: Any) -> list[Input]:
    try:
        found = [info for info in sounddevice.query_devices() if info["max_input_channels"] > 0]
    except sounddevice.PortAudioError:
        return []
    apis = [str(sounddevice.query_hostapis(info["hostapi"])["name"]) for info in found]
    wasapi = {
        info["name"]: info["default_samplerate"]
        for info, api in zip(found, apis, strict=True)
        if "WASAPI" in api
    }
    inputs = []
    for info, api in zip(found, apis, strict=True):
        name = listed = info["name"]
        if api == "MME" and len(listed) in _CUT_LENGTHS:
            whole = [other for other in wasapi if other.startswith(listed)]
            name = whole[0] if len(whole) == 1 else listed
        inputs.append(
            Input(
                info["index"],
                name,
                listed,
                api,
                usual_api=info["hostapi"] == sounddevice.default.hostapi,
                default=info["index"] == sounddevice.default.device[0],
                rate=round(info["default_samplerate"]),
                own_rate=round(wasapi.get(name, info["default_samplerate"])),
                least_latency_s=info.get("default_low_input_latency", 0.0),
            )
        )
    return inputs


def same_microphone(one: str | None, other: str | None) -> bool:
    """Overlook a name's cut end, and the "2- " that Windows adds for another USB socket."""
    if one is None or other is None:
        return one == other
    a, b = (re.sub(r"(^|(?<=\())\d+- ", "", name) for name in (one, other))
    return (
        a == b
        or (len(one) in _CUT_LENGTHS and not one.endswith(")") and b.startswith(a))
        or (len(other) in _CUT_LENGTHS and not other.endswith(")") and a.startswith(b))
    )


def choose_input(inputs: list[Input], name: str | None) -> Input:
    """Find the input with a name, part of a name or a number, or else the default. Never guess."""
    if not inputs:
        raise KhromixError(
            "No microphone was found. Plug one in and check that the system lists it. "
            "`khromix demo` needs none."
        )
    if name is None:
        matches = [device for device in inputs if device.default]
        problem = "The system has no default microphone"
    else:
        matches = (
            [d for d in inputs if name in (d.name, d.listed_name, str(d.index))]
            or [d for d in inputs if name.lower() in d.name.lower()]
            or [d for d in inputs if same_microphone(name, d.name)]
        )
        matches = (
            [device for device in matches if device.usual_api]
            or [device for device in matches if "WASAPI" in device.host_api]
            or matches
        )
        problem = f"--mic {name!r} matches {len(matches) or 'no'} microphones"
    if len(matches) != 1:
        raise KhromixError(
            f"{problem}. Give --mic a name or a number from this list:\n{listing(inputs)}"
        )
    return matches[0]


def on_offer(inputs: list[Input]) -> list[Input]:
    """Each microphone once, without the names that only stand for the default."""
    usual = [device for device in inputs if device.usual_api] or inputs
    return [device for device in usual if not device.name.startswith(_ALIASES)]


def listing(inputs: list[Input]) -> str:
    return "\n".join(f"  {device.index}: {device.name} ({device.host_api})" for device in inputs)
