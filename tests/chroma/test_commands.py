import os
import subprocess
import sys

import pytest

from tests.chroma.plain import Plain
from tests.support.lab import ROOT


@pytest.fixture
def chroma(tmp_path):
    """Runs `khromix chroma` with no display, in an empty folder."""

    def run(line, typed="", python=()):
        env = {**os.environ, "DISPLAY": "", "PYTHONPATH": str(ROOT)}
        command = [sys.executable, *python, "-m", "khromix_exp", "chroma", *line.split()]
        return subprocess.run(
            command, input=typed, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=120
        )

    return run


@pytest.mark.parametrize(
    ("line", "last"),
    [
        ("perft --side 4 --order players --depth 7", "158226"),
        ("solve --side 4", "winner: second"),
        ("solve --side 2 --moves 1,2,3,4", "winner: second"),
        ("play --text --side 2 --moves 1,2,3 --opponent easy", "winner: second"),
    ],
)
def test_the_last_line_needs_no_display_or_psychopy(chroma, line, last):
    done = chroma(line, python=["-X", "importtime"])
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, last)
    assert "khromix_exp.games.chroma.rules" in done.stderr
    assert "psychopy" not in done.stderr


def test_solve_names_a_winning_move(chroma):
    *_, move, winner = chroma("solve --side 4 --moves 5").stdout.splitlines()
    assert winner == "winner: second"
    assert Plain(4, "printed").winner((5, int(move.removeprefix("winning move: ")))) == "second"


def test_solve_reports_progress_and_admits_running_out(chroma):
    done = chroma("solve --side 6 --seconds 2.1")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (3, "winner: unknown")
    assert "ran out before a proof" in done.stdout
    assert "0 of 21 moves proved to lose" in done.stderr


def test_a_game_in_the_terminal(chroma):
    typed = "1\n1\n4\nwhat\n2\nsave my game.txt\nundo\nhint\nload my game.txt\n3\n4\n1\nquit\n"
    said = chroma("play --text --side 2 --opponent human", typed).stdout
    for line in (
        "Cell 1 already holds a red cube.",
        "Cell 4 is not ready: its supports 2 and 3 are empty.",
        "Saved as my game.txt.",
        "Took back cell 2.",
        "wins, with best play.",
        "Second player wins: no place for white",
        "The game is over.",
    ):
        assert line in said
    assert said.endswith("--side 2 --order printed --moves 1,2,3,4\nwinner: second\n")


def test_a_saved_game_can_be_solved_and_continued(chroma):
    chroma("play --text --side 3 --opponent human", "1\n2\nsave\n")
    saved = "--load data/chroma/game-1.txt"
    assert chroma(f"perft {saved} --moves 3 --depth 1").stdout == "4\n"
    assert "has side 3, not 5" in chroma(f"solve {saved} --side 5").stderr


def test_pack_prints_a_game_that_fills_the_board(chroma):
    said = chroma("pack --text --order players").stdout
    assert "56 cubes: 14 red, 14 green, 14 blue, 14 white." in said
    board, _ = Plain(6, "players").after([int(cell) for cell in said.split()[-1].split(",")])
    assert all(f"{color}{cell}" in said.split() for cell, color in enumerate(board, 1))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve --side 7", "side is 7; it may be 2 to 6"),
        ("solve --moves 1,x", "moves has 'x'"),
        (
            "solve --moves 1,2,3,15,4",
            "Move 5 is illegal. Cell 4 cannot take white: its neighbour 2",
        ),
        ("solve --seconds nan", "seconds is nan"),
        ("solve --load gone.txt", "Cannot read gone.txt"),
        ("perft --depth -1", "depth is -1"),
    ],
)
def test_a_mistake_gets_one_message(chroma, line, message):
    done = chroma(line)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert message in done.stderr
