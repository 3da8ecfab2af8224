"""What each partition works out: a column's statistics by value, or by runs of values."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from splitcli.chance.quantiles import QUANTILE_CODES
from splitcli.dataset.dataset import CodedRows
from splitcli.search.histogram.binning import KeyRanges, key_ranges
from splitcli.search.histogram.build import SubBins
from splitcli.search.nodes import NodeRows
from splitcli.stats.fixed_point import QuantizedRows, Quantizer
from splitcli.util.arrays import Array, concat_fields
from splitcli.util.segments import Segments
from splitcli.util.sorting import bit_lengths, sort_order
from splitcli.util.structs import struct

QUANTILE_PARTS = 8
# A cell is opened into its values if its rows times the strata are this few, or else into parts.
OPENED_CELLS = 1 << 15
OPENED_PARTS = 32


@struct
class Cells:
    """Those that hold rows, in order. Missing cells have the last key, and a cell to themselves."""

    label: Array  # the same for the same cell of every partition
    low: Array
    high: Array
    stats: Array  # a histogram

    @staticmethod
    def merge(pieces: list[Cells]) -> Cells:
        cells = concat_fields(pieces)
        if not len(cells.label):
            return cells
        order, labels = sort_order(cells.label)
        same = Segments.of(labels)
        low, high = same.min(cells.low.take(order)), same.max(cells.high.take(order))
        return Cells(labels[same.starts], low, high, same.sum(cells.stats.take(order, axis=-1)))


@struct
class Sample:
    """The node's rows in one partition."""

    rows: NodeRows
    coded: CodedRows
    quantized: QuantizedRows
    quantiles: Array | None

    def keys(self, slot: int) -> Array:
        return self.rows.of(self.coded.keys[slot])


Request = Callable[[Sample], Cells]


def answer(
    requests: Sequence[Request],
    quantizer: Quantizer,
    rows: NodeRows,
    coded: CodedRows,
    quantiles: Array | None = None,
) -> list[Cells]:
    sample = Sample(rows, coded, rows.quantized(coded, quantizer), quantiles)
    return [request(sample) for request in requests]


def by_code(slot: int, count: int, sample: Sample) -> Cells:
    codes = sample.rows.of(sample.coded.codes[slot])
    if count > len(codes):
        used, codes = np.unique(codes, return_inverse=True)
        return _single(sample.quantized, codes, used.astype(np.uint64))
    return _single(sample.quantized, codes, np.arange(count, dtype=np.uint64))


def by_value(slot: int, values: Array, sample: Sample) -> Cells:
    return _single(sample.quantized, values.searchsorted(sample.keys(slot)), values)


def by_quantile(slot: int, ranges: KeyRanges, sample: Sample) -> Cells:
    """Each quantile is cut evenly, so that these cells do not depend on the order of the rows."""
    assert sample.quantiles is not None
    parts = SubBins(ranges.low, _shifts(ranges, QUANTILE_PARTS), QUANTILE_PARTS)
    keys = sample.keys(slot)
    cell = parts.cell(sample.rows.of(sample.quantiles[slot]).astype(np.intp), keys)
    labels = np.arange(QUANTILE_CODES * QUANTILE_PARTS, dtype=np.uint64)
    return _ranged(sample.quantized, cell, labels, keys)


def within(slot: int, ranges: KeyRanges, rows: Array, sample: Sample) -> Cells:
    """Finer cells in place of some that have these ranges and rows."""
    keys = sample.keys(slot)
    inside = np.zeros(len(keys), bool)
    for low, high in zip(ranges.low, ranges.high, strict=True):
        inside |= (keys >= low) & (keys <= high)
    chosen = np.flatnonzero(inside)
    order, keys = sort_order(keys.take(chosen))
    shifts = _shifts(ranges, OPENED_PARTS)
    shifts[rows * sample.quantized.quantizer.strata <= OPENED_CELLS] = 0
    old = ranges.high.searchsorted(keys)
    floor, shift = ranges.low.take(old), shifts.take(old)
    labels = floor + ((keys - floor) >> shift << shift)
    same = Segments.of(labels)
    quantized = sample.quantized.take(chosen.take(order))
    return _ranged(quantized, same.owner, labels[same.starts], keys)


def _shifts(ranges: KeyRanges, parts: int) -> Array:
    """The bits to drop from a key to cut each range into at most so many parts, a power of 2."""
    return (bit_lengths(ranges.high - ranges.low) - parts.bit_length() + 1).clip(0).view(np.uint64)


def _single(quantized: QuantizedRows, cell: Array, keys: Array) -> Cells:
    return _used(quantized, cell, keys, KeyRanges(keys, keys))


def _ranged(quantized: QuantizedRows, cell: Array, labels: Array, keys: Array) -> Cells:
    return _used(quantized, cell, labels, key_ranges(cell, len(labels), keys))


def _used(quantized: QuantizedRows, cell: Array, labels: Array, ranges: KeyRanges) -> Cells:
    stats = quantized.histogram(quantized.place(len(labels), cell), len(labels))
    used = np.flatnonzero(stats[0].any(axis=0))
    return Cells(labels[used], ranges.low[used], ranges.high[used], stats.take(used, axis=-1))


def few_values(slots: list[int], most: int, rows: NodeRows, coded: CodedRows) -> list[Array]:
    """Each column's distinct keys, or just over `most` of them."""

    def distinct(keys: Array) -> Array:
        first = merge_values(most, [keys[: 2 * most]])
        return first if len(first) > most else merge_values(most, [keys])

    return [distinct(rows.of(coded.keys[slot])) for slot in slots]


def merge_values(most: int, pieces: list[Array]) -> Array:
    keys = np.sort(np.concatenate(pieces))
    return keys[Segments.of(keys).starts[: most + 1]]


def quantile_ranges(
    slots: list[int], rows: NodeRows, coded: CodedRows, quantiles: Array
) -> list[KeyRanges]:
    return [
        key_ranges(rows.of(quantiles[s]).astype(np.intp), QUANTILE_CODES, rows.of(coded.keys[s]))
        for s in slots
    ]
