"""Choose the groups of both columns at once: neither may gain anything by itself."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from splitcli.chance.excess import TINY
from splitcli.dataset.dataset import CodedRows
from splitcli.dataset.features import Feature
from splitcli.pairs.additive import Cells
from splitcli.pairs.codes import PARTS, ROWS, WEIGHT, CodedColumn, PairRows, PairTable
from splitcli.pairs.screen import additive_residue
from splitcli.partitions.base import added
from splitcli.search.nodes import NodeRows
from splitcli.stats.fixed_point import merge_sparse
from splitcli.stats.ties import TIE
from splitcli.util.arrays import Array
from splitcli.util.structs import struct

MOST_GROUPS = 4
WORTH_A_CUT = 0.15  # of what the first two cuts do together, which any other must gain
SETTLING_CELLS = 1 << 22  # With more near a cut, it stays at its quantile.


@struct
class Axis:
    column: CodedColumn
    cells: Callable[[CodedRows], Array]
    groups: Array  # by fine code
    first_right: int  # the groups from this one on lie beyond the cut that was chosen first
    cuts: Array  # of a number or date: the last key of each interval but the last

    @property
    def feature(self) -> Feature:
        return self.column.feature

    @property
    def count(self) -> int:
        return int(self.groups.max()) + 1

    def of(self, keys: Array) -> Array:
        """Each row's group."""
        if not self.feature.ordered:
            return self.groups[self.column.fine][keys]
        groups = np.full(len(keys), self.groups[0], np.uint8)
        for cut in self.cuts:
            groups += keys > cut
        if self.column.missing:
            groups[keys == self.feature.missing_key] = self.groups[-1]
        return groups


def choose_axes(table: PairTable, places: list[int], fewest: int) -> list[Axis] | None:
    """Every cell has `fewest` rows. None if no such grid shows anything."""
    columns, cells = [table.columns[place] for place in places], Cells.of(table, places)
    fine = np.zeros((len(table.total), *(column.width for column in columns)))
    fine[:, cells.codes[0], cells.codes[1]] = cells.moments[0]
    starts = []
    for view in table.views:
        sums = _viewed(fine, view)
        for orders in product(_orders(columns[0], sums), _orders(columns[1], sums.swapaxes(1, 2))):
            ordered = sums[:, orders[0]][:, :, orders[1]]
            contrasts = _contrasts(ordered, fewest) / (table.variance[view].sum() + TINY)
            starts.append((contrasts.max(initial=0), contrasts, view, orders, ordered))
    strength, contrasts, view, orders, ordered = starts[_best(np.array([s[0] for s in starts]))]
    if strength <= TIE * table.total[WEIGHT]:
        return None
    firsts = [int(cut) + 1 for cut in np.unravel_index(_best(contrasts), contrasts.shape)]
    variance = table.variance[view].sum()
    edges = _more_edges(ordered, firsts, fewest, WORTH_A_CUT * strength * variance, variance)
    axes = []
    for column, order, own, first in zip(columns, orders, edges, firsts, strict=True):
        groups = (np.searchsorted(own, np.argsort(order), "right") - 1).astype(np.uint8)
        cuts = np.zeros(0, np.uint64)
        axis = Axis(column, table.dataset.cells(column.feature), groups, own.index(first), cuts)
        axes.append(axis)
    axes = list(map(partial(_at_quantiles, table), axes, places))
    for side in (0, 1, 0):
        for cut in range(len(axes[side].cuts)):
            axes[side] = _settled(
                table, axes[side], axes[1 - side], places[side], cut, view, fewest
            )
    return axes


def _viewed(sums: Array, view: slice) -> Array:
    return np.concatenate((sums[: PARTS.start], sums[PARTS][view]))


def _best(values: Array) -> int:
    """The first of those that tie."""
    return int(np.argmax(values >= values.max() - TIE * abs(values.max())))


def _orders(column: CodedColumn, sums: Array) -> list[Array]:
    """The ways to line up a column's fine codes, so that a group is a run of them. Levels go by
    the leading pattern in their residue, and missing numbers at either end."""
    codes = np.arange(column.width)
    if column.feature.ordered:
        return [codes, np.roll(codes, 1)][: 1 + column.missing]
    weight = sums[WEIGHT]
    down, across = weight.sum(axis=1) ** 0.5 + TINY, weight.sum(axis=0) ** 0.5 + TINY
    residue = np.hstack(list(additive_residue(weight, sums[PARTS]) / across)) / down[:, None]
    pattern = np.linalg.eigh((residue @ residue.T).round(6))[1][:, -1] / down
    pattern /= pattern[_best(np.abs(pattern))]
    return [np.argsort(pattern.round(6), kind="stable")]


def _contrasts(sums: Array, fewest: int) -> Array:
    """For every two cuts, the sum of squares that their four cells leave beyond an additive fit."""
    running = sums.cumsum(axis=1).cumsum(axis=2)
    corner, top, left = running[:, :-1, :-1], running[:, :-1, -1:], running[:, -1:, :-1]
    cells = np.array(
        [corner, running[:, -1:, -1:] - top - left + corner, top - corner, left - corner]
    )
    weight = cells[:, WEIGHT].clip(1e-12)
    means = cells[:, PARTS] / weight[:, None]
    squares = ((means[0] + means[1] - means[2] - means[3]) ** 2).sum(axis=0)
    return np.where(cells[:, ROWS].min(axis=0) >= fewest, squares / (1 / weight).sum(axis=0), 0)


