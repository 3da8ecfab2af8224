"""Grow trees one depth at a time. Several may grow side by side, each from its own root."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from splitcli.chance.judge import Judge
from splitcli.options import MAX_DEPTH
from splitcli.partitions.threads import stage
from splitcli.search.best_splits import BestSplits, ScoredSplits
from splitcli.search.histogram.siblings import ParentHistograms
from splitcli.search.nodes import Frontier
from splitcli.search.params import SearchParams
from splitcli.search.routing import ChildStats
from splitcli.search.splitter import Splitter
from splitcli.search.thresholds import BestCuts
from splitcli.stats.node_stats import NodeStats
from splitcli.stats.ties import TIE
from splitcli.util.arrays import Array
from splitcli.util.structs import struct


class Stop(IntEnum):
    """Why a node is a leaf."""

    SPLIT = 0
    PURE = 1
    NO_GAIN = 2
    MIN_LEAF = 3
    MIN_SHARE = 4
    MAX_DEPTH = 5
    MAX_LEAVES = 6
    PRUNED = 7
    CHANCE = 8


@struct
class Limits:
    max_depth: int = MAX_DEPTH
    max_leaves: int | None = None
    min_share: float = 0.0
    competitors: int = 0
    first: tuple[int, ...] = ()  # the feature to split on at each of the first depths
    # Splits some of the roots on `first[0]`, in place of its best split.
    opening: Callable[[Frontier, Array], ScoredSplits] | None = None
    judge: Judge | None = None
    # At so many depths a feature that beats chance goes first. With None, no other may split.
    judged_depths: int | None = None


@dataclass
class Layer:
    """The nodes at one depth. The next layer's nodes are the branches of `chosen`, in order."""

    totals: NodeStats
    impurity: Array
    parent: Array
    root: Array
    stop: Array
    # What a split would do for the whole tree: score × weight. Zero where there is none, and
    # infinite where it is forced.
    priority: Array
    beats_chance: Array  # whether its split is known to
    chosen: ScoredSplits | None = None
    children: ChildStats | None = None
    competitors: list[tuple[ScoredSplits, ChildStats]] = field(default_factory=list)

    def child_nodes(self, node: int) -> range | None:
        """None if the node was not expanded."""
        if self.chosen is None:
            return None
        place, branches = self.chosen.nodes.searchsorted(node), self.chosen.splits.branches
        if place == len(branches) or self.chosen.nodes[place] != node:
            return None
        return range(branches.starts[place], branches.ends[place])


def grow_layers(
    splitter: Splitter, params: SearchParams, limits: Limits, roots: Frontier
) -> list[Layer]:
    """Under a limit on leaves the best splits go first. Which those are shows only later, so each
    layer expands all that could be among them, and the rest is cut back at the end."""
    if limits.max_leaves is None:
        return _expand(splitter, params, limits, roots, None)
    attempts = limits.max_leaves - 1
    while True:
        layers = _expand(splitter, params, limits, roots, attempts)
        if (kept := _best_first(layers, limits.max_leaves)) is not None:
            for layer, keep in zip(layers, kept, strict=True):
                layer.stop[(layer.priority > 0) & ~keep] = Stop.MAX_LEAVES
            return layers
        attempts *= 2


def _expand(
    splitter: Splitter, params: SearchParams, limits: Limits, nodes: Frontier, attempts: int | None
) -> list[Layer]:
    dataset, layers = splitter.dataset, list[Layer]()
    root, parents = np.arange(len(nodes.totals)), None
    while True:
        totals, impurity = nodes.totals, params.criterion.impurity(nodes.totals)
        stop = np.where(impurity > 0, Stop.MAX_DEPTH, Stop.PURE)
        parent = root if nodes.parent is None else nodes.parent
        layer = Layer(
            totals, impurity, parent, root, stop, np.zeros(len(stop)), np.zeros(len(stop), bool)
        )
        first = limits.first[len(layers) : len(layers) + 1]
        layers.append(layer)
        if (
            len(layers) > limits.max_depth
            or not impurity.any()
            or not (params.searched.any() or first)
        ):
            stop[(impurity > 0) & (len(layers) <= limits.max_depth)] = Stop.NO_GAIN
            return layers
        stage(f"Growing level {len(layers)}")
        judge = limits.judge if len(layers) <= (limits.judged_depths or np.inf) else None
        significant = judge.chances(nodes, params.searched) < judge.limit if judge else None
        best = _search(splitter, params, limits, nodes, first, significant, parents)
        parents = None if first or judge else best.histograms
        opening = limits.opening if len(layers) == 1 else None
        if opening:
            best.possible[first[0]] = impurity > 0
        leader = _decide(layer, best, params.searched[:, None], significant, first, limits)
        expanded = np.flatnonzero(layer.priority if attempts is None else _due(layers, attempts))
        if not len(expanded):
            return layers
        for features in best.runners_up(leader, limits.competitors):
            if len(some := expanded[features[expanded] >= 0]):
                rival = best.choose(features[some], some)
                layer.competitors.append((rival, rival.splits.apply(dataset, nodes, some)[1]))
        layer.chosen = (
            opening(nodes, expanded) if opening else best.choose(leader[expanded], expanded)
        )
        nodes, layer.children = layer.chosen.splits.apply(dataset, nodes, expanded)
        root = root[nodes.parent]


