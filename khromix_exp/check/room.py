"""The microphone as a device, and the quiet room as it hears it."""

from typing import Any, Final

import numpy as np
from scipy import signal

from khromix_exp.audio.channels import Samples
from khromix_exp.check.findings import Finding, graded
from khromix_exp.rig.quality import NOISE_GATE, has_zero_run
from khromix_exp.speech.sound import decibels

_STEP_S: Final = 0.05
# The listener ignores rumble too.
_RUMBLE_HZ: Final = 90
# Speech at a good gain is near -20 dB, and an onset needs some 25 dB of room below that.
_WARN_DB, _FAIL_DB = -45.0, -30.0
_DISTURBED_DB: Final = 15.0


def judge_device(
    device: dict[str, Any], flaws: list[str], devices: list[dict[str, Any]]
) -> Finding:
    return graded(
        "Microphone",
        f"{device['name']} ({device['host_api']}), {device['sample_rate']} Hz.",
        {**device, "devices": devices},
        (bool(flaws), "warn", " ".join(flaws)),
    )


def judge_room(samples: Samples, rate: int) -> Finding:
    step = round(_STEP_S * rate)
    samples = samples[: len(samples) // step * step]
    gated = has_zero_run(samples, rate)
    rumble = signal.butter(2, _RUMBLE_HZ, "highpass", fs=rate, output="sos")
    heard = signal.sosfilt(rumble, samples - samples.mean())
    levels = decibels(np.mean(heard.reshape(-1, step) ** 2, axis=1))
    usual, loudest = float(np.median(levels)), float(levels.max())
    loud = "Find a quieter room, or lower the gain and bring the microphone closer."
    return graded(
        "Room",
        f"Noise at {usual:.0f} dBFS, and {loudest:.0f} at its loudest.",
        {
            "noise_dbfs": round(usual, 1),
            "loudest_dbfs": round(loudest, 1),
            "gated": gated,
        },
        (gated, "fail", NOISE_GATE),
        (usual > _FAIL_DB, "fail", loud),
        (usual > _WARN_DB, "warn", loud),
        (
            loudest > max(usual + _DISTURBED_DB, _WARN_DB - _DISTURBED_DB),
            "warn",
            "Something was heard. If that is usual here, expect more flagged trials.",
        ),
    )
