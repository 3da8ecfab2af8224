"""Choose a tree's size, and how far its means shrink, by repeated cross-validation."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from splitcli.criteria.base import Criterion
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.duplicates import copy_numbers, row_hashes
from splitcli.search.nodes import Frontier, NodeRows
from splitcli.search.params import SearchParams
from splitcli.search.splitter import Splitter
from splitcli.stats.node_stats import NodeStats
from splitcli.stats.ties import TIE
from splitcli.trees.grower import Layer, Limits, Stop, grow_layers
from splitcli.trees.model import Candidate, Pruning
from splitcli.trees.pruning import cut_back, lifetimes, over_leaves
from splitcli.util.arrays import Array, batches, mix
from splitcli.util.segments import Segments
from splitcli.util.structs import struct

# Strengths are fractions of the root's risk, so they mean the same in every fold.
STRENGTHS = np.concatenate(([0], np.geomspace(1e-6, 1, 73)))
SHRINKAGES = (0, 3, 10, 30, 100)
# A tree is as good as the best if it adds this fraction to its error, and forgoes at most this
# fraction of what it gains; or if it adds no more than the error of so many rows.
NEGLIGIBLE = 0.02
MOST_FORGONE = 0.05
LUCKY_ROWS = 1
SIDE_BY_SIDE_ROWS = 400_000


@struct
class Plan:
    folds: int
    repeats: int

    @classmethod
    def for_rows(cls, rows: int) -> Plan:
        """Small tables need repeats to steady the choice; large ones cannot afford them."""
        return cls(10, 3) if rows <= 2_000 else cls(10, 1) if rows <= 50_000 else cls(5, 1)


def prune_by_validation(
    splitter: Splitter, params: SearchParams, limits: Limits, layers: list[Layer]
) -> Pruning:
    """Cut `layers` back. The dataset must have identical rows in the same partition."""
    dataset, rows = splitter.dataset, int(layers[0].totals.rows[0])
    plan, size = Plan.for_rows(rows), len(STRENGTHS)
    criterion = params.criterion
    shrinkages = (0,) if dataset.classes else SHRINKAGES
    losses, mistakes = np.zeros((len(shrinkages), size)), np.zeros(size)
    for training, held_out in _folds(dataset, plan, rows):
        forest = grow_layers(splitter, params, limits, training)
        counts = _lifetimes(criterion, forest)
        tested = list(_follow(dataset, forest, held_out))
        for loss, shrinkage in zip(losses, shrinkages, strict=True):
            errors = list(map(partial(_losses, criterion), tested, _estimates(forest, shrinkage)))
            loss += over_leaves(forest, counts, errors, size)
        if dataset.classes:
            errors = list(map(_mistakes, tested, predictions(forest, 0)))
            mistakes += over_leaves(forest, counts, errors, size)
    counts = _lifetimes(criterion, layers)
    leaves = over_leaves(layers, counts, [np.ones(len(count)) for count in counts], size).round()
    # Each subtree is judged at the middle of the strengths that give it; the root, at the last.
    subtrees = Segments.of(leaves)
    judged = np.append((subtrees.starts + subtrees.lengths // 2)[:-1], [size - 1])
    root = layers[0].totals
    whole = plan.repeats * (
        root.weight[0] if dataset.classes else criterion.loss(root, root.mean)[0] or 1.0
    )
    losses, sizes = losses[:, judged] / whole, leaves[judged].astype(int).tolist()
    best = int((losses.min(axis=1) <= losses.min() + TIE).argmax())
    choice = _choice(losses[best], rows)
    cut_back(layers, counts, judged[choice])
    if dataset.classes:
        accuracies = 1 - mistakes[judged] / whole
        curve = tuple(map(Candidate, sizes, accuracies.tolist(), losses[best].tolist()))
    else:
        curve = tuple(map(Candidate, sizes, (1 - losses[best]).tolist()))
    chosen, curve = curve[choice], curve[::-1]
    return Pruning(plan.folds, plan.repeats, params.min_leaf, shrinkages[best], chosen, curve)


def _choice(errors: Array, rows: int) -> int:
    """The smallest tree that is as good as the best. The last is the root alone."""
    least = max(errors.min(), 0)
    allowance = min(NEGLIGIBLE * least, MOST_FORGONE * (errors[-1] - least))
    return int(np.flatnonzero(errors <= least + max(allowance, LUCKY_ROWS * least / rows, TIE))[-1])


def _folds(dataset: Dataset, plan: Plan, rows: int) -> Iterator[tuple[Frontier, Frontier]]:
    """The training and held-out roots of as many folds at a time as fit comfortably."""
    dealt = dataset.coded_rows.map(partial(_deal, plan))
    folds = [(repeat, fold) for repeat in range(plan.repeats) for fold in range(plan.folds)]
    for some in batches(np.full(len(folds), rows), SIDE_BY_SIDE_ROWS):
        training, held_out = (
            Frontier.of(dataset, dealt.map(partial(_roots, folds[some], held)), len(folds[some]))
            for held in (False, True)
        )
        yield training, held_out


def _deal(plan: Plan, coded: CodedRows) -> Array:
    """Each row's fold in each repeat, -1 outside --where. Identical rows take turns."""
    hashes = row_hashes(coded)
    turn = copy_numbers(hashes)[0]
    starts = mix(hashes + np.arange(plan.repeats, dtype=np.uint64)[:, None]) >> np.uint64(32)
    fold = ((starts.view(np.int64) + turn) % plan.folds).astype(np.int8)
    return fold if coded.inside is None else np.where(coded.inside, fold, -1)


