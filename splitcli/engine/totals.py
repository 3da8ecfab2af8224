"""What is known of the target in each of many nodes. These are the figures that get reported."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from splitcli.columns import Array, Rows
from splitcli.engine.criteria import class_impurity
from splitcli.options import Criterion


@dataclass(frozen=True)
class Totals:
    """Every array's last axis runs over the nodes."""

    rows: Array
    weight: Array
    # Classification: the weight of each class, (classes, nodes).
    # Regression: mean less least value, sum of squared deviations, least, greatest, (4, nodes).
    detail: Array
    regression: bool

    @classmethod
    def of(
        cls, node: Array, count: int, target: Array, weight: Array | None, classes: int
    ) -> Totals:
        if classes:
            cell = np.multiply(target, count, dtype=np.intp)
            cell += node
            counts = np.bincount(cell, weight, classes * count).reshape(classes, count)
            rows = counts.sum(axis=0) if weight is None else np.bincount(node, minlength=count)
            return cls(rows, counts.sum(axis=0, dtype=float), counts.astype(float), False)
        rows = np.bincount(node, minlength=count)
        total = rows.astype(float) if weight is None else np.bincount(node, weight, count)
        low, high = np.full(count, np.inf), np.full(count, -np.inf)
        np.minimum.at(low, node, target)
        np.maximum.at(high, node, target)
        # Sums are taken from the least value, so a target far from zero loses no digits.
        deviation = target - low.take(node)
        rise = _sums(node, deviation, weight, count) / np.where(rows, total, 1)
        deviation -= rise.take(node)
        deviation *= deviation
        squares = _sums(node, deviation, weight, count)
        return cls(rows, total, np.array([rise, squares, low, high]), True)

    @staticmethod
    def merge(parts: list[Totals]) -> Totals:
        rows = np.sum([part.rows for part in parts], axis=0)
        weights = np.array([part.weight for part in parts])
        weight, details = weights.sum(axis=0), np.array([part.detail for part in parts])
        if not parts[0].regression:
            return Totals(rows, weight, details.sum(axis=0), False)
        rises, squares, lows, highs = details.swapaxes(0, 1)
        low = lows.min(axis=0)
        rises = rises + np.subtract(lows, low, out=np.zeros_like(lows), where=weights > 0)
        rise = (weights * rises).sum(axis=0) / np.where(rows, weight, 1)
        squares = (squares + weights * (rises - rise) ** 2).sum(axis=0)
        return Totals(rows, weight, np.array([rise, squares, low, highs.max(axis=0)]), True)

    @staticmethod
    def join(parts: list[Totals]) -> Totals:
        """Lay the nodes of several end to end."""
        arrays = zip(*((part.rows, part.weight, part.detail) for part in parts), strict=True)
        rows, weight, detail = (np.concatenate(group, axis=-1) for group in arrays)
        return Totals(rows, weight, detail, parts[0].regression)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, nodes: Rows) -> Totals:
        return Totals(self.rows[nodes], self.weight[nodes], self.detail[:, nodes], self.regression)

    @property
    def counts(self) -> Array:
        return self.detail

    @property
    def mean(self) -> Array:
        return np.where(self.rows, self.detail[2], 0) + self.detail[0]

    @property
    def squares(self) -> Array:
        return self.detail[1]

    @property
    def low(self) -> Array:
        return self.detail[2]

    @property
    def high(self) -> Array:
        return self.detail[3]

    @property
    def classes_present(self) -> Array:
        """A numeric target counts as two."""
        return np.full(len(self), 2) if self.regression else np.count_nonzero(self.counts, axis=0)

    @property
    def majority(self) -> Array:
        """The heaviest class; the first by name where only rounding tells them apart."""
        return (self.counts >= self.counts.max(axis=0) * (1 - 1e-10)).argmax(axis=0)

    def impurity(self, criterion: Criterion) -> Array:
        if self.regression:
            return self.squares / np.where(self.rows, self.weight, 1)
        return class_impurity(criterion, self.counts / np.where(self.rows, self.weight, 1))


def _sums(node: Array, values: Array, weight: Array | None, count: int) -> Array:
    return np.bincount(node, values if weight is None else values * weight, count)
