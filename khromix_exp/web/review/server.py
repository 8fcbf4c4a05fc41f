"""What the review page may ask for."""

import re
from pathlib import Path

from pydantic import BaseModel

from khromix_exp.store.judgement import Judgement
from khromix_exp.web.review.media import for_page
from khromix_exp.web.review.queue import ReviewQueue
from khromix_exp.web.server import PageServer


class _Basis(BaseModel):
    version: int | None = None


class ReviewServer(PageServer):
    def __init__(self, queue: ReviewQueue, port: int = 0) -> None:
        super().__init__(Path(__file__).with_name("page"), port)
        self.queue = queue

    def answer(self, method: str, route: str, body: bytes) -> object:
        queue = self.queue
        name, _, number = route.partition("/")
        place = int(number) if re.fullmatch("[0-9]{1,9}", number) else None
        if number and (place is None or place >= len(queue.trials)):
            return None
        match method, name, place:
            case "GET", "state", None:
                return queue.state()
            case "GET", "agreement", None:
                return queue.agreement()
            case "GET", "trial", int(place):
                return queue.trial(place)
            case "GET", "sound", int(place):
                return for_page(queue.sound(place))
            case "POST", "reveal", int(place):
                return queue.reveal(place)
            case "POST", "decide", int(place):
                return queue.decide(
                    place,
                    Judgement.model_validate_json(body),
                    _Basis.model_validate_json(body).version,
                )
            case "POST", "undo", None:
                return queue.undo()
        return None
