"""The equipment of a running session, and the steps that all its parts share."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, Final

from khromix_exp.design.config import Config
from khromix_exp.design.trial import Trial
from khromix_exp.rig.live_scorer import LiveScorer
from khromix_exp.rig.microphone import Microphone
from khromix_exp.rig.scenes import Message
from khromix_exp.rig.screen import Screen

CardHook = Callable[[dict[str, Any]], object]

_READING_S: Final = 1.2


@dataclass(frozen=True)
class Rig:
    """`scorer` is None for key presses, and `microphone` where the voice is synthetic.

    `notify` tells the experimenter's terminal, and `warnings` go into session.json.
    """

    config: Config
    screen: Screen
    scorer: LiveScorer | None
    microphone: Microphone | None
    waits_for_keys: bool
    notify: Callable[[str], None]
    on_card: CardHook | None = None
    warnings: list[str] = field(default_factory=list)

    def now(self) -> float:
        return self.screen.clock.now()

    def tell(self, message: Message, *keys: str) -> str:
        """Show a message until one of `keys` is pressed. With nobody there, take the first."""
        keys = keys or ("space",)
        shown = self.screen.show(message)
        if self.waits_for_keys:
            return self.screen.wait_for_key(*keys)
        self.screen.hold(shown + _READING_S)
        return keys[0]

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
            self.notify(f"Warning: {warning}")

    def trouble(self) -> str | None:
        """Name what would spoil a trial now, if anything."""
        disturbance = self.screen.window.interruptions.disturbance
        return disturbance or (self.scorer.buffer.trouble() if self.scorer else None)

    def trigger(self, trial: Trial) -> Callable[[], None]:
        """Return what to call on a card's first frame."""
        columns = asdict(trial)

        def call() -> None:
            try:
                if self.on_card:
                    self.on_card(columns)
            except Exception as error:  # The user's code must not cost the session.
                self.warn(f"The --on-card hook failed on trial {trial.trial_id}: {error!r}")

        return call
