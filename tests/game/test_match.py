"""Whole games with no window."""

import random
from itertools import pairwise

import pytest

from khromix_exp.games.khromix.bots import SLOWNESS
from khromix_exp.games.khromix.events import Called, Judged, Move, Paid, Used
from khromix_exp.games.khromix.summary import clock_ms, own_figures
from tests.support import games
from tests.support.games import Player, new_match, played, right_word

GAMES = 500
YOU = 0


class Ledger:
    """A random player, who moves plain lists of cards as each event says and checks the table."""

    def __init__(self, match):
        self.match, self.rng = match, random.Random(match.setup.seed)
        self.active = [list(player.active) for player in match.state.players]
        self.winnings, self.centre = [[] for _ in self.active], []

    def choose(self, view, question):
        return Move(word=self.rng.choice(question.options))

    def race(self, view, race):
        if not race.people or self.rng.random() < 0.2:
            return None
        word = right_word(race) if self.rng.random() < 0.7 else "red"
        return Move(
            word=word, rt_ms=self.rng.randrange(200, 1500), seat=self.rng.choice(race.people)
        )

    def show(self, view, event):
        match event:
            case Called():
                assert all(self.active)
                return
            case Judged(caller=caller, answers=answers):
                self.centre.insert(0, self.active[caller].pop(0))
                if answers and event.race.card == self.centre[0] and event.taken:
                    self.winnings[answers[0].seat][:0], self.centre = self.centre, []
            case Paid(seat, pile):
                self.centre.insert(0, getattr(self, pile)[seat].pop(0))
            case Used(seat, card, target) if card.ability == "swap" and target is not None:
                mine, theirs = self.winnings[seat], self.active[target]
                mine[0], theirs[0] = theirs[0], mine[0]
        state = self.match.state
        piles = [*(p.active for p in state.players), *(p.winnings for p in state.players)]
        assert [*map(list, piles), list(state.centre)] == [
            *self.active,
            *self.winnings,
            self.centre,
        ]
        everywhere = [card.number for pile in (*piles, state.centre, state.aside) for card in pile]
        assert sorted(everywhere) == list(range(60))


@pytest.mark.slow
def test_every_card_is_accounted_for_in_order_and_every_game_ends():
    abilities = set()
    for seed in range(GAMES):
        players = 2 + seed % 5
        people = tuple("ABCDEF"[: 1 + seed // 5 % players])
        match = new_match(seed, players, list(SLOWNESS)[seed % 4], people=people)
        ledger = Ledger(match)
        match.play(ledger)
        assert match.is_over
        assert not all(ledger.active)
        assert len(match.races) <= 60
        abilities |= {
            event.card.ability
            for _, event in match.events
            if isinstance(event, Used) and event.target is not None
        }
    assert abilities == {"see", "swap", "pass", "inverse"}


def test_a_seed_fixes_the_game():
    assert played(seed=5).events == played(seed=5).events != played(seed=6).events


@pytest.mark.parametrize(("lead_ms", "wins"), [(1, True), (0, True), (-1, False)])
def test_the_first_to_start_wins_and_a_dead_heat_goes_to_the_player(lead_ms, wins):
    player = Player(lambda race: Move(word=right_word(race), rt_ms=race.rivals[0].rt_ms - lead_ms))
    races = [judged for judged in played(player).races if judged.move]
    assert {judged.answers[0].seat == YOU for judged in races} == {wins}
    assert {judged.margin_ms for judged in races if judged.answers[0].seat == YOU} <= {lead_ms}


def test_any_answer_wins_a_mystery_card_and_a_bot_asks_a_question():
    player = Player(lambda race: Move(word="chair", rt_ms=101))
    races = [judged for seed in range(5) for judged in played(player, seed=seed).races]
    mine = [judged for judged in races if judged.move]
    assert {(j.race.card.is_mystery, j.taken > 0) for j in mine} == {(True, True), (False, False)}
    assert all(judged.race.question for judged in mine if judged.race.card.is_mystery)


def test_the_player_asks_the_question_on_their_own_mystery_cards():
    player = Player()
    races = [judged for seed in range(5) for judged in played(player, seed=seed).races]
    own = sum(judged.race.card.is_mystery and judged.caller == YOU for judged in races)
    assert sum(getattr(prompt, "kind", "") == "ask" for prompt, _ in player.turns) == own > 0


def test_the_player_starts_the_first_game_and_the_winner_the_next():
    match = played(Player(lambda race: None))
    scores = [player.score for player in match.state.players]
    assert match.events[0][1].seat == YOU
    assert match.rematch().state.caller == scores.index(max(scores)) != YOU


def test_a_time_trial_is_the_whole_deck_and_a_miss_costs_three_seconds():
    moves = iter([None, "wrong", *["right"] * 58])

    def answer(race):
        kind = next(moves)
        return kind and Move(word=right_word(race) if kind == "right" else "chair", rt_ms=500)

    match = played(Player(answer), players=1)
    assert not match.races[1].race.card.is_mystery
    assert clock_ms(match.races) == (4_000 + 3_000) + (500 + 3_000) + 58 * 500
    assert len(match.state.players[YOU].winnings) == 60
    assert {a.race.call != b.race.call for a, b in pairwise(match.races)} == {True, False}


def planted(race):
    conflict = race.card.word != race.card.ink
    rt_ms = 600 + 120 * conflict if race.call == "color" else 500 + 15 * conflict
    return Move(word=right_word(race), rt_ms=rt_ms)


def test_matching_cards_give_the_players_stroop_effect():
    color, name = own_figures(played(Player(planted), players=1, matching=True).races)
    assert color.startswith("COLOR: Stroop effect +120 ms (720 ms on ")
    assert name.startswith("NAME: reverse Stroop effect +15 ms (515 ms on ")


def test_the_plain_deck_gives_times_and_claims_no_effect():
    color, name = own_figures(games.played(Player(planted)).races)
    assert color.startswith("COLOR: mean 720 ms over ")
    assert name.startswith("NAME: mean 515 ms over ")
