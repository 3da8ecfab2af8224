"""Blocks for a terminal, laid out by rich.

rich crops whatever does not fit, so nothing is given less room than its longest word.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import StringIO

from rich.cells import cell_len
from rich.console import Console, RenderableType, detect_legacy_windows
from rich.padding import Padding
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from splitcli.render.blocks import Block, Drawing, Field, Grid, Line, Outline, Paragraph, Together
from splitcli.render.display import Display
from splitcli.render.views import blocks_of
from splitcli.results.base import Result
from splitcli.util.text import printable

NARROWEST_COLUMN = 12  # A longer line reads better than a word to a line.
_UNLIMITED = 10**9


def write(result: Result, display: Display) -> Iterator[str]:
    colours = display.colour and not detect_legacy_windows()
    console = Console(
        file=StringIO(),
        color_system="auto" if colours else None,
        force_terminal=colours,
        force_jupyter=False,
    )
    # rich takes the tree's guides from the encoding.
    options = replace(console.options, encoding=display.glyph("utf-8", "ascii"))
    for number, block in enumerate(blocks_of(result, display)):
        with console.capture() as capture:
            for renderable, width in _renderables(block, display):
                lines = Segment.split_lines(console.render(renderable, options.update_width(width)))
                console.print(Segments(s for line in lines for s in _trimmed(line)), crop=False)
        yield "\n" * (number > 0) + capture.get()


def plain_text(result: Result) -> str:
    return "".join(write(result, Display())).removesuffix("\n")


def _renderables(block: Block, display: Display) -> Iterator[tuple[RenderableType, int]]:
    """Each with the width that it needs."""
    match block:
        case Paragraph():
            text = _text([(block.lead, "bold"), (block.text, block.style)])
            yield text, max(display.width, _longest_word(text))
        case Drawing():
            yield _unwrapped(block.lines), _UNLIMITED
        case Grid():
            yield from _grid(block, display)
        case Outline():
            nodes = [Tree(_unwrapped(label), guide_style="dim") for label in block.labels]
            for node, children in zip(nodes, block.children, strict=True):
                node.children = [nodes[child] for child in children]
            yield nodes[0], _UNLIMITED
        case Together():
            for part in block.blocks:
                yield from _renderables(part, display)


def _text(cell: str | Line) -> Text:
    """`Text` ignores markup, but lets control codes through."""
    pieces = [(cell, "")] if isinstance(cell, str) else cell
    return Text.assemble(*((printable(text), style) for text, style in pieces))


def _unwrapped(lines: Iterable[Line]) -> Segments:
    segments = []
    for line in lines:
        segments += [Segment(printable(text), Style.parse(style or "none")) for text, style in line]
        segments.append(Segment.line())
    return Segments(segments)


def _longest_word(text: Text) -> int:
    return max(map(cell_len, re.findall(r"^\s*\S+|\S+", text.plain)), default=0)


def _grid(grid: Grid, display: Display) -> Iterator[tuple[RenderableType, int]]:
    """rich has no cell that spans columns, so such lines lie between tables of equal widths."""
    fields = [replace(grid.fields[0], gap=0), *grid.fields[1:]]
    columns = [[_text(field.title), *map(_text, field.cells)] for field in fields]
    widths = _widths(fields, columns, display.width)
    lines = [slice(None)]
    if grid.heading and sum(widths) > display.width:
        above, below = lines = [slice(grid.heading), slice(grid.heading, None)]
        fields[grid.heading] = replace(fields[grid.heading], gap=0)
        for line in lines:
            widths[line] = _widths(fields[line], columns[line], display.width)
        # The second line starts under the last field of the first, as far as there is room.
        start = sum(widths[above][:-1]) + fields[above][-1].gap
        indent = max(min(start, display.width - sum(widths[below])), widths[0])
        fields[grid.heading] = replace(fields[grid.heading], gap=indent)
        widths[grid.heading] += indent

    def rows(start: int, stop: int) -> Iterator[tuple[RenderableType, int]]:
        """Row 0 has the titles."""
        every = range(start, stop)
        for some in [range(row, row + 1) for row in every] if lines[1:] else [every]:
            for line in lines:
                yield _table(fields[line], columns[line], widths[line], some)

    start, rule = int(not any(field.title for field in fields)), display.glyph("─", "-")
    for row, text in grid.dividers:
        yield from rows(start, row + 1)
        start = row + 1
        divider = f"{rule * 3} {text} ".ljust(min(sum(widths), display.width), rule)
        yield _unwrapped([[(divider, "dim")]]), _UNLIMITED
    yield from rows(start, len(columns[0]))


def _styled(field: Field, text: Text, row: int) -> Text:
    text.stylize_before(field.style if row else "dim")
    return text


def _table(
    fields: list[Field], columns: list[list[Text]], widths: list[int], rows: range
) -> tuple[Table, int]:
    table = Table(box=None, padding=0, show_header=False)
    for field, width in zip(fields, widths, strict=True):
        table.add_column(justify="right" if field.right else "left", width=width, overflow="fold")
    for row in rows:
        cells = zip(fields, columns, strict=True)
        table.add_row(*(Padding(_styled(f, c[row], row), (0, 0, 0, f.gap)) for f, c in cells))
    return table, sum(widths)


def _widths(fields: list[Field], columns: list[list[Text]], room: int) -> list[int]:
    """Of each field with its gap. The widest are narrowed to one width, until all fit."""
    limits = []
    for field, texts in zip(fields, columns, strict=True):
        widest = max(text.cell_len for text in texts)
        narrowest = min(widest, max(NARROWEST_COLUMN, field.least))
        limits.append((field.gap + max(narrowest, *map(_longest_word, texts)), field.gap + widest))

    def capped(cap: int) -> list[int]:
        return [max(least, min(most, cap)) for least, most in limits]

    return capped(bisect_right(range(1, room + 1), room, key=lambda cap: sum(capped(cap))))


def _trimmed(line: list[Segment]) -> Iterable[Segment]:
    while line and not line[-1].text.strip():
        line.pop()
    if line:
        line[-1] = line[-1]._replace(text=line[-1].text.rstrip())
    return Segment.simplify([*line, Segment.line()])
