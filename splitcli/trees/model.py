"""A finished tree."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from splitcli.dataset.target import Label
from splitcli.results.base import Result, finite
from splitcli.results.split import Problem, Split, comparable
from splitcli.stats.node_stats import NodeSummary
from splitcli.stats.probabilities import auc
from splitcli.stats.ties import first_heaviest
from splitcli.table.columns import Kind
from splitcli.table.conventions import NO_CONVENTIONS, Conventions
from splitcli.table.rules import ALWAYS, Rule, Threshold
from splitcli.util.arrays import Array
from splitcli.util.structs import struct

CHANCE_STOP = "no split beats chance"


@dataclass(frozen=True, slots=True)
class Node:
    rule: Rule | None
    group: NodeSummary
    prediction: Label
    children: tuple[int, ...] = ()  # places in the tree's `nodes`
    feature: str | None = None
    gain: float = 0.0
    score: float = 0.0
    exact: bool = True
    competitors: tuple[Split, ...] = ()


@struct
class Bar:
    """The rows of a node that have some of its column's values."""

    branch: int  # that they take
    rows: int
    counts: tuple[float, ...]  # the weight of each class
    mean: float | None
    label: str | None = None
    missing: bool = False


@struct
class Chart:
    """A split's column. The bars of numbers and dates are of equal width, and in order."""

    bars: tuple[Bar, ...]
    ends: tuple[Threshold, Threshold] | None = None
    tails: tuple[bool, bool] = (False, False)  # whether an end bar takes all beyond its end


@dataclass(frozen=True)
class Candidate:
    leaves: int
    score: float  # the held-out `fit`
    brier: float | None = None  # held-out, of the class proportions; it decides between classifiers


@dataclass(frozen=True)
class Pruning:
    folds: int
    repeats: int
    min_leaf: int
    shrinkage: int
    chosen: Candidate
    curve: tuple[Candidate, ...]


@dataclass(frozen=True)
class Evaluation:
    """How a tree does on some rows, beside always predicting the root's value."""

    rows: int
    rows_without_target: int
    measures: dict[str, float | None]
    trivial: dict[str, float | None]
    confusion: dict[str, dict[str, float]] | None = None  # by actual class, then predicted


