import random

import pytest

from khromix_exp import KhromixError
from khromix_exp.chroma import Position
from khromix_exp.games.chroma import notation
from khromix_exp.games.chroma.match import Match
from tests.chroma.plain import Plain

GAME = Position(4, "players", (1, 5, 9))


def match_of(folder, moves, level=None, seat="second", side=5):
    return Match(Position(side, "printed", moves), level, seat, folder, random.Random(1))


@pytest.mark.parametrize(
    ("level", "seat", "moves", "left"),
    [
        (None, "second", (1, 2, 3, 4), (1, 2, 3)),
        ("easy", "second", (1, 2, 3, 4), (1, 2)),
        ("easy", "second", (1, 2, 3), (1, 2)),
        ("easy", "first", (1, 2, 3), (1,)),
    ],
)
def test_undo_returns_to_a_persons_turn(tmp_path, level, seat, moves, left):
    match = match_of(tmp_path, moves, level, seat)
    match.undo()
    assert match.position.moves == left


def test_the_computers_opening_move_cannot_be_undone(tmp_path):
    with pytest.raises(KhromixError, match="no move to take back"):
        match_of(tmp_path, (1,), "easy", "first").undo()


def test_a_hint_says_whether_it_is_a_proof(tmp_path):
    cell, text = match_of(tmp_path, (1,), side=4).hint()
    assert Plain(4, "printed").winner((1, cell)) == "second"
    assert f"Cell {cell} wins" in text
    assert "Every move loses" in match_of(tmp_path, (), side=4).hint()[1]
    assert "a guess, not a proof" in match_of(tmp_path, (), side=6).hint()[1]


def test_no_game_is_lost_or_overwritten(tmp_path):
    match = match_of(tmp_path, (1, 2))
    match.save()
    match.place(3)
    with pytest.raises(KhromixError, match="Cannot save"):
        match.save(tmp_path / "game-1.txt")
    assert "game-2.txt" in match.restart()
    match.load(tmp_path / "game-1.txt")
    assert match.position.moves == (1, 2)
    match.load(tmp_path / "game-2.txt")
    assert match.position.moves == (1, 2, 3)
    assert len(notation.saved_games(tmp_path)) == 2


@pytest.mark.parametrize(
    "content",
    [
        b"# A game of Chroma\nside: 4\norder: players\nmoves: 1,5,9\n",
        "Side = 4\r\nOrder: Players \r\n\r\nMoves: 1; 5\r\n9, # good\r\n".encode("utf-16"),
        b"\xef\xbb\xbfmoves: 1 5 9\rside: 4\rorder: players",
    ],
)
def test_a_game_opens_as_people_save_it(tmp_path, content):
    (tmp_path / "game.txt").write_bytes(content)
    assert notation.load(tmp_path / "game.txt", Position()) == GAME


def test_bare_moves_take_the_board_in_use(tmp_path):
    (tmp_path / "game.txt").write_text("1\n5\n9\n")
    assert notation.load(tmp_path / "game.txt", Position(4, "players")) == GAME


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no moves"),
        ("side: five\nmoves: 1", "side is 'five'; it may be 2 to 6"),
        ("moves: 1\nmoves: 2", "gives moves twice"),
        ("moves: 1.5", "moves has '1.5'"),
        ("moves: 1,1", "Move 2 is illegal"),
    ],
)
def test_a_bad_file_is_named_and_changes_nothing(tmp_path, text, message):
    (tmp_path / "bad.txt").write_text(text)
    match = match_of(tmp_path, (1, 2))
    with pytest.raises(KhromixError, match=f"bad.txt.*{message}"):
        match.load(tmp_path / "bad.txt")
    assert match.position.moves == (1, 2)
