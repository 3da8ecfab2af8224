"""Cost-complexity pruning: the subtree of least risk + strength × leaves, for many strengths."""

from __future__ import annotations

import numpy as np

from splitcli.columns import Array
from splitcli.engine.criteria import TIE
from splitcli.trees.growth import Level, Stop


def lifetimes(levels: list[Level], risks: list[Array], strengths: Array) -> list[Array]:
    """For each node, under how many of the ascending `strengths` it is split.

    It is a leaf from that count up to its parent's.
    """
    counts: list[Array] = []
    below = np.zeros((len(strengths), 0))
    for level, risk in zip(reversed(levels), reversed(risks), strict=True):
        cost, count = risk + strengths[:, None], np.zeros(len(risk), int)
        if level.chosen is not None:
            nodes, as_leaf = level.chosen.nodes, cost[:, level.chosen.nodes]
            as_split = level.chosen.splits.branches.sum(below)
            worthwhile = (as_split < as_leaf - TIE * risk[nodes]) & (
                level.stop[nodes] == Stop.SPLIT
            )
            count[nodes], cost[:, nodes] = (
                worthwhile.sum(0),
                np.where(worthwhile, as_split, as_leaf),
            )
        counts.append(count)
        below = cost
    counts.reverse()
    for depth in range(1, len(levels)):
        counts[depth] = np.minimum(counts[depth], counts[depth - 1][levels[depth].parent])
    return counts


def over_leaves(levels: list[Level], counts: list[Array], values: list[Array], size: int) -> Array:
    """The sum of `values` over the leaves, under each of `size` strengths."""
    steps = np.zeros(size + 1)
    for depth, (count, value) in enumerate(zip(counts, values, strict=True)):
        until = counts[depth - 1][levels[depth].parent] if depth else np.full(len(count), size)
        ever = np.flatnonzero(count < until)
        steps += np.bincount(count[ever], value[ever], size + 1)
        steps -= np.bincount(until[ever], value[ever], size + 1)
    return steps.cumsum()[:-1]


def cut_back(levels: list[Level], counts: list[Array], strength: int) -> None:
    for level, count in zip(levels, counts, strict=True):
        level.stop[(level.stop == Stop.SPLIT) & (count <= strength)] = Stop.PRUNED


def prune_at(levels: list[Level], alpha: float) -> None:
    """A node's risk is its impurity × its fraction of the weight, as in scikit-learn."""
    total = levels[0].totals.weight[0]
    risks = [level.impurity * level.totals.weight / total for level in levels]
    cut_back(levels, lifetimes(levels, risks, np.array([alpha])), 0)
