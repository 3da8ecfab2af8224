"""Cost-complexity pruning: the subtree of least risk + strength × leaves, for many strengths."""

import numpy as np

from splitcli.stats.ties import TIE
from splitcli.trees.grower import Layer, Stop
from splitcli.util.arrays import Array


def lifetimes(layers: list[Layer], risks: list[Array], strengths: Array) -> list[Array]:
    """For each node, under how many of the ascending `strengths` it is split.

    It is a leaf from that count up to its parent's.
    """
    counts: list[Array] = []
    below = np.zeros((len(strengths), 0))
    for layer, risk in zip(reversed(layers), reversed(risks), strict=True):
        cost, count = risk + strengths[:, None], np.zeros(len(risk), int)
        if layer.chosen is not None:
            nodes, as_leaf = layer.chosen.nodes, cost[:, layer.chosen.nodes]
            as_split = layer.chosen.splits.branches.sum(below)
            worthwhile = as_split < as_leaf - TIE * risk[nodes]
            worthwhile |= np.isinf(layer.priority[nodes])
            worthwhile &= layer.stop[nodes] == Stop.SPLIT
            count[nodes] = worthwhile.sum(axis=0)
            cost[:, nodes] = np.where(worthwhile, as_split, as_leaf)
        counts.append(count)
        below = cost
    counts.reverse()
    for depth in range(1, len(layers)):
        counts[depth] = np.minimum(counts[depth], counts[depth - 1][layers[depth].parent])
    return counts


def over_leaves(layers: list[Layer], counts: list[Array], values: list[Array], size: int) -> Array:
    """The sum of `values` over the leaves, under each of `size` strengths."""
    steps = np.zeros(size + 1)
    for depth, (count, value) in enumerate(zip(counts, values, strict=True)):
        until = counts[depth - 1][layers[depth].parent] if depth else np.full(len(count), size)
        ever = np.flatnonzero(count < until)
        steps += np.bincount(count[ever], value[ever], size + 1)
        steps -= np.bincount(until[ever], value[ever], size + 1)
    return steps.cumsum()[:-1]


def cut_back(layers: list[Layer], counts: list[Array], strength: int) -> None:
    for layer, count in zip(layers, counts, strict=True):
        layer.stop[(layer.stop == Stop.SPLIT) & (count <= strength)] = Stop.PRUNED


def prune_at(layers: list[Layer], alpha: float) -> None:
    """A node's risk is its impurity × its fraction of the weight, as in scikit-learn."""
    total = layers[0].totals.weight[0]
    risks = [layer.impurity * layer.totals.weight / total for layer in layers]
    cut_back(layers, lifetimes(layers, risks, np.array([alpha])), 0)
