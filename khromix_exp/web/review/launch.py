"""Opening what the user named, and serving it."""

import warnings
from pathlib import Path

from khromix_exp.store.layout import SessionFolder
from khromix_exp.store.reader import find_sessions
from khromix_exp.store.recordings import open_with_audio
from khromix_exp.web.review.items import Batch
from khromix_exp.web.review.queue import ReviewQueue
from khromix_exp.web.review.server import ReviewServer
from khromix_exp.web.review.sessions import open_session
from khromix_exp.web.review.transcripts import open_transcript


def open_batches(path: Path, channel: int | None = None) -> list[Batch]:
    """Open a `transcribe` result, a session, or every session below a folder."""
    if path.is_file() and not SessionFolder.find(path):
        batches = [open_transcript(path, channel)]
    else:
        batches = open_with_audio(find_sessions([path]), open_session)
    for batch in batches:
        if strays := batch.log.reviews().keys() - {item.key for item in batch.items}:
            warnings.warn(
                f"{batch.log.path} has decisions on trials that are not listed here, such as "
                f"{min(strays)!r}. They stay in that file.",
                stacklevel=2,
            )
        if outdated := batch.log.outdated():
            warnings.warn(
                f"{batch.log.path}: {len(outdated)} of the trials were decided on a recording that "
                "has since been replaced. Those decisions do not count.",
                stacklevel=2,
            )
    return batches


def serve(queue: ReviewQueue, port: int, open_browser: bool) -> None:
    """Return at Ctrl+C."""
    ReviewServer(queue, port).serve("Each decision is saved at once. Ctrl+C ends.", open_browser)
    queue.close()
