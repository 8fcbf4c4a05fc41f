"""People at a table, in the lab: they watch the screen, speak into the microphone and click.

They follow the game with a copy of it, so they know each card as it turns.
"""

import json
import random
import subprocess
import threading
import time
from collections import namedtuple

import numpy as np

from khromix_exp.games.khromix.events import Move
from tests.support import games
from tests.support.framebuffer import hex_of
from tests.support.game_robot import Air
from tests.support.lab import wait_until

CARD_BACK = "#2f3d5c"
TAUGHT_TAKES = 5
ANSWER_MS = 300
BUTTONS_Y, BUTTONS_EDGE_Y = -0.432, -0.4015

Truth = namedtuple("Truth", "kind seat word")


class Party:
    """`voice(seat, word, take)` gives a sound at the microphone's rate. `keys` are the people's.

    `truth` gets what really happened in each race: its kind, and who first said what.
    """

    def __init__(self, lab, match, out, voice, keys="xm"):
        self.lab, self.match, self.out, self.voice, self.keys = lab, match, out, voice, keys
        self.truth, self.questions, self.rng = [], 0, random.Random(0)
        lab.plug_in_microphone()
        self.air, self.lock, done = Air(lab.folder / "mic"), threading.Lock(), threading.Event()
        breathing = threading.Thread(target=self._breathe, args=[done])
        breathing.start()
        lab.callback(breathing.join)
        lab.callback(done.set)

    def _breathe(self, done):
        while not done.wait(0.004):
            with self.lock:
                self.air.send()

    def sound(self, seat, word):
        """A take that the game was not taught."""
        return self.voice(seat, word, TAUGHT_TAKES + self.rng.randrange(5))

    def say(self, sound, after_s):
        with self.lock:
            self.air.add(sound, self.air.sample_at(time.perf_counter() + after_s))

    def pixel(self, x, y):
        height, width = self.lab.screen.shape[:2]
        return round(width / 2 + x * height), round((0.5 - y) * height)

    def buttons(self):
        """The middle of each gold-edged button at the foot of the screen, if the lamp is lit."""
        row = self.lab.screen[self.pixel(0, BUTTONS_EDGE_Y)[1]].astype(int)
        gold = (row[:, 0] > 150) & (row[:, 0] > row[:, 2] + 60)
        edges = np.flatnonzero(np.diff(gold, prepend=False, append=False)).reshape(-1, 2)
        return [(a + b) // 2 for a, b in edges if b - a > 40 and games.lamp_is_lit(self.lab)]

    def click(self, place):
        x = wait_until(self.buttons, "a button")[place]
        self.click_at(x, self.pixel(0, BUTTONS_Y)[1])
        self.wait_for_dark()

    def click_at(self, x, y):
        command = ["xdotool", "mousemove", str(x), str(y), "click", "1"]
        subprocess.run(command, env=self.lab.env, check=True)

    def wait_for_dark(self, timeout=20):
        wait_until(lambda: not games.lamp_is_lit(self.lab), "the lamp to go out", timeout)

    def teach(self, seat, words):
        """Say `words`, which are first asked for in this order, and skip any others."""
        self.click(0)
        cards, said = [], []
        while wait_until(self.buttons, "a word to say") and not self._card_is_face_down():
            (left, top), (right, bottom) = self.pixel(-0.17, 0.09), self.pixel(0.17, 0.01)
            card = self.lab.screen[top:bottom, left:right].tobytes()
            cards += [card] * (card not in cards)
            if cards.index(card) >= len(words):
                self.click(-1)
                continue
            word = words[cards.index(card)]
            self.say(self.voice(seat, word, said.count(word) % TAUGHT_TAKES), 0.1)
            said.append(word)
            self._was_heard()

    def _was_heard(self):
        try:
            self.wait_for_dark(4)
        except AssertionError:
            return False
        return True

    def _card_is_face_down(self):
        x, y = self.pixel(0, 0.25)
        return hex_of(self.lab.screen[y, x]) == CARD_BACK

    def stored_move(self):
        """Return a list with the move that the game has made of this turn, once it has."""
        moves = json.loads((self.out / "replay.json").read_text(encoding="utf-8"))["moves"]
        return [move and Move(**move) for move in moves[len(self.match.moves) :]][:1]

    def choose(self, view, question):
        word = self.rng.choice(question.options)
        wait_until(self.buttons, f"the question {question}")
        if question.kind == "call" and question.seat == 0:
            self.say(self.sound(0, word), 0.15)
            if self._was_heard():
                return Move(word=word)
        self.click(question.options.index(word))
        return Move(word=word, by="key")

    def race(self, view, race):
        if not race.people:
            return None
        self.truth.append(self._answer(race))
        kind, seat, word = self.truth[-1]
        colors = list(self.match.deck.colors)

        def settled():
            # The screen first: a move is stored before the next question is drawn.
            buttons, stored = self.buttons(), self.stored_move()
            if buttons and not stored:
                self.questions += 1
                options = race.people if len(buttons) == len(race.people) + 1 else colors
                fact = word if options is colors else seat
                self.click(-1 if kind == "talk" else options.index(fact))
            return stored

        (move,) = wait_until(settled, f"the verdict on {self.truth[-1]}", 30)
        self.wait_for_dark()
        return move

    def _answer(self, race):
        kinds = ["one", "two", "wrong", "one", "key", "talk", "one", "one", "click", "one"]
        kind, word = kinds[len(self.truth) % len(kinds)], games.right_word(race)
        seat, colors = self.rng.choice(race.people), list(self.match.deck.colors)
        if race.card.is_mystery or (kind == "two" and len(race.people) == 1):
            kind = "one"
        if kind == "wrong":
            word = next(color for color in colors if color != word)
        sound = self.sound(seat, "anything" if kind == "talk" else word)
        second = self.sound(1 - seat, word)
        wait_until(lambda: games.lamp_is_lit(self.lab) and not self.buttons(), "the card")
        if kind in ("key", "click"):
            time.sleep(0.15)
            self.lab.press(self.keys[seat])
        if kind == "click":
            step = min(0.19, 1.64 / len(colors))
            x = (colors.index(word) - (len(colors) - 1) / 2) * step
            self.click_at(*self.pixel(x, BUTTONS_Y))
        else:
            self.say(sound, ANSWER_MS / 1000)
        if kind == "two":
            self.say(second, ANSWER_MS / 1000 + 0.15)
        return Truth(kind, seat, word)

    def show(self, view, event):
        pass
