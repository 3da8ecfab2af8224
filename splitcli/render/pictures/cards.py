"""A split's card: its column's name, a chart of that column, and the node's figures."""

from itertools import pairwise

import numpy as np

from splitcli.render.pictures.canvas import Box, Canvas, number
from splitcli.render.pictures.captions import Captions, Shown
from splitcli.render.pictures.lettering import Font
from splitcli.render.pictures.palette import text_colour
from splitcli.table.rules import Threshold
from splitcli.trees.model import Bar, Chart
from splitcli.util.structs import struct
from splitcli.util.text import counted, printable

NAME = FIGURE = Font(13, bold=True)
ROWS, SMALL, AXIS = Font(12), Font(11), Font(10)
PAD, RADIUS, STRIP = 6, 5, 18
CUT, CUT_LINE = 5, 1.4  # the space at a cut, and its mark
MOST_CUTS = 10  # More marks would hide the bars.
WIDEST_BAR = 44


@struct
class CardStyle:
    narrowest: float
    widest: float
    chart: float  # its height
    roomy: bool  # with an axis, and the word "rows"


class Card:
    def __init__(self, captions: Captions, shown: Shown, style: CardStyle) -> None:
        self.captions, self.shown, self.style = captions, shown, style
        self.chart, most = captions.chart(shown), style.widest - 2 * PAD
        self.name = NAME.wrapped(printable(shown.node.feature or ""), most, 2)
        rows = shown.node.group.rows
        self.figure = captions.figure(shown)
        self.rows = counted(rows, "row") if style.roomy else f"{rows:,}"
        self.majority = SMALL.fitted(captions.majority(shown), most) if captions.classes else ""
        widths = [
            *map(NAME.width, self.name),
            FIGURE.width(self.figure) + PAD + ROWS.width(self.rows),
            SMALL.width(self.majority),
            style.narrowest - 2 * PAD,
        ]
        axis = _axis_width(self.chart)
        self._has_axis = style.roomy and axis <= most
        self.width = max(*widths, axis if self._has_axis else 0) + 2 * PAD
        self._heading = 4 + NAME.line * len(self.name) + 2 * style.roomy
        self._strip = STRIP + (SMALL.line - 1) * bool(self.majority)
        self.height = self._heading + style.chart + 3 + self._strip

    def draw(self, canvas: Canvas, box: Box) -> None:
        canvas.rect(box, "paper", RADIUS, outlined=True)
        for line, text in enumerate(self.name):
            canvas.text(box.x + PAD, box.y + 3 + NAME.line * (line + 0.5), text, NAME)
        height = self.style.chart - AXIS.line * self._has_axis
        plot = Box(box.x + PAD, box.y + self._heading, box.width - 2 * PAD, height)
        slots = _draw_bars(canvas, self.captions, self.chart, plot)
        if self._has_axis:
            _draw_axis(canvas, self.chart, slots, plot.bottom + 2 + AXIS.line / 2)
        strip = Box(box.x - 0.5, box.bottom - self._strip, box.width + 1, self._strip + 0.5)
        self._draw_strip(canvas, strip)

    def _draw_strip(self, canvas: Canvas, box: Box) -> None:
        colour, r = self.captions.colour(self.shown), RADIUS
        canvas.shape(
            f"M{number(box.x)} {number(box.y)}H{number(box.right)}V{number(box.bottom - r)}"
            f"q0 {r} -{r} {r}H{number(box.x + r)}q-{r} 0 -{r} -{r}z",
            colour,
        )
        ink, left, y = text_colour(colour), box.x + PAD, box.bottom - STRIP / 2
        if self.majority:
            canvas.text(left, box.y + 0.5 + SMALL.line / 2, self.majority, SMALL, ink)
        canvas.text(left, y, self.figure, FIGURE, ink)
        canvas.text(box.right - PAD, y, self.rows, ROWS, ink, "end")


def _slots(chart: Chart, plot: Box) -> list[Box]:
    """Each bar's room. Missing numbers stand apart, on the side of the branch that they take."""
    bars = chart.bars
    order = sorted(
        range(len(bars)),
        key=lambda at: (
            (bars[at].branch, bars[at].missing * (1 if bars[at].branch else -1))
            if chart.ends
            else (bars[at].branch, 0)
        ),
    )
    gaps = [0] + [
        CUT * (one.branch != other.branch or bool(chart.ends and (one.missing or other.missing)))
        for one, other in pairwise(bars[at] for at in order)
    ]
    squeeze = min(plot.width / 2 / (sum(gaps) or 1), 1)
    width, x = (plot.width - sum(gaps) * squeeze) / len(bars), plot.x
    slots = {}
    for at, gap in zip(order, gaps, strict=True):
        slots[at] = Box(x + gap * squeeze, plot.y, width, plot.height)
        x = slots[at].right
    return [slots[at] for at in range(len(bars))]


