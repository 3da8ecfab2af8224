"""Standard output and error: colour where it is wanted, and no fuss about a closed pipe."""

from __future__ import annotations

import os
import re
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from splitcli.errors import SplitError
from splitcli.partitions.threads import PROGRESS
from splitcli.util.files import write_bytes
from splitcli.util.text import printable

if TYPE_CHECKING:
    from splitcli.render.display import Display

PROGRESS_AFTER_SECONDS = 0.7


class Failed(Exception):
    """A check failed."""


def say(message: str, label: str = "note") -> None:
    if sys.stderr is not None:
        with suppress(OSError):
            print(f"{label}: {printable(message).rstrip()}", file=sys.stderr, flush=True)


def to_terminal(output: str | None) -> bool:
    return output in (None, "-") and sys.stdout is not None and sys.stdout.isatty()


def _encoding() -> str:
    return getattr(sys.stdout, "encoding", None) or "ascii"


def display_for(output: str | None, ascii: bool = False) -> Display:
    from splitcli.render.display import Display

    colour = False
    if output in (None, "-"):
        wanted = to_terminal(output) or bool(os.environ.get("FORCE_COLOR"))
        colour = wanted and not os.environ.get("NO_COLOR")
        try:
            "├█▍→▲≈░²Σ₂".encode(_encoding())
        except UnicodeError:
            ascii = True
    return Display(width=max(shutil.get_terminal_size().columns, 40), ascii=ascii, colour=colour)


def write(pieces: Iterable[str], output: str | None = None, drawn: bool = False) -> None:
    """Machine formats are UTF-8 whatever the locale. Only a drawing may send control codes."""
    if to_terminal(output) and not drawn:
        pieces = (re.sub(r"[^\n\t]+", lambda found: printable(found[0]), piece) for piece in pieces)
    encoding = _encoding() if drawn and output in (None, "-") else "utf-8"
    send((piece.encode(encoding, "backslashreplace") for piece in pieces), output)


def send(pieces: Iterable[bytes], output: str | None) -> None:
    if output is not None and output != "-":
        write_bytes(output, pieces)
        return
    if sys.stdout is None:
        return
    for piece in pieces:
        try:
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()
        except OSError as error:
            # Python would meet the same failure again when it flushes on the way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                return
            raise SplitError(f"cannot write the output: {error.strerror}.") from error


@contextmanager
def progress(wanted: bool = True) -> Iterator[None]:
    """A bar that appears only once the work has proved long."""
    if not wanted or sys.stderr is None or not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("", total=None)
    token = PROGRESS.set(
        lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)
    )
    timer = threading.Timer(PROGRESS_AFTER_SECONDS, bar.start)
    timer.start()
    try:
        yield
    finally:
        PROGRESS.reset(token)
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
