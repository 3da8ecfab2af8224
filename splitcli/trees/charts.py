"""The sums behind the small chart of each split, in a pass or two over the partitions.

A partition cannot know a node's range, so it sums numbers in *cells*: by the leading bits of their
distance from the cut. Bars of any width that is a power of two are then whole cells.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import Feature
from splitcli.partitions.base import merge_each
from splitcli.table.rules import Rule, Threshold
from splitcli.trees.model import Bar, Chart, Node, TreeModel
from splitcli.util.arrays import Array
from splitcli.util.structs import struct

MOST_DRAWN_LEAVES = 50
MOST_BARS = 20
MOST_LEVEL_BARS = 12  # Of more levels, the rest and the rare share a bar in each branch.
MOST_LEVEL_CELLS = 1 << 16  # Of more levels × classes, a first pass counts the levels alone.
RARE = 0.02
TAIL = 0.01  # The bars at the ends also take this share of the rows, however far out.

_DROPPED_BITS = 48  # Four bits of the fraction are left, which tell 32 bars apart.
_SIDE = 1 << 63 - _DROPPED_BITS  # A cell's number is its side times this, plus its distance.
_MISSING = 2 * _SIDE
_DAY, _EPOCH = np.timedelta64(1, "D"), np.datetime64(0, "D")


def drawn_branches(tree: TreeModel) -> dict[int, tuple[int, ...]]:
    """The splits that a picture has room for, those of most rows first, and their children.
    Where a split has too many, only the largest are listed."""
    drawn: dict[int, tuple[int, ...]] = {}
    waiting, room = [(0, 0)], MOST_DRAWN_LEAVES - 1
    while waiting and room:
        place = heapq.heappop(waiting)[1]
        children = tree.nodes[place].children
        if not children or (len(children) > room + 1 and room < 2):
            continue
        if len(children) > room + 1:
            largest = sorted(children, key=lambda child: -tree.nodes[child].group.rows)
            drawn[place] = tuple(sorted(largest[:room]))
            break
        drawn[place], room = children, room + 1 - len(children)
        for child in children:
            heapq.heappush(waiting, (-tree.nodes[child].group.rows, child))
    return drawn


@struct
class _Sums:
    """Of the cells that hold rows."""

    cells: Array
    sums: Array  # (rows, then each class's weight or else the weight and the total; cells)
    ends: Array  # the least and greatest key of a number or date

    @staticmethod
    def merge(pieces: list[_Sums]) -> _Sums:
        cells, place = np.unique(np.concatenate([p.cells for p in pieces]), return_inverse=True)
        sums = _added(np.concatenate([p.sums for p in pieces], axis=1), place, len(cells))
        return _Sums(cells, sums, _ends(np.concatenate([p.ends for p in pieces])))


def _added(sums: Array, place: Array, count: int) -> Array:
    return np.array([np.bincount(place, row, count) for row in sums])


def _ends(keys: Array) -> Array:
    return np.array([keys.min(), keys.max()]) if len(keys) else keys


@struct
class _Levels:
    """A column whose cells are its levels."""

    branches: Array  # by code
    # Once the levels are counted, those that share a bar can share a cell.
    counted: _Sums | None = None
    cells: Array | None = None  # by code

    def place(self, keys: Array) -> tuple[Array, Array, Array]:
        """Each row's branch and cell, and the ends of the keys."""
        cells = keys if self.cells is None else self.cells.take(keys)
        return self.branches.take(keys), cells, np.zeros(0, np.uint64)

    def by_bar(self, feature: Feature, counted: _Sums) -> _Levels:
        cells = np.arange(len(self.branches))
        for _, codes in self._bars(feature, counted):
            cells[codes] = codes[0]
        return _Levels(self.branches, counted, cells)

    def chart(self, feature: Feature, found: _Sums, bar: _MakeBar) -> Chart:
        names, bars = [*feature.level_names, None], []
        for branch, codes in self._bars(feature, self.counted or found):
            name = names[codes[0]]
            label = name if len(codes) == 1 else f"{len(codes):,} levels"
            sums = found.sums[:, np.isin(found.cells, codes)].sum(axis=1)
            bars.append(bar(sums, branch, label, name is None))
        return Chart(tuple(bars))

    def _bars(self, feature: Feature, found: _Sums) -> Iterator[tuple[int, Array]]:
        """The branch and the codes of each."""
        branches, rows = self.branches[found.cells], found.sums[0]
        own = np.zeros(len(rows), bool)
        own[np.argsort(-rows, kind="stable")[:MOST_LEVEL_BARS]] = True
        own &= own.all() or rows >= RARE * rows.sum()
        own |= found.cells == feature.missing_key
        for branch in np.unique(branches).tolist():
            places = np.flatnonzero(branches == branch)
            places = places[np.argsort(-rows[places], kind="stable")]
            groups = [[place] for place in places[own[places]]] + [list(places[~own[places]])]
            yield from ((branch, found.cells[group]) for group in groups if group)


