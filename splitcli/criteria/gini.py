"""Gini impurity, 1 - Σp². It is the summed variance of the classes written as 0s and 1s."""

from splitcli.criteria.base import Task
from splitcli.criteria.variance import Variance
from splitcli.stats.node_stats import NodeStats, NodeSummary
from splitcli.util.arrays import Array
from splitcli.util.figures import Notation
from splitcli.util.text import fraction_terms


class Gini(Variance):
    name = "gini"
    task = Task.CLASSIFICATION
    label = "Gini impurity"

    def impurity(self, stats: NodeStats) -> Array:
        # As a sum over pairs of classes, which stays exact when one class has nearly all.
        proportions = stats.proportions
        return 2 * (proportions[1:] * proportions.cumsum(axis=0)[:-1]).sum(axis=0)

    def _repeats(self, parts: Array) -> int:
        """The second of two classes has the same squared excess as the first."""
        return 2 if len(parts) == 1 else 1

    def formula(self, node: NodeSummary, variance: float, text: Notation) -> str:
        return "1 - " + " - ".join(fraction_terms("{0}²", node.counts))


CRITERION = Gini()
