"""Standard output and error: colour where it is wanted, and no fuss about a closed pipe."""

from __future__ import annotations

import os
import re
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

from splitcli.errors import SplitError
from splitcli.partitions.threads import PROGRESS
from splitcli.util.files import write_text
from splitcli.util.text import printable

if TYPE_CHECKING:
    from splitcli.render.blocks import Block, Line, Screen

PROGRESS_AFTER_SECONDS = 0.7
_LINES_AT_ONCE = 2000


class Failed(Exception):
    """A check failed."""


def say(message: str, label: str = "note") -> None:
    if sys.stderr is not None:
        with suppress(OSError):
            print(f"{label}: {printable(message).rstrip()}", file=sys.stderr, flush=True)


def _to_terminal(output: str | None) -> bool:
    return output in (None, "-") and sys.stdout is not None and sys.stdout.isatty()


def screen_for(output: str | None, ascii: bool = False) -> Screen:
    from splitcli.render.blocks import Screen

    if output in (None, "-"):
        try:
            "├█▍→▲²Σ₂".encode(getattr(sys.stdout, "encoding", None) or "ascii")
        except UnicodeError:
            ascii = True
    return Screen(max(shutil.get_terminal_size().columns, 40), ascii)


def write(pieces: Iterable[str], output: str | None = None, encoding: str = "utf-8") -> None:
    """Machine formats are UTF-8 whatever the locale."""
    if _to_terminal(output):
        pieces = (re.sub(r"[^\n\t]+", lambda found: printable(found[0]), piece) for piece in pieces)
    _send(pieces, output, encoding)


def _send(pieces: Iterable[str], output: str | None, encoding: str) -> None:
    if output is not None and output != "-":
        write_text(output, pieces)
        return
    if sys.stdout is None:
        return
    for piece in pieces:
        try:
            sys.stdout.buffer.write(piece.encode(encoding, "backslashreplace"))
            sys.stdout.buffer.flush()
        except OSError as error:
            # Python would meet the same failure again when it flushes on the way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                return
            raise SplitError(f"cannot write the output: {error.strerror}.") from error


def joined_up(lines: Iterable[str]) -> Iterator[str]:
    """Fewer, larger pieces."""
    remaining = iter(lines)
    return iter(lambda: "".join(islice(remaining, _LINES_AT_ONCE)), "")


def show(blocks: Iterable[Block], screen: Screen, output: str | None = None) -> None:
    from splitcli.render.blocks import lines_of, plain

    lines = lines_of(blocks, screen)
    wanted = _to_terminal(output) or (output in (None, "-") and os.environ.get("FORCE_COLOR"))
    coloured = wanted and not os.environ.get("NO_COLOR")
    texts = _coloured(lines) if coloured else (plain(line) + "\n" for line in lines)
    _send(joined_up(texts), output, getattr(sys.stdout, "encoding", None) or "ascii")


def _coloured(lines: Iterable[Line]) -> Iterator[str]:
    from rich.console import COLOR_SYSTEMS, Console
    from rich.style import Style

    console = Console()
    system = None if console.legacy_windows else COLOR_SYSTEMS.get(console.color_system or "")
    for line in lines:
        yield (
            "".join(Style.parse(s or "none").render(text, color_system=system) for text, s in line)
            + "\n"
        )


class _Progress:
    """A bar that appears only once the work has proved long."""

    def __init__(self) -> None:
        self.bar: Any = None
        self.timer = threading.Timer(PROGRESS_AFTER_SECONDS, self._start)
        self.state: tuple[str, int, int | None] = ("", 0, None)

    def _start(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TimeElapsedColumn

        columns = ("{task.description}", BarColumn(), TimeElapsedColumn())
        bar = Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        self.task = bar.add_task(self.state[0], total=None)
        bar.start()
        self.bar = bar

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        self.state = (stage, done, total)
        if self.bar is not None:
            self.bar.update(self.task, description=stage, completed=done, total=total)

    def stop(self) -> None:
        self.timer.cancel()
        self.timer.join()
        if self.bar is not None:
            self.bar.stop()


@contextmanager
def progress(wanted: bool = True) -> Iterator[None]:
    if not wanted or sys.stderr is None or not sys.stderr.isatty():
        yield
        return
    bar = _Progress()
    token = PROGRESS.set(bar)
    bar.timer.start()
    try:
        yield
    finally:
        PROGRESS.reset(token)
        bar.stop()
