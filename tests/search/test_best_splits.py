"""The fast search against the brute force, by each of its routes."""

import itertools

import numpy as np
import pytest
from oracle import Oracle
from tables import random_table

import splitcli
from splitcli.table.columns import column_of

CRITERIA = ["gini", "entropy", "gain-ratio", "variance"]
SPLITS = ["auto", "multiway", "binary", "one-vs-rest"]
CASES = list(enumerate(itertools.product(CRITERIA, SPLITS, [False, True])))


def setup(seed, rows, criterion, split, weighted):
    frame = random_table(seed // 2 + seed % 5, rows, criterion, weighted)
    options = {"criterion": criterion, "split": split, "min_leaf": [1, 1, 2, 9][seed // 3 % 4]}
    options["weight"] = "w" if weighted else None
    return frame, Oracle(frame, **options), options


def selected(frame, rule, rows):
    return frozenset(np.flatnonzero(rule.select(column_of(frame[rule.feature])))) & set(rows)


def assert_ranking_is_exact(frame, oracle, options):
    ranking = splitcli.rank(frame, target="y", raw=True, **options)
    assert ranking.node.impurity == pytest.approx(oracle.impurity(oracle.rows), rel=1e-9)
    assert len(ranking.features) == len(oracle.cells)
    for split in ranking.features:
        best = oracle.best(split.feature, oracle.rows)
        assert split.gain == pytest.approx(best.gain, rel=1e-8), split.feature
        assert [selected(frame, b.rule, oracle.rows) for b in split.branches] == best.branches
        for branch, rows in zip(split.branches, best.branches, strict=True):
            assert branch.group.rows == len(rows)
            assert branch.group.impurity == pytest.approx(oracle.impurity(rows), rel=1e-8)
    assert ranking.features[0].feature == oracle.winner(oracle.rows)[0]


@pytest.mark.parametrize(("seed", "case"), CASES)
def test_every_column_gets_its_best_split(seed, case, route):
    assert_ranking_is_exact(*setup(seed, 260, *case))


@pytest.mark.parametrize(("seed", "case"), CASES)
def test_every_node_gets_its_best_split(seed, case, route):
    frame, oracle, options = setup(seed, 110, *case)
    tree = splitcli.grow(frame, target="y", raw=True, max_depth=6, **options)
    stack = [(tree.root, oracle.rows, 0)]
    while stack:
        node, rows, depth = stack.pop()
        assert node.group.rows == len(rows)
        name, best = oracle.winner(rows) if depth < 6 else (None, None)
        assert node.feature == name
        if best:
            children = [tree.nodes[child] for child in node.children]
            assert [selected(frame, child.rule, rows) for child in children] == best.branches
            assert node.gain == pytest.approx(best.gain, rel=1e-8)
            stack += [(c, list(r), depth + 1) for c, r in zip(children, best.branches, strict=True)]


@pytest.mark.parametrize("criterion", ["gini", "entropy", "variance"])
def test_a_table_large_enough_for_bins_as_shipped(criterion):
    frame = random_table(3, 26_000, criterion)[["noise", "gappy", "zeros", "y"]]
    options = {"criterion": criterion, "split": "auto"}
    assert_ranking_is_exact(frame, Oracle(frame, **options), options)
