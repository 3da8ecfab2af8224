"""The separator that fits a file's first lines."""

import re
from dataclasses import dataclass

import numpy as np

from splitcli.reading.csv.body import Body, is_word
from splitcli.reading.csv.quoting import QUOTED, Dialect
from splitcli.reading.csv.records import Record, split_records, usual_width

_R_CONSTANTS = {"TRUE", "FALSE", "Inf", "-Inf"}


def declared_separator(line: bytes) -> str | None:
    """Excel's "sep=;" line."""
    found = re.fullmatch(rb'"?sep=([\t -!#-~])"?[,;\t]*[\r\n]*', line, re.IGNORECASE)
    return found[1].decode() if found else None


@dataclass(frozen=True)
class _Fit:
    dialect: Dialect
    score: float  # about the share of the records that have the usual width
    begins: int  # where the first of them starts
    records: list[Record]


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
    best = _Fit(Dialect(sep or ","), 0, len(sample), [])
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
    if sep or not best.records or _splits_a_table(best):
        return best.dialect
    whole = (mark for mark in ",;\t|" if usual_width(_filled(lines, Dialect(mark)))[0] == 1)
    return Dialect(next(whole, best.dialect.sep))


def fewest_columns(lines: list[bytes], sep: str | None) -> int:
    """In the longest line, under any separator that it has outside quotes."""
    text = np.frombuffer(max(lines, key=len), np.uint8)
    bare = ~np.logical_xor.accumulate(text == ord('"'))
    counts = []
    for mark in sep or "\t;|, ":
        found = bare & (text == ord(mark))
        # A run of blanks may be one separator.
        counts.append(int(np.count_nonzero(found[1:] > found[:-1] if mark.isspace() else found)))
    return min(filter(None, counts), default=0) + 1


def _filled(lines: list[bytes], dialect: Dialect) -> list[Record]:
    return [record for record in split_records(lines, 0, dialect, "latin-1") if record.filled]


def _fit(lines: list[bytes], dialect: Dialect) -> _Fit | None:
    readings = [_filled(lines, reading) for reading in dialect.readings(b"".join(lines))]
    records = max(readings, key=lambda records: usual_width(records)[1])
    width, count = usual_width(records)
    if not count:
        return None
    # The right separator leaves no quotes inside cells, and splits the header too.
    # Quotes that are text must not count against it, or another would win by pairing them.
    stray_quotes = min(
        sum('"' in "".join(record.cells) for record in some) / len(some)
        for some in filter(None, readings)
    )
    begins = next(record.start for record in records if len(record.cells) >= max(width - 1, 2))
    return _Fit(dialect, count / len(records) * (1 - stray_quotes / 8), begins, records)


def _is_padded(lines: list[bytes], dialect: Dialect) -> bool:
    """Whether most lines have a run of spaces that this dialect does not explain."""
    padding = rb"\d  +[-\d]" if dialect.sep == "\t" else rb"\S  +\S"
    return 2 * sum(bool(re.search(padding, line)) for line in lines) > len(lines)


def _splits_a_table(fit: _Fit) -> bool:
    """The cells of a single column may hold any separator. So a mark must split the first line and
    another, or else show names over figures, or split most lines alike."""
    records, sep, (width, count) = fit.records, fit.dialect.sep, usual_width(fit.records)
    first, by_spaces = records[0], sep == " " or fit.dialect.gap == 1
    if len(first.cells) > 1 and not by_spaces:
        return sep == "," or len(records) == 1 or any(len(row.cells) > 1 for row in records[1:])
    places = [at for at, record in enumerate(records) if len(record.cells) == width]
    header, *rows = (records[at] for at in places)
    body, agreed = Body(rows), count / (places[-1] + 1 - places[0])
    if by_spaces:
        return _spaces_separate(first, header, body, agreed)
    if agreed > 0.5 and body.over_figures(header)[0] == sum(body.typed) > 0:
        return True
    if count < 2 or 2 * count <= sum(not record.first.startswith("#") for record in records):
        return False
    is_titled = " " in first.first or first.stop < records[1].start
    if sep == ",":  # Unless they are decimal commas, or those of names such as Lee, Ann.
        return width > 2 or not (body.spaced or (all(body.typed) and not is_titled))
    has_levels = any(len(cells) < len(body.records) / 2 for cells in body.cells)
    return agreed > 0.9 and (is_titled or has_levels or width > 2) and not body.recurring(header)[0]


def _spaces_separate(first: Record, header: Record, body: Body, agreed: float) -> bool:
    """Any text has spaces, so they need quotes, columns of figures, or lines that all agree."""
    width, figures = len(header.cells), sum(body.typed)
    if all(row.quoted for row in body.records):
        return True
    if header is not first and body.over_figures(header)[0] < max(figures, 1):
        return 2 * figures > width and (width > 2 or len(first.cells) > 1)
    if figures:  # But not "item 1", "item 2".
        return agreed > 0.5 and (width > 2 or figures == 2 or len(body.cells[0]) > 1)
    return width > 2 and len(body.records) > 1 and agreed == 1


def quotes_all_text(sample: bytes, dialect: Dialect) -> bool:
    """R quotes all text, even where it need not, so that a bare NA can only be missing."""
    if b'"' not in sample:
        return False
    sample, ends = dialect.masked(dialect.tidied(sample)), rb"[\x%02x\r\n]" % ord(dialect.sep)
    if all(re.search(ends + rb'|^$|"', cell[1:-1]) for cell in re.findall(QUOTED, sample)):
        return False
    bare = {cell.decode("latin-1").strip() for cell in re.split(ends, re.sub(QUOTED, b"", sample))}
    return not any(map(is_word, bare - _R_CONSTANTS))
