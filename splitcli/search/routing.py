"""Chosen splits in the dataset's integers: they send rows to branches, and become rules."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.search.histogram.binning import KeyRanges, key_ranges, merge_ranges
from splitcli.search.nodes import Frontier, NodeRows, renumbering
from splitcli.search.thresholds import MISSING_LEFT, MISSING_RIGHT, NONE_MISSING
from splitcli.stats.node_stats import NodeStats
from splitcli.stats.ties import among_heaviest
from splitcli.util.arrays import Array, concat_fields, taken
from splitcli.util.segments import Segments
from splitcli.util.sorting import ONE, group_order, sort_order
from splitcli.util.structs import struct

DENSE_ROUTES = 1 << 22


@struct
class RoutedLevels:
    """The levels that some splits saw."""

    split: Array
    code: Array
    branch: Array  # within its split
    rows: Array
    pooled: Array  # as too small to judge


NO_LEVELS = RoutedLevels(*np.zeros((5, 0), np.int64))


@struct
class CodedSplits:
    """Arrays run over the splits. Branches are numbered across all of them, in order."""

    feature: Array
    slot: Array
    wide: Array
    ordered: Array
    missing_key: Array
    cut: Array
    side: Array
    branches: Segments
    # A row's *route* is its split's `offset`, plus its level's code or its side of the cut.
    offset: Array
    routes: Array  # sorted
    destinations: Array  # the branch of each of `routes`
    route_rows: Array  # the rows of each of `routes` that is a level
    pool: Array  # the branch of the pooled levels, or -1
    one_against_rest: bool
    # The branch for a level that its split never saw. Only new rows need it.
    fallback: Array | None = None

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        feature: Array,
        cut: Array,
        side: Array,
        levels: RoutedLevels = NO_LEVELS,
        one_against_rest: bool = False,
    ) -> CodedSplits:
        ordered, missing_key = dataset.ordered[feature], dataset.missing_keys[feature]
        widths = np.where(ordered, ONE, missing_key).astype(np.int64) + 1
        offset = np.concatenate(([0], widths.cumsum()))
        cuts = np.flatnonzero(ordered)
        sides = np.tile([0, 1], len(cuts))
        both = concat_fields([levels, RoutedLevels(cuts.repeat(2), sides, sides, *[0 * sides] * 2)])
        order, routes = sort_order(offset[both.split] + both.code)
        counts, pool = np.zeros(len(feature), np.int64), np.full(len(feature), -1)
        np.maximum.at(counts, both.split, both.branch + 1)
        branches = Segments(counts)
        destinations = branches.starts[both.split] + both.branch
        pool[both.split[both.pooled > 0]] = destinations[both.pooled > 0]
        return cls(
            feature=feature,
            slot=dataset.slots[feature],
            wide=dataset.wide[feature],
            ordered=ordered,
            missing_key=missing_key,
            cut=cut,
            side=side,
            branches=branches,
            offset=offset,
            routes=routes,
            destinations=destinations[order],
            route_rows=both.rows[order],
            pool=pool,
            one_against_rest=one_against_rest,
        )

    def __len__(self) -> int:
        return len(self.feature)

    @property
    def branch_count(self) -> int:
        return int(self.branches.lengths.sum())

    @property
    def _first_right(self) -> Array:
        """Less this, the keys up to the cut wrap round to the top. So one comparison routes a row,
        and the least and greatest differences are the nearest keys above and below the cut."""
        return self.cut + ONE

    @property
    def _right_span(self) -> Array:
        """A row goes right if its key is past the cut by less than this."""
        span = self.missing_key - self.cut - (self.side == MISSING_LEFT)
        return np.where(self.ordered, span, np.uint64(0))

    def route(self, node_rows: NodeRows, coded: CodedRows) -> tuple[NodeRows, KeyRanges]:
        """The rows in their branches, and the gap around each cut."""
        gaps, moved = key_ranges(self.feature[:0], len(self), self.cut[:0]), []
        # Numbers of 64 bits, numbers of a byte and levels each take a way of their own.
        kinds = self.wide * 1 + self.ordered
        for kind in np.unique(kinds[node_rows.labels]).tolist():
            some = node_rows.within(np.where(kinds == kind, np.arange(len(self)), -1))
            rows = np.arange(len(coded)) if isinstance(some.rows, slice) else some.rows
            splits, segments = some.labels, some.segments
            places = segments.repeat(self.slot[splits] * len(coded))
            places += rows
            keys = taken((coded.keys if self.wide[splits[0]] else coded.codes).ravel(), places)
            if self.ordered[splits[0]]:
                branch = self._sides(splits, segments, keys, gaps)
            else:
                branch = self._level_branches(splits, segments, keys)
            # All first branches, then all second ones, and so on: each node's rows stay together.
            order = group_order(branch, self.branches.lengths[splits].max())
            first = self.branches.starts[splits].astype(np.min_scalar_type(self.branch_count))
            child = (segments.repeat(first) + branch).take(order)
            moved.append(NodeRows.of_runs(rows.take(order), child))
        return NodeRows.joined(moved), gaps

    def _sides(self, splits: Array, segments: Segments, keys: Array, gaps: KeyRanges) -> Array:
        """Each row's side of its cut. The gaps are narrowed to these keys."""
        past = keys.astype(np.uint64, copy=False)
        past -= segments.repeat(self._first_right[splits])
        np.minimum.at(gaps.low, splits, segments.min(past))
        np.maximum.at(gaps.high, splits, segments.max(past))
        return (past < segments.repeat(self._right_span[splits])).view(np.uint8)

    def _level_branches(self, splits: Array, segments: Segments, codes: Array) -> Array:
        """Each row's branch within its split."""
        branch = self._destination(segments.repeat(self.offset[splits]) + codes.astype(np.intp))
        if self.fallback is not None:
            branch = np.where(branch < 0, segments.repeat(self.fallback[splits]), branch)
        branch -= segments.repeat(self.branches.starts[splits])
        return branch.astype(np.min_scalar_type(self.branches.lengths.max()))

    def _destination(self, route: Array) -> Array:
        if self.offset[-1] <= DENSE_ROUTES:
            table = np.full(self.offset[-1], -1)
            table[self.routes] = self.destinations
            return table.take(route)
        place = np.searchsorted(self.routes, route).clip(max=len(self.routes) - 1)
        return np.where(self.routes[place] == route, self.destinations[place], -1)

    def apply(
        self, dataset: Dataset, nodes: Frontier, parents: Array
    ) -> tuple[Frontier, ChildStats]:
        """Apply each split to its node in `parents`."""
        move = partial(self._move, renumbering(parents, len(nodes.totals)), dataset.classes)
        moved = nodes.node_rows.map(move, dataset.coded_rows)
        children = moved.fold(_child_stats, ChildStats.merge)
        parent = self.branches.repeat(parents)
        return Frontier(moved.view(_node_rows), children.totals, parent), children

    def _move(
        self, numbers: Array, classes: int, node_rows: NodeRows, coded: CodedRows
    ) -> tuple[NodeRows, ChildStats]:
        moved, gaps = self.route(node_rows.within(numbers), coded)
        return moved, ChildStats(moved.totals(coded, self.branch_count, classes), gaps)

    def measure(self, dataset: Dataset, root: Frontier) -> ChildStats:
        """Try every split on the same node. No row moves, which is far quicker than `apply`."""
        measure = partial(self._measure, dataset.classes)
        return root.node_rows.fold(measure, ChildStats.merge, dataset.coded_rows)

    def _measure(self, classes: int, root: NodeRows, coded: CodedRows) -> ChildStats:
        outcome, first_right, spans = root.outcome(coded), self._first_right, self._right_span
        gaps = key_ranges(self.feature[:0], len(self), self.cut[:0])
        totals, terms = [], root.terms(coded)
        for split, count in enumerate(self.branches.lengths.tolist()):
            keys = root.of((coded.keys if self.wide[split] else coded.codes)[self.slot[split]])
            if self.ordered[split]:
                past = keys - first_right[split]
                if len(past):
                    gaps.low[split], gaps.high[split] = past.min(), past.max()
                branch = (past < spans[split]).view(np.uint8)
            else:
                codes, branches, _ = self.levels(split)
                table = np.zeros(int(self.missing_key[split]) + 1, np.min_scalar_type(count))
                table[codes] = branches
                branch = table.take(keys)
            totals.append(NodeStats.of(branch, count, *outcome, classes, terms))
        return ChildStats(concat_fields(totals), gaps)

    def levels(self, split: int) -> tuple[Array, Array, Array]:
        """The code, branch within the split and rows of each level."""
        own = slice(*self.routes.searchsorted(self.offset[split : split + 2]))
        branches = self.destinations[own] - self.branches.starts[split]
        return self.routes[own] - self.offset[split], branches, self.route_rows[own]

    def neighbours(self, children: ChildStats) -> tuple[Array, Array]:
        """The keys on either side of each cut; the upper may be the missing key."""
        return children.gaps.high + self._first_right, children.gaps.low + self._first_right

    def for_new_rows(self, dataset: Dataset, children: ChildStats) -> CodedSplits:
        """Cut mid-gap, and send what a node never saw to its pool, or else its largest branch.

        A finished tree does the same through `TreeModel.default_child`.
        """
        segments, weight = self.branches, children.totals.weight
        largest = segments.first(among_heaviest(weight, segments.repeat(segments.max(weight))))
        lower, upper = self.neighbours(children)
        cut = self.missing_key - ONE
        for feature, some in self.by_feature(np.flatnonzero(upper < self.missing_key)):
            cut[some] = dataset.features[feature].middle(lower[some], upper[some])
        to_largest = np.where(largest == segments.starts, MISSING_LEFT, MISSING_RIGHT)
        side = np.where(self.side == NONE_MISSING, to_largest, self.side)
        return replace(
            self, cut=cut, side=side, fallback=np.where(self.pool < 0, largest, self.pool)
        )

    def by_feature(self, splits: Array) -> Iterator[tuple[int, Array]]:
        """Those of `splits` that cut numbers or dates, grouped by feature."""
        splits = splits[self.ordered[splits]]
        order, features = sort_order(self.feature[splits])
        segments = Segments.of(features)
        for start, stop in zip(segments.starts.tolist(), segments.ends.tolist(), strict=True):
            yield features[start], splits[order[start:stop]]


@struct
class ChildStats:
    totals: NodeStats  # by branch
    gaps: KeyRanges  # by split: the least and greatest of key - `_first_right`

    @staticmethod
    def merge(pieces: list[ChildStats]) -> ChildStats:
        totals = NodeStats.merge([piece.totals for piece in pieces])
        return ChildStats(totals, merge_ranges([piece.gaps for piece in pieces]))


def _node_rows(moved: tuple[NodeRows, ChildStats]) -> NodeRows:
    return moved[0]


def _child_stats(moved: tuple[NodeRows, ChildStats]) -> ChildStats:
    return moved[1]
