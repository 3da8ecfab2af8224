"""Sufficient statistics as integers, which add up exactly in any order and across any partitions.

Each node has its own fixed-point scale, chosen so that its sums nearly fill 62 bits. Each row
falls in a *stratum*: its class, numbered among the classes present in its node, or in regression
whether it lies above the node's centre.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from splitcli.stats.node_stats import NodeStats
from splitcli.util.arrays import Array
from splitcli.util.segments import Segments
from splitcli.util.sorting import sort_order
from splitcli.util.structs import struct

# Scales are rounded from float totals. An irrational factor keeps round numbers away from the
# rounding boundaries, where the order of the rows could tip them.
_OFF_ROUND = 2**0.5
# A node keeps its parent's scale while a row still has this many bits, so that rounding the rows
# moves a share by far less than a tie; and while its mean is this many deviations from the centre.
ROW_BITS = 38
OFF_CENTRE = 1.0
# The table's weight fills at least 2**60.5 steps, and no node's scale is coarser. Within this
# ratio the lightest row has 400,000 steps, so rounding moves a weight by at most WEIGHT_ERROR.
MOST_WEIGHT_OVER_LIGHTEST = 4e12
WEIGHT_ERROR = MOST_WEIGHT_OVER_LIGHTEST / 2**61.5


@struct
class Stats:
    """Arrays that broadcast together; `parts` has one more, leading axis."""

    rows: Array
    weights: Array | None
    parts: Array

    @property
    def weight(self) -> Array:
        return self.rows if self.weights is None else self.weights

    def apply(self, change: Callable[[Array], Array]) -> Stats:
        weights = None if self.weights is None else change(self.weights)
        return Stats(change(self.rows), weights, change(self.parts))

    def take(self, index: Array) -> Stats:
        return self.apply(lambda array: array.take(index, axis=-1))

    def __getitem__(self, index: Any) -> Stats:
        index = index if isinstance(index, tuple) else (index,)
        return self.apply(lambda array: array[..., *index])

    def combine(self, other: Stats, operation: Callable[[Array, Array], Array]) -> Stats:
        weights = None if self.weights is None else operation(self.weight, other.weight)
        return Stats(operation(self.rows, other.rows), weights, operation(self.parts, other.parts))

    def __add__(self, other: Stats) -> Stats:
        return self.combine(other, np.add)

    def __sub__(self, other: Stats) -> Stats:
        return self.combine(other, np.subtract)


@struct
class Quantizer:
    """How the rows of some nodes become integers. Arrays run over those nodes."""

    strata: int
    weight_factor: Array | None
    square_factor: Array | None  # takes a weight on this scale to the root of its stored square
    stratum_of_class: Array | None = None  # (nodes, classes); None where that is the class itself
    centre: Array | None = None
    factor: Array | None = None
    from_zero: bool = False  # the centre is 0, and only a row of 0 has the value 0

    @classmethod
    def of(cls, totals: NodeStats, heaviest: float | None, from_zero: bool) -> Quantizer:
        """`heaviest` is the greatest weight of any row, if there are weights."""
        weight_factor = square_factor = None
        if heaviest is not None:
            weight_factor = _filling(totals.weight)
            most_squares = totals.weight * np.minimum(totals.weight, heaviest)
            square_factor = np.sqrt(_filling(most_squares)) / weight_factor
        weighing = partial(cls, weight_factor=weight_factor, square_factor=square_factor)
        if from_zero:
            factor = _filling(totals.weight * totals.mean)
            return weighing(2, centre=np.zeros(len(totals)), factor=factor, from_zero=True)
        if totals.regression:
            # The centre is the mean to 1/64 of a deviation, so row order cannot move it.
            spread = np.sqrt(totals.variance)
            step = np.ldexp(1.0, np.frexp(spread * _OFF_ROUND)[1] - 6)
            centre = totals.low + np.floor(totals.mean_above_low / step + _OFF_ROUND - 1) * step
            off_centre = np.abs(centre - totals.low - totals.mean_above_low)
            reach = np.where(off_centre > 2 * step, spread + off_centre, spread)
            return weighing(2, centre=centre, factor=_filling(totals.weight * reach))
        present = totals.counts > 0
        if present.all():
            return weighing(len(present))
        numbered = np.ascontiguousarray(present.cumsum(axis=0).T - 1)
        return weighing(max(2, int(numbered.max()) + 1), stratum_of_class=numbered)

    @property
    def regression(self) -> bool:
        return self.centre is not None

    @property
    def part_count(self) -> int:
        return 1 if self.strata == 2 else self.strata

    @property
    def statistic_count(self) -> int:
        return 1 + (self.weight_factor is not None) * 2 + self.regression

    def quantize(self, node: Array, target: Array, weight: Array | None) -> QuantizedRows:
        weights = squared_weights = None
        if weight is not None and self.weight_factor is not None and self.square_factor is not None:
            weights = np.rint(weight * self.weight_factor.take(node)).astype(np.int64)
            scaled = weights * self.square_factor.take(node)
            squared_weights = np.rint(np.square(scaled)).astype(np.int64)
        if self.centre is not None and self.factor is not None:
            deviation = target - self.centre.take(node)
            deviation *= self.factor.take(node)
            if weight is not None:
                deviation *= weight
            values = (np.ceil if self.from_zero else np.rint)(deviation, out=deviation).astype(
                np.int64
            )
            return QuantizedRows(self, values > 0, weights, values, squared_weights)
        if self.stratum_of_class is not None:
            target = self.stratum_of_class.take(node * self.stratum_of_class.shape[1] + target)
        return QuantizedRows(self, target, weights, None, squared_weights)

    def take(self, nodes: Array) -> Quantizer:
        arrays: dict[str, Any] = {
            name: a[nodes] for name, a in vars(self).items() if isinstance(a, np.ndarray)
        }
        return replace(self, **arrays)

    def is_fine_enough(self, ideal: Quantizer, totals: NodeStats) -> bool:
        """Whether these nodes can keep an ancestor's scale and lose no digit that matters."""
        # The ideal scale gives a row 2**61 / rows steps, on average.
        slack = np.maximum(2.0 ** (61 - ROW_BITS) / totals.rows, 2)
        pairs = ((self.weight_factor, ideal.weight_factor), (self.factor, ideal.factor))
        if not all(own is None or (own * slack >= best).all() for own, best in pairs):
            return False
        if self.centre is None or self.from_zero:
            return self.strata <= 2 * ideal.strata
        # Far from the centre, sums cancel and the bounds on bins grow loose.
        off_centre = np.abs(totals.mean - self.centre) / np.sqrt(totals.variance)
        return bool(
            off_centre.max() < 100 and np.average(off_centre, weights=totals.rows) < OFF_CENTRE
        )

    def units(self, impurity: Array, power: int = 2) -> Array:
        """Share of each node's impurity per unit of gain on this scale. In regression the
        impurity grows with this `power` of the target."""
        if self.factor is None:
            return 1 / impurity
        ratio = (1.0 if self.weight_factor is None else self.weight_factor) / self.factor
        return (ratio / impurity ** (1 / power)) ** power

    def slopes(self, totals: NodeStats) -> Array | None:
        """Regression: the most that a unit of weight can lower and raise a sum, (2, nodes)."""
        if self.centre is None or self.factor is None:
            return None
        reach = np.maximum([self.centre - totals.low, totals.high - self.centre], 0) * self.factor
        if self.weight_factor is not None:
            reach *= (1 + 2 * WEIGHT_ERROR) / self.weight_factor  # a weight may be rounded down
        # The 1 allows for rounding a row to an integer.
        return 1 + reach

    def sums(self, stats: Array) -> Stats:
        """Add up the strata of a histogram, (statistics, strata, ...)."""
        weights = None if self.weight_factor is None else stats[1].sum(axis=0)
        if self.regression:
            parts = stats[-1].sum(axis=0, keepdims=True)
        else:
            parts = stats[0 if weights is None else 1][: self.part_count]
        return Stats(stats[0].sum(axis=0), weights, parts)


