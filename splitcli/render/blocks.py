"""The few kinds of block that a view is made of. They are data, which a format lays out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from splitcli.util.figures import figure_notation, rate_notation
from splitcli.util.structs import struct

Line = list[tuple[str, str]]  # pieces of text, each with a rich style


@struct
class Paragraph:
    text: str
    style: str = ""
    lead: str = ""  # in bold, before the text


@struct
class Drawing:
    """Lines that keep their shape."""

    lines: Sequence[Line]


@struct
class Field:
    """A column of a grid. One with no title only decorates it."""

    title: str
    cells: Sequence[str | Line]
    right: bool = False
    style: str = ""
    gap: int = 2  # from the field before
    least: int = 0  # It wraps at spaces if the grid is too wide, but to no less than this width.


@struct
class Grid:
    fields: Sequence[Field]
    dividers: Sequence[tuple[int, str]] = ()  # lines across it: the first row below, and a text
    heading: int = 0  # So many fields go on a line above the others, if the grid cannot fit.


@struct
class Outline:
    """A tree: each node's lines, and the places of its children. The root comes first."""

    labels: Sequence[Sequence[Line]]
    children: Sequence[Sequence[int]]


@struct
class Together:
    """Blocks with no blank line between them."""

    blocks: Sequence[Block]


Block = Paragraph | Drawing | Grid | Outline | Together


def plain(cell: str | Line) -> str:
    return cell if isinstance(cell, str) else "".join(text for text, _ in cell)


def figures(title: str, cells: Iterable[str]) -> Field:
    return Field(title, list(cells), right=True)


def numbers(title: str, values: Sequence[float], most_digits: int = 5) -> Field:
    return figures(title, map(figure_notation(values, most_digits), values))


def percentages(title: str, rates: Sequence[float]) -> Field:
    return figures(title, map(rate_notation(rates), rates))


def bar_field(bars: Iterable[str]) -> Field:
    cells = list(bars)
    return Field("", cells, style="cyan", gap=1, least=max(map(len, cells), default=0))


def footnotes(texts: Iterable[str]) -> list[Block]:
    notes = [Paragraph(text, "dim") for text in texts]
    return [Together(notes)] if notes else []
