"""What the console's page may ask for."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

import filelock
from pydantic import BaseModel, ConfigDict, Field

from khromix_exp.errors import KhromixError, trying_to
from khromix_exp.web.console import chores
from khromix_exp.web.console.desk import Desk
from khromix_exp.web.console.link import Command
from khromix_exp.web.console.processes import reveal
from khromix_exp.web.console.studies import new_study
from khromix_exp.web.review.launch import open_batches
from khromix_exp.web.review.queue import ReviewQueue, check_rater
from khromix_exp.web.review.server import ReviewServer
from khromix_exp.web.server import PageServer, Reply, show_in_browser

_REPORT_POLICY: Final = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"
)


class Asked(BaseModel):
    """Every route's arguments. `key` names a session; empty, it stands for the whole study."""

    model_config = ConfigDict(extra="forbid")

    choices: dict[str, Any] = {}
    name: str = ""
    preset: str = ""
    participant: str = ""
    session: int = Field(default=1, ge=1, le=9999)
    info: dict[str, str] = {}
    key: str = ""
    any_microphone: bool = False
    form: chores.Form = "csv"
    command: Command = "pause"
    run: str = ""
    offset: int = Field(default=0, ge=0, le=2**40)


class ConsoleServer(PageServer):
    largest_body = 65_536

    def __init__(self, desk: Desk, port: int = 0) -> None:
        self.desk = desk
        self._reports: dict[str, Path] = {}
        self._review: ReviewServer | None = None
        super().__init__(Path(__file__).with_name("page"), port)

    def answer(self, method: str, route: str, body: bytes) -> object:
        try:
            if method == "GET":
                report = self._reports.get(route)
                return report and Reply("text/html", report.read_bytes(), _REPORT_POLICY)
            return self._act(route, Asked.model_validate_json(body or b"{}"))
        except OSError as error:
            raise KhromixError(f"Cannot use {error.filename}: {error.strerror}.") from error

    def service_actions(self) -> None:
        self.desk.meter.release_if_unwatched()

    def server_close(self) -> None:
        super().server_close()
        self._end_review()
        self.desk.meter.release()

    def _act(self, route: str, asked: Asked) -> object:
        desk = self.desk
        match route:
            case "state":
                return desk.state()
            case "equipment":
                return desk.equipment()
            case "level":
                return desk.level()
            case "live":
                return desk.live(asked.run, asked.offset)
            case "choose":
                desk.choose(asked.choices)
            case "new":
                desk.choose({"study": new_study(desk.lab, asked.name, asked.preset)})
            case "reveal":
                reveal(desk.study().folder)
            case "check":
                with desk.doing("equipment check") as study:
                    chores.check(study, desk.choices)
            case "start":
                desk.start(asked.participant, asked.session, asked.info)
            case "resume":
                return {"doubt": desk.resume(asked.key, asked.any_microphone)}
            case "command":
                desk.command(asked.command)
            case "dismiss":
                desk.dismiss()
            case "report" | "export" | "review":
                return self._use_sessions(route, asked)
            case "quit":
                desk.dismiss()
                threading.Timer(0.2, self.shutdown).start()
            case _:
                return None
        return {}

    def _use_sessions(self, chore: str, asked: Asked) -> dict[str, str]:
        with self.desk.doing(chore) as study:
            keys, name = self.desk.keys(study, asked.key), asked.key.replace("/", "_") or "all"
            if chore == "export":
                return {"path": str(chores.export(study, keys, name, asked.form))}
            if chore == "review":
                return {"address": self._start_review(study.data / asked.key)}
            address = f"report-{len(self._reports) + 1}"
            self._reports[address] = chores.report(study, keys, name)
            return {"address": address}

    def _start_review(self, path: Path) -> str:
        rater = check_rater(self.desk.choices.rater or "unnamed")
        self._end_review()
        queue = ReviewQueue(open_batches(path), rater)
        if not queue.groups:
            raise KhromixError("There is nothing to listen to.")
        self._review = ReviewServer(queue)
        threading.Thread(target=self._review.serve_forever, daemon=True).start()
        return self._review.url

    def _end_review(self) -> None:
        review, self._review = self._review, None
        if review:
            review.shutdown()
            review.server_close()
            review.queue.close()


def open_console(desk: Desk, port: int, open_browser: bool) -> None:
    """Serve until Ctrl+C or the page's Quit. A folder has one console, which is shown again."""
    address, lock = desk.private / "address", filelock.FileLock(desk.private / "console-lock")
    with suppress(filelock.Timeout), lock.acquire(timeout=0):
        server = ConsoleServer(desk, port)
        with trying_to("write", address):
            address.write_text(server.url, encoding="utf-8")
        server.serve("Ctrl+C ends the console. A session that is running goes on.", open_browser)
        return
    with trying_to("read", address):
        url = address.read_text(encoding="utf-8")
    print(f"Open {url}\nThe console of {desk.lab} was running already.")
    if open_browser:
        show_in_browser(url)
