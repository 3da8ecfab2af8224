"""Fill a sheet's merged ranges, and make one header of several merged rows."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from splitcli.reading.inference.markers import MARKERS
from splitcli.util.structs import struct

Row = list[Any]  # An empty cell is "".
Corner = tuple[int, int]
_SAMPLED_ROWS = 200


@struct
class _Range:
    rows: range
    columns: range


def unmerge(
    rows: list[Row], corners: Iterable[tuple[Corner, Corner]], skip: int | None, has_header: bool
) -> range:
    """Change `rows` in place, keeping their number. Returns those that became the header."""
    ranges = [
        _Range(range(top, min(bottom + 1, len(rows))), range(left, min(right + 1, len(rows[top]))))
        for (top, left), (bottom, right) in corners
        if top < len(rows) and left < len(rows[top]) and rows[top][left] != ""
    ]
    if not ranges:
        return range(0)
    written = [len(row) - row.count("") for row in rows]
    ranges = _without_captions(ranges, written)
    top = _top(rows, ranges, written) if skip is None else _first_filled(written, skip)
    bottom = _header_end(rows, ranges, top) if has_header else top
    # A column without a cell of its own only makes its neighbour wider.
    used = {at for row in rows[top:] for at, cell in enumerate(row) if cell != ""}
    for merged in ranges:
        if merged.rows.stop > top:
            value = rows[merged.rows.start][merged.columns.start]
            for row in rows[max(merged.rows.start, top) : merged.rows.stop]:
                for at in used.intersection(merged.columns) | {merged.columns.start}:
                    row[at] = value
    if bottom > top:
        names = _joined_names(rows[top : bottom + 1])
        rows[top : bottom + 1] = [*([[""] * len(names)] * (bottom - top)), names]
    return range(top, bottom + 1)


def _without_captions(ranges: list[_Range], written: list[int]) -> list[_Range]:
    """A title or a note runs across columns and has its rows to itself. It stays one cell."""
    reached = Counter(at for merged in ranges for at in merged.rows[1:])
    return [
        merged
        for merged in ranges
        if len(merged.columns) == 1 or any(written[at] + reached[at] > 1 for at in merged.rows)
    ]


def _first_filled(written: list[int], start: int, least: float = 0) -> int:
    return next((at for at in range(start, len(written)) if written[at] > least), len(written))


def _top(rows: list[Row], ranges: list[_Range], written: list[int]) -> int:
    """The first row that is over half full, or the groups above it whose columns it names."""
    top = full = _first_filled(written, 0, max(written) / 2)
    while above := [merged.rows.start for merged in ranges if top - 1 in merged.rows]:
        if _header_end(rows, ranges, min(above)) < full:
            break
        top = min(above)
    return top


def _header_end(rows: list[Row], ranges: list[_Range], top: int) -> int:
    """A row continues the header if it is only the lower half of its cells, or if it names the
    columns of a group. On doubt it is data."""
    bottom = top
    while bottom + 2 < len(rows):
        here, below = [merged for merged in ranges if bottom in merged.rows], rows[bottom + 1]
        is_reached = any(bottom + 1 in merged.rows for merged in here)
        is_divided = any(below[at] != "" for merged in here for at in merged.columns[1:])
        if is_divided:
            continues = is_reached or _are_names(below, rows[bottom + 2 :][:_SAMPLED_ROWS])
        else:
            continues = is_reached and below.count("") == len(below)
        if not continues:
            break
        bottom += 1
    return bottom


def _are_names(row: Row, body: list[Row]) -> bool:
    """They are words that never recur, and some column's cells are figures or do recur."""
    pairs = [
        (name, [cell for cell in cells if cell != ""])
        for name, *cells in zip(row, *body, strict=True)
        if name != ""
    ]
    if any(type(name) is not str or name in MARKERS or name in cells for name, cells in pairs):
        return False
    return any(
        2 * len({cell for cell in cells if type(cell) is str}) <= len(cells) > 0
        for _, cells in pairs
    )


def _joined_names(header: list[Row]) -> Row:
    """Each column's lowest name; where that repeats, after the names of its groups."""
    stacks = [
        list(dict.fromkeys(_name(cell) for cell in cells if cell != "")) or [""]
        for cells in zip(*header, strict=True)
    ]
    uses = Counter(stack[-1] for stack in stacks)
    return [" ".join(stack) if uses[stack[-1]] > 1 else stack[-1] for stack in stacks]


def _name(cell: Any) -> str:
    return str(int(cell) if type(cell) is float and cell.is_integer() else cell).strip()
