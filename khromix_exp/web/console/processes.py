"""Starting other programs, with no terminal of their own."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from khromix_exp.errors import KhromixError


def child_settings(*, detached: bool = False) -> dict[str, Any]:
    """A detached child gets no Ctrl+C of ours, and goes on when our terminal closes."""
    env = {**os.environ, "PYTHONIOENCODING": "utf-8"}
    settings: dict[str, Any] = {"env": env, "stdin": subprocess.DEVNULL}
    if sys.platform == "win32":
        group = subprocess.CREATE_NEW_PROCESS_GROUP if detached else 0
        return settings | {"creationflags": subprocess.CREATE_NO_WINDOW | group}
    return settings | {"start_new_session": detached}


def run_module(module: str, *arguments: object, cwd: Path | None = None) -> str:
    """Run one of our modules to its end. Return what it printed, or raise what it complained of."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(
        command,
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        **child_settings(),
    )
    if done.returncode:
        _, ours, message = f"\n{done.stderr}".partition("\nError: ")
        last = done.stderr.strip().rpartition("\n")[2]
        raise KhromixError(message.strip() if ours else f"It stopped unexpectedly. {last}")
    return str(done.stdout)


def reveal(folder: Path) -> None:
    """Show a folder in the system's file manager."""
    with suppress(OSError):
        if sys.platform == "win32":
            return os.startfile(folder)
        opener = "open" if sys.platform == "darwin" else "xdg-open"
        if subprocess.call([opener, folder], **child_settings(detached=True)) == 0:
            return None
    raise KhromixError(f"No file manager opened. The folder is {folder}")
