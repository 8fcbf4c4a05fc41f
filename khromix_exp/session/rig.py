"""The equipment of a running session, and the steps that all its parts share."""

from dataclasses import dataclass
from typing import Final

from khromix_exp.design.config import Config
from khromix_exp.rig.live_scorer import LiveScorer
from khromix_exp.rig.microphone import Microphone
from khromix_exp.rig.scenes import Message
from khromix_exp.rig.screen import Screen
from khromix_exp.session.events import Events

_READING_S: Final = 1.2


@dataclass(frozen=True)
class Rig:
    """`scorer` is None for key presses, and `microphone` where the voice is synthetic."""

    config: Config
    screen: Screen
    scorer: LiveScorer | None
    microphone: Microphone | None
    waits_for_keys: bool
    events: Events
    simulated: bool = False

    def now(self) -> float:
        return self.screen.clock.now()

    def tell(self, message: Message, *keys: str) -> str:
        """Show a message until one of `keys` is pressed. With nobody there, take the first."""
        keys = keys or ("space",)
        shown = self.screen.show(message)
        text = f"{message.title}\n{message.body}".strip()
        self.events.emit("screen", text, keys=keys if self.waits_for_keys else ())
        if self.waits_for_keys:
            return self.screen.wait_for_key(*keys)
        self.screen.hold(shown + _READING_S)
        return keys[0]

    def trouble(self) -> str | None:
        """Name what would spoil a trial now, if anything."""
        disturbance = self.screen.window.interruptions.disturbance
        return disturbance or (self.scorer.buffer.trouble() if self.scorer else None)
