"""Scoring many files at once."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Final, TypeVar

_QUEUED_PER_JOB: Final = 4

_Done = TypeVar("_Done")


def usable_cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


def run_all(tasks: Iterable[Callable[[], _Done]], jobs: int) -> Iterator[_Done]:
    """Yield the results in the order of `tasks`, holding only a few at a time.

    Threads, not processes: Vosk lets go of the interpreter, and one model in memory serves all.
    """
    pool = ThreadPoolExecutor(jobs, "khromix-transcribe")
    queue: deque[Future[_Done]] = deque()
    try:
        for task in tasks:
            queue.append(pool.submit(task))
            if len(queue) > jobs * _QUEUED_PER_JOB:
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
