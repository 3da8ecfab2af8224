"""Entropy in bits, -Σp·log₂p. Its gain is information gain."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from splitcli.criteria.base import NEARLY_PURE, Criterion, Task
from splitcli.stats.node_stats import NodeStats, NodeSummary
from splitcli.util.arrays import Array, batches
from splitcli.util.figures import Notation
from splitcli.util.text import fraction_terms

TINY = 1e-100  # keeps 0 × log 0 at 0
# Points of a quadrature, evenly spaced in log t.
_STEP = 0.6
_T = np.exp(np.arange(-14, 3.1, _STEP))
_LARGE_COUNT = 20


class Entropy(Criterion):
    name = "entropy"
    task = Task.CLASSIFICATION
    label = "Entropy"

    def impurity(self, stats: NodeStats) -> Array:
        proportions = stats.proportions
        # A proportion near 1 has lost the digits that the other classes still have.
        most = proportions > 0.5
        others = (proportions * ~most).sum(axis=0).clip(max=0.5)
        of_most = proportions * (np.log1p(-others) / -math.log(2))
        return np.where(most, of_most, entropy_terms(proportions)).sum(axis=0)

    def cut_terms(
        self, parts: Array, weight: Array, all_parts: Array, all_weight: Array, unit: Array
    ) -> Array:
        diverge = partial(divergence, centred=unit.max(initial=0) > NEARLY_PURE)
        rest = all_weight - weight
        terms = diverge(parts, weight, all_parts, all_weight)
        terms += diverge(all_parts - parts, rest, all_parts, all_weight)
        if len(parts) == 1:
            others, all_others = weight - parts, all_weight - all_parts
            terms += diverge(others, weight, all_others, all_weight)
            terms += diverge(all_others - others, rest, all_others, all_weight)
        terms *= unit / (math.log(2) * all_weight)
        return terms

    def branch_gains(
        self, parts: Array, weight: Array, all_parts: Array, all_weight: Array
    ) -> Array:
        terms = divergence(parts, weight, all_parts, all_weight)
        if len(parts) == 1:
            terms += divergence(weight - parts, weight, all_weight - all_parts, all_weight)
        return terms.sum(axis=0) / (math.log(2) * all_weight)

    def formula(self, node: NodeSummary, variance: float, text: Notation) -> str:
        return entropy_formula(node.counts)

    def affinity(self, proportions: Array) -> Array:
        # The floor only orders levels for a heuristic, so no exact result depends on it.
        return np.log(proportions + 1e-9)

    def bias(self, proportions: Array, node: Array, sizes: Array) -> Array:
        if len(proportions) == 1:
            proportions = np.concatenate((proportions, 1 - proportions))
        steps = np.rint(sizes * 64).astype(np.int64)
        stride = int(steps.max()) + 1
        distinct, repeat = np.unique(node * stride + steps, return_inverse=True)
        hidden = np.empty(len(distinct))
        for some in batches(np.full(len(distinct), len(proportions)), 1 << 14):
            node, steps = np.divmod(distinct[some], stride)
            size, proportion = np.broadcast_arrays(steps / 64, proportions[:, node])
            nats = entropy_terms(proportion).sum(axis=0) * np.log(2)
            hidden[some] = _expected_divergence(size, proportion).sum(axis=0) / size[0] / nats
        return hidden[repeat]


CRITERION = Entropy()


def entropy_terms(proportions: Array) -> Array:
    return 0.0 - proportions * np.log2(np.maximum(proportions, TINY))


def entropy_formula(counts: Sequence[float]) -> str:
    return "-" + " - ".join(fraction_terms("{0}·log₂{0}", counts))


def divergence(
    parts: Array, weight: Array, all_parts: Array, all_weight: Array, centred: bool = True
) -> Array:
    """part × log(part ÷ what the node's proportions would give this much weight).

    `centred` takes off the part's excess over that. The excesses of a split add up to 0, and
    the rounding of a ratio near 1 goes with them.
    """
    found = parts.astype(float)
    expected = weight * (all_parts / all_weight) + TINY
    ratio = found + TINY
    ratio /= expected
    excess = (ratio - 1) * expected if centred else None
    np.log(ratio, out=ratio)
    ratio *= found
    return ratio if excess is None else ratio - excess


def _expected_divergence(size: Array, proportion: Array) -> Array:
    """E[x log(x ÷ mean)] for x ~ Binomial(size, proportion); `size` need not be whole."""
    mean = size * proportion
    series = (1 - proportion) / 2 + (1 - proportion * proportion) / (12 * np.maximum(mean, 1))
    expected = np.where(proportion > 0, series, 0)
    small = (mean < _LARGE_COUNT) & (proportion > 0)
    size, proportion, mean = size[small], proportion[small], mean[small]
    # E[x log x] = mean × E[log(1 + y)] for y ~ Binomial(size - 1, proportion), and
    # log(1 + y) = ∫ exp(-t) (1 - exp(-ty)) dt/t, whose expectation has a closed form.
    transform = np.expm1((size - 1)[:, None] * np.log1p(proportion[:, None] * np.expm1(-_T)))
    log_next = -(transform * np.exp(-_T)).sum(axis=1) * _STEP
    expected[small] = mean * (log_next - np.log(mean))
    return expected
