"""Where a tree's boxes go: the root on the left, and the leaves in a column on the right.

Each subtree has a band of the page to itself, and children lie to the right of their parent, so
nothing can overlap. A branch whose rule clears its parent's card leaves by the top or bottom and
runs along it, which takes far less width than leaving by the side.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from splitcli.render.pictures.canvas import Box, number

GAP = 4  # between a card and what passes it
LANES = 12  # from a card's left to its first branch
CORNER = 12
BEND = 22  # the width of a branch's curve from the side of a card
STUB = 10  # of a branch, after its rule


@dataclass(eq=False)
class Spot:
    """A node: its size, and the size of the rule and branch that lead to it."""

    width: float
    height: float
    rule_width: float
    rule_height: float
    thickness: float
    children: list[Spot] = field(default_factory=list)
    # The rest is worked out. Until `_settle`, x is from the parent's, and y from the band's top.
    x: float = 0
    y: float = 0
    rule_x: float = 0
    lane: float | None = None  # where its branch leaves the parent's top or bottom
    top: float = 0  # of its band, within its parent's
    band: float = 0
    reach: float = 0  # from its left to the leaves

    @property
    def box(self) -> Box:
        return Box(self.x, self.y - self.height / 2, self.width, self.height)

    @property
    def rule_box(self) -> Box:
        return Box(self.rule_x, self.y - self.rule_height / 2, self.rule_width, self.rule_height)

    def walk(self) -> Iterator[Spot]:
        yield self
        for child in self.children:
            yield from child.walk()


def measure(spot: Spot, gap: float, narrow: bool) -> None:
    """Find the `band` and `reach` of a subtree. If `narrow`, it may grow taller to save width."""
    half = (max(spot.height, spot.rule_height, spot.thickness) + gap) / 2
    if not spot.children:
        spot.y, spot.band = half, 2 * half
        return
    bottom = 0.0
    for child in spot.children:
        measure(child, gap, narrow)
        child.top, bottom = bottom, bottom + child.band
    first, *_, last = (child.top + child.y for child in spot.children)
    y = (first + last) / 2
    longest = max(spot.children, key=lambda child: child.reach + child.rule_width)
    away, needed = longest.top + longest.y - y, _clearance(spot, longest)
    if narrow and longest.children and abs(away) < needed:
        y += away - (needed if away > 0 else -needed)
    shift = max(half - y, 0)
    spot.y, spot.band = y + shift, max(bottom, y + half) + shift
    for child in spot.children:
        child.top += shift
    _route(spot)
    spot.reach = max(child.x + child.reach for child in spot.children)


def _clearance(spot: Spot, child: Spot) -> float:
    return (spot.height + max(child.rule_height, child.thickness)) / 2 + GAP


def _route(spot: Spot) -> None:
    """The furthest branches take the leftmost lanes, so that none cross."""
    for child in spot.children:
        child.rule_x = spot.width + BEND
    for side, children in ((-1, spot.children), (1, spot.children[::-1])):
        clear = [
            child
            for child in children
            if side * (child.top + child.y - spot.y) > _clearance(spot, child) - 0.01
        ]
        widths = sum(child.thickness for child in clear)
        squeeze, used = min(spot.width / 3 / (widths or 1), 1), 0.0
        for child in clear:
            child.lane = LANES + used * squeeze + child.thickness / 2
            used += child.thickness
        for child in clear:
            child.rule_x = LANES + widths * squeeze + CORNER
    for child in spot.children:
        child.x = max(child.rule_x + child.rule_width + STUB, spot.width + BEND * 0.7)


def place(root: Spot, left: float, top: float, leaves: float) -> None:
    """Put a measured tree on the page, stretched so that its leaves start at `leaves`."""
    _settle(root, left, top, leaves, (leaves - left) / (root.reach or 1))


def _settle(spot: Spot, x: float, top: float, leaves: float, stretch: float) -> None:
    spot.x, spot.y = x if spot.children else leaves, top + spot.y
    for child in spot.children:
        child.rule_x += x
        child.lane = None if child.lane is None else x + child.lane
        _settle(child, x + child.x * stretch, top + child.top, leaves, stretch)


def branch_path(parent: Spot, child: Spot) -> str:
    """Both ends lie under the boxes."""
    end, rise = f"H{number(child.x + 4)}", child.y - parent.y
    if child.lane is None:
        room = parent.height / 2 - child.thickness / 2 - 6
        x, y = parent.box.right, parent.y + max(min(rise / 2, room), -room)
        curve = (x + BEND / 2, y, x + BEND * 0.4, child.y, x + BEND, child.y)
        return f"M{number(x - 4)} {number(y)}h4C{' '.join(map(number, curve))}{end}"
    turn = CORNER if rise > 0 else -CORNER
    start = f"M{number(child.lane)} {number(parent.y)}V{number(child.y - turn)}"
    return f"{start}q0 {turn} {CORNER} {turn}{end}"
