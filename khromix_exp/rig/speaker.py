"""The adapter for sounddevice's outputs."""

import time
from typing import Any, Final

import numpy as np

from khromix_exp.audio.channels import Samples
from khromix_exp.errors import KhromixError
from khromix_exp.rig.clock import now

_PATIENCE_S: Final = 2.0


def all_devices() -> list[dict[str, Any]]:
    """Call it only once PortAudio is known to work."""
    import sounddevice

    return [
        {
            "index": info["index"],
            "name": info["name"],
            "host_api": sounddevice.query_hostapis(info["hostapi"])["name"],
            "inputs": info["max_input_channels"],
            "outputs": info["max_output_channels"],
        }
        for info in sounddevice.query_devices()
    ]


class Speaker:
    """The output with this name, part of a name or number, or else the system's default.

    `handed` has the first sample of each block of the latest sound, and when the driver took it.
    """

    def __init__(self, name: str | None = None, latency: float | str = "high") -> None:
        self.underflows = 0
        self.handed: list[tuple[int, float]] = []
        self._sound: Samples = np.zeros(0, np.float32)
        self._playing, self._position = self._sound, 0
        self.ended = self._due = now()
        info = _choose(name)
        self.name: str = info["name"]
        self.rate = round(info["default_samplerate"])
        import sounddevice

        try:
            self._stream = sounddevice.OutputStream(
                self.rate, 0, info["index"], 1, "float32", latency, callback=self._fill
            )
            self._stream.start()
        except sounddevice.PortAudioError as error:
            raise KhromixError(f"No loudspeaker can be used: {self.name!r}: {error}.") from error
        self.latency_s: float = self._stream.latency

    @property
    def is_playing(self) -> bool:
        # A device can stop calling back with no error, and must not hold its user up.
        return self._unfinished and now() < self._due + _PATIENCE_S

    def start(self, samples: Samples) -> None:
        self._due = now() + len(samples) / self.rate
        self._sound = samples.copy()

    def play(self, samples: Samples) -> list[tuple[int, float]]:
        """Play a sound to its end, and return `handed`."""
        self.start(samples)
        while self.is_playing:
            time.sleep(0.01)
        if self._unfinished:
            raise KhromixError(f"The loudspeaker {self.name!r} stopped taking sound.")
        return self.handed

    def close(self) -> None:
        # stop() hangs on a device that has gone quiet; abort() returns.
        self._stream.abort(ignore_errors=True)
        self._stream.close(ignore_errors=True)

    @property
    def _unfinished(self) -> bool:
        return self._playing is not self._sound or self._position < len(self._sound)

    def _fill(self, block: Samples, frames: int, _times: Any, status: Any) -> None:
        if self._playing is not self._sound:
            self._position, self.handed = 0, []
            self._playing = self._sound
        piece = self._playing[self._position : self._position + frames]
        block.fill(0)
        block[: len(piece), 0] = piece
        if len(piece):
            self.handed.append((self._position, now()))
            self.underflows += status.output_underflow
            self.ended = now() + len(piece) / self.rate
        self._position += len(piece)


def _choose(name: str | None) -> dict[str, Any]:
    try:
        import sounddevice
    except Exception as error:  # OSError without the library, PortAudioError if it cannot start.
        raise KhromixError(f"No loudspeaker can be used ({error}).") from error
    try:
        device = int(name) if name and name.isdecimal() else name
        return dict(sounddevice.query_devices(device, "output"))
    except (ValueError, OverflowError, sounddevice.PortAudioError) as error:
        outputs = [f"{d['index']}: {d['name']}" for d in all_devices() if d["outputs"]]
        which = "No loudspeaker is the default"
        which = f"--speaker {name!r} names no single loudspeaker" if name else which
        raise KhromixError(f"{which}. Outputs: {'; '.join(outputs) or 'none found'}.") from error
