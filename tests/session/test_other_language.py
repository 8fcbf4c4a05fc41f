import json

import pandas as pd

from tests.support.framebuffer import word_ink
from tests.support.lab import khromix, wait_until

ARABIC_KEYS = """
language = "ar"
response = { mode = "keys", keys = { "أحمر" = "d", "أخضر" = "f", "أزرق" = "j", "أصفر" = "k" } }
practice = { trials = 0 }
timing = { fixation_ms = 100, cue_ms = 100, deadline_ms = 10000 }
"""


def test_an_arabic_session_of_a_participant_with_a_hindi_id(lab, study, tmp_path):
    command = study.command("color أحمر أزرق", settings=ARABIC_KEYS)
    command[command.index("--participant") + 1] = "प्रिया-०७"
    session = lab.start_khromix(*command, "--info", "name=山田\u3000太郎")
    wait_until(lab.card_is_up, "a card")
    assert wait_until(lambda: word_ink(lab.screen), "its word") == "#3080ff"
    lab.press("j")
    assert "Saved 1 of 1" in session.stdout.read() and session.wait() == 0

    folder = tmp_path / "sub-प्रिया-०७" / "ses-1"
    trial = pd.read_csv(folder / "trials.csv").iloc[0]
    assert (trial.participant, trial.response, trial.correct) == ("प्रिया-०७", "أزرق", 1)
    stored = json.dumps(json.loads((folder / "session.json").read_bytes()), ensure_ascii=False)
    assert '"font": "DejaVu Sans"' in stored and '"file": "DejaVuSans-Bold.ttf"' in stored
    assert "山田\u3000太郎" in stored


def test_a_letter_that_no_font_has_stops_design(tmp_path):
    (tmp_path / "study.toml").write_text('texts.right = "Good \\uE123"')
    done = khromix("design", tmp_path / "study.toml")
    assert done.returncode and "U+E123" in done.stderr and not done.stdout
