"""What a page is made of, besides blocks. Each is drawn by the macro of its name."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from splitcli.render.blocks import Block, Grid, plain
from splitcli.render.views.explanation import GainPlot
from splitcli.util.structs import struct


@struct
class Opened:
    """What a node shows when it is opened."""

    place: int
    contents: str
    rule: str
    sql: str = ""
    note: str = ""


@struct
class Cell:
    text: str = ""
    detail: str = ""  # in small type, under the text
    bar: tuple[float, float] | None = None  # its start and length, as shares of the width
    colour: str = ""  # of the bar
    opened: Opened | None = None


@struct
class Column:
    title: str
    cells: Sequence[Cell]
    style: str = ""  # of: figure, name, rule, and minor, which a phone leaves out


@struct
class Table:
    columns: Sequence[Column]
    dividers: Sequence[tuple[int, str]] = ()  # the first row below, and a text
    plain: bool = False  # no wider than it needs, and never folded to its first rows

    @classmethod
    def of(cls, grid: Grid) -> Table:
        columns = [
            Column(
                field.title.strip(),
                [Cell(plain(cell)) for cell in field.cells],
                "figure" * field.right
                + " name" * (field.style == "bold")
                + " glyphs" * (field.style == "cyan"),
            )
            for field in grid.fields
        ]
        return cls(columns, grid.dividers, plain=True)


@struct
class Heatmap:
    down: str
    across: str
    rows: Sequence[str]
    columns: Sequence[str]
    cells: Sequence[Sequence[Cell]]


@struct
class Curve:
    """Points and ticks are placed from 0 to 1."""

    title: str
    points: Sequence[tuple[float, float, str]]  # one with a text is marked
    x_title: str
    y_title: str
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    diagonal: bool = False
    marks: Sequence[tuple[float, str]] = ()  # on the horizontal axis

    @classmethod
    def of(cls, plot: GainPlot) -> Curve:
        """In steps, as a gain holds from one value to the next."""
        steps = len(plot.heights)
        points = [
            ((at + side) / steps, up, "") for at, up in enumerate(plot.heights) for side in (0, 1)
        ]
        marks = [((at + 0.5) / steps, mark) for at, mark in plot.marks.items()]
        ticks = [(0, "0"), (1, plot.top)]
        return cls(
            "Gain by threshold",
            points,
            "threshold",
            "gain",
            [*enumerate(plot.ends)],
            ticks,
            marks=marks,
        )


@struct
class Picture:
    svg: str  # its text is already escaped
    nodes: Sequence[Opened] = ()  # those that no table holds


@struct
class Panel:
    parts: Sequence[Part]
    title: str = ""
    about: str = ""
    style: str = "card"


@struct
class Cards:
    panels: Sequence[Panel]


@struct
class Section:
    anchor: str
    title: str
    parts: Sequence[Part]


Part = Block | Table | Heatmap | Curve | Picture | Panel | Cards


def texts(title: str, cells: Iterable[str], style: str = "figure") -> Column:
    return Column(title, list(map(Cell, cells)), style)


def bar(value: float, low: float, high: float) -> tuple[float, float]:
    """From zero, on a scale that holds zero and both ends."""
    low, high = min(low, 0), max(high, 0)
    span = high - low or 1
    return (min(value, 0) - low) / span, abs(value) / span
