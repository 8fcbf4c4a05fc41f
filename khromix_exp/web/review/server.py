"""The page's server. No part of an address is ever used as a path on disk."""

import os
import re
import secrets
import socketserver
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, Final

from pydantic import TypeAdapter, ValidationError

from khromix_exp.errors import KhromixError
from khromix_exp.store.judgement import Judgement
from khromix_exp.store.rows import explain
from khromix_exp.web.review.media import for_page
from khromix_exp.web.review.queue import ReviewQueue

_LOOPBACK: Final = "127.0.0.1"
_LARGEST_BODY: Final = 4096
_TYPES: Final = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_FILES: Final = {
    file.name: file for file in Path(__file__).with_name("page").iterdir() if file.suffix in _TYPES
}
_HEADERS: Final = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # A voice must not be left behind in the browser's cache.
    "Cache-Control": "no-store",
}
_ANY: Final[TypeAdapter[Any]] = TypeAdapter(Any)


class ReviewServer(socketserver.ThreadingTCPServer):
    """`url` holds a secret, which keeps out other users of this computer."""

    daemon_threads = True
    request_queue_size = 32
    # On Windows this option would let another program take the port while it is in use.
    allow_reuse_address = os.name != "nt"

    def __init__(self, queue: ReviewQueue, port: int = 0) -> None:
        try:
            super().__init__((_LOOPBACK, port), _Handler)
        except OSError as error:
            raise KhromixError(
                f"Cannot use --port {port}: {error.strerror}. Without --port, a free one is taken."
            ) from error
        self.queue, self.secret = queue, secrets.token_urlsafe(16)
        port = self.server_address[1]
        self.hosts = (f"{_LOOPBACK}:{port}", f"localhost:{port}")
        self.url = f"http://{self.hosts[0]}/{self.secret}/"


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 30

    def handle(self) -> None:
        # A browser may hang up at any moment.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        secret, slash, route = self.path.partition("?")[0][1:].partition("/")
        if not self._is_from_own_page():
            self._refuse(HTTPStatus.FORBIDDEN, "Requests from other sites are refused.")
        elif not (slash and secrets.compare_digest(secret.encode(), self.server.secret.encode())):
            self._refuse(HTTPStatus.FORBIDDEN, "Open the whole address that Khromix printed last.")
        elif self.command == "GET" and (file := _FILES.get(route or "index.html")):
            self._send(HTTPStatus.OK, _TYPES[file.suffix], file.read_bytes())
        else:
            self._call(route)

    do_POST = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal is for the rater."""

    def _is_from_own_page(self) -> bool:
        # Checking Host stops a site that has pointed its own name at this computer.
        host = self.headers["Host"]
        return (
            host in self.server.hosts
            and self.headers["Origin"] in (None, f"http://{host}")
            and self.headers["Sec-Fetch-Site"] in (None, "none", "same-origin")
        )

    def _call(self, route: str) -> None:
        try:
            answer = self._answer(route)
        except ValidationError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, explain(error))
        except KhromixError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        else:
            if answer is None:
                self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
            else:
                self._send(HTTPStatus.OK, "application/json", _ANY.dump_json(answer))

    def _answer(self, route: str) -> object:
        queue = self.server.queue
        body = self._body() if self.command == "POST" else b""
        name, _, number = route.partition("/")
        place = int(number) if re.fullmatch("[0-9]{1,9}", number) else None
        if number and (place is None or place >= len(queue.groups)):
            return None
        match self.command, name, place:
            case "GET", "state", None:
                return queue.state()
            case "GET", "agreement", None:
                return queue.agreement()
            case "GET", "sound", int(place):
                return for_page(queue.sound(place))
            case "POST", "reveal", int(place):
                return queue.reveal(place)
            case "POST", "decide", int(place):
                return queue.decide(place, Judgement.model_validate_json(body))
            case "POST", "undo", None:
                return queue.undo()
        return None

    def _body(self) -> bytes:
        length = self.headers["Content-Length"] or "0"
        if not re.fullmatch("[0-9]{1,9}", length) or int(length) > _LARGEST_BODY:
            raise KhromixError(f"A request may hold at most {_LARGEST_BODY} bytes.")
        body = self.rfile.read(int(length))
        if self.headers.get_content_type() != "application/json":
            raise KhromixError("A request must be application/json.")
        return body

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._send(status, "text/plain", message.encode(errors="replace"))

    def _send(self, status: HTTPStatus, kind: str, content: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
