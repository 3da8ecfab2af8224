"""Variance: the mean squared distance of a numeric target from its mean."""

import numpy as np

from splitcli.criteria.base import Criterion, Task
from splitcli.stats.node_stats import NodeStats, NodeSummary
from splitcli.util.arrays import Array
from splitcli.util.figures import Notation, mean_text
from splitcli.util.text import amount


class Variance(Criterion):
    name = "variance"
    task = Task.REGRESSION
    label = "Variance"

    def impurity(self, stats: NodeStats) -> Array:
        return stats.variance

    def cut_terms(
        self, parts: Array, weight: Array, all_parts: Array, all_weight: Array, unit: Array
    ) -> Array:
        sides = np.multiply(weight, all_weight - weight, dtype=float)
        # The floor turns the rounding error of an empty side into no gain.
        np.maximum(sides, np.square(all_weight * 1e-9), out=sides)
        excess = parts.astype(float)
        excess -= weight * (all_parts / all_weight)
        excess *= excess
        excess *= self._repeats(parts) * unit / sides
        return excess

    def branch_gains(
        self, parts: Array, weight: Array, all_parts: Array, all_weight: Array
    ) -> Array:
        excess = parts - weight * (all_parts / all_weight)
        return (excess * excess).sum(axis=0) * self._repeats(parts) / weight / all_weight

    def _repeats(self, parts: Array) -> int:
        """How many parts each one stands for."""
        return 1

    def formula(self, node: NodeSummary, variance: float, text: Notation) -> str:
        mean, total = mean_text(node.mean or 0, variance), amount(node.weight)
        squares = text(node.impurity * node.weight)
        return f"{sum_sign(node)}(y - {mean})² / {total} = {squares} / {total}"


def sum_sign(node: NodeSummary) -> str:
    return "Σ" if node.weight == node.rows else "Σw·"


CRITERION = Variance()
