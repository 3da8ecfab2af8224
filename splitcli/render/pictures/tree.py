"""A tree as one SVG element, in the roomiest style that fits a slide."""

import math

from splitcli.render.phrases import headline
from splitcli.render.pictures import layout, leaves
from splitcli.render.pictures.canvas import Canvas
from splitcli.render.pictures.captions import Captions, Shown, rule_lines
from splitcli.render.pictures.cards import Card, CardStyle
from splitcli.render.pictures.layout import Spot
from splitcli.render.pictures.legend import draw_legend
from splitcli.render.pictures.lettering import Font
from splitcli.trees.model import TreeModel
from splitcli.util.structs import struct
from splitcli.util.text import printable

SLIDE = (1280, 720)  # in pixels, as PowerPoint has it
TITLE, SUBTITLE, RULE = Font(20, bold=True), Font(14), Font(13)
MARGIN, HEADER, FOOTER, TITLE_GAP = 20, 62, 44, 8
NARROWEST = 640
THINNEST, THICKEST = 1.2, 20
RULE_PAD, WIDEST_RULE = 6, 520


@struct
class Style:
    card: CardStyle
    rule: float  # the width at which a rule wraps
    lines: int  # of a rule
    gap: float  # between rows
    bar: float  # beside a leaf
    narrow: bool = False


_LARGE, _MEDIUM = CardStyle(150, 200, 50, roomy=True), CardStyle(128, 180, 38, roomy=True)
_SMALL, _SMALLEST = CardStyle(108, 160, 22, roomy=False), CardStyle(96, 124, 20, roomy=False)
STYLES = [
    Style(card, rule, lines, gap, bar, narrow)
    for card, rule, lines, gap, bar in [
        (_LARGE, 200, 3, 20, 90),
        (_MEDIUM, 170, 2, 10, 70),
        (_MEDIUM, 140, 2, 4, 50),
        (_SMALL, 190, 2, 4, 60),
        (_SMALL, 130, 2, 4, 40),
        (_SMALLEST, 104, 2, 4, 0),
    ]
    for narrow in (False, True)
]


class Picture:
    """A tree measured in one style, which can then be drawn once."""

    def __init__(self, captions: Captions, style: Style) -> None:
        self.captions, self.style, self.canvas = captions, style, Canvas()
        self.table = leaves.LeafTable(captions, style.bar)
        self.cards = {s: Card(captions, s, style.card) for s in captions.nodes if s.children}
        self.spots: dict[Shown, Spot] = {}
        self.rules: dict[Shown, list[str]] = {}
        self.root = self._spot(captions.root)
        layout.measure(self.root, style.gap, style.narrow)
        problem, whole = captions.problem, captions.tree.root.group
        self._target = TITLE.fitted(printable(problem.target), NARROWEST * 0.6)
        self._about = printable(headline(problem, whole).text.removeprefix(": "))
        title = TITLE.width(self._target) + TITLE_GAP + SUBTITLE.width(self._about)
        needed = max(self.root.reach + self.table.width, min(title, SLIDE[0] - 2 * MARGIN))
        self.width = math.ceil(max(needed + 2 * MARGIN, NARROWEST))
        self.height = math.ceil(HEADER + self.root.band + FOOTER)

    @property
    def excess(self) -> float:
        """How many times too large it is for a slide, and at least 1."""
        return max(self.width / SLIDE[0], self.height / SLIDE[1], 1)

    def _spot(self, shown: Shown) -> Spot:
        card, share = self.cards.get(shown), shown.node.group.rows / self._rows
        width, height = (card.width, card.height) if card else (self.table.width, leaves.HEIGHT)
        children = [self._spot(child) for child in shown.children]
        self.spots[shown] = Spot(width, height, 0, 0, max(THICKEST * share, THINNEST), children)
        if shown is not self.captions.root:
            self._set_rule(shown, self.style.rule, self.style.lines)
        return self.spots[shown]

    @property
    def _rows(self) -> int:
        return self.captions.tree.root.group.rows

    def _set_rule(self, shown: Shown, room: float, most: int) -> None:
        lines = self.rules[shown] = rule_lines(shown, RULE, room, most)
        spot = self.spots[shown]
        spot.rule_width = max(map(RULE.width, lines)) + 2 * RULE_PAD
        spot.rule_height = RULE.line * len(lines) + 3

    def svg(self) -> str:
        captions, canvas = self.captions, self.canvas
        column = self.width - MARGIN - self.table.width if self.root.children else MARGIN
        top = HEADER + 14 * (not self.root.children)
        layout.place(self.root, MARGIN, top, column)
        title = self._draw_title()
        self.table.draw_heading(canvas, column, min(s.box.y for s in self._tips) - 11)
        for shown in captions.nodes:
            for child in shown.children:
                path = layout.branch_path(self.spots[shown], self.spots[child])
                canvas.line(path, captions.colour(child), self.spots[child].thickness)
        for shown in captions.nodes:
            self._draw_node(shown)
        bottom = top + self.root.band + 10
        bottom = draw_legend(canvas, captions, MARGIN, bottom, self.width - 2 * MARGIN)
        self.height = math.ceil(bottom + 14)
        return canvas.svg(self.width, self.height, title)

    @property
    def _tips(self) -> list[Spot]:
        return [self.spots[tip] for tip in self.captions.tips]

    def _draw_title(self) -> str:
        start = MARGIN + TITLE.width(self._target) + TITLE_GAP
        about = SUBTITLE.fitted(self._about, self.width - MARGIN - start)
        self.canvas.text(MARGIN, 28, self._target, TITLE)
        self.canvas.text(start, 30, about, SUBTITLE, "muted")
        return f"Decision tree of {self._target}: {about}"

    def _draw_node(self, shown: Shown) -> None:
        place = None if shown.place is None else str(shown.place)
        kind, spot = "node" if place else "rest", self.spots[shown]
        with self.canvas.group(kind, self.captions.tooltip(shown), data_node=place):
            if shown in self.rules:
                self._draw_rule(shown, spot)
            if shown.children:
                self.cards[shown].draw(self.canvas, spot.box)
            else:
                self.table.draw(self.canvas, shown, spot.box)

    def _draw_rule(self, shown: Shown, spot: Spot) -> None:
        # Its branch may have turned out longer than it needed, with room for more levels.
        room = spot.x - spot.rule_x - layout.STUB - 2 * RULE_PAD
        if room > self.style.rule:
            self._set_rule(shown, min(room, WIDEST_RULE), len(self.rules[shown]))
        box = spot.rule_box
        self.canvas.rect(box, "paper", 9, outlined=True)
        for line, text in enumerate(self.rules[shown]):
            y = box.y + 1.5 + RULE.line * (line + 0.5)
            self.canvas.text(box.x + box.width / 2, y, text, RULE, anchor="middle")


def best_picture(tree: TreeModel) -> Picture:
    """A style that shows less must make the text clearly larger."""
    captions, pictures = Captions(tree), list[Picture]()
    for style in STYLES:
        pictures.append(Picture(captions, style))
        if pictures[-1].excess == 1:
            break
    least = min(picture.excess for picture in pictures)
    return next(picture for picture in pictures if picture.excess <= 1.06 * least)


def tree_svg(tree: TreeModel) -> str:
    """It has no ids and no style sheet, so a page can hold several."""
    return best_picture(tree).svg()