@dataclass(frozen=True, repr=False)
class TreeModel(Result):
    """`nodes` start with the root, and a parent comes before its children."""

    problem: Problem
    nodes: tuple[Node, ...]
    kinds: dict[str, Kind]  # of the features that it splits on
    stopped: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    pruning: Pruning | None = None
    conventions: Conventions = NO_CONVENTIONS  # of the file that it was grown on
    test: Evaluation | None = None
    notes: tuple[str, ...] = ()
    charts: dict[int, Chart] = field(default_factory=dict, compare=False)  # by place; never saved

    @property
    def root(self) -> Node:
        return self.nodes[0]

    @cached_property
    def leaves(self) -> list[Node]:
        return [node for node in self.nodes if not node.children]

    @cached_property
    def depth(self) -> int:
        depths = [0] * len(self.nodes)
        for place, node in enumerate(self.nodes):
            for child in node.children:
                depths[child] = depths[place] + 1
        return max(depths)

    @cached_property
    def leaves_below(self) -> list[int]:
        """By place. A leaf counts itself."""
        leaves = [1] * len(self.nodes)
        for place, node in reversed(list(enumerate(self.nodes))):
            leaves[place] = sum(leaves[child] for child in node.children) or 1
        return leaves

    @cached_property
    def fit(self) -> float:
        """On the rows that it was grown on: accuracy, or the share of the impurity removed."""
        root, problem = self.root.group, self.problem
        if problem.classes:
            right = (
                leaf.group.counts[problem.classes.index(leaf.prediction)] for leaf in self.leaves
            )
            return sum(right) / root.weight
        about = [
            (n.group.weight, n.group.impurity, n.group.mean, n.prediction) for n in self.leaves
        ]
        weight, impurity, mean, predicted = np.array(about, float).T
        loss = float(weight @ (impurity + problem.criterion.error(mean, predicted)))
        return 1 - loss / (root.weight * root.impurity) if root.impurity else 1.0

    @property
    def fit_name(self) -> str:
        return "accuracy" if self.problem.classes else self.problem.criterion.fit_name

    @property
    def trivial(self) -> Node:
        """The root as a leaf, with the commonest class whatever the class weights."""
        classes, root = self.problem.classes, self.root
        return replace(root, prediction=classes[root.group.majority]) if classes else root

    @property
    def shrunk(self) -> bool:
        """Whether its predictions differ from its means."""
        return bool(self.pruning and self.pruning.shrinkage)

    @property
    def trivial_fit(self) -> float:
        """`fit`, for always predicting as `trivial` does."""
        root = self.root.group
        return max(root.counts, default=0) / root.weight if root.impurity else 1.0

    @property
    def proportions(self) -> Array:
        """Of each class in each node, (classes, nodes)."""
        counts = np.array([node.group.counts for node in self.nodes]).T
        return counts / counts.sum(axis=0)

    @property
    def training_auc(self) -> float | None:
        counts = np.array([leaf.group.counts for leaf in self.leaves]).T
        return auc(counts, counts / counts.sum(axis=0))

    def outcome(self, node: Node) -> float:
        """The rate of the class shown, or the number predicted."""
        return self.problem.outcome(node.group) if self.problem.classes else float(node.prediction)

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each feature's share of all the gain in the tree, largest first."""
        gains = dict.fromkeys(self.kinds, 0.0)
        for node in self.nodes:
            if node.feature is not None:
                gains[node.feature] += node.gain * self.problem.scored(node.group).weight
        total = sum(gains.values()) or 1.0
        shares = {name: gain / total for name, gain in gains.items()}
        return dict(sorted(shares.items(), key=lambda pair: (-round(pair[1], 10), pair[0])))

    @cached_property
    def levels_by_feature(self) -> dict[str, set[str]]:
        """Those that its rules name."""
        levels: dict[str, set[str]] = {name: set() for name in self.kinds}
        for node in self.nodes:
            if node.rule and node.rule.levels:
                levels[node.rule.feature].update(node.rule.levels)
        return levels

    @property
    def levels(self) -> dict[str, set[str]]:
        return self.levels_by_feature | {self.problem.target: set(map(str, self.problem.classes))}

    def default_child(self, node: Node) -> int:
        """Where a value goes that the node never saw. That is a branch for "all other levels",
        or else the largest. Prediction and the SQL both follow this."""
        for child in node.children:
            if (rule := self.nodes[child].rule) and rule.others:
                return child
        weights = [self.nodes[child].group.weight for child in node.children]
        return node.children[first_heaviest(weights)]

    def paths(self) -> Iterator[tuple[int, list[Rule]]]:
        """Each leaf's place, from left to right, and its conditions: one for each feature."""
        stack: list[tuple[int, dict[str, Rule]]] = [(0, {})]
        while stack:
            place, conditions = stack.pop()
            node = self.nodes[place]
            if rule := node.rule:
                earlier = conditions.get(rule.feature)
                conditions = conditions | {rule.feature: earlier & rule if earlier else rule}
            if not node.children:
                yield place, list(conditions.values())
            stack += [(child, conditions) for child in reversed(node.children)]

    def rules(self) -> dict[int, str]:
        """Each leaf's merged rule, by its place."""
        return {
            place: " and ".join(rule.text() for rule in rules) or ALWAYS
            for place, rules in self.paths()
        }

    def to_dict(self) -> dict[str, Any]:
        problem, written = self.problem, [self._node_dict(node) for node in self.nodes]
        for node, parent in zip(self.nodes, written, strict=True):
            parent["children"] = [written[child] for child in node.children]
        measure = self.fit_name
        training: dict[str, float | None] = {measure: self.fit}
        return problem.to_dict() | {
            "rows": self.root.group.rows,
            "leaves": len(self.leaves),
            "depth": self.depth,
            "training": training | ({"auc": self.training_auc} if problem.classes else {}),
            "trivial": {measure: self.trivial_fit},
            "stopped": list(self.stopped),
            "skipped": list(self.skipped),
            "importance": self.importance,
            "pruning": self.pruning and asdict(self.pruning),
            "test": self.test and asdict(self.test),
            "root": written[0],
        }

    def _node_dict(self, node: Node) -> dict[str, Any]:
        about = {
            "rule": node.rule and node.rule.text(),
            "sql": node.rule and node.rule.sql(),
            **self.problem.describe(node.group),
            "prediction": finite(node.prediction),
            "feature": node.feature,
        }
        if node.children:
            about |= {"gain": node.gain, "score": node.score, "exact": node.exact}
        if node.competitors:
            about["competitors"] = [split.to_dict(self.problem) for split in node.competitors]
        return about

    def ranked_leaves(self) -> list[int]:
        """Their places, with the highest rate or prediction first."""
        leaves = [(place, self.nodes[place]) for place, _ in self.paths()]
        leaves.sort(key=lambda pair: (-comparable(self.outcome(pair[1])), -pair[1].group.rows))
        return [place for place, _ in leaves]

    def leaf_rows(self) -> list[dict[str, Any]]:
        """A record for each of `ranked_leaves`."""
        rules = self.rules()
        leaves = [(rules[place], self.nodes[place]) for place in self.ranked_leaves()]
        problem, overall = self.problem, self.outcome(self.root)
        positives = list(accumulate(self.outcome(leaf) * leaf.group.weight for _, leaf in leaves))
        rows = []
        for (rule, leaf), so_far in zip(leaves, positives, strict=True):
            group, rate = leaf.group, self.outcome(leaf)
            row: dict[str, Any] = {"rule": rule, "rows": group.rows, "impurity": group.impurity}
            row["prediction"] = leaf.prediction
            if problem.positive is not None:
                row["rate"] = rate
                row["lift"] = rate / overall if overall else None
                row["captured"] = so_far / positives[-1] if positives[-1] else None
            elif problem.classes:
                row["purity"] = rate
            rows.append(row | ({"weight": group.weight} if problem.weight else {}))
        return rows

    def to_frame(self) -> pd.DataFrame:
        """One row per leaf, with the highest rate or prediction first."""
        return pd.DataFrame(self.leaf_rows())
