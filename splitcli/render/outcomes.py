"""Rates and means as they are shown side by side: in one notation, and on one scale."""

from collections.abc import Iterable
from typing import Self

from splitcli.results.split import Problem
from splitcli.stats.node_stats import NodeSummary
from splitcli.trees.model import Node, TreeModel
from splitcli.util.figures import Notation, mean_notation, rate_notation
from splitcli.util.structs import struct
from splitcli.util.text import counted

_COLOURS = ("blue", "cyan", "yellow", "red")  # from low to high
_CLASS_COLOURS = ("cyan", "yellow", "green", "magenta", "blue", "red")


@struct
class Scale:
    """Rates run from zero to the highest shown, and means from just under the lowest."""

    problem: Problem
    text: Notation
    low: float
    high: float

    @classmethod
    def of(cls, problem: Problem, whole: NodeSummary, outcomes: Iterable[float]) -> Self:
        values = list(outcomes) or [problem.outcome(whole)]
        if problem.classes:
            return cls(problem, rate_notation(values), 0, max(values))
        low, high = min(values), max(values)
        return cls(
            problem,
            mean_notation(values, problem.criterion.spread(whole)),
            low - (high - low) / 20,
            high,
        )

    def height(self, outcome: float) -> float:
        """From 0 to 1."""
        return (outcome - self.low) / ((self.high - self.low) or 1)

    def style(self, outcome: float, group: NodeSummary) -> str:
        """Where each group shows its own majority, the colour names that class."""
        if self.problem.by_majority:
            return _CLASS_COLOURS[self.problem.shown_class(group) % len(_CLASS_COLOURS)]
        return _COLOURS[min(int(self.height(outcome) * len(_COLOURS)), len(_COLOURS) - 1)]


def class_rate(problem: Problem, place: int, rate: str, rows: str = "") -> str:
    """As in "yes 43% of 200". A class that ends in a digit would run into its rate."""
    wordy = not any(str(label)[-1:].isdigit() for label in problem.classes)
    label, amount = problem.classes[place], f"{rate} of {rows}" if rows else rate
    return f"{label} {amount}" if wordy else f"{amount} are {label}"


def majority_title(problem: Problem) -> str:
    return "predicts" if problem.class_weights else "mostly"


class NodeWords:
    """What every format says of a tree's nodes."""

    def __init__(self, tree: TreeModel) -> None:
        self.tree, self.problem = tree, tree.problem
        self.scale = Scale.of(tree.problem, tree.root.group, map(self.outcome, tree.nodes))

    def outcome(self, node: Node) -> float:
        """Only a leaf predicts."""
        return self.problem.outcome(node.group) if node.children else self.tree.outcome(node)

    def prediction(self, node: Node) -> str:
        if self.problem.classes:
            return str(node.prediction)
        return self.scale.text(float(node.prediction))

    def contents(self, node: Node) -> str:
        """Its rate, mean or shrunk prediction, and its rows."""
        group, figure = node.group, self.scale.text(self.outcome(node))
        if self.problem.classes:
            place = self.problem.shown_class(group)
            return class_rate(self.problem, place, figure, f"{group.rows:,}")
        if self.tree.shrunk and not node.children:
            return f"predicts {figure} for {counted(group.rows, 'row')}"
        return f"mean {figure} of {counted(group.rows, 'row')}"

    def support(self, leaf: Node) -> str:
        """What `prediction` leaves unsaid."""
        group = leaf.group
        if self.problem.by_majority:
            return f"{self.scale.text(self.outcome(leaf))} of {group.rows:,}"
        return self.contents(leaf) if self.problem.classes else counted(group.rows, "row")
