"""Where the table is in a file: what lies above it, whether it has a header, what lies below."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from statistics import median

from splitcli.reading.numbers import MARKERS, rough_number
from splitcli.reading.records import Record, usual_width

# The columns that are looked at, and the most rows that a heading or a footer may have.
JUDGED_COLUMNS = 120
JUDGED_ROWS = 60
HEADING_ROWS = 12
FOOTER_ROWS = 40

_FIGURE = re.compile(
    r"[-+−(]?(?:[$€£¥₹] ?)?[-+−]?[.,]?\d[\d.,:/' \xa0\u202f+-]*"
    r"(?:[eET][-+]?\d[\d:.+-]*)? ?(?:[%$€£Z)]|[AP]M)?"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_UNIT = re.compile(r"[(\[].*[)\]]|:?[-=_]{2,}:?")
_TOTAL = re.compile(
    r"(?:grand |sub)?(?:totals?|sum)\b.{0,12}"
    r"|summe|gesamt\w*|insgesamt|totaal|totale|合計|合计|总计|総計|итого",
    re.IGNORECASE,
)
_PROSE = re.compile(r"^[#*©(\[†_=-]|[:：]|\S+ \S+ \S+|^end\b|\brows\b", re.IGNORECASE)


@dataclass(frozen=True)
class Heading:
    names: list[str]  # as written; all blank if there is no header
    header: Record | None
    above: list[Record]
    between: list[Record]  # between the header and the data
    body: list[Record]


def is_figure(cell: str) -> bool:
    """Looks like a number or a date."""
    return bool(_FIGURE.fullmatch(cell))


class Body:
    """What the columns hold, judged from records well inside the table."""

    def __init__(self, records: list[Record]) -> None:
        self.records = records[-JUDGED_ROWS:]
        width = min(max((len(record.cells) for record in records), default=0), JUDGED_COLUMNS)
        self.cells = [
            Counter(r.cells[at] for r in self.records if at < len(r.cells)) for at in range(width)
        ]
        self.typed = [_mostly_figures(cells) for cells in self.cells]

    def words_over_figures(self, record: Record) -> tuple[int, int]:
        """In the columns of figures: how many of the record's cells are words, and how many not."""
        cells = [c for c, typed in zip(record.cells, self.typed, strict=False) if typed and c]
        figures = sum(is_figure(cell) or cell in MARKERS for cell in cells)
        return len(cells) - figures, figures

    def recurring(self, record: Record) -> tuple[int, int]:
        """In the text columns: how many of its cells occur in other rows, and how many not."""
        own = record in self.records
        seen = [
            cells[cell] > own
            for cell, cells, typed in zip(record.cells, self.cells, self.typed, strict=False)
            if cell and not typed
        ]
        return sum(seen), len(seen) - sum(seen)

    def is_heading(self, record: Record) -> bool:
        words, figures = self.words_over_figures(record)
        old, new = self.recurring(record)
        if words:
            return words >= figures or (not old and (new > 0 or self._figures_are_names(record)))
        if figures:
            return not old and self._figures_are_names(record)
        return not (old > 4 * new and old > 2)

    def _figures_are_names(self, record: Record) -> bool:
        """Years or dates over other figures, or the columns' own numbers."""
        pairs = [
            (cell, cells)
            for cell, cells, typed in zip(record.cells, self.cells, self.typed, strict=False)
            if typed and is_figure(cell)
        ]
        if len(record.cells) > 2 and record.cells == list(map(str, range(len(record.cells)))):
            return True
        return len({cell for cell, _ in pairs}) == len(pairs) and all(
            _is_period(cell) and 2 * sum(map(_is_period, cells)) < len(cells)
            for cell, cells in pairs
        )


def _is_period(cell: str) -> bool:
    return bool(_YEAR.fullmatch(cell)) or (is_figure(cell) and rough_number(cell) is None)


def _mostly_figures(cells: Counter[str]) -> bool:
    votes = [is_figure(cell) for cell in cells if cell and cell not in MARKERS]
    return 3 * sum(votes) >= 2 * len(votes) > 0


