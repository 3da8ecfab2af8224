"""Gini impurity, 1 - Σp². It is the summed variance of the classes written as 0s and 1s."""

import numpy as np

from splitcli.criteria.base import NEARLY_PURE, Task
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

    def cut_terms(
        self, parts: Array, weight: Array, all_parts: Array, all_weight: Array, unit: Array
    ) -> Array:
        if unit.max(initial=0) > NEARLY_PURE:
            # A class has the same squared excess as all the others together, which weigh less.
            others = all_weight - all_parts
            parts = np.where(all_parts > others, weight - parts, parts)
            all_parts = np.minimum(all_parts, others)
        return super().cut_terms(parts, weight, all_parts, all_weight, unit)

    def _repeats(self, parts: Array) -> int:
        """The second of two classes has the same squared excess as the first."""
        return 2 if len(parts) == 1 else 1

    def formula(self, node: NodeSummary, variance: float, text: Notation) -> str:
        return "1 - " + " - ".join(fraction_terms("{0}²", node.counts))


CRITERION = Gini()
