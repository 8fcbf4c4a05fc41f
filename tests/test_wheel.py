import subprocess
import sys
import zipfile

import pytest

from tests.support.lab import ROOT


@pytest.mark.slow
def test_the_wheel_holds_all_that_it_needs_away_from_the_checkout(tmp_path):
    pip = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT]
    subprocess.run(pip, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    ours = [path for path in (ROOT / "khromix_exp").rglob("*.*") if path.suffix != ".pyc"]
    assert [path for path in ours if not (site / path.relative_to(ROOT)).exists()] == []
    script = (
        "from khromix_exp.design.loading import load_config, preset_path\n"
        "print(preset_path('quick'), load_config('quick').practice)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=site, capture_output=True, text=True)
    assert done.stdout.startswith(str(site)) and "trials=6" in done.stdout, done.stderr