@struct
class _Cut:
    """A column of numbers or dates, and the rule of its first branch."""

    feature: Feature
    rule: Rule

    @property
    def _origin(self) -> float:
        cut = self.rule.at_most
        if isinstance(cut, np.datetime64):
            # A bare date stands for the whole of its day.
            return float((cut - _EPOCH) / _DAY) + (1 - 1e-9) * (cut.dtype == _EPOCH.dtype)
        return float(cut or 0)

    @property
    def _unit(self) -> float:
        """The step that the cut suggests, so that each bar spans as many rounded values."""
        if not isinstance(self.rule.at_most, float):
            return 1
        _, digits, power = Decimal(repr(self.rule.at_most)).as_tuple()
        return 10.0 ** min(max(int(power) + (digits[-1] == 5), -300), 0)

    def place(self, keys: Array) -> tuple[Array, Array, Array]:
        column = self.feature.decode(keys.astype(np.uint64, copy=False))
        right = ~self.rule.select(column)
        with np.errstate(all="ignore"):  # A missing cell's value is arbitrary.
            values = column.values
            values = (values - _EPOCH) / _DAY if values.dtype.kind == "M" else values
            distance = np.abs((values - self._origin) / self._unit).view(np.int64)
        # One bit less, as a bar takes the values on its upper edge.
        cells = ((distance - right).clip(0) >> _DROPPED_BITS) + right * _SIDE
        if self.feature.summary.missing:
            cells[column.missing], keys = _MISSING, keys[~column.missing]
        return right, cells, _ends(keys).astype(np.uint64)

    def chart(self, feature: Feature, found: _Sums, bar: _MakeBar) -> Chart:
        filled = found.cells < _MISSING
        gaps = [bar(sums, int(not self.rule.missing), None, True) for sums in found.sums.T[~filled]]
        cells, sums = found.cells[filled], found.sums[:, filled]
        if self.rule.at_most is None:
            return Chart((bar(sums.sum(axis=1), int(self.rule.missing), "filled", False), *gaps))
        width, steps, first, last = _steps(cells, sums[0])
        added = _added(sums, (steps.clip(first, last) - first).astype(int), last - first + 1)
        bars = [bar(one, int(step >= 0), None, False) for step, one in enumerate(added.T, first)]
        low, high = feature.thresholds(found.ends)
        below, above = bool(steps.min() < first), bool(steps.max() > last)
        low = self._value((first + 1) * width, low) if below else low
        high = self._value(last * width, high) if above else high
        return Chart((*bars, *gaps), (low, high), (below, above))

    def _value(self, distance: float, end: Threshold) -> Threshold:
        """Of the same type as `end`."""
        value = self._origin + distance * self._unit
        if isinstance(end, np.datetime64):
            return np.datetime64(math.floor(value * 86_400), "s")
        return value if isinstance(end, float) else math.floor(value)


def _steps(cells: Array, rows: Array) -> tuple[float, Array, int, int]:
    """The bars' width, each cell's bar, and the first and last bar. Bar 0 follows the cut."""
    right = cells >= _SIDE
    distance = (cells % _SIDE << _DROPPED_BITS).view(np.float64)
    order = np.argsort(np.where(right, cells, -cells))
    share = rows[order].cumsum() / rows.sum()
    inner = order[share.searchsorted(TAIL) : share.searchsorted(1 - TAIL) + 1]
    inner = inner[distance[inner] < 1e300]
    reach = distance[inner].max(initial=0) or 1.0

    def laid(width: float) -> tuple[float, Array, int, int]:
        with np.errstate(over="ignore"):
            steps = np.floor(distance / width).clip(max=2 * MOST_BARS)
        steps = np.where(right, steps, -1 - steps)
        return width, steps, int(steps[inner].min(initial=-1)), int(steps[inner].max(initial=0))

    finest = max(int(np.log2(reach)) - 5, -1000)
    choices = [laid(2.0**power) for power in range(finest, finest + 8)]
    choices = [choice for choice in choices if choice[3] - choice[2] < MOST_BARS]
    # The widest that loses nothing, so that a few whole numbers stand side by side.
    return max(choices, key=lambda choice: (len(set(choice[1][inner])), choice[0]))


