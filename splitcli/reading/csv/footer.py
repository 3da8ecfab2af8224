"""Where a table ends: the notes below it, and its total."""

import re
from collections.abc import Sequence
from functools import partial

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


def is_labelled_total(line: Record, body: Body) -> bool:
    others = [row for row in body.records if row != line]
    labels = [(at, cell) for at, cell in enumerate(line.cells[:3]) if _TOTAL.fullmatch(cell)]
    return body.over_figures(line)[1] > 0 and any(
        all(row.cells[at : at + 1] != [cell] for row in others) for at, cell in labels
    )


def adds_up(total: Record, pieces: Sequence[Piece], decimal: str) -> bool:
    """Whether a figure is the sum of its column over all the rows, and the others mostly are too,
    or lie within their columns as a mean or a rate does."""
    written = pa.array(total.cells)
    places = np.flatnonzero(flags(written, PATTERNS[decimal])).tolist()
    if not places:
        return False
    parts = np.array(list(each(partial(_summaries, places, decimal), pieces)))
    sums, terms = parts[:, :, :2].sum(axis=0).T
    low, high = parts[:, :, 2].min(axis=0), parts[:, :, 3].max(axis=0)
    figures = _numbers(written.take(places), decimal)
    # Rounding each term errs by about this much. Whole numbers must agree exactly.
    digits = np.array(
        [len(re.sub(r"\D", "", total.cells[at].partition(decimal)[2])) for at in places]
    )
    rounding = np.sqrt(terms) * 0.1**digits * parts[:, :, 4].max(axis=0)
    slack = np.minimum(rounding, 0.005 * abs(figures)) + 1e-12 * abs(figures)
    with np.errstate(invalid="ignore"):
        agrees = abs(figures - sums) <= slack
    strays = ~agrees & ((figures < low) | (figures > high))
    return int(np.sum(agrees & (terms > 1))) >= max(int(strays.sum()), 1)


def _summaries(places: list[int], decimal: str, piece: Piece) -> Array:
    """Of each column: its sum, its terms that are not 0, its range, and if any has a fraction."""
    columns = piece.read(keep_empty_rows=False, as_text=()).columns
    found = []
    for at in places:
        values = _numbers(columns[at].drop_null(), decimal)
        values = values[np.isfinite(values)]
        ends = values.min(initial=np.inf), values.max(initial=-np.inf)
        found.append([values.sum(), np.count_nonzero(values), *ends, (values % 1).any()])
    return np.array(found, float)


def _numbers(cells: pa.Array, decimal: str) -> Array:
    if cells.type != pa.string():
        return cells.to_numpy()
    cells = pc.utf8_trim_whitespace(cells)
    return parse_numbers(cells.filter(flags(cells, PATTERNS[decimal])), decimal).astype(float)
