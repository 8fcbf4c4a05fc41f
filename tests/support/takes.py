"""Public sets in which each speaker says each word many times. They may be absent.

KHROMIX_TAKES names a folder with any of these repositories from GitHub, under these names:

    arabic      abdulkaderghandoura/arabic-speech-commands-dataset (CC BY 4.0)
    mandarin    zhongyuchen/DSPSpeech-20 (MIT)
    fsdd        Jakobovski/free-spoken-digit-dataset (CC BY-SA 4.0)
"""

import os
import re
from pathlib import Path

from tests.support.lab import ROOT

TAKES = Path(os.environ.get("KHROMIX_TAKES") or ROOT / ".cache" / "takes")
_PATHS = {
    "arabic": r"dataset/(?P<word>[^/]+)/(?P<speaker>\d+)_NO_(?P<take>\d+)\.wav",
    "mandarin": r"speech_data/(?P<speaker>\d+)/\d+[-_](?P<word>\d+)[-_](?P<take>\d+)\.wav",
    "fsdd": r"recordings/(?P<word>\d)_(?P<speaker>[a-z]+)_(?P<take>\d+)\.wav",
}


def speakers(name, held_out=True, folder=TAKES):
    """Return {speaker: {word: files in the order of recording}}.

    Every third speaker, or every second of the six in fsdd, had no part in any tuning.
    """
    found = []
    for file in (folder / name).rglob("*.wav"):
        if match := re.fullmatch(_PATHS[name], file.relative_to(folder / name).as_posix()):
            found.append((match["speaker"], match["word"], int(match["take"]), file))
    people = {}
    for speaker, word, _, file in sorted(found):
        people.setdefault(speaker, {}).setdefault(word, []).append(file)
    every = 2 if name == "fsdd" else 3
    return {who: people[who] for n, who in enumerate(people) if (n % every == 0) == held_out}
