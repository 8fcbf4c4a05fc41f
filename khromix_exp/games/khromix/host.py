"""The player's seat at a real table: it shows each event, speaks for the bots and asks for moves.

The game never speaks while it listens. A call has died away before its card turns, and a bot's
answer waits until the race is judged. So nothing from the loudspeaker can be taken for the
player, or hide the start of their voice.
"""

from dataclasses import replace
from typing import Final

from khromix_exp.games.khromix import texts
from khromix_exp.games.khromix.bot_voices import BotVoices
from khromix_exp.games.khromix.canvas import BAD, GOLD, GOOD, Canvas
from khromix_exp.games.khromix.controls import Controls, PauseError
from khromix_exp.games.khromix.deck import Call
from khromix_exp.games.khromix.events import (
    DEADLINE_MS,
    YOU,
    Called,
    Event,
    Judged,
    Move,
    Paid,
    Question,
    Race,
    Used,
)
from khromix_exp.games.khromix.faces import Faces
from khromix_exp.games.khromix.match import Match
from khromix_exp.games.khromix.pages import Pages
from khromix_exp.games.khromix.summary import clock_text
from khromix_exp.games.khromix.table import Scene, Table
from khromix_exp.games.khromix.view import View
from khromix_exp.games.khromix.words import ANYTHING
from khromix_exp.rig.paint import FAINT_COLOR

_CALL_S: Final = 0.8
_SHORTEST_CALL_S: Final = 0.4
_READING_S: Final = 1.6
_LONGEST_SOUND_S: Final = 5.0


class Host:
    def __init__(
        self,
        match: Match,
        canvas: Canvas,
        faces: Faces,
        controls: Controls,
        pages: Pages,
        speaker: BotVoices | None,
    ) -> None:
        self._match, self._canvas, self._controls = match, canvas, controls
        self._pages, self._speaker = pages, speaker
        self._names = match.setup.names
        self._table = Table(canvas, faces, self._names)
        self._last = Scene()

    def choose(self, view: View, question: Question) -> Move:
        options = question.options
        chips = [(word, self._controls.key_of(word)) for word in options]
        scene = Scene(texts.asking(question), question.card, chips=chips)
        if question.kind == "penalty":
            scene = replace(self._last, message=scene.message, chips=chips)
        while True:
            try:
                self._draw(view, scene)
                self._let_sound_die()
                return self._controls.choose(
                    options, lambda hint: self._draw(view, replace(scene, hint=hint), lamp=True)
                )
            except PauseError:
                self._pages.pause()

    def race(self, view: View, race: Race) -> Move | None:
        message = race.question and f"{race.question} Say anything!"
        scene = Scene(message, race.card, self._call_shown(race))
        if not race.player_races:
            self._draw(view, replace(scene, hint="Your card, so the others race."))
            self._controls.hold((race.rivals[0].rt_ms if race.rivals else DEADLINE_MS) / 1000)
            return None

        def draw(bot_is_in: bool, hint: str) -> float:
            said = {race.rivals[0].seat: ("Got it!", GOLD)} if bot_is_in else {}
            return self._draw(view, replace(scene, said=said, hint=hint), lamp=True)

        self._let_sound_die()
        return self._controls.answer(race, draw)

    def show(self, view: View, event: Event) -> None:
        names, pace = self._names, self._pages.pace
        match event:
            case Called(seat, call):
                self._pause_if_asked()
                solo = self._match.setup.is_time_trial
                said = {} if solo else {seat: (f"{call.upper()}!", GOLD)}
                self._draw(view, Scene(call=call, said=said))
                if seat != YOU or solo:
                    self._say(call, seat)
                self._controls.hold(max(_SHORTEST_CALL_S, _CALL_S * pace))
                return
            case Judged(race=race, answers=answers):
                said = {answer.seat: self._answer_line(event, answer.seat) for answer in answers}
                scene = Scene(texts.verdict(event, names), race.card, self._call_shown(race), said)
                missed = race.player_races and self._controls.missed_a_word and not event.move
                scene = replace(scene, hint=race.question or texts.MISSED_A_WORD * missed)
                spoken = answers[0].word if answers and answers[0].seat != YOU else None
                seat = answers[0].seat if answers else YOU
                if self._match.setup.is_time_trial and event.taken:
                    pace *= 0.3
                elif race.question:
                    pace *= 1.6
            case Paid(seat, _, card):
                scene, spoken = Scene(texts.payment(event, names), card), None
            case Used(seat, card, target):
                spoken = card.ability if seat != YOU and target is not None else None
                if target is not None and card.ability == "swap":
                    card = view.seats[seat].winnings[0]
                elif target is not None and card.ability == "see" and seat == YOU:
                    card, pace = view.seats[target].next_card or card, pace * 1.5
                scene = Scene(texts.use(event, names), card)
        self._last = scene
        self._draw(view, scene)
        if spoken:
            self._say(spoken, seat)
        self._controls.hold(_READING_S * pace, lambda: self._controls.wants_pause)

    def _answer_line(self, judged: Judged, seat: int) -> tuple[str, str]:
        answer = next(answer for answer in judged.answers if answer.seat == seat)
        word = "spoke" if answer.word == ANYTHING else answer.word
        line = f"{word}  \N{MIDDLE DOT}  {answer.rt_ms} ms"
        if answer is not judged.answers[0]:
            return f"{line}  (+{answer.rt_ms - judged.answers[0].rt_ms})", FAINT_COLOR
        mark, color = ("won", GOOD) if judged.taken else ("wrong", BAD)
        return f"{line}  \N{MIDDLE DOT}  {mark}", color

    def _call_shown(self, race: Race) -> Call | None:
        return None if race.card.is_mystery else race.call

    def _draw(self, view: View, scene: Scene, lamp: bool = False) -> float:
        match = self._match
        clock = clock_text(match.races) if match.setup.is_time_trial else ""
        return self._canvas.show(self._table.draw(view, scene, clock), lamp)

    def _say(self, word: str, seat: int) -> None:
        if speaker := self._speaker:
            self._controls.hold(_LONGEST_SOUND_S, lambda: not speaker.is_playing)
            speaker.say(word, seat)

    def _let_sound_die(self) -> None:
        if speaker := self._speaker:
            self._controls.hold(_LONGEST_SOUND_S, lambda: not speaker.is_sounding)
        self._controls.wait_for_quiet()

    def _pause_if_asked(self) -> None:
        if self._controls.wants_pause:
            self._let_sound_die()
            self._pages.pause()
