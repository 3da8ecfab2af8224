"""What the search asks of a criterion. docs/maths.md has the definitions.

A *part* is one class's weight, or in regression the weighted sum of the target. Two classes keep
only the first part, as the total weight implies the other. `parts` arrays are (parts, ...), and
`all_parts` and `all_weight` are the whole node's.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from splitcli.stats.node_stats import NodeStats, NodeSummary
    from splitcli.util.arrays import Array
    from splitcli.util.figures import Notation

# Past this `unit`, 1 ÷ impurity, rounding the weight of the largest class would blur the gains.
NEARLY_PURE = 1e4


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"


@dataclass(frozen=True)
class Criterion(ABC):
    name: ClassVar[str]
    task: ClassVar[Task]
    label: ClassVar[str]  # of its impurity, in a headline
    # Whether features compare by gain ÷ the entropy of the branch sizes, as in C4.5.
    is_ratio: ClassVar[bool] = False
    # Of a numeric target: whether it is an amount from 0 up, so that no branch may be all zeros;
    # and the name of the share of the impurity that a tree removes.
    from_zero: ClassVar[bool] = False
    fit_name: ClassVar[str] = "r2"

    def __str__(self) -> str:
        return self.name

    @abstractmethod
    def impurity(self, stats: NodeStats) -> Array:
        """Of each node."""

    @abstractmethod
    def cut_terms(
        self, parts: Array, weight: Array, all_parts: Array, all_weight: Array, unit: Array
    ) -> Array:
        """Each part's term of the gain from cutting (parts, weight) off a node, times `unit`.

        Each term must be convex in its (part, weight): the bounds on bins rely on that.
        """

    @abstractmethod
    def branch_gains(
        self, parts: Array, weight: Array, all_parts: Array, all_weight: Array
    ) -> Array:
        """What each branch of a multiway split adds to its gain."""

    @abstractmethod
    def formula(self, node: NodeSummary, variance: float, text: Notation) -> str:
        """The impurity with the numbers put in. The table's `variance` sets a mean's digits."""

    def row_terms(self, target: Array) -> Array | None:
        """What each row adds to `NodeStats.terms`, if the impurity needs more than moments."""
        return None

    def error(self, mean: Array, predicted: Array) -> Array:
        """What each row adds to the impurity if it is given a prediction, and not its mean."""
        return (mean - predicted) ** 2

    def loss(self, stats: NodeStats, predicted: Array) -> Array:
        """Of predicting a number in each node."""
        return stats.weight * (self.impurity(stats) + self.error(stats.mean, predicted))

    def spread(self, node: NodeSummary) -> float:
        """About the variance of a numeric target, which sets the digits of its means."""
        return node.impurity

    def bias(self, proportions: Array, node: Array, sizes: Array) -> Array:
        """The expected fraction of its node's impurity that a random sample of each size fails
        to show. `proportions` is (parts, nodes)."""
        return 1 / sizes

    def affinity(self, proportions: Array) -> Array:
        """How well each class fits a branch with these proportions; only differences count."""
        return proportions
