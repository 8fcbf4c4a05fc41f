"""Playing the card game in tests: with no window, and through the lab."""

import csv
import json
import pickle
import subprocess
import sys

import numpy as np

from khromix_exp.games.khromix.bots import SLOWNESS
from khromix_exp.games.khromix.deck import STANDARD_DECK, load_deck
from khromix_exp.games.khromix.events import Move, Setup
from khromix_exp.games.khromix.match import Match
from tests.support import game_robot
from tests.support.lab import ROOT, clip, read_sound, wait_until

DECK = load_deck()


def new_match(seed=1, players=4, level="medium", deck=DECK, **more):
    setup = Setup(seed=seed, players=players, level=level, slowness=SLOWNESS[level], **more)
    return Match(setup, deck)


def short_deck(path, cards, mystery=0):
    """Write a deck file with the first `cards` colour cards of the standard one."""
    lines = STANDARD_DECK.read_text().splitlines(keepends=True)
    dropped = [line for line in lines if "{ word" in line][cards:]
    text = "".join(line for line in lines if line not in dropped)
    path.write_text(text.replace("mystery_cards = 4", f"mystery_cards = {mystery}"))
    return path


def right_word(race):
    return "anything" if race.card.is_mystery else race.card.answer_to(race.call)


class Player:
    """A seat with no window. `answer` makes a Move of a race; choices go round their options."""

    def __init__(self, answer=lambda race: Move(word=right_word(race), rt_ms=800)):
        self.answer = answer
        self.turns = []

    def choose(self, view, question):
        asked = sum(getattr(prompt, "kind", "") == question.kind for prompt, _ in self.turns)
        self.turns.append((question, Move(word=question.options[asked % len(question.options)])))
        return self.turns[-1][1]

    def race(self, view, race):
        if not race.player_races:
            return None
        self.turns.append((race, self.answer(race)))
        return self.turns[-1][1]

    def show(self, view, event):
        pass


def played(player=None, **setup):
    match = new_match(**setup)
    match.play(player or Player())
    return match


def spoken(word, rate=game_robot.RATE):
    """The simulated player's voice, from the first sample on."""
    word = "cup" if word == "anything" else word
    command = ROOT / "khromix_exp" / "games" / "khromix" / "clips" / "player" / f"{word}.flac"
    return read_sound(command, rate) if command.exists() else clip(word, rate)


def cough(rate=game_robot.RATE):
    """A synthetic burst of noise, as loud as a word."""
    times = np.arange(round(0.18 * rate)) / rate
    noise = np.convolve(np.random.default_rng(0).normal(0, 0.5, len(times)), np.ones(8) / 8, "same")
    return (noise * np.exp(-times / 0.05)).astype(np.float32)


def seat_game_robot(lab, sounds, lag_s=None):
    """`sounds` lists (start, samples) for each lamp. `lag_s` feeds the game's sound back."""
    lab.plug_in_microphone()
    load = ["pactl", "load-module", "module-null-sink", f"sink_name={game_robot.SINK}"]
    wait_until(
        lambda: not subprocess.run(load, env=lab.env, capture_output=True).returncode, "sink"
    )
    (lab.folder / "script").write_bytes(pickle.dumps({"sounds": sounds, "lag_s": lag_s}))
    files = [lab.folder / name for name in ("script", "Xvfb_screen0", "mic", "log")]
    robot = lab.start([sys.executable, "-m", game_robot.__name__, *files], None, cwd=ROOT)
    wait_until(files[-1].exists, "the robot")
    return robot


def lamp_is_lit(lab):
    return lab.screen[-20, 20].min() == 255


def read_game(folder):
    """Return a game's result and the rows of its log."""
    with (folder / "log.csv").open(newline="", encoding="utf-8") as log:
        return json.loads((folder / "result.json").read_text()), list(csv.DictReader(log))
