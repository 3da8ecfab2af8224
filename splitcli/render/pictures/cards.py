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
from splitcli.util.text import printable

NAME, FIGURE, ROWS, AXIS = Font(13, bold=True), Font(13, bold=True), Font(12), Font(10)
PAD, RADIUS, STRIP = 6, 5, 18
CUT = 5  # the space at a cut
WIDEST_BAR = 44


@struct
class CardStyle:
    narrowest: float
    widest: float
    chart: float  # its height
    axis: bool


class Card:
    def __init__(self, captions: Captions, shown: Shown, style: CardStyle) -> None:
        self.captions, self.shown, self.style = captions, shown, style
        name = printable(shown.node.feature or "")
        self.figure, self.rows = captions.figure(shown), f"{shown.node.group.rows:,}"
        self.name = NAME.wrapped(name, style.widest - 2 * PAD, 2)
        figures = FIGURE.width(self.figure) + ROWS.width(self.rows) + PAD
        self.label = captions.majority(shown) if captions.problem.by_majority else ""
        labelled = min(figures + ROWS.width(f" {self.label}"[:200]), style.widest - 2 * PAD)
        labelled = max(labelled, figures + 30 * bool(self.label))
        inner = max(*map(NAME.width, self.name), labelled, style.narrowest - 2 * PAD)
        self.label = self.label and ROWS.fitted(self.label, inner - figures - 3)
        self.width = inner + 2 * PAD
        self._heading = 4 + NAME.line * len(self.name)
        self.height = self._heading + style.chart + (AXIS.line + 3 if style.axis else 3) + STRIP

    def draw(self, canvas: Canvas, box: Box) -> None:
        canvas.rect(box, "paper", RADIUS, outlined=True)
        for line, text in enumerate(self.name):
            canvas.text(box.x + PAD, box.y + 3 + NAME.line * (line + 0.5), text, NAME)
        plot = Box(box.x + PAD, box.y + self._heading, box.width - 2 * PAD, self.style.chart)
        chart = self.captions.chart(self.shown)
        slots = _draw_bars(canvas, self.captions, chart, plot)
        if self.style.axis:
            _draw_axis(canvas, chart, slots, plot.bottom + 2 + AXIS.line / 2)
        self._draw_strip(canvas, Box(box.x - 0.5, box.bottom - STRIP, box.width + 1, STRIP + 0.5))

    def _draw_strip(self, canvas: Canvas, box: Box) -> None:
        colour, r = self.captions.colour(self.shown), RADIUS
        canvas.shape(
            f"M{number(box.x)} {number(box.y)}H{number(box.right)}V{number(box.bottom - r)}"
            f"q0 {r} -{r} {r}H{number(box.x + r)}q-{r} 0 -{r} -{r}z",
            colour,
        )
        ink, left = text_colour(colour), box.x + PAD
        canvas.text(left, box.middle, self.figure, FIGURE, ink)
        if self.label:
            canvas.text(left + FIGURE.width(self.figure) + 3, box.middle, self.label, ROWS, ink)
        canvas.text(box.right - PAD, box.middle, self.rows, ROWS, ink, "end")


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
        if one.branch != other.branch:
            thickness = min(1.4, (right.x - left.right) / 3)
            x = (left.right + right.x - thickness) / 2
            canvas.rect(Box(x, plot.y + 1, thickness, plot.height), "ink")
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


def _draw_axis(canvas: Canvas, chart: Chart, slots: list[Box], y: float) -> None:
    if chart.ends is None:
        for bar, slot in zip(chart.bars, slots, strict=True):
            text = AXIS.fitted(name := _bar_name(bar), slot.width - 1)
            if text and (text == name or len(text) > 4):
                canvas.text(slot.x + slot.width / 2, y, text, AXIS, "muted", "middle")
        return
    filled = [slot for bar, slot in zip(chart.bars, slots, strict=True) if not bar.missing]
    low, high = _end_texts(*chart.ends)
    low, high = "≤ " * chart.tails[0] + low, "> " * chart.tails[1] + high
    if AXIS.width(low + high) + PAD <= filled[-1].right - filled[0].x:
        canvas.text(filled[0].x, y, low, AXIS, "muted")
        canvas.text(filled[-1].right, y, high, AXIS, "muted", "end")


def _bar_name(bar: Bar) -> str:
    return "missing" if bar.missing else printable(bar.label or "")


def _end_texts(low: Threshold, high: Threshold) -> list[str]:
    """With the digits that the span between them calls for."""
    if isinstance(low, np.datetime64) and isinstance(high, np.datetime64):
        texts = [str(end.astype("datetime64[s]")) for end in (low, high)]
        days = [text.partition("T")[0] for text in texts]
        return days if days[0] != days[1] else [text.partition("T")[2] for text in texts]
    ends = [float(end) for end in (low, high) if not isinstance(end, np.datetime64)]
    span = ends[1] - ends[0]
    if not 1e-4 < span < 1e9:
        return [f"{end:.3g}" for end in ends]
    return [f"{round(end, max(2 - int(np.floor(np.log10(span))), 1)):z.10g}" for end in ends]
