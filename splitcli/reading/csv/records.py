"""The first and last records of a file, split into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock

from splitcli.reading.csv.quoting import Dialect
from splitcli.reading.inference.markers import MARKERS
from splitcli.reading.limits import MAX_LINE_BYTES
from splitcli.reading.source import Source

SAMPLE_LINES = 200
SAMPLE_BYTES = 1 << 18
FEWEST_LINES = 12
_LIMIT_LOCK = Lock()
_STROKES = re.compile(r"[-=_+:]{2,}")


@dataclass(frozen=True)
class Record:
    cells: list[str]  # without outer spaces
    start: int
    stop: int
    opening: str  # its first character
    spaced: bool  # its separators could be a sentence's punctuation

    @property
    def quoted(self) -> bool:
        return self.opening == '"'

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def reach(self) -> int:
        """The number of cells up to the last filled one."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1]), 0)

    @property
    def first(self) -> str:
        return next(filter(None, self.cells), "")

    @property
    def is_gap(self) -> bool:
        """A blank line or a ruler, but not a row of markers such as `--,--`."""
        if not self.first or not _STROKES.fullmatch(self.first):
            return not self.first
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
    records, done = [], 0
    for cells in reader:
        stop = start + sum(map(len, lines[done : reader.line_num]))
        opening, spaced = texts[done][:1], dialect.is_spaced(texts[done])
        records.append(Record(list(map(str.strip, cells)), start, stop, opening, spaced))
        start, done = stop, reader.line_num
    return records


def after_gaps(records: list[Record]) -> set[int]:
    """Where the records start that follow a gap, if gaps are few enough to set them apart."""
    gaps = {record.stop for record in records if record.is_gap}
    starts = [record.start for record in records if not record.is_gap]
    parted = gaps.intersection(starts[1:])
    return parted if len(parted) < max(len(starts) - 2, 2) else set()


def usual_width(records: list[Record]) -> tuple[int, int]:
    """The commonest number of cells among records with several, and how many have it."""
    widths = Counter(len(r.cells) for r in records if len(r.cells) > 1 and r.filled)
    return max(widths.items(), key=lambda pair: pair[::-1], default=(1, 0))
