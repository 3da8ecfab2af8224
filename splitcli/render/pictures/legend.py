"""The key under a tree, and its notes."""

from collections.abc import Callable, Iterator
from functools import partial

from splitcli.render.phrases import problem_notes
from splitcli.render.pictures.canvas import Box, Canvas, number
from splitcli.render.pictures.captions import Captions
from splitcli.render.pictures.cards import CUT_LINE, draw_bar
from splitcli.render.pictures.lettering import Font
from splitcli.render.pictures.palette import OTHER_CLASSES
from splitcli.util.structs import struct
from splitcli.util.text import counted, printable

FONT = Font(12)
ROW, SPACE, PAD = 20, 22, 6
RAMP_WIDTH, RAMP_STEPS = 144, 24


@struct
class _Entry:
    """A sign, between two texts."""

    before: str
    sign: float  # its width
    draw: Callable[[Canvas, Box], None]
    after: str

    @property
    def lead(self) -> float:
        return FONT.width(self.before) + PAD if self.before else 0

    @property
    def width(self) -> float:
        return self.lead + self.sign + PAD + FONT.width(self.after)


def draw_legend(canvas: Canvas, captions: Captions, left: float, top: float, width: float) -> float:
    """Returns its bottom."""
    x, y = 0.0, top + ROW / 2
    for entry in [*_colours(captions), *_signs(captions)]:
        if x and x + entry.width > width:
            x, y = 0, y + ROW
        start = left + x + entry.lead
        if entry.before:
            canvas.text(start - PAD, y, entry.before, FONT, "muted", "end")
        entry.draw(canvas, Box(start, y - 6, entry.sign, 12))
        canvas.text(start + entry.sign + PAD, y, entry.after, FONT, "muted")
        x += entry.width + SPACE
    if notes := printable(" ".join(_notes(captions))):
        for line in FONT.wrapped(notes, width, 6):
            y += ROW - 2
            canvas.text(left, y, line, FONT, "muted")
    return y + ROW / 2


def _colours(captions: Captions) -> Iterator[_Entry]:
    if not captions.problem.by_majority:
        ramp, text = captions.ramp, captions.words.scale.text
        if ramp.low < ramp.high:
            after = f"{text(ramp.high)}, grey at the overall {text(ramp.usual)}"
            yield _Entry(text(ramp.low), RAMP_WIDTH, partial(_ramp, captions), after)
        return
    for place in captions.classes:
        name = FONT.fitted(captions.class_name(place), 200)
        yield _Entry("", 12, partial(_swatch, captions.class_colour(place)), name)
    if others := len(captions.problem.classes) - len(captions.classes):
        name = counted(others, "other class", "other classes")
        yield _Entry("", 12, partial(_swatch, OTHER_CLASSES), name)


def _signs(captions: Captions) -> Iterator[_Entry]:
    if not (splits := [shown for shown in captions.nodes if shown.children]):
        return
    yield _Entry("", 22, _card, f"{FONT.fitted(captions.measure, 200)}, and rows")
    yield _Entry("", 26, _wedge, "rows in the branch")
    by = "the column's value, with the cut" if captions.tree.charts else "branch"
    yield _Entry("", 27, _bars, f"rows by {by}")
    if any(bar.missing for shown in splits for bar in captions.chart(shown).bars):
        yield _Entry("", 8, _hollow, "missing cells")


def _notes(captions: Captions) -> Iterator[str]:
    tree = captions.tree
    if hidden := sum(tip.hidden_leaves for tip in captions.tips):
        yield f"The top of the tree: {hidden:,} of its {len(tree.leaves):,} leaves are not drawn."
    if not tree.root.children:
        yield f"There is no split: {'; '.join(tree.stopped)}."
    if tree.shrunk:
        yield "A leaf predicts its mean shrunk toward its parent's."
    yield from problem_notes(tree.problem)


def _ramp(captions: Captions, canvas: Canvas, box: Box) -> None:
    """In steps, as a gradient would need an id. Each lies under the next, to leave no seams."""
    ramp = captions.ramp
    for step in range(RAMP_STEPS):
        value = ramp.low + (ramp.high - ramp.low) * step / (RAMP_STEPS - 1)
        x = box.x + box.width * step / RAMP_STEPS
        canvas.rect(Box(x, box.y, box.right - x, box.height), ramp.colour(value))


def _swatch(colour: str, canvas: Canvas, box: Box) -> None:
    canvas.rect(box, colour, 3)


def _card(canvas: Canvas, box: Box) -> None:
    canvas.rect(Box(box.x, box.y - 1, box.width, box.height + 2), "paper", 2, outlined=True)
    canvas.rect(Box(box.x, box.middle + 1, box.width, box.height / 2), OTHER_CLASSES, 1)


def _wedge(canvas: Canvas, box: Box) -> None:
    start = f"M{number(box.x)} {number(box.middle - 0.5)}"
    canvas.shape(f"{start}l{number(box.width)} -4.5v10l-{number(box.width)} -4.5z", OTHER_CLASSES)


def _bars(canvas: Canvas, box: Box) -> None:
    for x, height in ((0, 5), (5.5, 10), (16.5, 8), (22, 4)):
        canvas.rect(Box(box.x + x, box.bottom - height, 4.5, height), OTHER_CLASSES)
    canvas.rect(Box(box.x + 12.5, box.y - 1, CUT_LINE, box.height + 1), "ink")


def _hollow(canvas: Canvas, box: Box) -> None:
    draw_bar(canvas, box, [(OTHER_CLASSES, 1)], missing=True)
