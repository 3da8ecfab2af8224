"""Where a table ends: the notes below it, and its total and mean."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.partitions.threads import each
from splitcli.reading.csv.body import Body, is_word
from splitcli.reading.csv.records import Record, after_gaps
from splitcli.reading.inference.numbers import PATTERNS, flags, parse_numbers
from splitcli.reading.pieces import Piece
from splitcli.util.arrays import Array

_TOTAL = re.compile(
    r"(?:grand |sub)?(?:totals?|sum)\b.{0,30}|all|summe|gesamt\w*|insgesamt|totaal|totale"
    r"|合計|合计|总计|総計|итого",
    re.IGNORECASE,
)
_MEAN = re.compile(r"mean|average|avg\.?|mittelwert|durchschnitt|moyenne|平均", re.IGNORECASE)
_OTHER_SUMMARY = re.compile(r"median|min(?:imum)?|max(?:imum)?|count|sd|std.{0,6}", re.IGNORECASE)
MOST_SUMMARIES = 8
_ANNOUNCED = re.compile(r"©|[*†] ?\w+ \w|(?:source|note|quelle)s?\b.{0,3}:", re.IGNORECASE)


def find_notes(tail: list[Record], body: Body, width: int, every_row: bool) -> list[Record]:
    """The last lines, as far up as each is a note. With `every_row`, doubtful ones are rows."""
    lines, parted = [record for record in tail if not record.is_gap], after_gaps(tail)
    stop = len(lines)
    while stop > 1 < width and _is_remark(lines[stop - 1], body):
        stop -= 1
    # A gap sets apart all that follows it. Above it, each line needs a sign of its own.
    gap = next((line.start for line in lines[stop:] if line.start in parted), tail[-1].stop)
    notes: list[Record] = []
    for line in reversed(lines[stop:]):
        is_marked = line.start >= gap or _ANNOUNCED.match(line.first)
        misfit = len(line.cells) != width
        is_short = misfit and not every_row and _is_too_short(line, body, width)
        if not (is_short or (is_marked and (misfit or not every_row))):
            break
        notes.insert(0, line)
    return notes


def _is_remark(line: Record, body: Body) -> bool:
    """One cell or a sentence, in the first column and unlike what that holds."""
    if not body.used or line.cells[body.used[0] :][:1] not in ([line.first], []):
        return False
    announced = _ANNOUNCED.match(line.first)
    others = [row.first for row in body.records if row.filled > 1 and row != line]
    if line.first in others or (announced and sum(bool(_ANNOUNCED.match(c)) for c in others) > 1):
        return False
    is_sentence = body.is_prose(line) and (announced or not body.over_figures(line)[1])
    return is_word(line.first) and bool(line.filled == 1 or is_sentence)


def _is_too_short(line: Record, body: Body, width: int) -> bool:
    """One cell where every row has several more, or a word where they start with a figure."""
    rows = [row for row in body.records if row.filled > 1 and row != line]
    return body.typed[body.used[0]] or (width > 2 and all(len(row.cells) > 2 for row in rows))


def last_summaries(rows: list[Record], body: Body) -> list[Record]:
    """The last rows that are labelled as statistics, if a total or a mean is among them."""

    def is_summary(line: Record) -> bool:
        return any(_is_labelled(line, body, label) for label in (_TOTAL, _MEAN, _OTHER_SUMMARY))

    last = list(takewhile(is_summary, reversed(rows[-MOST_SUMMARIES:])))[::-1]
    return [] if all(_is_labelled(line, body, _OTHER_SUMMARY) for line in last) else last


def _labels(line: Record, label: re.Pattern[str]) -> list[tuple[int, str]]:
    return [(at, cell) for at, cell in enumerate(line.cells[:3]) if label.fullmatch(cell)]


def _is_labelled(line: Record, body: Body, label: re.Pattern[str]) -> bool:
    others = [row for row in body.records if row != line]
    return body.over_figures(line)[1] > 0 and any(
        all(row.cells[at : at + 1] != [cell] for row in others) for at, cell in _labels(line, label)
    )


def add_up(lines: list[Record], pieces: Sequence[Piece], width: int, decimal: str) -> bool:
    """Whether each is the total or the mean of all the rows. A mean alone is no proof, as a level
    called Average may well lie midway."""
    return (
        any(_labels(line, _TOTAL) for line in lines)
        and all(_labels(line, _TOTAL) or _labels(line, _MEAN) for line in lines)
        and all(line.reach <= width and _adds_up(line, pieces, decimal) for line in lines)
    )


def _adds_up(total: Record, pieces: Sequence[Piece], decimal: str) -> bool:
    """Whether a figure is the sum of its column (in a row of means, the mean), and each other is
    too, or lies within its column as a mean or a rate does."""
    written = pa.array(total.cells)
    places = np.flatnonzero(flags(written, PATTERNS[decimal])).tolist()
    if not places:
        return False
    parts = np.array(list(each(partial(_summaries, places, decimal), pieces)))
    sums, terms, counts = parts[:, :, [0, 1, 5]].sum(axis=0).T
    low, high = parts[:, :, 2].min(axis=0), parts[:, :, 3].max(axis=0)
    figures = _numbers(written.take(places), decimal)
    # Rounding each term errs by about this much. Whole numbers must agree exactly.
    digits = np.array(
        [len(re.sub(r"\D", "", total.cells[at].partition(decimal)[2])) for at in places]
    )
    rounding = np.sqrt(terms) * 0.1**digits * parts[:, :, 4].max(axis=0)
    slack = np.minimum(rounding, 0.005 * abs(figures)) + 1e-12 * abs(figures)
    half_digit = 0.5 * 0.1**digits
    with np.errstate(invalid="ignore"):
        if _labels(total, _TOTAL):
            agrees = abs(figures - sums) <= slack
        else:
            agrees = abs(figures - sums / counts) <= half_digit + slack
    within = (low - half_digit < figures) & (figures < high + half_digit)
    return bool((agrees & (terms > 1)).any() and (agrees | within).all())


def _summaries(places: list[int], decimal: str, piece: Piece) -> Array:
    """Of each column: its sum, terms that are not 0, range, if any has a fraction, and count."""
    columns = piece.read(keep_empty_rows=False, as_text=()).columns
    found = []
    for at in places:
        values = _numbers(columns[at].drop_null(), decimal)
        values = values[np.isfinite(values)]
        ends = values.min(initial=np.inf), values.max(initial=-np.inf)
        fractional = (values % 1).any()
        found.append([values.sum(), np.count_nonzero(values), *ends, fractional, len(values)])
    return np.array(found, float)


def _numbers(cells: pa.Array, decimal: str) -> Array:
    if cells.type != pa.string():
        return cells.to_numpy()
    cells = pc.utf8_trim_whitespace(cells)
    return parse_numbers(cells.filter(flags(cells, PATTERNS[decimal])), decimal).astype(float)