def _cut_gains(left: Array, whole: Array, fewest: int) -> Array:
    """Of cutting a strip of cells. `left` is (sums, cuts, cells), and `whole` (sums, 1, cells)."""

    def fit(sums: Array) -> Array:
        return (sums[PARTS] ** 2 / sums[WEIGHT].clip(1e-12)).sum(axis=(0, 2))

    allowed = np.minimum(left[ROWS], whole[ROWS] - left[ROWS]).min(axis=1) >= fewest
    return np.where(allowed, fit(left) + fit(whole - left) - fit(whole), -1)


def _more_edges(
    sums: Array, firsts: list[int], fewest: int, worth: float, variance: float
) -> list[list[int]]:
    """Where each axis's groups start, after adding the best cut while one is worth its room."""
    edges = [[0, first] for first in firsts]
    while True:
        gains = np.full((2, max(sums.shape[1:])), -1.0)
        for side, grid in enumerate((sums, sums.swapaxes(1, 2))):
            own, strips = edges[side], np.add.reduceat(grid, edges[1 - side], axis=2)
            for start, stop in zip(own, [*own[1:], grid.shape[1]], strict=True):
                running = strips[:, start:stop].cumsum(axis=1)
                found = _cut_gains(running[:, :-1], running[:, -1:], fewest)
                # Luck gains about a variance in each cell, and more at the best of many cuts.
                least = max(worth, variance * (2 * strips.shape[2] + 3 * np.log(grid.shape[1])))
                gains[side, start + 1 : stop] = found * (found > least) * (len(own) < MOST_GROUPS)
        if gains.max() <= 0:
            return edges
        side, edge = divmod(_best(gains), gains.shape[1])
        edges[side] = sorted([*edges[side], edge])


def _last_codes(axis: Axis) -> Array:
    """The fine code before each cut."""
    return np.flatnonzero(np.diff(axis.groups[: axis.column.width - axis.column.missing]))


def _at_quantiles(table: PairTable, axis: Axis, place: int) -> Axis:
    if not axis.feature.ordered:
        return axis
    last_keys = partial(_last_keys, axis, place)
    stores = (table.dataset.coded_rows, table.rows)
    return replace(axis, cuts=table.root.node_rows.fold(last_keys, _greatest, *stores))


def _last_keys(axis: Axis, place: int, root: NodeRows, coded: CodedRows, rows: PairRows) -> Array:
    keys, codes = root.of(axis.cells(coded)), rows.codes[place]
    return np.array([keys[codes == code].max(initial=0) for code in _last_codes(axis)], np.uint64)


def _greatest(arrays: list[Array]) -> Array:
    return np.max(arrays, axis=0)


def _settled(
    table: PairTable, axis: Axis, other: Axis, place: int, cut: int, view: slice, fewest: int
) -> Axis:
    """With one cut moved to the best of the values in the fine codes on either side of it."""
    code, group = int(_last_codes(axis)[cut]), int(axis.groups[0]) + cut
    values = min(axis.column.rows[code : code + 2].sum(), axis.feature.missing_key)
    if values * other.count * len(table.total) > SETTLING_CELLS:
        return axis
    near = partial(_near_cut, axis, other, place, code, group)
    stores = (table.dataset.coded_rows, table.rows)
    far, (keys, sums) = table.root.node_rows.fold(near, _merge_near, *stores)
    far, running = _viewed(far, view), _viewed(sums, view).swapaxes(1, 2).cumsum(axis=1)
    whole = far.sum(axis=1, keepdims=True) + running[:, -1:]
    cuts = axis.cuts.copy()
    cuts[cut] = keys[_best(_cut_gains(far[:, :1] + running[:, :-1], whole, fewest))]
    return replace(axis, cuts=cuts)


_Near = tuple[Array, tuple[Array, Array]]


def _near_cut(
    axis: Axis,
    other: Axis,
    place: int,
    code: int,
    group: int,
    root: NodeRows,
    coded: CodedRows,
    rows: PairRows,
) -> _Near:
    """Of the two groups that meet at a cut: the sums of each one's far rows, (sums, 2, across),
    and the keys of the near rows with their sums, (sums, across, keys)."""
    keys, across = root.of(axis.cells(coded)), other.of(root.of(other.cells(coded)))
    down, codes = axis.of(keys), rows.codes[place]
    is_near = ((codes == code) | (codes == code + 1)) & ((down == group) | (down == group + 1))
    near = np.flatnonzero(is_near)
    down[near] = axis.count
    far = rows.sums(down * other.count + across, (axis.count + 1) * other.count)
    distinct, at = np.unique(keys[near].astype(np.uint64), return_inverse=True)
    width = max(len(distinct), 1)
    sums = rows.take(near).sums(across[near].astype(np.intp) * width + at, other.count * width)
    sums = sums.reshape(len(sums), other.count, width)[..., : len(distinct)]
    return far.reshape(len(far), -1, other.count)[:, group : group + 2], (distinct, sums)


def _merge_near(pieces: list[_Near]) -> _Near:
    return added([far for far, _ in pieces]), merge_sparse([near for _, near in pieces])
