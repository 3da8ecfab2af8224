"""Poisson deviance, for counts and rates: the mean of y·ln(y ÷ ȳ). A weight is an exposure."""

import numpy as np

from splitcli.criteria.base import Criterion, Task
from splitcli.criteria.entropy import TINY, divergence
from splitcli.criteria.variance import sum_sign
from splitcli.stats.node_stats import NodeStats, NodeSummary
from splitcli.util.arrays import Array
from splitcli.util.figures import Notation, mean_text
from splitcli.util.text import amount


class Poisson(Criterion):
    name = "poisson"
    task = Task.REGRESSION
    label = "Poisson impurity"
    fit_name = "d2"
    from_zero = True

    def row_terms(self, target: Array) -> Array:
        return target * np.log(target + TINY)

    def impurity(self, stats: NodeStats) -> Array:
        found = stats.terms / np.where(stats.rows, stats.weight, 1) - self.row_terms(stats.mean)
        # These bounds are exact, and meet where nearly equal values would cancel above.
        least, most = (stats.variance / (2 * abs(end) + TINY) for end in (stats.high, stats.low))
        return np.where(stats.low < stats.high, found.clip(least, most), 0)

    def cut_terms(
        self, parts: Array, weight: Array, all_parts: Array, all_weight: Array, unit: Array
    ) -> Array:
        terms = divergence(parts, weight, all_parts, all_weight)
        terms += divergence(all_parts - parts, all_weight - weight, all_parts, all_weight)
        terms *= unit / all_weight
        return terms

    def branch_gains(
        self, parts: Array, weight: Array, all_parts: Array, all_weight: Array
    ) -> Array:
        return divergence(parts, weight, all_parts, all_weight).sum(axis=0) / all_weight

    def error(self, mean: Array, predicted: Array) -> Array:
        return mean * np.log((mean + TINY) / (predicted + TINY)) - mean + predicted

    def spread(self, node: NodeSummary) -> float:
        return 2 * node.impurity * (node.mean or 0)

    def formula(self, node: NodeSummary, variance: float, text: Notation) -> str:
        mean, total = mean_text(node.mean or 0, variance), amount(node.weight)
        terms = text(node.impurity * node.weight)
        return f"{sum_sign(node)}y·ln(y / {mean}) / {total} = {terms} / {total}"


CRITERION = Poisson()