def _filling(total: Array) -> Array:
    """The power of two that brings `total` to between 2**60 and 2**62."""
    return np.ldexp(1.0, np.minimum(62 - np.frexp(total * _OFF_ROUND)[1], 1000))


@struct
class QuantizedRows:
    """Rows on their nodes' scales."""

    quantizer: Quantizer
    stratum: Array
    weights: Array | None
    values: Array | None
    squared_weights: Array | None = None

    def take(self, rows: Array) -> QuantizedRows:
        weights, values = (a if a is None else a.take(rows) for a in (self.weights, self.values))
        return QuantizedRows(self.quantizer, self.stratum.take(rows), weights, values)

    def each(self) -> Stats:
        """The sums of each row alone."""
        if self.values is not None:
            parts = self.values[None]
        else:
            parts = (self.stratum == np.arange(self.quantizer.part_count)[:, None]).astype(np.int64)
            if self.weights is not None:
                parts *= self.weights
        return Stats(np.ones(len(self.stratum), np.int64), self.weights, parts)

    def place(self, cells: int, start: Array | int = 0) -> Array:
        """Where each row's stratum begins in a histogram of so many cells, plus `start`."""
        place = np.multiply(self.stratum, cells, dtype=np.intp)
        place += start
        return place

    def histogram(self, place: Array, cells: int, squared_weights: bool = False) -> Array:
        """Sum the rows into (statistics, strata, cells). `place` is `self.place` plus the cell, and
        may hold several copies of the rows along a leading axis.

        The statistics are rows; if weighted, weight and squared weight; in regression, the target.
        """
        size = self.quantizer.strata * cells
        stats = np.zeros((self.quantizer.statistic_count, size), np.int64)

        def add_up(sums: Array, amounts: Array) -> None:
            np.add.at(
                sums, place.ravel(), np.tile(amounts, len(place)) if place.ndim > 1 else amounts
            )

        # `bincount` lets other threads run, as `add.at` does not; but it adds amounts as floats.
        stats[0] = np.bincount(place.ravel(), minlength=size)
        if self.values is not None:
            add_up(stats[-1], self.values)
        if self.weights is not None:
            add_up(stats[1], self.weights)
        if squared_weights and self.squared_weights is not None:
            add_up(stats[2], self.squared_weights)
        return stats.reshape(len(stats), self.quantizer.strata, cells)

    def sparse_histogram(self, cell: Array, squared_weights: bool = False) -> tuple[Array, Array]:
        """The cells in use, sorted, and a histogram of those alone."""
        order, ordered = sort_order(cell.ravel())
        segments = Segments.of(ordered)
        dense = np.empty(cell.size, np.intp)
        dense[order] = segments.owner
        place = dense.reshape(cell.shape) + self.place(len(segments))
        return ordered[segments.starts], self.histogram(place, len(segments), squared_weights)


def merge_sparse(histograms: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    order, cells = sort_order(np.concatenate([cells for cells, _ in histograms]))
    stats = np.concatenate([stats for _, stats in histograms], axis=-1).take(order, axis=-1)
    segments = Segments.of(cells)
    return cells[segments.starts], segments.sum(stats) if len(cells) else stats