def _roots(folds: list[tuple[int, int]], held_out: bool, dealt: Array) -> NodeRows:
    members = [
        (dealt[repeat] >= 0) & ((dealt[repeat] == fold) == held_out) for repeat, fold in folds
    ]
    node, rows = np.nonzero(np.array(members))
    return NodeRows.of_runs(rows.copy(), node)


def _follow(dataset: Dataset, layers: list[Layer], nodes: Frontier) -> Iterator[NodeStats]:
    """The totals of new rows in each layer."""
    for layer in layers:
        yield nodes.totals
        if layer.chosen is not None and layer.children is not None:
            splits = layer.chosen.splits.for_new_rows(dataset, layer.children)
            nodes, _ = splits.apply(dataset, nodes, layer.chosen.nodes)


def _lifetimes(criterion: Criterion, layers: list[Layer]) -> list[Array]:
    """The splits that beat chance go last, so that the tree of those alone is a candidate. By risk
    they might go first: cutting off one rare row by luck can save more."""
    counts = lifetimes(layers, _relative_risks(criterion, layers), STRENGTHS)
    sure = np.ones(len(counts[0]), bool)
    for layer, count in zip(layers, counts, strict=True):
        sure = sure[layer.parent] & layer.beats_chance & (layer.stop == Stop.SPLIT)
        count[sure] = np.maximum(count[sure], len(STRENGTHS) - 1)
    return counts


def _relative_risks(criterion: Criterion, layers: list[Layer]) -> list[Array]:
    """Losses, as fractions of the root's."""
    totals = [layer.totals for layer in layers]
    risks = list(map(partial(_losses, criterion), totals, _estimates(layers, 0)))
    at_root = np.where(risks[0] > 0, risks[0], 1)
    return [risk / at_root[layer.root] for risk, layer in zip(risks, layers, strict=True)]


def _estimates(layers: list[Layer], shrinkage: float) -> list[Array]:
    if layers[0].totals.regression:
        return predictions(layers, shrinkage)
    return [layer.totals.proportions for layer in layers]


def _losses(criterion: Criterion, totals: NodeStats, estimates: Array) -> Array:
    """Of class proportions, this is the Brier score. Unlike a count of mistakes, it rewards a split
    that changes a rate and not the majority."""
    if totals.regression:
        return criterion.loss(totals, estimates)
    return (totals.counts * (1 - 2 * estimates + np.square(estimates).sum(axis=0))).sum(axis=0)


def _mistakes(totals: NodeStats, predicted: Array) -> Array:
    return totals.weight - totals.counts[predicted, np.arange(len(totals))]


def predictions(layers: list[Layer], shrinkage: float) -> list[Array]:
    """Each node's class or number. With shrinkage, a node's step from its parent's mean counts
    for rows ÷ (rows + shrinkage), in the parent's rows."""
    if not layers[0].totals.regression:
        return [layer.totals.majority for layer in layers]
    values = [layer.totals.mean for layer in layers]
    for depth in range(1, len(layers) if shrinkage else 0):
        above, parent = layers[depth - 1].totals, layers[depth].parent
        trust = (above.rows / (above.rows + shrinkage))[parent]
        values[depth] = values[depth - 1][parent] + (values[depth] - above.mean[parent]) * trust
    return values
