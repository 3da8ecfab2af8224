"""What is known of the target in each of many nodes. These are the figures that get reported."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from splitcli.columns import Array, Rows
from splitcli.engine.arrays import count_labels, grouped, taken
from splitcli.engine.criteria import TIE, class_impurity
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
            narrow = np.promote_types(np.min_scalar_type(classes * count), node.dtype)
            cell = np.multiply(target, count, dtype=narrow, casting="unsafe")
            cell += node
            counts = count_labels(cell, classes * count, weight).reshape(classes, count)
            rows = counts.sum(axis=0) if weight is None else count_labels(node, count)
            return cls(rows, counts.sum(axis=0, dtype=float), counts.astype(float), False)
        order, runs, present = grouped(node, count)
        target, weight = taken(target, order), None if weight is None else taken(weight, order)
        rows, total = np.zeros(count, np.intp), np.zeros(count)
        detail = np.repeat([[0], [0], [np.inf], [-np.inf]], count, axis=1)
        if len(node):
            own = runs.lengths if weight is None else runs.sum(weight)
            # Sums are taken from the least value, so a target far from zero loses no digits.
            deviation = target - runs.spread(low := runs.min(target))
            rise = runs.sum(deviation if weight is None else deviation * weight) / own
            deviation -= runs.spread(rise)
            deviation *= deviation
            squares = runs.sum(deviation if weight is None else deviation * weight)
            rows[present], total[present] = runs.lengths, own
            detail[:, present] = rise, squares, low, runs.max(target)
        return cls(rows, total, detail, True)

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
        return (self.counts >= self.counts.max(axis=0) * (1 - TIE)).argmax(axis=0)

    def impurity(self, criterion: Criterion) -> Array:
        if self.regression:
            return self.squares / np.where(self.rows, self.weight, 1)
        return class_impurity(criterion, self.counts / np.where(self.rows, self.weight, 1))