_MakeBar = Callable[[Array, int, str | None, bool], Bar]


@struct
class _Split:
    place: int
    children: tuple[int, ...]
    keys: Callable[[CodedRows], Array]
    column: _Levels | _Cut
    mean: float  # is taken from a numeric target, so that its sums lose no digits


def split_charts(dataset: Dataset, tree: TreeModel) -> dict[int, Chart]:
    """For each split that a picture shows, by its place."""
    splits = [_split(dataset, tree, place) for place in drawn_branches(tree)]
    if not splits:
        return {}

    def add_up(classes: int) -> list[_Sums]:
        merge = partial(merge_each, _Sums.merge)
        return dataset.coded_rows.fold(partial(_sum_all, splits, classes), merge)

    if dataset.level_counts.max() * dataset.classes > MOST_LEVEL_CELLS:
        for at, (split, counted) in enumerate(zip(splits, add_up(0), strict=True)):
            if isinstance(split.column, _Levels):
                feature = _feature(dataset, tree.nodes[split.place])
                splits[at] = replace(split, column=split.column.by_bar(feature, counted))
    found = add_up(dataset.classes)
    return {
        split.place: split.column.chart(
            _feature(dataset, tree.nodes[split.place]), sums, partial(_bar, dataset, split.mean)
        )
        for split, sums in zip(splits, found, strict=True)
    }


def _feature(dataset: Dataset, node: Node) -> Feature:
    return dataset.features[dataset.positions[node.feature or ""]]


def _split(dataset: Dataset, tree: TreeModel, place: int) -> _Split:
    node = tree.nodes[place]
    feature = _feature(dataset, node)
    rules = [rule for child in node.children if (rule := tree.nodes[child].rule)]
    column: _Levels | _Cut = _Cut(feature, rules[0])
    if not feature.ordered:
        levels = feature.decode(np.arange(feature.missing_key + 1))
        column = _Levels(np.zeros(len(levels), np.min_scalar_type(len(rules))))
        for branch, rule in enumerate(rules):
            column.branches[rule.select(levels)] = branch
    mean = (node.group.mean or 0) - dataset.target.offset
    return _Split(place, node.children, dataset.cells(feature), column, mean)


def _sum_all(splits: list[_Split], classes: int, coded: CodedRows) -> list[_Sums]:
    wanted, found = {split.place for split in splits}, []
    reached = {0: np.arange(len(coded)) if coded.inside is None else np.flatnonzero(coded.inside)}
    for split in splits:
        rows = reached.pop(split.place)
        branches, cells, ends = split.column.place(split.keys(coded).take(rows))
        for branch, child in enumerate(split.children):
            if child in wanted:
                reached[child] = rows.compress(branches == branch)
        counts = np.bincount(cells)
        used = np.flatnonzero(counts)
        sums = [counts[used], *_totals(coded, rows, cells, used, classes, split.mean)]
        found.append(_Sums(used, np.array(sums, float), ends))
    return found


def _totals(
    coded: CodedRows, rows: Array, cells: Array, used: Array, classes: int, mean: float
) -> Iterator[Array]:
    numbers = np.zeros(used.max(initial=0) + 1, np.intp)
    numbers[used] = np.arange(count := len(used))
    place, target = numbers.take(cells), coded.target.take(rows)
    weight: Any = None if coded.weight is None else coded.weight.take(rows)
    if classes:
        counts = np.bincount(place * classes + target, weight, count * classes)
        yield from counts.reshape(count, classes).T
    else:
        yield np.bincount(place, weight, count)
        yield np.bincount(place, (target - mean) * (1 if weight is None else weight), count)


def _bar(
    dataset: Dataset, mean: float, sums: Array, branch: int, label: str | None, missing: bool
) -> Bar:
    rows, target = int(sums[0]), dataset.target
    if target.classes:
        counts = sums[1:] / np.array(target.class_weights or 1)
        return Bar(branch, rows, tuple(counts.tolist()), None, label, missing)
    own = float(mean + target.offset + sums[2] / sums[1]) if rows else None
    return Bar(branch, rows, (), own, label, missing)
