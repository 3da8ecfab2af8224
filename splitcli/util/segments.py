"""NumPy on segments: many short sequences laid end to end, so that one call serves them all."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from splitcli.util.arrays import Array
from splitcli.util.structs import struct

LONG_SEGMENT = 200


@struct
class Segments:
    """Consecutive, non-empty stretches of an array's last axis."""

    lengths: Array

    @classmethod
    def of(cls, labels: Array) -> Segments:
        """The stretches of equal labels."""
        if not len(labels):
            return cls(np.zeros(0, np.intp))
        changes = np.flatnonzero(labels[1:] != labels[:-1]) + 1
        return cls(np.diff(np.concatenate(([0], changes, [len(labels)]))))

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def ends(self) -> Array:
        return self.lengths.cumsum()

    @cached_property
    def starts(self) -> Array:
        return self.ends - self.lengths

    @cached_property
    def owner(self) -> Array:
        """The segment of each element."""
        return self.repeat(np.arange(len(self)))

    @cached_property
    def position(self) -> Array:
        """The place of each element in its segment."""
        return np.arange(len(self.owner)) - self.repeat(self.starts)

    def repeat(self, values: Array) -> Array:
        return values.repeat(self.lengths, axis=-1)

    def compress(self, kept: Array, values: Array) -> Array:
        """The elements of the flagged segments. Long ones are quicker to copy than to pick from."""
        if len(self) * LONG_SEGMENT > len(values):
            return values.compress(self.repeat(kept))
        spans = map(slice, self.starts[kept].tolist(), self.ends[kept].tolist())
        return np.concatenate([values[:0], *map(values.__getitem__, spans)])

    def sum(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts, axis=-1)

    def sum_1d(self, values: Array) -> Array:
        """`sum` for one axis, and quicker where the segments are short."""
        if len(self) == len(values):
            return values
        if 8 * len(self) < len(values):
            return self.sum(values)
        return np.bincount(self.owner, values, len(self)).astype(values.dtype, copy=False)

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.starts, axis=-1)

    def min(self, values: Array) -> Array:
        return np.minimum.reduceat(values, self.starts, axis=-1)

    def running(self, quantized: Array) -> Array:
        """Cumulative sums that restart with each segment. Overflow between segments cancels out."""
        if len(self) > 1:
            quantized = quantized.copy()
            quantized[..., self.starts[1:]] -= self.sum(quantized)[..., :-1]
        return quantized.cumsum(axis=-1)

    def first(self, flags: Array) -> Array:
        """The index of the first flagged element of each segment; every segment must have one."""
        flagged = np.flatnonzero(flags)
        return flagged[np.searchsorted(flagged, self.starts)]
