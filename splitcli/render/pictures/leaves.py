"""The leaves, as a table: a coloured figure, a bar, the rows, and what is predicted."""

from splitcli.render.outcomes import majority_title
from splitcli.render.pictures.canvas import Box, Canvas
from splitcli.render.pictures.captions import Captions, Shown, hidden_text
from splitcli.render.pictures.lettering import Font
from splitcli.render.pictures.palette import text_colour

FIGURE, PLAIN, HEADING = Font(14, bold=True), Font(13), Font(12)
HEIGHT, PAD, GAP = 24, 8, 10
WIDEST_CLASS = 190


class LeafTable:
    def __init__(self, captions: Captions, bar: float) -> None:
        self.captions, self.bar = captions, bar
        problem, tips = captions.problem, captions.tips
        self._figure = max(FIGURE.width(captions.figure(tip)) for tip in tips)
        self._chip = max(self._figure + 2 * PAD, 56)
        if problem.by_majority:
            self._chip += max(PLAIN.width(self._majority(tip)) for tip in tips) + PAD
        rows = max(PLAIN.width(f"{tip.node.group.rows:,}") for tip in tips)
        self._title_room = max(self._chip + GAP + bar, min(HEADING.width(self._title), 120))
        self._rows = self._title_room + 4 + max(rows, HEADING.width("rows"))
        self._predicts = problem.positive is not None
        notes = [PLAIN.width(self._note(tip)) for tip in tips]
        last = max(*notes, HEADING.width("predicts") * self._predicts)
        self.width = self._rows + (last + GAP + 4 if last else 0)

    @property
    def _title(self) -> str:
        captions = self.captions
        if captions.problem.by_majority:
            return majority_title(captions.problem)
        return "predicts" if captions.tree.shrunk else captions.measure

    def _majority(self, tip: Shown) -> str:
        return PLAIN.fitted(self.captions.majority(tip), WIDEST_CLASS)

    def _note(self, tip: Shown) -> str:
        if tip.hidden_leaves or not self._predicts:
            return hidden_text(tip)
        place = self.captions.problem.classes.index(tip.node.prediction)
        return PLAIN.fitted(self.captions.class_name(place), WIDEST_CLASS * 0.6)

    def draw_heading(self, canvas: Canvas, x: float, y: float) -> None:
        canvas.text(x, y, HEADING.fitted(self._title, self._title_room), HEADING, "muted")
        canvas.text(x + self._rows, y, "rows", HEADING, "muted", "end")
        if self._predicts:
            canvas.text(x + self._rows + GAP + 4, y, "predicts", HEADING, "muted")

    def draw(self, canvas: Canvas, tip: Shown, box: Box) -> None:
        captions, x, y = self.captions, box.x, box.middle
        colour, figure = captions.colour(tip), captions.figure(tip)
        ink = text_colour(colour)
        canvas.rect(Box(x, box.y, self._chip, box.height), colour, 5)
        if captions.problem.by_majority:
            canvas.text(x + PAD + self._figure, y, figure, FIGURE, ink, "end")
            canvas.text(x + 2 * PAD + self._figure, y, self._majority(tip), PLAIN, ink)
        else:
            canvas.text(x + self._chip / 2, y, figure, FIGURE, ink, "middle")
        if self.bar:
            self._draw_bar(canvas, tip, Box(x + self._chip + GAP, y - 5, self.bar, 10))
        canvas.text(x + self._rows, y, f"{tip.node.group.rows:,}", PLAIN, "ink", "end")
        if note := self._note(tip):
            fill = "muted" if tip.hidden_leaves else "ink"
            canvas.text(x + self._rows + GAP + 4, y, note, PLAIN, fill)

    def _draw_bar(self, canvas: Canvas, tip: Shown, box: Box) -> None:
        """The mix of classes; or the rate or mean, from zero."""
        captions, x = self.captions, box.x
        if captions.problem.by_majority:
            for colour, share in captions.stripes(tip.node.group.counts, None):
                canvas.rect(Box(x, box.y, box.width * share, box.height), colour)
                x += box.width * share
            return
        low, high = min(captions.ramp.low, 0), max(captions.ramp.high, 0)
        zero, end = ((value - low) / (high - low or 1) for value in (0, captions.outcome(tip)))
        length = max(abs(end - zero) * box.width, 1)
        bar = Box(x + min(zero, end) * box.width, box.y, length, box.height)
        canvas.rect(bar, captions.colour(tip), 1.5)
