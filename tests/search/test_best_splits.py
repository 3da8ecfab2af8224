"""The fast search against the brute force, by each of its routes."""

import itertools
from functools import cache

import numpy as np
import pytest
from oracle import Oracle
from tables import random_table

import splitcli
from splitcli.stats.fixed_point import MOST_WEIGHT_OVER_LIGHTEST
from splitcli.table.columns import column_of

# One process runs these, so that each case's routes share the oracle's answers.
pytestmark = pytest.mark.xdist_group("oracle")

CRITERIA = ["gini", "entropy", "gain-ratio", "variance", "poisson"]
SPLITS = ["auto", "multiway", "binary", "one-vs-rest"]
CASES = list(enumerate(itertools.product(CRITERIA, SPLITS, [False, True])))


@cache
def few_levels(seed, rows, criterion, split, weighted):
    frame = random_table(seed // 2 + seed % 5, rows, criterion, weighted)
    options = {"criterion": criterion, "split": split, "min_leaf": [1, 1, 2, 9][seed // 3 % 4]}
    options |= {"weight": "w" if weighted else None, "raw": seed % 7 < 2}
    return frame, Oracle(frame, **options), options


@cache
def many_levels(criterion, split):
    """With the columns that `raw` would let win: noise, a blurred copy, and an identifier."""
    frame, rng = random_table(4, 200, criterion)[["smooth", "few", "y"]], np.random.default_rng(0)
    blurred = (frame["smooth"] + rng.normal(size=200) * 0.3).rank() * 11 // 201
    frame = frame.assign(noise=rng.integers(0, 11, 200).astype(str), blurred=blurred.astype(str))
    options = {"criterion": criterion, "split": split}
    frame["name"] = [f"n{row}" for row in range(200)]
    return frame, Oracle(frame, **options), options


def selected(frame, rule, rows):
    return frozenset(np.flatnonzero(rule.select(column_of(frame[rule.feature])))) & set(rows)


def cut_penalty(frame, name, rows):
    cuts = frame[name].iloc[list(rows)].nunique() - 1
    return np.log2(max(cuts, 1)) / len(rows) if frame[name].dtype.kind in "iufM" else 0


def assert_ranking_is_exact(frame, oracle, options):
    ranking = splitcli.rank(frame, target="y", **options)
    assert ranking.node.impurity == pytest.approx(oracle.impurity(oracle.rows), rel=1e-9)
    assert len(ranking.features) == len(oracle.cells)
    searched = len(oracle.cells) - len(oracle.identifiers)
    assert {split.feature for split in ranking.features[searched:]} == oracle.identifiers
    for split in ranking.features[:searched]:
        best = oracle.best(split.feature, oracle.rows)
        assert split.gain == pytest.approx(best.gain, rel=1e-8), split.feature
        # The search takes entropy's luck from a series, and the oracle from the whole sum.
        is_rough = best.score != best.gain and oracle.criterion in ("entropy", "gain-ratio")
        score = best.score
        if oracle.criterion == "gain-ratio" and best.score:
            penalty = 0 if options.get("raw") else cut_penalty(frame, split.feature, oracle.rows)
            score = best.ratio * max(1 - penalty / best.score, 0)
        assert split.score == pytest.approx(score, rel=1e-3 if is_rough else 1e-8), split.feature
        assert [selected(frame, b.rule, oracle.rows) for b in split.branches] == best.branches
        for branch, rows in zip(split.branches, best.branches, strict=True):
            assert branch.group.rows == len(rows)
            assert branch.group.impurity == pytest.approx(oracle.impurity(rows), rel=1e-8)
    if options.get("raw"):
        assert ranking.features[0].feature == oracle.winner(oracle.rows)[0]


def assert_tree_is_exact(frame, oracle, options, max_depth):
    tree = splitcli.grow(frame, target="y", max_depth=max_depth, **options)
    stack = [(tree.root, oracle.rows, 0)]
    while stack:
        node, rows, depth = stack.pop()
        assert node.group.rows == len(rows)
        name, best = oracle.winner(rows) if depth < max_depth else (None, None)
        assert node.feature == name
        if best:
            children = [tree.nodes[child] for child in node.children]
            assert [selected(frame, child.rule, rows) for child in children] == best.branches
            assert node.gain == pytest.approx(best.gain, rel=1e-8)
            stack += [(c, r, depth + 1) for c, r in zip(children, best.branches, strict=True)]


@pytest.mark.parametrize(("seed", "case"), CASES)
def test_every_column_gets_its_best_split(seed, case, route):
    assert_ranking_is_exact(*few_levels(seed, 260, *case))


@pytest.mark.parametrize(("seed", "case"), CASES)
def test_every_node_gets_its_best_split(seed, case, route):
    assert_tree_is_exact(*few_levels(seed, 110, *case), max_depth=6)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("split", ["auto", "multiway"])
def test_many_levels_lose_their_luck_and_identifiers_stand_aside(criterion, split, route):
    case = many_levels(criterion, split)
    assert_ranking_is_exact(*case)
    assert_tree_is_exact(*case, max_depth=3)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "variance", "poisson"])
def test_a_table_large_enough_for_bins_as_shipped(criterion, routes_taken):
    frame = random_table(3, 26_000, criterion)[["noise", "gappy", "zeros", "y"]]
    options = {"criterion": criterion, "split": "auto"}
    assert_ranking_is_exact(frame, Oracle(frame, **options), options)
    assert routes_taken == {"histogram"}


@pytest.mark.parametrize("criterion", ["gini", "entropy", "variance"])
@pytest.mark.parametrize("heavy", ["one row", "one target"])
def test_the_widest_span_of_weights_still_gives_the_best_splits(criterion, heavy, route):
    frame = random_table(0, 110, criterion)[["smooth", "gappy", "more", "y"]].dropna(subset="y")
    frame = frame.reset_index(drop=True)
    is_heavy = frame.index == 3 if heavy == "one row" else frame["y"] == frame["y"].mode()[0]
    frame["w"] = np.where(
        is_heavy,
        MOST_WEIGHT_OVER_LIGHTEST / (is_heavy.sum() + 1),
        np.random.default_rng(0).uniform(1, 2, len(frame)),
    )
    options = {"criterion": criterion, "split": "binary", "weight": "w", "raw": True}
    oracle, tree = Oracle(frame, **options), splitcli.grow(frame, "y", max_depth=40, **options)
    stack = [(tree.root, oracle.rows)]
    while stack:
        node, rows = stack.pop()
        children = [tree.nodes[child] for child in node.children]
        branches = [selected(frame, child.rule, rows) for child in children]
        best, before = oracle.winner(rows)[1], oracle.impurity(rows)
        after = sum(oracle.weight(b) * oracle.impurity(b) for b in branches) / oracle.weight(rows)
        gain = before - after if branches else 0
        assert gain == pytest.approx(best.gain if best else 0, abs=1e-6 * before)
        stack += zip(children, branches, strict=True)
