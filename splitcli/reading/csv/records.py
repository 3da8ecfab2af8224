"""The first and last records of a file, split into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock

from splitcli.reading.csv.quoting import Dialect
from splitcli.reading.inference.markers import MARKERS
from splitcli.reading.limits import MAX_LINE_BYTES
from splitcli.reading.source import Source

SAMPLE_LINES = 200
SAMPLE_BYTES = 1 << 18
FEWEST_LINES = 12
_LIMIT_LOCK = Lock()
_STROKE = "-=_+:"
_STROKES = re.compile(f"[{_STROKE}]{{2,}}")


@dataclass(slots=True)
class Record:
    cells: list[str]  # without outer spaces
    start: int
    stop: int
    opening: str  # its first character
    spaced: bool  # its separators could be a sentence's punctuation
    gap_above: list[str] | None = field(compare=False)  # the cells of that blank line or ruler
    # Worked out once, as every rule asks for them, in each of a folder's thousands of files.
    filled: int = field(init=False)
    first: str = field(init=False)
    is_gap: bool = field(init=False)

    def __post_init__(self) -> None:
        self.filled = len(self.cells) - self.cells.count("")
        self.first = next(filter(None, self.cells), "")
        self.is_gap = not self.first or (self.first[0] in _STROKE and self._is_ruler())

    @property
    def quoted(self) -> bool:
        return self.opening == '"'

    @property
    def reach(self) -> int:
        """The number of cells up to the last filled one."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1]), 0)

    def _is_ruler(self) -> bool:
        """A row of markers such as `--,--` is none."""
        filled = set(self.cells) - {""}
        framed = len(self.cells) == 1 or self.opening == "|"
        drawn = not filled & MARKERS or max(map(len, filled)) > 3 or framed
        return drawn and all(map(_STROKES.fullmatch, filled))


def head_lines(source: Source, start: int) -> list[bytes]:
    stop = source.next_line(min(start + SAMPLE_BYTES, source.size))
    lines = source.read(start, stop).splitlines(keepends=True)[:SAMPLE_LINES]
    while len(lines) < FEWEST_LINES and stop < min(source.size, start + 32 * SAMPLE_BYTES):
        stop, line_start = source.next_line(stop), stop
        lines.append(source.read(line_start, stop))
    return lines


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module's limit on a cell belongs to the whole process, so it is put back."""
    with _LIMIT_LOCK:
        limit = csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
        try:
            yield
        finally:
            csv.field_size_limit(limit)


@_long_cells()
def split_records(lines: list[bytes], start: int, dialect: Dialect, encoding: str) -> list[Record]:
    tidy = dialect.tidied(b"".join(lines)).splitlines(keepends=True)
    texts = [line.decode(encoding, "replace") for line in tidy]
    reader = csv.reader(texts, delimiter=dialect.sep, escapechar=dialect.escape)
    records, done, gap = [], 0, None
    for cells in reader:
        stop = start + sum(map(len, lines[done : reader.line_num]))
        opening, spaced = texts[done][:1], dialect.is_spaced(texts[done])
        records.append(
            line := Record(list(map(str.strip, cells)), start, stop, opening, spaced, gap)
        )
        start, done, gap = stop, reader.line_num, line.cells if line.is_gap else None
    return records


def after_gaps(records: list[Record]) -> set[int]:
    """Where the records start that follow a gap, if gaps are few enough to set them apart."""
    lines = [record for record in records if not record.is_gap]
    parted = {line.start for line in lines[1:] if line.gap_above is not None}
    return parted if len(parted) < max(len(lines) - 2, 2) else set()


def usual_width(records: list[Record]) -> tuple[int, int]:
    """The commonest number of cells among records with several, and how many have it."""
    widths = Counter(len(r.cells) for r in records if len(r.cells) > 1 and r.filled)
    return max(widths.items(), key=lambda pair: pair[::-1], default=(1, 0))
