"""The adapter for sounddevice: one input stream, open for the whole session."""

import atexit
import threading
from contextlib import suppress
from itertools import product
from typing import Any, Final

from khromix_exp.audio.channels import Samples
from khromix_exp.errors import KhromixError
from khromix_exp.rig.audio_buffer import AudioBuffer
from khromix_exp.rig.clock import now
from khromix_exp.rig.quality import NOISE_GATE, device_warnings

_COMMON_RATES: Final = (48_000, 44_100, 16_000, 8_000)
_CLOSE_S: Final = 1.5
_NO_MICROPHONE: Final = "Plug one in and check that the system lists it. `khromix demo` needs none."


class Microphone:
    """Records from the input whose name contains `name`, or from the system's default."""

    def __init__(self, name: str | None) -> None:
        self._sounddevice = sounddevice = _import_sounddevice()
        self._stuck = False
        self._stream: Any = None
        info = _choose(sounddevice, name)
        stream = self._open(info, [round(info["default_samplerate"]), *_COMMON_RATES])
        self.buffer = AudioBuffer(round(stream.samplerate))
        self.device: dict[str, Any] = {
            "name": info["name"],
            "host_api": _host_api(sounddevice, info),
            "portaudio": sounddevice.get_portaudio_version()[1],
            "sample_rate": self.buffer.rate,
            "channels": stream.channels,
            "reported_latency_ms": round(1000 * stream.latency, 1),
        }
        self._start(stream)

    def flaws(self) -> list[str]:
        """Warn of what would spoil onsets. Call it once the stream carries sound."""
        buffer = self.buffer
        warnings = device_warnings(self.device["name"], buffer.latest(1.0), buffer.rate)
        return warnings + [NOISE_GATE] * buffer.gated

    def reopen(self) -> None:
        """Open the same device again, after it was lost. No other is taken in its place."""
        sounddevice = self._sounddevice
        self.close()
        if not self._stuck:
            # PortAudio lists devices only when it starts.
            with suppress(sounddevice.PortAudioError):
                sounddevice._terminate()
            with suppress(sounddevice.PortAudioError):
                sounddevice._initialize()
        wanted = self.device["name"], self.device["host_api"]
        for info in _inputs(sounddevice):
            if (info["name"], _host_api(sounddevice, info)) == wanted:
                return self._start(self._open(info, [self.buffer.rate]))
        raise KhromixError(f"The microphone {wanted[0]!r} is not plugged in.")

    def close(self) -> None:
        stream, self._stream = self._stream, None
        if stream is None:
            return

        def shut() -> None:
            # stop() hangs on a device that has gone quiet, and a bad driver may hang these too.
            stream.abort(ignore_errors=True)
            stream.close(ignore_errors=True)

        closing = threading.Thread(target=shut, name="khromix-close", daemon=True)
        closing.start()
        closing.join(_CLOSE_S)
        if closing.is_alive():
            self._stuck = True
            atexit.unregister(self._sounddevice._exit_handler)

    def _open(self, info: dict[str, Any], rates: list[int]) -> Any:
        causes = []
        for rate, channels in product(rates, (1, 2)):
            try:
                # Fixed block sizes make PortAudio hold samples back, which shifts the clock.
                return self._sounddevice.InputStream(
                    device=info["index"],
                    samplerate=rate,
                    channels=channels,
                    dtype="float32",
                    blocksize=0,
                    latency="low",
                    callback=self._receive,
                )
            except self._sounddevice.PortAudioError as error:
                causes.append(error)
        raise self._cannot_open(info["name"], causes[0])

    def _start(self, stream: Any) -> None:
        self._stream = stream
        try:
            stream.start()
        except self._sounddevice.PortAudioError as error:
            raise self._cannot_open(self.device["name"], error) from error

    def _cannot_open(self, name: str, cause: Exception) -> KhromixError:
        return KhromixError(
            f"Cannot open the microphone {name!r} ({cause.args[0]}). Close other programs that "
            f"use it, or choose another with --mic:\n{_listing(self._sounddevice)}"
        )

    def _receive(self, block: Samples, _frames: int, _times: Any, status: Any) -> None:
        moment = now()
        self.buffer.overflows += status.input_overflow
        self.buffer.append(block.mean(axis=1), moment)


def _import_sounddevice() -> Any:
    try:
        import sounddevice
    except Exception as error:  # OSError without the library, PortAudioError if it cannot start.
        raise KhromixError(
            f"No microphone can be used, because PortAudio did not start ({error}). Check that "
            "the sound server runs. On Debian or Ubuntu, install libportaudio2."
        ) from error
    return sounddevice


def _inputs(sounddevice: Any) -> list[dict[str, Any]]:
    try:
        return [info for info in sounddevice.query_devices() if info["max_input_channels"] > 0]
    except sounddevice.PortAudioError:
        return []


def _host_api(sounddevice: Any, info: dict[str, Any]) -> str:
    return str(sounddevice.query_hostapis(info["hostapi"])["name"])


def _listing(sounddevice: Any) -> str:
    return "\n".join(
        f"  {info['index']}: {info['name']} ({_host_api(sounddevice, info)})"
        for info in _inputs(sounddevice)
    )


def _choose(sounddevice: Any, name: str | None) -> dict[str, Any]:
    inputs = _inputs(sounddevice)
    if not inputs:
        raise KhromixError(f"No microphone was found. {_NO_MICROPHONE}")
    if name is None:
        matches = [info for info in inputs if info["index"] == sounddevice.default.device[0]]
        problem = "The system has no default microphone"
    else:
        exact = [info for info in inputs if name in (info["name"], str(info["index"]))]
        matches = exact or [info for info in inputs if name.lower() in info["name"].lower()]
        # Windows lists each device once for each host API.
        usual = [info for info in matches if info["hostapi"] == sounddevice.default.hostapi]
        matches = usual or matches
        problem = f"--mic {name!r} matches {len(matches) or 'no'} microphones"
    if len(matches) != 1:
        raise KhromixError(
            f"{problem}. Give --mic a name or a number from this list:\n{_listing(sounddevice)}"
        )
    return matches[0]
