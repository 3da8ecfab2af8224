"""Sufficient statistics of the target in each of many nodes, in floats. These get reported."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from splitcli.stats.ties import first_heaviest
from splitcli.util.arrays import Array, Rows, take_fields, taken
from splitcli.util.sorting import count_labels, grouped
from splitcli.util.structs import struct


@dataclass(frozen=True, slots=True)
class NodeSummary:
    """The target in one node."""

    rows: int
    weight: float
    impurity: float
    counts: tuple[float, ...] = ()  # the weight of each class
    mean: float | None = None

    @property
    def majority(self) -> int:
        return int(first_heaviest(self.counts))

    def reweighted(self, factors: Sequence[float]) -> NodeSummary:
        """With each class's weight multiplied, if there are factors."""
        if not factors:
            return self
        counts = tuple(count * factor for count, factor in zip(self.counts, factors, strict=True))
        return replace(self, weight=sum(counts), counts=counts)


@struct
class NodeStats:
    """Every array's last axis runs over the nodes."""

    rows: Array
    weight: Array
    counts: Array  # the weight of each class, (classes, nodes); a numeric target has no classes
    # Of a numeric target. The mean is kept apart from the least value, so that a target far from
    # zero loses no digits.
    low: Array
    high: Array
    mean_above_low: Array
    squares: Array  # the weighted sum of squared deviations from the mean
    terms: Array  # the weighted sum of the criterion's `row_terms`

    @classmethod
    def of(
        cls,
        node: Array,
        count: int,
        target: Array,
        weight: Array | None,
        classes: int,
        terms: Array | None = None,
    ) -> NodeStats:
        """`node` is each row's node, of `count`. `classes` is 0 for a numeric target."""
        if not classes:
            stats = cls._of_numbers(node, count, target, weight)
            if terms is not None:
                stats.terms[:] = np.bincount(
                    node, terms if weight is None else terms * weight, count
                )
            return stats
        narrow = np.promote_types(np.min_scalar_type(classes * count), node.dtype)
        cell = np.multiply(target, count, dtype=narrow, casting="unsafe")
        cell += node
        counts = count_labels(cell, classes * count, weight).reshape(classes, count)
        rows = counts.sum(axis=0) if weight is None else count_labels(node, count)
        return cls.of_counts(counts.astype(float), rows)

    @classmethod
    def of_counts(cls, counts: Array, rows: Array | None = None) -> NodeStats:
        weight, unused = counts.sum(axis=0), np.zeros(counts.shape[1])
        rows = weight if rows is None else rows
        numeric = dict.fromkeys(("low", "high", "mean_above_low", "squares", "terms"), unused)
        return cls(rows, weight, counts, **numeric)

    @classmethod
    def _of_numbers(cls, node: Array, count: int, target: Array, weight: Array | None) -> NodeStats:
        order, segments, present = grouped(node, count)
        target, weight = taken(target, order), None if weight is None else taken(weight, order)
        stats = cls(
            rows=np.zeros(count, np.intp),
            weight=np.zeros(count),
            counts=np.zeros((0, count)),
            low=np.full(count, np.inf),
            high=np.full(count, -np.inf),
            mean_above_low=np.zeros(count),
            squares=np.zeros(count),
            terms=np.zeros(count),
        )
        if len(node):
            total = segments.lengths if weight is None else segments.sum(weight)
            deviation = target - segments.repeat(low := segments.min(target))
            rise = segments.sum(deviation if weight is None else deviation * weight) / total
            deviation -= segments.repeat(rise)
            deviation *= deviation
            stats.squares[present] = segments.sum(
                deviation if weight is None else deviation * weight
            )
            stats.rows[present], stats.weight[present] = segments.lengths, total
            stats.low[present], stats.high[present] = low, segments.max(target)
            stats.mean_above_low[present] = rise
        return stats

    @classmethod
    def merge(cls, pieces: list[NodeStats]) -> NodeStats:
        """Add up the same nodes of several partitions."""
        rows = np.sum([piece.rows for piece in pieces], axis=0)
        if not pieces[0].regression:
            return cls.of_counts(np.sum([piece.counts for piece in pieces], axis=0), rows)
        weights, lows, rises, squares = np.array(
            [(piece.weight, piece.low, piece.mean_above_low, piece.squares) for piece in pieces]
        ).swapaxes(0, 1)
        weight, low = weights.sum(axis=0), lows.min(axis=0)
        rises = rises + np.subtract(lows, low, out=np.zeros_like(lows), where=weights > 0)
        rise = (weights * rises).sum(axis=0) / np.where(rows, weight, 1)
        return cls(
            rows=rows,
            weight=weight,
            counts=pieces[0].counts,
            low=low,
            high=np.max([piece.high for piece in pieces], axis=0),
            mean_above_low=rise,
            squares=(squares + weights * (rises - rise) ** 2).sum(axis=0),
            terms=np.sum([piece.terms for piece in pieces], axis=0),
        )

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, nodes: Rows) -> NodeStats:
        return take_fields(self, nodes)

    @property
    def regression(self) -> bool:
        return not len(self.counts)

    @property
    def mean(self) -> Array:
        return np.where(self.rows, self.low, 0) + self.mean_above_low

    @property
    def variance(self) -> Array:
        return self.squares / np.where(self.rows, self.weight, 1)

    @property
    def proportions(self) -> Array:
        """Of each class, (classes, nodes)."""
        return self.counts / np.where(self.rows, self.weight, 1)

    @property
    def classes_present(self) -> Array:
        """A numeric target counts as two."""
        return np.full(len(self), 2) if self.regression else np.count_nonzero(self.counts, axis=0)

    @property
    def majority(self) -> Array:
        return first_heaviest(self.counts)

    def squared_error(self, predicted: Array | float) -> Array:
        return self.squares + self.weight * (self.mean - predicted) ** 2

    def summaries(self, impurity: Array) -> list[NodeSummary]:
        means = self.mean.tolist() if self.regression else [None] * len(self)
        sizes = zip(self.rows.tolist(), self.weight.tolist(), impurity.tolist(), strict=True)
        return [
            NodeSummary(rows, weight, impurity, tuple(counts), mean)
            for (rows, weight, impurity), counts, mean in zip(
                sizes, self.counts.T.tolist(), means, strict=True
            )
        ]
