from fractions import Fraction

import numpy as np
import pytest

from splitcli.stats.node_stats import NodeStats

ROWS, NODES = 60, 4


def merged(target, weight, classes):
    """Of three partitions, one empty. The first lacks a node, and no row is in the last node."""
    node = np.arange(ROWS) % (NODES - 1)
    partitions = [
        NodeStats.of(node[rows], NODES, target[rows], weight[rows], classes)
        for rows in (slice(2), slice(2, 2), slice(2, None))
    ]
    return NodeStats.merge(partitions), [np.flatnonzero(node == at) for at in range(NODES - 1)]


@pytest.mark.parametrize("classes", [2, 100])
def test_partitions_add_up_to_each_classes_weight(classes):
    rng = np.random.default_rng(0)
    target, weight = rng.integers(0, classes, ROWS), rng.random(ROWS)
    stats, members = merged(target, weight, classes)
    assert list(stats.rows) == [20, 20, 20, 0] and not stats.proportions[:, -1].any()
    for at, rows in enumerate(members):
        counts = [sum(weight[r] for r in rows if target[r] == label) for label in range(classes)]
        assert stats.counts[:, at] == pytest.approx(counts, rel=1e-12)


@pytest.mark.parametrize("offset", [0, 1e12])
def test_partitions_add_up_to_the_exact_variance_however_far_from_zero(offset):
    rng = np.random.default_rng(0)
    target, weight = rng.normal(size=ROWS) + offset, rng.random(ROWS)
    stats, members = merged(target, weight, 0)
    assert list(stats.rows) == [20, 20, 20, 0] and stats.variance[-1] == 0
    for at, rows in enumerate(members):
        pairs = [(Fraction(weight[row]), Fraction(target[row])) for row in rows]
        total = sum(w for w, _ in pairs)
        mean = sum(w * y for w, y in pairs) / total
        variance = sum(w * (y - mean) ** 2 for w, y in pairs) / total
        assert (stats.low[at], stats.high[at]) == (min(target[rows]), max(target[rows]))
        assert (stats.mean[at], stats.variance[at]) == pytest.approx((mean, variance), rel=1e-12)
