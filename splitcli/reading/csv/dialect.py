"""The first and last records of a file, split into cells, and the separator that fits them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock

from splitcli.reading.csv.quoting import Dialect
from splitcli.reading.limits import MAX_LINE_BYTES
from splitcli.reading.source import Source

SAMPLE_LINES = 200
SAMPLE_BYTES = 1 << 18
FEWEST_LINES = 12
_LIMIT_LOCK = Lock()


@dataclass(frozen=True)
class Record:
    cells: list[str]  # without outer spaces
    start: int
    stop: int
    quoted: bool  # it starts with a quote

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
    tidy = dialect.tidied(b"".join(lines)).splitlines(keepends=True) if dialect.gap else lines
    texts = (line.decode(encoding, "replace") for line in tidy)
    reader = csv.reader(texts, delimiter=dialect.sep, skipinitialspace=dialect.sep != " ")
    records, done = [], 0
    for cells in reader:
        stop = start + sum(map(len, lines[done : reader.line_num]))
        records.append(Record(list(map(str.strip, cells)), start, stop, lines[done][:1] == b'"'))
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


@dataclass(frozen=True)
class _Fit:
    dialect: Dialect
    score: float  # about the share of the records that have the usual width
    width: int
    begins: int  # where the first of them starts


def choose_dialect(lines: list[bytes], sep: str | None) -> Dialect:
    """The separator under which the most lines agree on a width.

    Commas also occur in numbers and prose, and spaces everywhere, so these lose ties.
    """
    if sep not in (None, " "):
        return Dialect(sep or ",")
    sample = b"".join(lines)
    candidates = [Dialect(mark) for mark in "\t;|," if not sep and mark.encode() in sample]
    candidates += [Dialect(" ")] * (b" " in sample and b"\t" not in sample)
    candidates += [
        Dialect("\t", gap) for gap in (1, 2) if b" " * gap in sample or b"\t\t" in sample
    ]
    best = _Fit(Dialect(sep or ","), 0, 1, len(sample))
    for dialect in candidates:
        # Columns aligned with spaces may have a stray tab, or happen to agree on single spaces.
        may_refine = dialect.gap == 1 and best.dialect.sep in " \t" and b"  " in sample
        if (best.score < 1 or may_refine) and (fit := _fit(lines, dialect)):
            by_spaces = dialect.sep == " " or dialect.gap
            doubt = 1 if sep or fit.begins <= best.begins else 4 if by_spaces else 2
            convincing = (
                sep
                or not by_spaces
                or (fit.score > 0.5 and (best.score < 0.9 or best.dialect.sep in " \t"))
            )
            finer = may_refine and fit.score >= best.score and _is_padded(lines, best.dialect)
            if convincing and (fit.score / doubt > best.score or finer):
                best = fit
    return Dialect(";") if not sep and _is_one_column(lines, best) else best.dialect


def _filled(lines: list[bytes], dialect: Dialect) -> list[Record]:
    return [record for record in split_records(lines, 0, dialect, "latin-1") if record.filled]


def _fit(lines: list[bytes], dialect: Dialect) -> _Fit | None:
    records = _filled(lines, dialect)
    width, count = usual_width(records)
    if not count:
        return None
    # The right separator leaves no quotes inside cells, and splits the header too.
    stray_quotes = sum('"' in "".join(record.cells) for record in records) / len(records)
    begins = next(record.start for record in records if len(record.cells) >= max(width - 1, 2))
    return _Fit(dialect, count / len(records) * (1 - stray_quotes / 8), width, begins)


def _is_padded(lines: list[bytes], dialect: Dialect) -> bool:
    """Whether most lines have a run of spaces that this dialect does not explain."""
    padding = rb"\d  +[-\d]" if dialect.sep == "\t" else rb"\S  +\S"
    return 2 * sum(bool(re.search(padding, line)) for line in lines) > len(lines)


def _is_one_column(lines: list[bytes], fit: _Fit) -> bool:
    """One name, over cells that each have a space or a decimal comma."""
    if fit.width != 2 or fit.dialect.sep not in " ," or not re.fullmatch(rb"\w+\s*", lines[0]):
        return False
    numbers = (re.fullmatch(rb"(-?[\d.]+(,\d+)?)?\s*", line) for line in lines[1:])
    return (
        bool(lines[1].strip())
        and b";" not in b"".join(lines)
        and (fit.dialect.sep == " " or all(numbers))
    )
