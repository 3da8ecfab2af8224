"""What a tree's picture shows: which nodes, in what words, and in what colours."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from splitcli.render.outcomes import NodeWords, Scale
from splitcli.render.phrases import without_name
from splitcli.render.pictures.lettering import Font
from splitcli.render.pictures.palette import CLASS_COLOURS, PAPER, Ramp, class_colour, mixed
from splitcli.stats.node_stats import NodeSummary
from splitcli.table.rules import Rule, level_text
from splitcli.trees.charts import drawn_branches
from splitcli.trees.model import Bar, Chart, Node, TreeModel
from splitcli.util.structs import struct
from splitcli.util.text import counted, printable, shortened

MOST_NAMED_LEVELS = 30


@struct
class Shown:
    """A node of the picture. One without a place stands for a split's smallest branches."""

    place: int | None
    node: Node
    children: Sequence[Shown] = ()
    hidden_leaves: int = 0
    hidden_branches: int = 0

    def walk(self) -> Iterator[Shown]:
        yield self
        for child in self.children:
            yield from child.walk()


def _shown(tree: TreeModel, drawn: dict[int, tuple[int, ...]], place: int) -> Shown:
    node = tree.nodes[place]
    if place not in drawn:
        return Shown(place, node, hidden_leaves=tree.leaves_below[place] * bool(node.children))
    children = [_shown(tree, drawn, child) for child in drawn[place]]
    if rest := sorted(set(node.children) - set(drawn[place])):
        group = _together([tree.nodes[child].group for child in rest])
        leaves = sum(tree.leaves_below[child] for child in rest)
        together = replace(node, rule=None, group=group, children=tuple(rest))
        children.append(Shown(None, together, (), leaves, len(rest)))
    return Shown(place, node, children)


def _together(groups: list[NodeSummary]) -> NodeSummary:
    """Its impurity is never shown."""
    weights = [group.weight for group in groups]
    counts = tuple(np.sum([group.counts for group in groups], axis=0).tolist())
    mean = None if counts else float(np.average([g.mean or 0 for g in groups], weights=weights))
    return NodeSummary(sum(group.rows for group in groups), sum(weights), np.nan, counts, mean)


class Captions:
    def __init__(self, tree: TreeModel) -> None:
        self.tree, self.problem = tree, tree.problem
        self.root = _shown(tree, drawn_branches(tree), 0)
        self.nodes = list(self.root.walk())
        self.tips = [shown for shown in self.nodes if not shown.children]
        self.words = NodeWords(tree)
        outcomes = list(map(self.outcome, self.nodes))
        self.words.scale = Scale.of(self.problem, tree.root.group, outcomes)
        self.ramp = Ramp.of(outcomes[0], outcomes)
        self.classes = self._coloured_classes() if self.problem.by_majority else []

    def _coloured_classes(self) -> list[int]:
        """Those that the most rows are said to be, then the commonest."""
        said: Counter[int] = Counter()
        for tip in self.tips:
            said[self.problem.shown_class(tip.node.group)] += tip.node.group.rows
        counts = self.tree.root.group.counts
        places = sorted(range(len(counts)), key=lambda place: (-said[place], -counts[place]))
        return sorted(places[: len(CLASS_COLOURS)])

    def outcome(self, shown: Shown) -> float:
        return self.words.outcome(shown.node)

    @property
    def measure(self) -> str:
        """What each node's figure is."""
        problem = self.problem
        if problem.positive is not None:
            return f"rate of {self.class_name(problem.classes.index(problem.positive))}"
        return "the named class's share" if problem.classes else "mean"

    def figure(self, shown: Shown) -> str:
        return self.words.scale.text(self.outcome(shown))

    def class_name(self, place: int) -> str:
        return printable(str(self.problem.classes[place]))

    def majority(self, shown: Shown) -> str:
        return self.class_name(self.problem.shown_class(shown.node.group))

    def class_colour(self, place: int) -> str:
        return class_colour(
            self.classes.index(place) if place in self.classes else len(self.classes)
        )

    def colour(self, shown: Shown) -> str:
        """A class's colour is paler where it is less sure."""
        if not self.problem.by_majority:
            return self.ramp.colour(self.outcome(shown))
        full = self.class_colour(self.problem.shown_class(shown.node.group))
        return mixed(PAPER, full, 0.3 + 0.7 * self.outcome(shown))

    def stripes(self, counts: Sequence[float], mean: float | None) -> list[tuple[str, float]]:
        """The colours of a bar, and the share of each."""
        if mean is not None:
            return [(self.ramp.colour(mean), 1)]
        if (positive := self.problem.positive) is not None:
            rate = counts[self.problem.classes.index(positive)] / sum(counts)
            return [(self.ramp.colour(rate), 1)]
        shares: dict[str, float] = dict.fromkeys(map(self.class_colour, self.classes), 0)
        total = sum(counts)
        for place in np.flatnonzero(counts).tolist():
            colour = self.class_colour(place)
            shares[colour] = shares.get(colour, 0) + counts[place] / total
        return [(colour, share) for colour, share in shares.items() if share]

    def chart(self, shown: Shown) -> Chart:
        """A tree that has lost its table still knows its branches."""
        if shown.place in self.tree.charts:
            return self.tree.charts[shown.place or 0]
        groups = enumerate(child.node.group for child in shown.children)
        return Chart(tuple(Bar(at, g.rows, g.counts, g.mean) for at, g in groups))

    def tooltip(self, shown: Shown) -> str:
        node = shown.node
        rule = node.rule.text(MOST_NAMED_LEVELS) if node.rule else _unruled(shown)
        split = f"; split on {node.feature}" if shown.children else ""
        return f"{shortened(rule, 500)}: {shortened(self.words.contents(node) + split, 500)}"


def _unruled(shown: Shown) -> str:
    return f"{shown.hidden_branches:,} smaller branches" if shown.hidden_branches else "all rows"


def hidden_text(shown: Shown) -> str:
    return "+ " + counted(shown.hidden_leaves, "leaf", "leaves") if shown.hidden_leaves else ""


def rule_lines(shown: Shown, font: Font, room: float, most: int) -> list[str]:
    """The rule without its column's name. A threshold is never shortened."""
    rule = shown.node.rule
    if rule is None:
        return [_unruled(shown)]
    if rule.levels:
        return _level_lines(rule, font, room, most)
    text = without_name(rule).replace("<=", "≤").removeprefix("is ")
    if font.width(text) <= room or not text.endswith(" or missing"):
        return [text]
    return [text.removesuffix(" or missing"), "or missing"]


def _level_lines(rule: Rule, font: Font, room: float, most: int) -> list[str]:
    """As many levels as fit, the commonest first."""
    levels = rule.levels_by_rows
    names = list(map(level_text, levels[:MOST_NAMED_LEVELS]))
    # Before a list, "not" could be read as being about the first level alone.
    negation = ("all but " if levels[1:] else "not ") * rule.others
    for count in range(len(names), 0, -1):
        start = negation + ", ".join(names[:count])
        ending = f" +{len(levels) - count:,}" * (count < len(levels))
        ending += (", or missing" if rule.others else " or missing") * rule.missing
        if count > 1 and font.width(start[:500] + ending) > room * most:
            continue
        lines = font.wrapped(start + ending, room, most)
        if "".join(lines).replace(" ", "") == (start + ending).replace(" ", ""):
            return lines
    if not ending:
        return lines
    if most > 1:
        return [*font.wrapped(start, room, most - 1), ending.lstrip(", ")]
    return [font.fitted(start, room - font.width(ending)) + ending]