def _search(
    splitter: Splitter,
    params: SearchParams,
    limits: Limits,
    nodes: Frontier,
    first: tuple[int, ...],
    significant: Array | None,
    parents: ParentHistograms | None,
) -> BestSplits:
    cuts = None
    if significant is not None:
        params = replace(params, need_all_features=True)
        if limits.judged_depths is None and not limits.competitors:
            params = replace(params, searched=significant.sum(axis=1) > 0)
    if first:
        forced = np.arange(len(params.searched)) == first[0]
        params = replace(params, searched=params.searched | forced, need_all_features=True)
        cuts = BestCuts(len(forced), len(nodes.totals), must_gain=False)
    return splitter.search(nodes, params, cuts, parents)


def _decide(
    layer: Layer,
    best: BestSplits,
    searched: Array,
    significant: Array | None,
    first: tuple[int, ...],
    limits: Limits,
) -> Array:
    """Set each node's stop and priority, and return its feature."""
    leader, forced = best.leader(searched), np.zeros(len(layer.totals), bool)
    by_chance = forced
    if significant is not None:
        surest = best.leader(significant)
        layer.beats_chance = surest >= 0
        if limits.judged_depths is None:
            leader, by_chance = surest, significant.sum(axis=0) == 0
        leader = np.where(layer.beats_chance, surest, leader)
    if first:
        forced = best.possible[first[0]]
        leader[forced] = first[0]
    pair = (leader, np.arange(len(leader)))
    reasons = {
        Stop.SPLIT: forced,
        Stop.PURE: layer.impurity == 0,
        Stop.CHANCE: by_chance,
        Stop.MIN_LEAF: layer.totals.rows < 2 * best.params.min_leaf,
        Stop.NO_GAIN: leader < 0,
        Stop.MIN_SHARE: best.share[pair] < limits.min_share - TIE,
    }
    layer.stop = np.select(list(reasons.values()), list(reasons), Stop.SPLIT)
    priority = best.score[pair] * layer.impurity * layer.totals.weight
    layer.priority = np.where(forced, np.inf, priority * (layer.stop == Stop.SPLIT))
    return leader


class _Queue:
    """The splittable leaves of one tree, best first; ties go by path."""

    def __init__(self, layers: list[Layer], root: int) -> None:
        self.layers = layers
        self.heap: list[tuple[float, tuple[int, ...], int]] = []
        self.add((), range(root, root + 1))

    def add(self, path: tuple[int, ...], nodes: range) -> None:
        for node in nodes:
            if priority := self.layers[len(path)].priority[node]:
                heapq.heappush(self.heap, (-priority, (*path, node - nodes.start), node))

    def pop(self) -> tuple[tuple[int, ...], int]:
        tied = [heapq.heappop(self.heap)]
        # Exact ties are in path order already, so only those blurred by rounding need a look.
        while self.heap and self.heap[0][0] <= tied[0][0] * (1 - TIE) and len(tied) < 64:
            tied.append(heapq.heappop(self.heap))
        first = min(tied, key=lambda entry: entry[1])
        for entry in tied:
            if entry is not first:
                heapq.heappush(self.heap, entry)
        return first[1], first[2]


def _due(layers: list[Layer], attempts: int) -> Array:
    """Flag the nodes of the last layer that are among the first splits attempted."""
    due = np.zeros(len(layers[-1].totals), bool)
    for root in range(len(layers[0].totals)):
        queue = _Queue(layers, root)
        for _ in range(attempts):
            if not queue.heap:
                break
            path, node = queue.pop()
            if len(path) == len(layers):
                due[node] = True
            elif children := layers[len(path) - 1].child_nodes(node):
                queue.add(path, children)
    return due


def _best_first(layers: list[Layer], max_leaves: int) -> list[Array] | None:
    """Flag the splits to keep. One with too many branches is passed over, which may call for a
    node that was not expanded: then there is no answer."""
    kept = [np.zeros(len(layer.totals), bool) for layer in layers]
    for root in range(len(layers[0].totals)):
        queue, leaves = _Queue(layers, root), 1
        while queue.heap and leaves < max_leaves:
            path, node = queue.pop()
            if (children := layers[len(path) - 1].child_nodes(node)) is None:
                return None
            if leaves + len(children) - 1 <= max_leaves:
                leaves += len(children) - 1
                kept[len(path) - 1][node] = True
                queue.add(path, children)
    return kept
