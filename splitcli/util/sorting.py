"""Sort and group by unsigned integer keys, which NumPy does fastest."""

import numpy as np

from splitcli.util.arrays import ALL, Array, Rows, taken
from splitcli.util.segments import Segments

ONE = np.uint64(1)


SIGN = np.uint64(1 << 63)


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


def sort_segments(segments: Segments, keys: Array) -> tuple[Array, Array]:
    """Sort each segment of each row of unsigned `keys`, stably. Return the order and the keys.

    `sort` is several times faster than `argsort`, so segment, key and position are packed into one
    integer. Where that leaves the key too few bits, its low bits are settled in a second pass.
    """
    rows, size = keys.shape
    position_bits, run_bits = (size - 1).bit_length(), (len(segments) - 1).bit_length()
    bits = 32 if 8 * keys.itemsize + position_bits + run_bits <= 32 else 64
    unsigned, key_bits = np.dtype(f"uint{bits}"), bits - position_bits - run_bits
    excess = np.maximum(bit_lengths(keys.max(axis=1)) - key_bits, 0).astype(unsigned)
    frame = np.arange(size, dtype=unsigned)
    if run_bits:
        frame |= segments.owner.astype(unsigned) << bits - run_bits
    packed = keys >> excess[:, None]
    packed <<= position_bits
    packed |= frame
    packed.sort(axis=1)
    order = (packed & (1 << position_bits) - 1).view(f"int{bits}").astype(np.int64, copy=False)
    places = order + np.arange(0, rows * size, size)[:, None] if rows > 1 else order
    ordered = taken(keys.ravel(), places)
    if excess.any():
        inverted = ordered[:, 1:] < ordered[:, :-1]
        inverted[:, segments.starts[1:] - 1] = False
        for row in np.flatnonzero(inverted.any(axis=1)):
            leading = packed[row] >> position_bits
            clashes = np.unique(leading[1:][inverted[row]])
            starts = np.searchsorted(leading, clashes)
            groups = Segments(np.searchsorted(leading, clashes, "right") - starts)
            places = groups.repeat(starts) + groups.position
            settled = places[np.lexsort((ordered[row, places], groups.owner))]
            order[row, places], ordered[row, places] = order[row, settled], ordered[row, settled]
    return order, ordered


def sort_order(keys: Array) -> tuple[Array, Array]:
    """The stable order of non-negative 64-bit integers, and the integers in that order."""
    if not len(keys):
        return np.zeros(0, np.int64), keys
    order, ordered = sort_segments(Segments(np.array([len(keys)])), keys.view(np.uint64)[None])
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


def grouped(labels: Array, count: int) -> tuple[Rows, Segments, Array]:
    """An order that brings equal labels together, the segments that they form, and their labels."""
    if np.count_nonzero(labels[1:] != labels[:-1]) < count:
        segments = Segments.of(labels)
        if np.bincount(present := labels[segments.starts], minlength=1).max() < 2:
            return ALL, segments, present
    present = np.flatnonzero(sizes := count_labels(labels, count))
    return group_order(labels, count), Segments(sizes[present]), present


def hash_buckets(hashes: Array, count: int) -> list[Array]:
    """The positions of each bucket's members."""
    bucket = ((hashes >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)).view(np.int64)
    return np.split(group_order(bucket, count), np.bincount(bucket, minlength=count).cumsum()[:-1])
