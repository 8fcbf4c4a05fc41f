"""All that the console can do. It runs one session, or one chore, at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from khromix_exp.design.info_fields import check_info
from khromix_exp.design.loading import load_config
from khromix_exp.errors import KhromixError
from khromix_exp.rig.devices import same_microphone
from khromix_exp.store.info import read_info
from khromix_exp.store.layout import SessionFolder, check_participant
from khromix_exp.web.console import chores, memory, studies
from khromix_exp.web.console.link import Command, Link, Request
from khromix_exp.web.console.meter import Meter
from khromix_exp.web.console.sessions import list_sessions, session_folders, standing
from khromix_exp.web.console.studies import Study


class Desk:
    """`model` and `recogniser` override every study's own."""

    def __init__(self, lab: Path, model: Path | None = None, recogniser: str | None = None) -> None:
        self.lab, self.private = lab, memory.private_folder(lab)
        self.choices = memory.recall(self.private)
        self.meter = Meter()
        self.chore = ""
        self._model, self._recogniser = model, recogniser
        self._link = Link.latest(self.private)
        self._turn = threading.RLock()
        if self._link:
            request = self._link.request()
            # The buttons of its summary must reach that session, and no other of its id.
            self.choose({"study": request.study, "rehearsal": request.rehearsal})

    def study(self) -> Study:
        found = studies.find_studies(self.lab)
        # Only a first choice is made for the user: a study that has gone is not replaced.
        study = found.get(self.choices.study or next(iter(found), ""))
        if study is None:
            raise KhromixError("Choose a study first.")
        return study.rehearsed() if self.choices.rehearsal else study

    def state(self) -> dict[str, Any]:
        state: dict[str, Any] = {
            "folder": str(self.lab),
            "studies": list(studies.find_studies(self.lab)),
            "presets": studies.presets(),
            "choices": self.choices,
            "sessions": [],
        }
        try:
            study = self.study()
        except KhromixError:
            return state
        return state | {
            "study": studies.describe(study),
            # On Windows, a file that is being read cannot be replaced by the session.
            "sessions": [] if self.is_running() else list_sessions(study.data),
            "next_participant": studies.next_participant(study.data),
            "check": chores.last_check(study),
        }

    def choose(self, changes: dict[str, Any]) -> None:
        with self._turn:
            self.choices = memory.Choices.model_validate(self.choices.model_dump() | changes)
            memory.remember(self.private, self.choices)

    def equipment(self) -> dict[str, Any]:
        found: dict[str, Any] = {"screens": chores.screens(), "microphones": []}
        with self._turn:
            self._refuse_if_busy()
            try:
                return found | {"microphones": self.meter.microphones(self.choices.mic)}
            except KhromixError as error:
                return found | {"problem": str(error)}

    def level(self) -> dict[str, Any]:
        with self._turn:
            return {} if self.chore or self.is_running() else self.meter.level(self.choices.mic)

    @contextmanager
    def doing(self, chore: str) -> Iterator[Study]:
        """A session needs the microphone and the processor to itself."""
        with self._turn:
            self._refuse_if_busy()
            study = self.study()
            self.meter.release()
            self.chore = chore
        try:
            yield study
        finally:
            self.chore = ""

    def keys(self, study: Study, key: str) -> list[str]:
        """Return the session with a key, or with none all of them."""
        found = [own for own in session_folders(study.data) if key in ("", own)]
        if not found:
            raise KhromixError(f"There is no session {key}." if key else "There is no session yet.")
        return found

    def start(self, participant: str, session: int, info: dict[str, str]) -> None:
        with self.doing("start") as study:
            participant = check_participant(participant.strip())
            fields = load_config(study.config).info
            if info and not fields:
                raise KhromixError("This study declares no fields for its participants.")
            if SessionFolder.of(study.data, participant, session).path.exists():
                raise KhromixError(
                    f"Participant {participant} already has a session {session}, and none is ever "
                    "overwritten. Resume it under Sessions, or use another number or id."
                )
            self._launch(study, participant, session, info=check_info(info, fields))

    def resume(self, key: str, any_microphone: bool) -> str | None:
        """Return a doubt instead, if the user has to settle one first."""
        with self.doing("start") as study:
            stored = read_info(SessionFolder(study.data / self.keys(study, key)[0]))
            last = stored["runs"][-1]
            was, mic = (last.get("microphone") or {}).get("name"), self.choices.mic
            spoken = was and mic and not stored["simulated"]
            if spoken and not (any_microphone or same_microphone(was, mic)):
                return (
                    f"This session used the microphone {was!r}, and {mic!r} is chosen now. "
                    "Another microphone has another delay, which shifts the reaction times."
                )
            self._launch(
                study,
                stored["participant"],
                stored["session"],
                resume=True,
                simulate=stored["simulated"],
                recogniser=None,
            )
        return None

    def is_running(self) -> bool:
        with self._turn:
            return self._link is not None and self._link.is_running()

    def live(self, run: str, offset: int) -> dict[str, Any]:
        """What has happened since a page last asked. A page that knows another run gets it all."""
        with self._turn:
            if (link := self._link) is None or not link.request_file.exists():
                return {"run": "", "chore": self.chore}
            running, request = link.is_running(), link.request()
            events, offset = link.events(offset if run == link.folder.name else 0)
        folder = SessionFolder.of(request.out, request.participant, request.session).path
        return {
            "run": link.folder.name,
            "chore": self.chore,
            "request": request,
            "running": running,
            "events": events,
            "offset": offset,
            "standing": standing(folder) if not running and folder.exists() else None,
        }

    def command(self, command: Command) -> None:
        with self._turn:
            if not (self._link and self._link.is_running()):
                raise KhromixError("No session is running.")
            self._link.send(command)

    def dismiss(self) -> None:
        """Take an ended session off the page."""
        with self._turn:
            if self._link and not self._link.is_running():
                self._link.discard()
                self._link = None

    def _launch(self, study: Study, participant: str, session: int, **details: Any) -> None:
        choices = self.choices
        settings = {
            "info": {},
            "resume": False,
            "simulate": choices.rehearsal,
            "mic": choices.mic or None,
            "model": self._model,
            "recogniser": self._recogniser,
            **choices.model_dump(include={"screen", "photodiode", "unattended", "rehearsal"}),
            **details,
        }
        place: dict[str, Any] = {"study": study.name, "config": study.config, "out": study.data}
        with self._turn:
            request = Request(participant=participant, session=session, **place, **settings)
            self._link = Link.launch(self.private, request)

    def _refuse_if_busy(self) -> None:
        if self.is_running():
            raise KhromixError("A session is running. Wait until it has ended.")
        if self.chore:
            raise KhromixError(f"Wait a moment: the {self.chore} is not finished.")