def find_heading(records: list[Record], header: bool | None, exact_start: bool) -> Heading:
    """With `exact_start`, the first filled record begins the table."""
    rows = [record for record in records if record.filled]
    width = usual_width(rows)[0]
    wide = [record for record in rows if len(record.cells) >= width]
    body = Body(wide[min(max(1, len(wide) // 3), HEADING_ROWS) :])
    start = 0 if exact_start else _first_full_row(rows, wide, body, width)
    chosen = stop = start
    if header is not False and not exact_start:
        chosen, stop = _header_among(rows, start, body, records)
    has_header = body.is_heading(rows[chosen]) if header is None else header
    if not has_header:
        names = [""] * max(len(record.cells) for record in rows[start : start + 1] + wide[:1])
        return Heading(names, None, rows[:start], [], rows[start:])
    data = rows[stop + 1 :]
    names = _names(rows[chosen].cells, data)
    return Heading(names, rows[chosen], rows[:chosen], rows[chosen + 1 : stop + 1], data)


def _first_full_row(rows: list[Record], wide: list[Record], body: Body, width: int) -> int:
    """Titles fill one cell or few; a header or a data row fills about as many as the others."""
    usual = median(record.filled for record in wide)
    for at, record in enumerate(rows):
        enough = record.filled >= min(2, usual) and 2 * record.filled > usual
        is_data = body.words_over_figures(record)[1] and not body.is_heading(record)
        comment = record.first.startswith("#") and len(record.cells) != width
        if len(record.cells) >= min(width, max(2, width - 1)) and not comment:
            if enough and not (is_data and at and _lacks_first_name(rows[at - 1], width)):
                return at
            if enough:
                return at - 1
            if is_data and (at == 0 or width > 2) and record.first != record.cells[0]:
                return at
    return 0


def _lacks_first_name(record: Record, width: int) -> bool:
    return len(record.cells) == width == record.filled + 1 and not record.cells[0]


def _header_among(
    rows: list[Record], start: int, body: Body, records: list[Record]
) -> tuple[int, int]:
    """Of the rows before the data, the header and the last. There may be "key, value" lines or
    group names above the header, and units or a ruler below it."""
    stop = start
    while stop + 2 < min(len(rows), start + HEADING_ROWS) and _more_heading(rows[stop + 1], body):
        stop += 1
    gaps = {record.stop for record in records if not record.filled}
    widest = max((len(record.cells) for record in body.records), default=0)

    def merit(at: int) -> tuple[bool, bool, int, bool, bool]:
        record = rows[at]
        cells = set(record.cells) - {""}
        is_units = all(_UNIT.fullmatch(cell) for cell in cells)
        is_label = record.first.startswith("#") or record.first.endswith(":")
        return (
            record.reach <= widest + 1,
            not is_units,
            len(cells),
            not is_label,
            record.start in gaps,
        )

    chosen = max(range(start, stop + 1), key=merit)
    # One word in the only column of figures is more likely a stray than a unit.
    while stop > chosen and not _is_units(rows[stop], body):
        stop -= 1
    return chosen, stop


def _more_heading(record: Record, body: Body) -> bool:
    words, figures = body.words_over_figures(record)
    is_ruler = all(_UNIT.fullmatch(cell) for cell in record.cells if cell)
    if not any(body.typed):
        return is_ruler and not body.recurring(record)[0]
    return (is_ruler or bool(words and not figures)) and not body.recurring(record)[0]


def _is_units(record: Record, body: Body) -> bool:
    words = body.words_over_figures(record)[0]
    new = body.recurring(record)[1]
    bracketed = all(_UNIT.fullmatch(cell) for cell in record.cells if cell)
    return (
        bracketed
        or (words > 1 and len(set(record.cells)) > 2)
        or (words > 0 and not new and not all(body.typed))
    )


def _names(cells: list[str], data: list[Record]) -> list[str]:
    """R writes no name for its column of row names, so its header is one short."""
    longer = [record for record in data if len(record.cells) == len(cells) + 1]
    labelled = len({record.cells[0] for record in longer}) == len(longer) > 1
    if labelled and 10 * len(longer) > 9 * len(data) and any(r.cells[-1] for r in longer):
        return ["", *cells]
    # Rows that all end in a separator have one more, empty column.
    padded = 2 * len(longer) > len(data) and not any(record.cells[-1] for record in longer)
    return [*cells, ""] if padded else cells


def find_footer(tail: list[Record], head: list[Record], width: int) -> list[Record]:
    """The notes and the totals row that end a file. `head` is the first of the data."""
    rows = [record for record in tail if record.filled]
    if width < 2 or len(head) < 2:
        return []
    gaps = {record.stop for record in tail if not record.filled}
    gaps = gaps if len(gaps & {row.start for row in rows}) <= max(len(rows) / 4, 2) else set()
    body = Body([record for record in head if record.filled > 1] or head)
    stop = len(rows)
    while stop > max(len(rows) - FOOTER_ROWS, 0) and rows[stop - 1] != head[0]:
        set_apart = any(record.start in gaps for record in rows[max(stop - 6, 0) : stop])
        if not _is_note(rows[stop - 1], body, width, set_apart):
            break
        stop -= 1
    if stop and _is_total(rows[stop - 1], body):
        stop -= 1
    return rows[stop:]


def _is_note(record: Record, body: Body, width: int, set_apart: bool) -> bool:
    text = record.cells[0]
    if not text or body.cells[0][text] > (record in body.records) or text in MARKERS:
        return False
    if record.reach > 1:
        # A sentence with commas, or a "key, value" line.
        words, figures = body.words_over_figures(record)
        announced = bool(re.match(r"#|©|(?:source|note)s?\b.{0,3}:", text, re.IGNORECASE))
        narrow = len(record.cells) < width or 2 * record.reach <= width
        return narrow and (announced or (set_apart and bool(words) and not figures))
    if body.typed[0]:
        return not is_figure(text)
    prose_column = 2 * sum(bool(_PROSE.search(cell)) for cell in body.cells[0]) > len(body.cells[0])
    is_prose = bool(_PROSE.search(text) or _TOTAL.fullmatch(text)) and not prose_column
    ragged = any(len(other.cells) < width for other in body.records)
    return is_prose or set_apart or (len(text) > 2 and len(record.cells) == 1 and not ragged)


def _is_total(record: Record, body: Body) -> bool:
    """Labelled as one, with no other words, and a figure that is no less than its column's sum."""
    label = record.first
    if not _TOTAL.fullmatch(label) or body.recurring(record)[0]:
        return False
    if any(
        cell and cell != label and cell not in MARKERS and not is_figure(cell)
        for cell in record.cells
    ):
        return False
    others = [
        other for other in body.records if other.start != record.start and other.first != label
    ]
    for at, cell in enumerate(record.cells[:JUDGED_COLUMNS]):
        column = [rough_number(other.cells[at]) or 0 for other in others if at < len(other.cells)]
        total = rough_number(cell)
        if total and abs(total) >= 0.98 * abs(sum(column)):
            return True
    return (
        body.typed[record.cells.index(label)]
        if record.cells.index(label) < len(body.typed)
        else False
    )
