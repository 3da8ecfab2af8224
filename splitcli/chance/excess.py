"""Give each row its excess, and add those up by the codes of a column."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from splitcli.util.arrays import Array
from splitcli.util.structs import struct

TINY = 1e-150  # under a divisor, it keeps 0 ÷ 0 at 0; its square is still a float


@struct
class Sums:
    """Of groups of rows, in one array so that they add as one: (statistics, ..., nodes, groups)."""

    array: Array

    @property
    def rows(self) -> Array:
        return self.array[0]

    @property
    def weight(self) -> Array:
        return self.array[1]

    @property
    def squared_weight(self) -> Array:
        return self.array[2]

    @property
    def excess(self) -> Array:
        """(parts, ...)"""
        return self.array[3::2]

    @property
    def squared_excess(self) -> Array:
        return self.array[4::2]

    def __getitem__(self, groups: Any) -> Sums:
        return Sums(self.array[..., groups])

    def __sub__(self, other: Sums) -> Sums:
        return Sums(self.array - other.array)

    def apply(self, change: Callable[[Array], Array]) -> Sums:
        return Sums(change(self.array))

    def total(self) -> Sums:
        return Sums(self.array.sum(axis=-1, keepdims=True))


def weight_powers(size: int, cell: Array, weight: Array | None) -> Array:
    """The sums of the weights' powers from 0 to 4, in each cell."""
    if weight is None:
        return np.tile(np.bincount(cell, minlength=size).astype(float), (5, 1))
    return np.array([np.bincount(cell, weight**power, size) for power in range(5)])


@struct
class Excesses:
    """What each outcome is worth in each node."""

    by_class: bool
    scale: Array  # (nodes, outcomes): multiplies a row's weight
    values: Array  # (parts, nodes, outcomes): the excess of a unit of weight
    # Shaped (parts, 1, nodes, 1), to go with the sums of several features:
    variance: Array
    skew: Array  # the third moment over the second
    jump_up: Array
    jump_down: Array
    freedom: Array  # each part's portion of the degrees of freedom

    @classmethod
    def of(cls, powers: Array, by_class: bool) -> Excesses:
        """`powers` is `weight_powers` as (powers, nodes, outcomes)."""
        rows, scale = powers[0], np.ones(powers.shape[1:])
        count = np.maximum(rows.sum(axis=1, keepdims=True), 1)
        if by_class:
            # Weights that balance the classes make a few rare rows look like many. Evening them
            # out leaves an unrelated column unrelated.
            scale = rows / (powers[1] + TINY)
            powers = powers * scale.clip(max=1e60) ** np.arange(5)[:, None, None]
            outcomes = rows.shape[1]
            scores = np.eye(outcomes)[: 1 if outcomes == 2 else None, None]
        else:
            scores = normal_scores((rows.cumsum(axis=1) - rows / 2) / count)[None]
        mean = (scores * powers[1]).sum(axis=-1, keepdims=True) / count
        values = scores - mean

        def moment(power: int, among: Array | bool = True) -> Array:
            return ((values**power * among * powers[power]).sum(axis=-1) / count.T)[
                :, None, :, None
            ]

        variance = moment(2) + TINY
        skew = moment(3) / variance
        # A normal distribution has 1.5 variances squared in each half of its fourth moment.
        up, down = (
            moment(4, side) / variance - 1.5 * variance for side in (values > 0, values < 0)
        )
        jumps = np.maximum(skew, up.clip(0) ** 0.5), np.maximum(-skew, down.clip(0) ** 0.5)
        freedom = np.ones(variance.shape)
        if len(values) > 1:
            freedom = np.where(mean > 0, 1 - mean, 0)[:, None]
        return cls(by_class, scale, values, variance, skew, *jumps, freedom)

    def add_up(
        self,
        columns: Iterable[tuple[Array, int]],
        node: Array,
        outcome: Array,
        weight: Array | None,
    ) -> Iterator[Array]:
        """For each column's codes and width, what `sums` needs: (..., nodes, width)."""
        nodes, outcomes = self.scale.shape
        amounts: list[Array | None] = [None]
        if weight is not None:
            weight = weight * self.scale[node, outcome]
            amounts += [weight, weight**2]
        if self.by_class:
            first = np.multiply(outcome, nodes, dtype=np.intp) + node
        else:
            first, outcomes = node, 1
            excess = self.values[0].take(node * self.values.shape[2] + outcome)
            excess *= 1 if weight is None else weight
            amounts += [excess, excess**2]
        for codes, width in columns:
            cell = first * width
            cell += codes
            added = [np.bincount(cell, amount, outcomes * nodes * width) for amount in amounts]
            yield np.reshape(added, (len(added), outcomes, nodes, width))

    def sums(self, added: Array) -> Sums:
        """From what `add_up` gave, with an axis of features before the nodes."""
        weighted = len(added) > (1 if self.by_class else 3)
        sizes = added[:3] if weighted else added[[0, 0, 0]]
        if not self.by_class:
            return Sums(np.concatenate((sizes, added[-2:]))[:, 0])
        totals, parts = sizes.sum(axis=1), np.arange(len(self.values))
        inside = self.values[parts, :, parts][:, None, :, None]
        outside = inside - 1
        array = np.empty((3 + 2 * len(parts), *totals.shape[1:]))
        array[:3] = totals
        array[3::2] = sizes[1, parts] + outside * totals[1]
        array[4::2] = (inside + outside) * sizes[2, parts] + outside**2 * totals[2]
        return Sums(array)


def normal_scores(quantiles: Array) -> Array:
    """Tukey's approximation. Any scores would do; these have light tails, and lose little."""
    return 4.91 * (quantiles**0.14 - (1 - quantiles) ** 0.14)
