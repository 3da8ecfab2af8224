"""NumPy on runs: many short sequences laid end to end, so that one call serves them all."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from splitcli.columns import ALL, Array, Rows

R = TypeVar("R")
ONE = np.uint64(1)
SIGN = np.uint64(1 << 63)


@dataclass(frozen=True)
class Runs:
    """Consecutive, non-empty stretches of an array's last axis."""

    lengths: Array

    @classmethod
    def of(cls, labels: Array) -> Runs:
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
        """The run of each element."""
        return self.spread(np.arange(len(self)))

    @cached_property
    def position(self) -> Array:
        """The place of each element in its run."""
        return np.arange(len(self.owner)) - self.spread(self.starts)

    def spread(self, values: Array) -> Array:
        return values.repeat(self.lengths, axis=-1)

    def sum(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts, axis=-1)

    def total(self, values: Array) -> Array:
        """`sum` for one axis, and quicker where the runs are short."""
        if len(self) == len(values):
            return values
        if 8 * len(self) < len(values):
            return self.sum(values)
        return np.bincount(self.owner, values, len(self)).astype(values.dtype, copy=False)

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.starts, axis=-1)

    def min(self, values: Array) -> Array:
        return np.minimum.reduceat(values, self.starts, axis=-1)

    def running(self, integers: Array) -> Array:
        """Cumulative sums that restart with each run. Overflow between runs cancels out."""
        if len(self) > 1:
            integers = integers.copy()
            integers[..., self.starts[1:]] -= self.sum(integers)[..., :-1]
        return integers.cumsum(axis=-1)

    def first(self, flags: Array) -> Array:
        """The index of the first flagged element of each run; every run must have one."""
        flagged = np.flatnonzero(flags)
        return flagged[np.searchsorted(flagged, self.starts)]


def float_keys(values: Array) -> Array:
    """Unsigned integers in the order of the floats; the two zeros get the same one."""
    bits = (values + 0.0).view(np.int64)
    flip = (bits >> 63).view(np.uint64)
    flip |= SIGN
    flip ^= bits.view(np.uint64)
    return flip


def key_floats(keys: Array) -> Array:
    return np.where(keys >= SIGN, keys ^ SIGN, ~keys).view(np.float64)


def bit_lengths(values: Array) -> Array:
    """At least the bits that each unsigned integer needs, and at most one more."""
    return np.minimum(np.frexp(values.astype(np.float64))[1], 64).astype(np.int64)


def sort_runs(runs: Runs, keys: Array) -> tuple[Array, Array]:
    """Sort each run of each row of unsigned `keys`, stably. Return the order and the sorted keys.

    `sort` is several times faster than `argsort`, so run, key and position are packed into one
    integer. Where that leaves the key too few bits, its low bits are settled in a second pass.
    """
    rows, size = keys.shape
    position_bits, run_bits = (size - 1).bit_length(), (len(runs) - 1).bit_length()
    bits = 32 if 8 * keys.itemsize + position_bits + run_bits <= 32 else 64
    unsigned, key_bits = np.dtype(f"uint{bits}"), bits - position_bits - run_bits
    excess = np.maximum(bit_lengths(keys.max(axis=1)) - key_bits, 0).astype(unsigned)
    frame = np.arange(size, dtype=unsigned)
    if run_bits:
        frame |= runs.owner.astype(unsigned) << bits - run_bits
    packed = keys >> excess[:, None]
    packed <<= position_bits
    packed |= frame
    packed.sort(axis=1)
    order = (packed & (1 << position_bits) - 1).view(f"int{bits}").astype(np.int64, copy=False)
    places = order + np.arange(0, rows * size, size)[:, None] if rows > 1 else order
    ordered = keys.take(places, mode="wrap")
    if excess.any():
        inverted = ordered[:, 1:] < ordered[:, :-1]
        inverted[:, runs.starts[1:] - 1] = False
        for row in np.flatnonzero(inverted.any(axis=1)):
            leading = packed[row] >> position_bits
            clashes = np.unique(leading[1:][inverted[row]])
            starts = np.searchsorted(leading, clashes)
            groups = Runs(np.searchsorted(leading, clashes, "right") - starts)
            places = groups.spread(starts) + groups.position
            settled = places[np.lexsort((ordered[row, places], groups.owner))]
            order[row, places], ordered[row, places] = order[row, settled], ordered[row, settled]
    return order, ordered


def sort_order(keys: Array) -> tuple[Array, Array]:
    """The stable order of non-negative 64-bit integers, and the integers in that order."""
    if not len(keys):
        return np.zeros(0, np.int64), keys
    order, ordered = sort_runs(Runs(np.array([len(keys)])), keys.view(np.uint64)[None])
    return order[0], ordered[0].view(keys.dtype)


def count_labels(labels: Array, count: int, weight: Array | None = None) -> Array:
    """`bincount`, which holds the interpreter lock and is slow for a few labels."""
    if weight is None and count * labels.itemsize <= 8:
        return np.array([np.count_nonzero(labels == label) for label in range(count)])
    return np.bincount(labels, weight, count)


def group_order(labels: Array, count: int) -> Array:
    """The stable order of labels from 0 to `count` - 1."""
    if count <= 8:
        return np.concatenate([np.flatnonzero(labels == label) for label in range(count)])
    return sort_order(labels.astype(np.int64, copy=False))[0]


def grouped(labels: Array, count: int) -> tuple[Rows, Runs, Array]:
    """An order that brings equal labels together, the runs that they form, and each run's label."""
    if np.count_nonzero(labels[1:] != labels[:-1]) < count:
        runs = Runs.of(labels)
        if np.bincount(present := labels[runs.starts], minlength=1).max() < 2:
            return ALL, runs, present
    order = group_order(labels, count)
    runs = Runs.of(labels := labels.take(order))
    return order, runs, labels[runs.starts]


def taken(array: Array, rows: Rows) -> Array:
    return array[..., rows] if isinstance(rows, slice) else array.take(rows, axis=-1, mode="wrap")


def records_taken(record: R, rows: Rows) -> R:
    """Some rows of a dataclass whose fields are arrays or None."""
    return type(record)(*(a if a is None else taken(a, rows) for a in vars(record).values()))


def records_joined(records: list[R]) -> R:
    fields = zip(*(vars(record).values() for record in records), strict=True)
    return type(records[0])(*(a[0] if a[0] is None else np.concatenate(a, axis=-1) for a in fields))


def mix(keys: Array) -> Array:
    """Scramble unsigned integers, one to one (the SplitMix64 finaliser)."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def batches(costs: Array, budget: float) -> Iterator[slice]:
    """Cut a sequence into slices whose costs fit the budget; a costlier item stands alone."""
    ends, start = np.cumsum(costs), 0
    while start < len(costs):
        stop = int(np.searchsorted(ends, ends[start] - costs[start] + budget, "right"))
        yield slice(start, max(stop, start + 1))
        start = max(stop, start + 1)
