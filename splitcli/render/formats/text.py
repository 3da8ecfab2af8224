"""Blocks for a terminal, laid out by rich.

rich crops whatever does not fit, so nothing is given less room than its longest word.
"""

import re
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

from splitcli.render.blocks import Block, Drawing, Grid, Line, Outline, Paragraph, Together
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
            for renderable, width in _renderables(block, display.width):
                lines = Segment.split_lines(console.render(renderable, options.update_width(width)))
                console.print(Segments(s for line in lines for s in _trimmed(line)), crop=False)
        yield "\n" * (number > 0) + capture.get()


def plain_text(result: Result) -> str:
    return "".join(write(result, Display())).removesuffix("\n")


def _renderables(block: Block, width: int) -> Iterator[tuple[RenderableType, int]]:
    """Each with the width that it needs."""
    match block:
        case Paragraph():
            text = _text([(block.lead, "bold"), (block.text, block.style)])
            yield text, max(width, _longest_word(text))
        case Drawing():
            yield _unwrapped(block.lines), _UNLIMITED
        case Grid():
            yield _table(block, width)
        case Outline():
            nodes = [Tree(_unwrapped(label), guide_style="dim") for label in block.labels]
            for node, children in zip(nodes, block.children, strict=True):
                node.children = [nodes[child] for child in children]
            yield nodes[0], _UNLIMITED
        case Together():
            for part in block.blocks:
                yield from _renderables(part, width)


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


def _table(grid: Grid, width: int) -> tuple[Table, int]:
    titled = any(field.title for field in grid.fields)
    table = Table(box=None, padding=0, header_style="dim", show_header=titled)
    columns: list[list[Padding]] = []
    least, most = [], []
    for field in grid.fields:
        texts, gap = [_text(field.title), *map(_text, field.cells)], field.gap if columns else 0
        widest = max(text.cell_len for text in texts)
        columns.append([Padding(text, (0, 0, 0, gap)) for text in texts])
        narrowest = min(widest, NARROWEST_COLUMN) if field.wraps else widest
        least.append(gap + max(narrowest, *map(_longest_word, texts)))
        most.append(gap + widest)
    width = max(width, sum(least))
    # rich narrows the widest columns to one width, so those that need more are held out of that.
    flexible = [low for low, high in zip(least, most, strict=True) if low < high]
    even_share = (width - sum(least) + sum(flexible)) // max(len(flexible), 1)
    for field, (title, *_), low, high in zip(grid.fields, columns, least, most, strict=True):
        held = low == high or (low > even_share and sum(most) > width)

        table.add_column(
            title,
            style=field.style,
            justify="right" if field.right else "left",
            min_width=low,
            width=low if held else None,
        )
    for row in zip(*(cells for _, *cells in columns), strict=True):
        table.add_row(*row)
    return table, width


def _trimmed(line: list[Segment]) -> Iterable[Segment]:
    while line and not line[-1].text.strip():
        line.pop()
    if line:
        line[-1] = line[-1]._replace(text=line[-1].text.rstrip())
    return Segment.simplify([*line, Segment.line()])
