"""Where a table starts: what lies above it, and whether it has a header.

The first line starts the table, unless it could be neither the header nor a row.
"""

from dataclasses import replace

from splitcli.reading.csv.body import SAMPLED_ROWS, Body, is_word
from splitcli.reading.csv.records import Record, after_gaps, usual_width
from splitcli.reading.inference.numbers import is_figure
from splitcli.util.structs import struct

HEADING_ROWS = 12


@struct
class Heading:
    names: list[str]  # as written; all blank if there is no header
    header: Record | None
    above: list[Record]
    rows: list[Record]
    body: Body
    lacks_a_name: bool = False  # and it is unclear which
    has_row_names: bool = False


def find_heading(records: list[Record], header: bool | None, exact_start: bool) -> Heading:
    """With `exact_start`, the first filled record begins the table."""
    lines = [record for record in records if not record.is_gap]
    width = usual_width(lines)[0]
    lines = [_uncommented(record, width) for record in lines]
    wide = [record for record in lines if len(record.cells) >= width]
    body = Body(wide[min(max(1, len(wide) // 3), HEADING_ROWS) :])
    start = 0 if exact_start else _start(lines, body, width, after_gaps(records))
    above, first, rows = lines[:start], lines[start], lines[start + 1 :]
    if not (body.is_heading(first) if header is None else header):
        return Heading([""] * max(width, len(first.cells)), None, above, [first, *rows], body)
    names = first.cells
    longer = [record for record in rows if len(record.cells) == len(names) + 1]
    if 2 * len(longer) <= len(rows):
        return Heading(names, first, above, rows, body)
    if not any(record.cells[-1] for record in longer):  # Every row ends in a separator.
        return Heading([*names, ""], first, above, rows, body)
    if _are_row_names(first, longer, body):
        return Heading(["", *names], first, above, rows, body, has_row_names=True)
    return Heading(names, first, above, rows, body, lacks_a_name=True)


def _uncommented(record: Record, width: int) -> Record:
    """NumPy writes its header as a comment."""
    is_header = record.cells[0] == "#" and len(record.cells) == width + 1
    return replace(record, cells=record.cells[1:]) if is_header else record


def _start(lines: list[Record], body: Body, width: int, parted: set[int]) -> int:
    """Past the lines that their own shape marks as titles, and those that a header displaces."""
    above: list[Record] = []
    start, interrupted = 0, False
    for at, line in enumerate(lines):
        if _is_title(line, body, width):
            interrupted = True
            continue
        is_parted = interrupted or line.start in parted
        if not above or (
            line is not lines[-1]
            and (
                (is_parted and len(above) < SAMPLED_ROWS and _is_preamble(above, line, body))
                or (line.start in parted and _opens_anew(above, line, Body(lines[at + 1 :])))
                or (
                    all(_gives_way(upper, line, body) for upper in above)
                    and (at > 1 or is_parted or not _is_label_as_header(above[0], line, body))
                )
            )
        ):
            start, above = at, []
        above.append(line)
        interrupted = False
    return start


def _is_title(line: Record, body: Body, width: int) -> bool:
    """One field where the rows have more, or a comment or a sentence of another width."""
    if len(line.cells) == width:
        return False
    is_comment = line.first.startswith("#") and (line.spaced or len(line.cells) < width)
    return (
        len(line.cells) == 1
        or is_comment
        or (body.is_prose(line) and len(line.cells) < len(body.used))
    )


def _is_row(line: Record, body: Body) -> bool:
    words, figures = body.over_figures(line)
    fits = line.reach <= body.widest and any(line.filled >= row.filled for row in body.records)
    return fits and figures > words and not body.is_prose(line)


def _names_every_column(line: Record, body: Body) -> bool:
    """All but the first, which a row index leaves unnamed."""
    named = len(line.cells) >= body.width and all(line.cells[at] for at in body.used[1:])
    return named and line.reach <= body.widest and not body.is_prose(line) and body.is_heading(line)


def _is_label_as_header(first: Record, second: Record, body: Body) -> bool:
    """A name may end in a colon. It takes a second label, or a figure, to show a title."""
    fits = first.first.endswith(":") and first.filled == len(first.cells) == body.width
    return fits and all(map(is_word, first.cells)) and not body.is_prose(second)


def _opens_anew(above: list[Record], line: Record, below: Body) -> bool:
    """Whether `line` has names for the rows below it, and what is above its gap is not mostly such
    rows. Without a header, it takes three of those. Over text alone, only labels go: `By:,Ann`."""
    if not (below.could_be_names(line) and _names_every_column(line, below)):
        return False
    if not any(below.typed):
        return all(upper.first.endswith(":") and below.is_prose(upper) for upper in above)
    has_header = _names_every_column(above[0], below)
    if not (rows := above[has_header:]):
        is_underlined = sum(map(bool, line.gap_above or ())) > 1
        is_row = is_underlined or below.could_be_odd_row(line)
        return not is_row or below.over_figures(above[0])[1] > 0
    return 2 * sum(map(below.could_hold, rows)) <= len(rows) or (len(rows) < 3 and not has_header)


def _is_preamble(above: list[Record], line: Record, body: Body) -> bool:
    """Whether the lines above a gap are no part of the table that starts at `line`."""
    if all(
        len(other.cells) < len(line.cells) - 1 or other.reach == 1 < line.filled - 1
        for other in above
    ):
        return len(line.cells) <= body.widest
    rows = sum(_is_row(other, body) for other in above)
    if _names_every_column(above[0], body):
        return len(above) > 1 and not rows and body.is_unlike_rows(line)
    shorter = all(other.reach < line.reach for other in above) and not any(body.typed)
    return 2 * rows < len(above) and (shorter or body.is_unlike_rows(line))


def _gives_way(upper: Record, line: Record, body: Body) -> bool:
    """Whether `line` is the header, and `upper` a title or the names of groups of columns."""
    lone = upper.filled == 1 and upper.cells[0]
    if (lone and line.filled > 2) or len(upper.cells) + 1 < len(line.cells) <= body.widest:
        return body.is_heading(line) and not body.recurring(line)[0]
    # A survey's second header row is fuller than its first, but leaves the first column out.
    sparse = 2 * upper.filled <= line.filled and (line.cells[0] or not upper.cells[0])
    misfit = upper.reach > body.widest or len(upper.cells) < len(line.cells) or body.is_prose(upper)
    if not (upper.filled == 1 or sparse or misfit) or line.reach < 2 or _is_row(upper, body):
        return False
    # Only periods under a blank corner outrank a line that could be the header.
    periods = not line.cells[0] and not any(map(is_word, line.cells))
    return body.is_unlike_rows(line) and (periods or not _names_every_column(upper, body))


def _are_row_names(header: Record, rows: list[Record], body: Body) -> bool:
    """R writes no name over its row names. They are distinct, and either under a quoted header or
    the only words beside a matrix of figures."""
    labels = [row.cells[0] for row in rows]
    are_words = not any(map(is_figure, labels))
    quoted = header.quoted and (are_words or all(row.quoted for row in rows))
    matrix = are_words and len(header.cells) > 2 and all(body.typed[1:])
    return len(set(labels)) == len(labels) > 1 and (quoted or matrix)


def is_table(lines: list[Record]) -> bool:
    """Whether they hold a header and two rows or more, with a column of figures."""
    lines = [line for line in lines if line.filled > 1 and not line.first.startswith("#")]
    if len(lines) < 3 or lines[0].first.endswith(":") or len({r.reach for r in lines}) > 1:
        return False
    columns = zip(*(row.cells for row in lines[1:]), strict=False)
    return not any(map(is_figure, lines[0].cells)) and any(all(map(is_figure, c)) for c in columns)
