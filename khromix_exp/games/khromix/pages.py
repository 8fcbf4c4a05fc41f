"""The screens around a game: the welcome, the rules, the pause and the final count."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Final

from khromix_exp.games.khromix import texts
from khromix_exp.games.khromix.canvas import BAD, FELT, GOLD, GOOD, Canvas, Picture
from khromix_exp.games.khromix.controls import Controls, PauseError
from khromix_exp.games.khromix.count import draw_count
from khromix_exp.games.khromix.deck import Deck
from khromix_exp.games.khromix.faces import Faces
from khromix_exp.games.khromix.match import Match
from khromix_exp.games.khromix.summary import TIME_PENALTY_MS, clock_text
from khromix_exp.rig.paint import FAINT_COLOR
from khromix_exp.rig.window import EscapeError

_VERDICT_S: Final = 1.0
_COUNT_STEP_S: Final = 0.4
_LONGEST_COUNT_S: Final = 9.0
_UNATTENDED_S: Final = 5.0
_CREDIT: Final = "An unofficial version of the card game by Boucher and Roig (2013)"


class Pages:
    """`pace` multiplies every pause for reading. To quit is to raise EscapeError."""

    def __init__(
        self, canvas: Canvas, faces: Faces, controls: Controls, deck: Deck, pace: float
    ) -> None:
        self.pace = pace
        self._canvas, self._faces, self._controls = canvas, faces, controls
        self._colors = tuple(deck.colors)
        self._lessons = texts.lessons(*self._colors[:2])

    def welcome(self) -> None:
        credit = self._canvas.text(_CREDIT, (0, -0.36), 0.026, FAINT_COLOR)
        self._canvas.show([*self._titled("KHROMIX"), *self._faces.back(), credit])

    def ready(self, match: Match) -> None:
        setup = match.setup
        line = f"You against {', '.join(setup.names[1:])}. Level: {setup.level}."
        if setup.is_time_trial:
            line = (
                "Time trial. The clock runs from each card to your answer, and a miss adds "
                f"{TIME_PENALTY_MS // 1000} s."
            )
        self._menu("KHROMIX", line, "start")

    def pause(self) -> None:
        self._menu("Paused", "The game so far is saved.", "resume")

    def walk_through(self) -> None:
        canvas = self._canvas
        for number, lesson in enumerate(self._lessons, 1):
            picture = [
                *self._titled(lesson.title),
                *self._faces.large(lesson.card),
                canvas.text(lesson.left, (-0.51, 0.05), 0.032, wrap=0.5),
                canvas.text(lesson.right, (0.51, 0.05), 0.032, wrap=0.5),
                canvas.text(f"{number} of {len(self._lessons)}", (0, -0.255), 0.022, FAINT_COLOR),
                *(self._faces.legend(-0.335) if lesson.answer else []),
            ]
            options = [*(self._colors if lesson.answer else ()), "next", "skip"]
            while (word := self._ask(picture, options, options[-2:])) in self._colors:
                right = word == lesson.answer
                line = f"Right: {word}!" if right else f"Not {word}. Try again."
                verdict = canvas.text(line, (0, -0.42), 0.04, GOOD if right else BAD, bold=True)
                canvas.show([*picture, verdict])
                self._controls.hold(_VERDICT_S * self.pace)
                if right:
                    break
            if word == "skip":
                return

    def count(self, match: Match, notes: Sequence[str]) -> bool:
        """Count the piles, show the result with `notes`, and return whether to play again."""
        canvas, controls, names = self._canvas, self._controls, match.setup.names
        piles = [player.winnings for player in match.state.players]
        longest = max(map(len, piles))
        step_s = self.pace * min(_COUNT_STEP_S, _LONGEST_COUNT_S / max(1, longest))
        heading = canvas.text("The count, from the top card down", (0, 0.43), 0.05, bold=True)
        for counted in range(longest + 1):
            canvas.show([heading, *draw_count(canvas, self._faces, names, piles, counted)])
            controls.hold(step_s)
            if controls.wants_pause:
                break

        title = texts.outcome(match.state.leaders, names)
        if match.setup.is_time_trial:
            title = f"Your time: {clock_text(match.races)}"
        picture = [
            canvas.text(title, (0, 0.43), 0.06, GOLD, bold=True),
            *draw_count(canvas, self._faces, names, piles, longest + 1),
            *(
                canvas.text(note, (0, -0.258 - 0.03 * line), 0.022)
                for line, note in enumerate(notes)
            ),
        ]
        if controls.attended:
            return self._ask(picture, ["again", "quit"]) == "again"
        canvas.show(picture)
        controls.hold(_UNATTENDED_S * self.pace)
        return False

    def _menu(self, title: str, line: str, go_on: str) -> None:
        how = (
            "Say a word below, or press its key."
            if self._controls.player_listener
            else "Press a key."
        )
        picture = [
            *self._titled(title),
            *self._faces.back(),
            self._canvas.text(how, (0, -0.255), 0.022, FAINT_COLOR),
            self._canvas.text(line, (0, -0.338), 0.03, bold=True),
        ]
        while (word := self._ask(picture, [go_on, "rules", "quit"])) == "rules":
            self.walk_through()
        if word == "quit":
            raise EscapeError

    def _titled(self, title: str) -> Picture:
        return [
            self._canvas.box((0, 0.035), (1.64, 0.67), FELT, 0.08),
            self._canvas.text(title, (0, 0.43), 0.06, bold=True),
        ]

    def _ask(self, picture: Picture, options: Sequence[str], offered: Sequence[str] = ()) -> str:
        """Return the option chosen. Only those `offered` are shown, if any are given."""
        canvas, controls = self._canvas, self._controls
        chips = canvas.chips([(word, controls.key_of(word)) for word in offered or options], -0.432)

        def draw(hint: str) -> float:
            note = canvas.text(hint, (0, -0.383), 0.021, FAINT_COLOR)
            return canvas.show([*picture, *chips, note], lamp=True)

        # These pages are a pause already, so Escape leaves the game.
        controls.is_paused = True
        try:
            while True:
                controls.wants_pause = False
                canvas.show([*picture, *chips])
                controls.wait_for_quiet()
                with suppress(PauseError):
                    return controls.choose(options, draw).word
        finally:
            controls.is_paused = False
