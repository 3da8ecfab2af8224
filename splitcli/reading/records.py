"""The first and last records of a file, split into cells, and the separator that fits them."""

from __future__ import annotations

import csv
import re
from collections import Counter
from dataclasses import dataclass

from splitcli.reading.limits import MAX_LINE_BYTES
from splitcli.reading.source import Source

SAMPLE_LINES = 200
SAMPLE_BYTES = 1 << 18
FEWEST_LINES = 12


@dataclass(frozen=True)
class Dialect:
    sep: str
    aligned: bool = False  # runs of spaces count as one separator


@dataclass(frozen=True)
class Record:
    cells: list[str]  # without outer spaces
    start: int
    stop: int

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


def head_lines(source: Source, start: int) -> list[bytes]:
    stop = source.next_line(min(start + SAMPLE_BYTES, source.size))
    lines = source.read(start, stop).splitlines(keepends=True)[:SAMPLE_LINES]
    while len(lines) < FEWEST_LINES and stop < min(source.size, start + 32 * SAMPLE_BYTES):
        stop, line_start = source.next_line(stop), stop
        lines.append(source.read(line_start, stop))
    return lines


def split_records(lines: list[bytes], start: int, dialect: Dialect, encoding: str) -> list[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
    texts = (line.decode(encoding, "replace") for line in lines)
    if dialect.aligned:
        texts = (text.strip(" \r\n") + "\n" for text in texts)
    padded = dialect.aligned or dialect.sep != " "
    reader = csv.reader(texts, delimiter=dialect.sep, skipinitialspace=padded)
    records, done = [], 0
    for cells in reader:
        stop = start + sum(map(len, lines[done : reader.line_num]))
        records.append(Record(list(map(str.strip, cells)), start, stop))
        start, done = stop, reader.line_num
    return records


def declared_separator(line: bytes) -> str | None:
    """Excel's "sep=;" line."""
    found = re.fullmatch(rb'"?sep=([\t -!#-~])"?[,;\t]*[\r\n]*', line, re.IGNORECASE)
    return found[1].decode() if found else None


def usual_width(records: list[Record]) -> tuple[int, int]:
    """The commonest number of cells among records with several, and how many have it."""
    widths = Counter(len(r.cells) for r in records if len(r.cells) > 1 and r.filled)
    return max(widths.items(), key=lambda pair: pair[::-1], default=(1, 0))


def choose_dialect(lines: list[bytes], sep: str | None) -> Dialect:
    """The separator under which the most lines agree on a width.

    Commas also occur in numbers and prose, and spaces everywhere, so these lose ties.
    """
    if sep not in (None, " "):
        return Dialect(sep or ",")
    sample = b"".join(lines)
    candidates = [Dialect(mark) for mark in "\t;|," if not sep and mark.encode() in sample]
    candidates += [Dialect(" "), Dialect(" ", aligned=True)] if b" " in sample else []
    best, most, begins = Dialect(sep or ","), 0.0, len(sample)
    for dialect in candidates:
        if most >= 1 and best.sep != " ":
            break
        records = [r for r in split_records(lines, 0, dialect, "latin-1") if r.filled]
        width, count = usual_width(records)
        if not count:
            continue
        # The right separator leaves no quotes inside cells, and splits the header too.
        stray_quotes = sum('"' in "".join(record.cells) for record in records) / len(records)
        score = count / len(records) * (1 - stray_quotes / 8)
        first = next(r.start for r in records if len(r.cells) >= max(width - 1, 2))
        if not sep and (first > begins or (dialect.sep == " " and 2 * count <= len(records))):
            score /= 4 if dialect.sep == " " else 2
        if score > most and (most or sep or dialect.sep != " " or score > 0.5):
            best, most, begins = dialect, score, first
    return best
