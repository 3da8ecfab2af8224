"""Run work on this machine's cores, in order, and say how far it has come."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

from splitcli.partitions.machine import usable_cores

T = TypeVar("T")
U = TypeVar("U")

JOBS: ContextVar[int | None] = ContextVar("jobs", default=None)
# Told the stage, the steps done and the steps in all, if known.
PROGRESS: ContextVar[Callable[[str, int, int | None], None] | None] = ContextVar(
    "progress", default=None
)
_STAGE: ContextVar[str] = ContextVar("stage", default="")
# Work on columns shorter than this is not worth a thread.
THREADED_ROWS = 30_000
_PREFIX = "splitcli-worker"


def jobs() -> int:
    if asked := JOBS.get():
        return asked
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Two threads do no harm under any quota, and asking for it takes a slow import.
    return allowed if allowed in (1, 2) else usable_cores()


def stage(name: str) -> None:
    _STAGE.set(name)
    advance(0, None)


def advance(done: int, total: int | None) -> None:
    if listener := PROGRESS.get():
        listener(_STAGE.get(), done, total)


@cache
def _pool(size: int, _process: int) -> ThreadPoolExecutor:
    """One pool per size and process: a forked child inherits none of the threads."""
    return ThreadPoolExecutor(size, _PREFIX)


def each(function: Callable[[T], U], items: Sequence[T], threaded: bool = True) -> Iterator[U]:
    """Yield the results in order, running only a little ahead so that few wait in memory.

    Work on small arrays should not be `threaded`: passing the interpreter lock would cost more.
    """
    alone = not threaded or len(items) < 2 or threading.current_thread().name.startswith(_PREFIX)
    if alone or (size := jobs()) == 1:
        for done, item in enumerate(items):
            advance(done, len(items))
            yield function(item)
        return
    pool = _pool(size, os.getpid())
    running: deque[Future[U]] = deque()
    try:
        for done in range(len(items)):
            ahead = items[done + len(running) : done + 2 * size]
            running.extend(pool.submit(function, item) for item in ahead)
            advance(done, len(items))
            yield running.popleft().result()
    finally:
        # After a failure nothing may still be writing when the temporary folder goes.
        for future in [future for future in running if not future.cancel()]:
            future.exception()


def run_all(tasks: Sequence[Callable[[], U]], threaded: bool = True) -> list[U]:
    return list(each(lambda task: task(), tasks, threaded))
