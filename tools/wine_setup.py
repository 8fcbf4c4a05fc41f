"""The Windows builds of Python and of Khromix's libraries, under Debian's Wine 8.

Every workaround here is for a gap in Wine. The product has none of them.
"""

import os
import shutil
import subprocess
import sys
from importlib.metadata import Distribution, requires
from pathlib import Path

import run

# One letter of the Western code page, and some from outside it.
USER = "Zo\u00e9 \u041a\u043e\u0432\u0430\u0447"
MINGW = "x86_64-w64-mingw32-gcc"
NEEDS = {
    "wine": "apt-get install wine wine64",
    MINGW: "apt-get install gcc-mingw-w64-x86-64-win32",
    "micromamba": "see mamba.readthedocs.io",
    "uv": "pip install uv",
}
# Wine 8 lacks this library, which pydantic loads.
BCRYPT_PRIMITIVES = """
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *to, unsigned long long size)
{ return SystemFunction036(to, size); }
"""
SITECUSTOMIZE = """
import os, sys, types

def refuse(*args, **kwargs):
    raise OSError("Wine makes no links, yet reports success.")

os.symlink = refuse
ports = types.ModuleType("serial.tools.list_ports_windows")
ports.comports = lambda *args, **kwargs: []
sys.modules[ports.__name__] = ports
"""


def find(program: str) -> str:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return shutil.which(program, path=path) or sys.exit(f"No {program}: {NEEDS[program]}.")


def _draw_in_top_window(source: Path) -> None:
    """Under Xvfb, Wine never shows what OpenGL draws in a child window, as pyglet does."""
    text = source.read_text(encoding="utf-8")
    text = text.replace("GetDC(self._view_hwnd)", "GetDC(self._hwnd)")
    # uv's cache shares the old file.
    source.unlink()
    source.write_text(text.replace("WS_CHILD | WS_VISIBLE", "WS_CHILD"), encoding="utf-8")


class Windows:
    """A Wine prefix in `folder`, whose user has a checkout of Khromix in their own folder."""

    def __init__(self, folder: Path, env: dict[str, str]) -> None:
        self.prefix = folder.resolve() / "prefix"
        self.drive = self.prefix / "drive_c"
        self.home = self.drive / "users" / USER
        self.python, self.checkout = self.home / "python", self.home / "khromix"
        self.venv_python = self.checkout / ".venv/Scripts/python.exe"
        # Linux's own settings for Python and Khromix mean nothing in there.
        self.env = {k: v for k, v in env.items() if not k.startswith(("PYTHON", "KHROMIX", "TMP"))}
        self.env |= {
            "WINEPREFIX": str(self.prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe,mscoree,mshtml,winemenubuilder.exe=d",
            "WINEPATH": ";".join(map(self.name, (self.python, self.python / "Library/bin"))),
            "KHROMIX_VOSK_MODEL": self.name(self.home / "model"),
            "USER": USER,
            "LC_ALL": "C.UTF-8",
        }

    def name(self, path: Path) -> str:
        return "C:\\" + "\\".join(path.relative_to(self.drive).parts)

    def start(self, *command: object) -> "subprocess.Popen[str]":
        """Windows' Python starts only with pipes for its streams."""
        return subprocess.Popen(
            [find("wine"), *(self.name(c) if isinstance(c, Path) else str(c) for c in command)],
            cwd=self.home if self.home.exists() else None,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="cp1252",
            errors="replace",
        )

    def call(self, *command: object) -> str:
        with self.start(*command) as process:
            printed = process.communicate(timeout=900)[0]
        if process.returncode:
            raise RuntimeError(f"Exit code {process.returncode}:\n{printed}")
        return printed

    def khromix(self, *arguments: object) -> str:
        return self.call(self.python / "python.exe", self.checkout / "run.py", *arguments)

    def shut_down(self) -> None:
        """End every program of this prefix, and no other."""
        subprocess.run(["wineserver", "-k"], env=self.env, stderr=subprocess.DEVNULL)

    def set_up(self, model: Path) -> None:
        """Do what is not yet done, and take a fresh copy of the checkout."""
        if not self.home.exists():
            self.prefix.mkdir(parents=True, exist_ok=True)
            self.call("winecfg", "-v", "win10")
            # Wine's PulseAudio driver drops sound whenever it wakes late. Its ALSA driver does not.
            self.call("reg", "add", "HKCU\\Software\\Wine\\Drivers", "/v", "Audio", "/d", "alsa")
            library = self.drive / "windows/system32/bcryptprimitives.dll"
            build = [find(MINGW), "-shared", "-o", library, "-x", "c", "-", "-ladvapi32"]
            subprocess.run(build, input=BCRYPT_PRIMITIVES.encode(), check=True)
        for link in filter(Path.is_symlink, list(self.home.iterdir())):
            # Wine links the desktop and the like to Linux's home folder, which here is temporary.
            link.unlink()
            link.mkdir()
        if not self.python.exists():
            conda = [find("micromamba"), "create", "-qy", "--platform", "win-64", "-c"]
            made = self.prefix.with_name("python")
            subprocess.run([*conda, "conda-forge", "-p", made, "python=3.11"], check=True)
            # To Windows, lib and Lib are one folder.
            shutil.rmtree(made / "lib", ignore_errors=True)
            made.rename(self.python)
        shutil.copytree(model, self.home / "model", dirs_exist_ok=True)
        for part in ("khromix_exp", "configs"):
            shutil.rmtree(self.checkout / part, ignore_errors=True)
            shutil.copytree(run.ROOT / part, self.checkout / part)
        for part in ("run.py", "pyproject.toml", "constraints.txt", "README.md", "LICENSE"):
            shutil.copy(run.ROOT / part, self.checkout)
        if not self.venv_python.exists():
            venv = self.checkout / ".venv"
            self.call(self.python / "python.exe", "-m", "venv", "--without-pip", venv)
        self._install()

    def _install(self) -> None:
        """Install what run.py would. uv does it from outside, many times faster than pip inside."""
        packages = self.checkout / ".venv/Lib/site-packages"
        uv = [find("uv"), "pip", "install", "-q", "--target", packages, "-c", "constraints.txt"]
        uv += ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", "3.11"]
        uv += ["--python", sys.executable]
        subprocess.run([*uv, "--no-deps", "psychopy", "-e", "."], cwd=self.checkout, check=True)
        (own,) = Distribution.discover(name="khromix-exp", path=[str(packages)])
        wanted = run.needed([*(own.requires or ()), *(requires("psychopy") or ())], False)
        subprocess.run([*uv, *wanted], cwd=self.checkout, check=True)
        _draw_in_top_window(packages / "pyglet/window/win32/__init__.py")
        (packages / "sitecustomize.py").write_text(SITECUSTOMIZE)
        finish = "import run; run.make_link_relative(); run.STAMP.write_text(run.stamp_for(False))"
        self.call(self.python / "python.exe", "-c", f"import os; os.chdir('khromix'); {finish}")
