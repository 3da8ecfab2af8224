"""Where a table ends: the notes and the totals row below it."""

import re

from splitcli.reading.csv.body import SAMPLED_COLUMNS, Body, is_word
from splitcli.reading.csv.dialect import Record
from splitcli.reading.inference.markers import MARKERS
from splitcli.reading.inference.numbers import is_figure, rough_number

FOOTER_ROWS = 40
_TOTAL = re.compile(
    r"(?:grand |sub)?(?:totals?|sum)\b.{0,30}|all|summe|gesamt\w*|insgesamt|totaal|totale"
    r"|合計|合计|总计|総計|итого",
    re.IGNORECASE,
)
_ANNOUNCED = re.compile(r"#\D|©|(?:source|note|quelle)s?\b.{0,3}:", re.IGNORECASE)
_PROSE = re.compile(
    r"^[#*©(\[†_=+-]|[:：]|(?:\S+ ){4}|^end\b|\b(?:rows|records)\b|\d{4}", re.IGNORECASE
)


def find_footer(tail: list[Record], head: list[Record], width: int) -> list[Record]:
    """`tail` ends the file, and `head` is the first of the data."""
    rows = [record for record in tail if record.filled]
    if width < 2 or len(head) < 2:
        return []
    gaps = {record.stop for record in tail if not record.filled} & {row.start for row in rows}
    gaps = gaps if len(gaps) <= max(len(rows) / 4, 2) else set()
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
    others = [
        cell
        for cell, count in body.cells[0].items()
        if count > (record in body.records and cell == text)
    ]
    if not text or text in others or text in MARKERS:
        return False
    if record.reach > 1:
        # A sentence with commas, or a "key, value" line.
        words, figures = body.words_over_figures(record)
        misfit = len(record.cells) != width or 2 * record.reach <= width
        if _ANNOUNCED.match(text) and not any(map(_ANNOUNCED.match, others)):
            return misfit or words > 0
        return misfit and set_apart and words > 0 and not figures
    if body.typed[0]:
        return not is_figure(text)
    is_prose = _PROSE.search(text) or _TOTAL.fullmatch(text)
    unlike_column = is_prose and 3 * sum(bool(_PROSE.search(cell)) for cell in others) < len(others)
    ragged = any(len(other.cells) < width for other in body.records)
    return unlike_column or set_apart or (len(text) > 2 and len(record.cells) == 1 and not ragged)


def _is_total(record: Record, body: Body) -> bool:
    """Labelled as one, with no other words, and a figure that is no less than its column's sum."""
    label = record.first
    if not _TOTAL.fullmatch(label) or body.recurring(record)[0]:
        return False
    if any(cell != label and is_word(cell) for cell in record.cells):
        return False
    others = [other for other in body.records if other.first != label]
    for at, cell in enumerate(record.cells[:SAMPLED_COLUMNS]):
        column = [rough_number(other.cells[at]) or 0 for other in others if at < len(other.cells)]
        if (total := rough_number(cell)) and abs(total) >= 0.98 * abs(sum(column)):
            return True
    # In a column of figures, the label cannot be data.
    return any(
        body.typed[at] for at, cell in enumerate(record.cells[: len(body.typed)]) if cell == label
    )