def _draw_bars(canvas: Canvas, captions: Captions, chart: Chart, plot: Box) -> list[Box]:
    slots, tallest = _slots(chart, plot), max(bar.rows for bar in chart.bars)
    for bar, slot in zip(chart.bars, slots, strict=True):
        if bar.rows:
            width = min(slot.width * (0.86 if slot.width < 14 else 0.92), WIDEST_BAR)
            height = max((plot.height - 2) * bar.rows / tallest, 1.5)
            box = Box(slot.x + (slot.width - width) / 2, plot.bottom - height, width, height)
            draw_bar(canvas, box, captions.stripes(bar.counts, bar.mean), bar.missing)
    placed = sorted(zip(slots, chart.bars, strict=True), key=lambda pair: pair[0].x)
    for (left, one), (right, other) in pairwise(placed):
        if one.branch != other.branch and placed[-1][1].branch < MOST_CUTS:
            x = (left.right + right.x - CUT_LINE) / 2
            canvas.rect(Box(x, plot.y + 1, CUT_LINE, plot.height), "ink")
    return slots


def draw_bar(canvas: Canvas, box: Box, stripes: list[tuple[str, float]], missing: bool) -> None:
    """That of missing cells is hollow."""
    bottom = box.bottom
    for colour, share in stripes:
        bottom -= (height := box.height * share)
        if height >= 0.05:
            canvas.rect(Box(box.x, bottom, box.width, height), colour)
    rim = min(2, box.width / 3.5)
    if missing and box.height > 2 * rim:
        hole = Box(box.x + rim, box.y + rim, box.width - 2 * rim, box.height - 2 * rim)
        canvas.rect(hole, "paper")


def _axis_width(chart: Chart) -> float:
    """What the chart needs, if its ends or all its levels are to be named."""
    count = len(chart.bars)
    if chart.ends is None:
        names = list(map(_bar_name, chart.bars))
        widest = max(map(AXIS.width, names)) if all(names) else np.inf
        return (widest + 2) * count + CUT * max(bar.branch for bar in chart.bars)
    filled = sum(not bar.missing for bar in chart.bars)
    return (AXIS.width("".join(_ends(chart))) + PAD) * count / filled + CUT * (count - filled)


def _draw_axis(canvas: Canvas, chart: Chart, slots: list[Box], y: float) -> None:
    if chart.ends is None:
        for bar, slot in zip(chart.bars, slots, strict=True):
            canvas.text(slot.x + slot.width / 2, y, _bar_name(bar), AXIS, "muted", "middle")
        return
    filled = [slot for bar, slot in zip(chart.bars, slots, strict=True) if not bar.missing]
    low, high = _ends(chart)
    canvas.text(filled[0].x, y, low, AXIS, "muted")
    canvas.text(filled[-1].right, y, high, AXIS, "muted", "end")


def _bar_name(bar: Bar) -> str:
    return "missing" if bar.missing else printable(bar.label or "")


def _ends(chart: Chart) -> tuple[str, str]:
    assert chart.ends is not None
    low, high = _end_texts(*chart.ends)
    return "≤ " * chart.tails[0] + low, "> " * chart.tails[1] + high


def _end_texts(low: Threshold, high: Threshold) -> list[str]:
    """With the digits that the span between them calls for."""
    if isinstance(low, np.datetime64) and isinstance(high, np.datetime64):
        texts = [str(end.astype("datetime64[s]")) for end in (low, high)]
        days = [text.partition("T")[0] for text in texts]
        return days if days[0] != days[1] else [text.partition("T")[2] for text in texts]
    ends = [float(end) for end in (low, high) if not isinstance(end, np.datetime64)]
    span = ends[1] - ends[0]
    if not 0 < span < np.inf:
        return [f"{end:z.6g}" for end in ends]
    decimals = 2 - int(np.floor(np.log10(span)))
    return [f"{round(end, decimals if span > 1e9 else max(decimals, 0)):z.10g}" for end in ends]
