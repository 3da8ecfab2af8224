"""Weights as uneven as are accepted, against 60-digit arithmetic."""

import math
from decimal import Decimal, localcontext

import numpy as np
import pandas as pd
import pytest

import splitcli
from splitcli.stats.fixed_point import MOST_WEIGHT_OVER_LIGHTEST
from splitcli.table.columns import column_of

TARGETS = [("gini", 2), ("gini", 3), ("entropy", 2), ("entropy", 3), ("variance", 3)]
SHAPES = [
    "few heavy",
    "log-uniform",
    "many light",
    "few light",
    "light last",
    "light in a deep node",
]


def uneven_table(shape, classes, rows, ratio, seed=0):
    """The weights add up to at most `ratio` times the lightest. Heavy rows mostly have y = 0."""
    rng = np.random.default_rng(seed)
    x, z = rng.integers(0, 6, (2, rows))
    y = np.where(rng.random(rows) < 0.8, x * classes // 6, rng.integers(0, classes, rows))
    weight = np.full(rows, 1.0)
    if shape == "log-uniform":
        weight = (ratio / rows * 10) ** rng.random(rows)
    else:
        light = {"few heavy": rows - 5, "many light": rows // 2}.get(shape, 6)
        weight[light:] = ratio / (rows - light) * rng.uniform(0.9, 1, rows - light)
        x[:6], y[:6] = [0, 0, 1, 2, 5, 5], [1, classes - 1, 1, 0, 1, 0]
        x[light:], y[light:] = rng.integers(2, 5, rows - light), 0
        if shape == "light last":
            x[:6] = [3, 3, 3, 5, 5, 5]
        if shape == "light in a deep node":
            y[light:] = z[light:] == 5
            z[:light] = 0
    return pd.DataFrame({"x": x, "z": z, "level": x.astype(str), "y": y, "w": weight * 0.37})


def weighted_impurity(counts, criterion):
    """Impurity times weight, from the weight of each value of y."""
    total = sum(counts.values())
    if criterion == "gini":
        return total - sum(count**2 for count in counts.values()) / total
    if criterion == "entropy":
        return sum(count * (total / count).ln() for count in counts.values()) / Decimal(2).ln()
    mean = sum(y * count for y, count in counts.items()) / total
    return sum(count * (y - mean) ** 2 for y, count in counts.items())


def exact_figures(branches, criterion):
    """The gain and share of a split into these frames."""
    with localcontext(prec=60):
        counts = [
            {int(y): Decimal(math.fsum(w.tolist())) for y, w in branch.groupby("y")["w"]}
            for branch in branches
        ]
        whole = {y: sum(some.get(y, 0) for some in counts) for y in set().union(*counts)}
        before = weighted_impurity(whole, criterion)
        fall = before - sum(weighted_impurity(some, criterion) for some in counts)
        return float(fall / sum(whole.values())), float(fall / before)


def passing(frame, rule):
    return frame[rule.select(column_of(frame[rule.feature]))]


def reported_and_exact(frame, criterion):
    """(gain, share) twice, for each column's split of the table and each split of a tree."""
    options = {"weight": "w", "criterion": criterion, "raw": True}
    for split in splitcli.rank(frame, "y", **options).features:
        if branches := [passing(frame, branch.rule) for branch in split.branches]:
            yield (split.gain, split.share), exact_figures(branches, criterion)
    tree = splitcli.grow(frame, "y", max_depth=3, **options)
    stack = [(tree.root, frame)]
    while stack:
        node, rows = stack.pop()
        if children := [tree.nodes[child] for child in node.children]:
            branches = [passing(rows, child.rule) for child in children]
            yield (node.gain, node.gain / node.group.impurity), exact_figures(branches, criterion)
            stack += zip(children, branches, strict=True)


def assert_figures_are_right(frame, criterion):
    pairs = list(reported_and_exact(frame, criterion))
    assert pairs
    for (gain, share), (exact_gain, exact_share) in pairs:
        assert share == pytest.approx(exact_share, rel=2e-6, abs=1e-10)
        assert gain == pytest.approx(exact_gain, rel=2e-6, abs=1e-10 * exact_gain / exact_share)


@pytest.mark.parametrize("rows", [6_000, 30_000])  # sorted, and by histogram
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("criterion", "classes"), TARGETS)
def test_the_most_uneven_weights_keep_six_digits(criterion, classes, shape, rows):
    frame = uneven_table(shape, classes, rows, MOST_WEIGHT_OVER_LIGHTEST)
    assert_figures_are_right(frame, criterion)
