"""Where a table starts: what lies above it, and whether it has a header."""

import re
from dataclasses import replace
from statistics import median

from splitcli.reading.csv.body import Body
from splitcli.reading.csv.dialect import Record, usual_width
from splitcli.util.structs import struct

HEADING_ROWS = 12
_UNIT_OR_RULER = re.compile(r"[(\[].*[)\]]|:?[-=_+]{2,}:?")


@struct
class Heading:
    names: list[str]  # as written; all blank if there is no header
    header: Record | None
    above: list[Record]
    between: list[Record]  # between the header and the data
    body: list[Record]
    has_row_names: bool = False


def find_heading(records: list[Record], header: bool | None, exact_start: bool) -> Heading:
    """With `exact_start`, the first filled record begins the table."""
    rows = [record for record in records if record.filled]
    width = usual_width(rows)[0]
    rows = [_uncommented(record, width) for record in rows]
    wide = [record for record in rows if len(record.cells) >= width]
    body = Body(wide[min(max(1, len(wide) // 3), HEADING_ROWS) :])
    gaps = {record.stop for record in records if not record.filled}
    start = chosen = stop = 0 if exact_start else _first_full_row(rows, wide, body, width)
    if header is not False and not exact_start:
        start = _past_preamble(rows, start, body, gaps)
        chosen, stop = _header_among(rows, start, body, gaps)
    if not (body.is_heading(rows[chosen]) if header is None else header):
        return Heading(
            [""] * max(width, len(rows[start].cells)), None, rows[:start], [], rows[start:]
        )
    names, data = rows[chosen].cells, rows[stop + 1 :]
    longer = [record for record in data if len(record.cells) == len(names) + 1]
    has_row_names = _lacks_row_name(rows[chosen], longer, data)
    if has_row_names:
        names = ["", *names]
    elif 2 * len(longer) > len(data) and not any(record.cells[-1] for record in longer):
        names = [*names, ""]  # Every row ends in a separator.
    between = rows[chosen + 1 : stop + 1]
    return Heading(names, rows[chosen], rows[:chosen], between, data, has_row_names)


def _uncommented(record: Record, width: int) -> Record:
    """NumPy writes its header as a comment."""
    is_header = record.cells[0] == "#" and len(record.cells) == width + 1
    return replace(record, cells=record.cells[1:]) if is_header else record


def _first_full_row(rows: list[Record], wide: list[Record], body: Body, width: int) -> int:
    """Titles fill one cell or few; a header or a data row fills about as many as the others."""
    usual = median(record.filled for record in wide)
    for at, record in enumerate(rows):
        is_comment = record.first.startswith("#") and len(record.cells) != width
        if is_comment or len(record.cells) < min(width, max(2, width - 1)):
            continue
        is_data = body.words_over_figures(record)[1] and not body.is_heading(record)
        if record.filled >= min(2, usual) and 2 * record.filled > usual:
            return at - bool(is_data and at and _lacks_first_name(rows[at - 1], width))
        if is_data and (at == 0 or width > 2) and not record.cells[0]:
            return at
    return 0


def _lacks_first_name(record: Record, width: int) -> bool:
    return len(record.cells) == width == record.filled + 1 and not record.cells[0]


def _is_plainly_names(record: Record, body: Body) -> bool:
    words, figures = body.words_over_figures(record)
    return words > 0 and not figures and not body.recurring(record)[0]


def _past_preamble(rows: list[Record], start: int, body: Body, gaps: set[int]) -> int:
    """Lines as wide as the table may come first, if a blank line and a header follow them."""
    for at in range(start + 1, min(len(rows) - 1, start + HEADING_ROWS)):
        is_full = rows[at].filled >= rows[start].filled and rows[at].cells != rows[start].cells
        if rows[at].start in gaps and rows[at + 1].start not in gaps and is_full:
            is_marked = _is_plainly_names(rows[at], body) and not _is_marks(rows[at])
            start = at if is_marked else start
    return start


def _header_among(rows: list[Record], start: int, body: Body, gaps: set[int]) -> tuple[int, int]:
    """Of the rows before the data, the header and the last. There may be "key, value" lines or
    group names above the header, and units or a ruler below it."""
    stop = start
    while stop + 2 < min(len(rows), start + HEADING_ROWS) and (
        _is_marks(rows[stop + 1]) or _is_plainly_names(rows[stop + 1], body)
    ):
        stop += 1

    def merit(at: int) -> tuple[int, ...]:
        record = rows[at]
        fits = record.reach <= body.widest + 1 and not _is_marks(record)
        is_label = record.first.startswith("#") or record.first.endswith(":")
        names = len(set(record.cells) - {""})
        has_words = body.words_over_figures(record)[0] > 0
        return fits, names, not is_label, has_words or names > 2, record.start in gaps

    chosen = max(range(start, stop + 1), key=merit)
    while stop > chosen and not _is_units(rows[stop], body):
        stop -= 1
    return chosen, stop


def _is_marks(record: Record) -> bool:
    return all(_UNIT_OR_RULER.fullmatch(cell) for cell in record.cells if cell)


def _is_units(record: Record, body: Body) -> bool:
    """Words over the figures, and nothing in the text columns, where a data row would have some."""
    texts = [cell for cell, typed in zip(record.cells, body.typed, strict=False) if not typed]
    words = {cell for cell, typed in zip(record.cells, body.typed, strict=False) if typed and cell}
    unfilled = all(cell in ("", "-") or _UNIT_OR_RULER.fullmatch(cell) for cell in texts)
    return _is_marks(record) or (unfilled and (bool(texts) or len(words) > 1))


def _lacks_row_name(header: Record, longer: list[Record], data: list[Record]) -> bool:
    """R writes no name for its column of row names, so its header is one short. With just one or
    two bare names, an unquoted separator in the data is the likelier cause."""
    distinct = len({record.cells[0] for record in longer}) == len(longer) > 1
    plausible = header.quoted or len(header.cells) > 2
    every_row = 10 * len(longer) > 9 * len(data)
    return plausible and distinct and every_row and any(record.cells[-1] for record in longer)
