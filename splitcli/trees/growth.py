"""Grow trees a level at a time. Several may grow side by side, each from its own root."""

from __future__ import annotations

import heapq
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from splitcli.columns import Array
from splitcli.engine.criteria import TIE
from splitcli.engine.findings import Chosen, Findings
from splitcli.engine.placement import Nodes
from splitcli.engine.search import Searcher
from splitcli.engine.settings import Settings
from splitcli.engine.splits import Measured
from splitcli.engine.totals import Totals
from splitcli.options import MAX_DEPTH
from splitcli.partitions.threads import stage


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


@dataclass(frozen=True)
class Limits:
    max_depth: int = MAX_DEPTH
    max_leaves: int | None = None
    min_share: float = 0.0
    competitors: int = 0


@dataclass
class Level:
    """The nodes at one depth. The next level's nodes are the branches of `chosen`, in order."""

    totals: Totals
    impurity: Array
    parent: Array
    root: Array
    stop: Array
    # What a split would do for the whole tree: score × weight. Zero where there is none.
    priority: Array
    chosen: Chosen | None = None
    measured: Measured | None = None
    competitors: list[tuple[Chosen, Measured]] = field(default_factory=list)

    def children(self, node: int) -> range | None:
        """None if the node was not expanded."""
        if self.chosen is None:
            return None
        place, branches = self.chosen.nodes.searchsorted(node), self.chosen.splits.branches
        if place == len(branches) or self.chosen.nodes[place] != node:
            return None
        return range(branches.starts[place], branches.ends[place])


def grow_levels(
    searcher: Searcher, settings: Settings, limits: Limits, roots: Nodes
) -> list[Level]:
    """Under a limit on leaves the best splits go first. Which those are shows only later, so each
    level expands all that could be among them, and the rest is cut back at the end."""
    if limits.max_leaves is None:
        return _expand(searcher, settings, limits, roots, None)
    attempts = limits.max_leaves - 1
    while True:
        levels = _expand(searcher, settings, limits, roots, attempts)
        if (kept := _best_first(levels, limits.max_leaves)) is not None:
            for level, keep in zip(levels, kept, strict=True):
                level.stop[(level.priority > 0) & ~keep] = Stop.MAX_LEAVES
            return levels
        attempts *= 2


def _expand(
    searcher: Searcher, settings: Settings, limits: Limits, nodes: Nodes, attempts: int | None
) -> list[Level]:
    dataset, levels = searcher.dataset, []
    root = np.arange(len(nodes.totals))
    while True:
        totals, impurity = nodes.totals, nodes.totals.impurity(settings.criterion)
        stop = np.where(impurity > 0, Stop.MAX_DEPTH, Stop.PURE)
        parent = root if nodes.parent is None else nodes.parent
        level = Level(totals, impurity, parent, root, stop, np.zeros(len(totals)))
        levels.append(level)
        if len(levels) > limits.max_depth or not impurity.any() or not settings.searched.any():
            stop[(impurity > 0) & (len(levels) <= limits.max_depth)] = Stop.NO_GAIN
            return levels
        stage(f"Growing level {len(levels)}")
        findings = searcher.search(nodes, settings)
        leader, *runners_up = findings.leaders(1 + limits.competitors)
        _judge(level, findings, leader, limits)
        expanded = np.flatnonzero(level.priority if attempts is None else _due(levels, attempts))
        if not len(expanded):
            return levels
        for features in runners_up:
            if len(some := expanded[features[expanded] >= 0]):
                rival = findings.choose(features[some], some)
                level.competitors.append((rival, rival.splits.apply(dataset, nodes, some)[1]))
        level.chosen = findings.choose(leader[expanded], expanded)
        nodes, level.measured = level.chosen.splits.apply(dataset, nodes, expanded)
        root = root[nodes.parent]


def _judge(level: Level, findings: Findings, leader: Array, limits: Limits) -> None:
    cell = (leader, np.arange(len(leader)))
    reasons = {
        Stop.PURE: level.impurity == 0,
        Stop.MIN_LEAF: level.totals.rows < 2 * findings.settings.min_leaf,
        Stop.NO_GAIN: leader < 0,
        Stop.MIN_SHARE: findings.share[cell] < limits.min_share - TIE,
    }
    level.stop = np.select(list(reasons.values()), list(reasons), Stop.SPLIT)
    priority = findings.score[cell] * level.impurity * level.totals.weight
    level.priority = np.where(level.stop == Stop.SPLIT, priority, 0)


class _Queue:
    """The splittable leaves of one tree, best first; ties go by path."""

    def __init__(self, levels: list[Level], root: int) -> None:
        self.levels = levels
        self.heap: list[tuple[float, tuple[int, ...], int]] = []
        self.add((), range(root, root + 1))

    def add(self, path: tuple[int, ...], nodes: range) -> None:
        for node in nodes:
            if priority := self.levels[len(path)].priority[node]:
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


def _due(levels: list[Level], attempts: int) -> Array:
    """Flag the nodes of the last level that are among the first splits attempted."""
    due = np.zeros(len(levels[-1].totals), bool)
    for root in range(len(levels[0].totals)):
        queue = _Queue(levels, root)
        for _ in range(attempts):
            if not queue.heap:
                break
            path, node = queue.pop()
            if len(path) == len(levels):
                due[node] = True
            elif children := levels[len(path) - 1].children(node):
                queue.add(path, children)
    return due


def _best_first(levels: list[Level], max_leaves: int) -> list[Array] | None:
    """Flag the splits to keep. One with too many branches is passed over, which may call for a
    node that was not expanded: then there is no answer."""
    kept = [np.zeros(len(level.totals), bool) for level in levels]
    for root in range(len(levels[0].totals)):
        queue, leaves = _Queue(levels, root), 1
        while queue.heap and leaves < max_leaves:
            path, node = queue.pop()
            if (children := levels[len(path) - 1].children(node)) is None:
                return None
            if leaves + len(children) - 1 <= max_leaves:
                leaves += len(children) - 1
                kept[len(path) - 1][node] = True
                queue.add(path, children)
    return kept
