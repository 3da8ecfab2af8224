"""Order-preserving bins of about equal size. They only speed the search: no result depends on them.

A key's leading bits are one of a few thousand *prefixes*. A sample decides how many bins each
prefix gets, so that outliers and heavy tails cannot crowd the rows together.
"""

from __future__ import annotations

from functools import cached_property, partial

import numpy as np

from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.partitions.base import Partitions, joined, merge_each
from splitcli.util.arrays import Array
from splitcli.util.segments import Segments
from splitcli.util.sorting import ONE
from splitcli.util.structs import struct

PREFIX_BITS = 12
MOST_BINS = 1 << 15
FEWEST_BINS = 16
SAMPLE = 8192
NO_KEY = np.iinfo(np.uint64).max


@struct
class KeyRanges:
    """The least and greatest key in each of some bins."""

    low: Array
    high: Array

    @property
    def most_shift(self) -> int:
        return max(0, (len(self.low) // FEWEST_BINS).bit_length() - 1)

    @property
    def missing_bin(self) -> int:
        """A multiple of 2**most_shift, so that no merging joins it with a bin of values."""
        return -(-len(self.low) >> self.most_shift) << self.most_shift

    def shift_for(self, wanted: float) -> int:
        """How many bits to drop from a bin's number to leave at most about `wanted` bins."""
        single_values = len(self.low) <= 4 * wanted and bool((self.low == self.high).all())
        needed = 0 if single_values else int(len(self.low) / (1.5 * wanted)).bit_length()
        return min(needed, self.most_shift)

    def merged(self, shift: int) -> KeyRanges:
        """Neighbouring bins joined, padded up to the missing bin with empty ones."""
        firsts = np.arange(0, self.missing_bin, 1 << shift)
        lasts = firsts + (1 << shift) - 1
        return KeyRanges(self.low.take(firsts, mode="clip"), self.high.take(lasts, mode="clip"))


@struct
class BinMapper:
    """Finds a key's bin. Where values repeat a lot the bins are `provisional`: narrowed to the
    keys that they turn out to hold, many hold a single value, and never need to be opened."""

    floor: np.uint64
    ceiling: np.uint64
    prefix_shift: np.uint64
    shifts: Array
    bases: Array
    bins: KeyRanges
    missing_key: int | None
    provisional: bool

    @classmethod
    def of(cls, sample: Array, missing_key: int, has_missing: bool, wanted: int) -> BinMapper:
        sample = np.sort(sample[sample != missing_key])
        floor, ceiling = 0, missing_key - 1
        if missing_key >> PREFIX_BITS and len(sample):
            trim = len(sample) // 1000
            floor, ceiling = int(sample[trim]), int(sample[-1 - trim])
        prefix_shift = max(0, (ceiling - floor).bit_length() - PREFIX_BITS)
        prefixes = ((ceiling - floor) >> prefix_shift) + 1
        offsets = sample.clip(floor, ceiling) - np.uint64(floor)
        counts = np.bincount(
            (offsets >> np.uint64(prefix_shift)).view(np.int64), minlength=prefixes
        )
        bits = np.log2(np.maximum(counts * (wanted / max(len(sample), 1)), 1)).round()
        bits = np.minimum(bits.astype(np.int64), prefix_shift)
        segments, shifts = Segments(1 << bits), (prefix_shift - bits).astype(np.uint64)
        first_bins = np.arange(prefixes) << bits
        starts = (segments.repeat(first_bins) + segments.position).view(np.uint64)
        starts <<= segments.repeat(shifts)
        low = starts[starts <= ceiling - floor] + np.uint64(floor)
        high = np.append(low[1:] - ONE, np.uint64(missing_key - 1))
        low[0] = 0
        return cls(
            floor=np.uint64(floor),
            ceiling=np.uint64(ceiling),
            prefix_shift=np.uint64(prefix_shift),
            shifts=shifts,
            bases=segments.starts - first_bins,
            bins=KeyRanges(low, high),
            missing_key=missing_key if has_missing else None,
            provisional=2 * len(Segments.of(sample)) < len(sample),
        )

    def bin_of(self, keys: Array) -> Array:
        number = keys.clip(self.floor, self.ceiling)
        number -= self.floor
        if self.prefix_shift:
            prefix = (number >> self.prefix_shift).view(np.int64)
            number >>= self.shifts.take(prefix)
            number += self.bases.take(prefix).view(np.uint64)
        if self.missing_key is not None:
            np.putmask(number, keys == self.missing_key, self.bins.missing_bin)
        return number.view(np.int64)


class BinnedData:
    """The bins are made when they are first needed, which for a small table is never."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    @property
    def bins(self) -> list[KeyRanges]:
        """By slot."""
        return self._made[0]

    @property
    def numbers(self) -> Partitions[Array]:
        """Each row's bin, shaped like the coded rows' keys."""
        return self._made[1]

    @cached_property
    def _made(self) -> tuple[list[KeyRanges], Partitions[Array]]:
        dataset = self._dataset
        coded_rows, missing_keys = dataset.coded_rows, dataset.missing_keys[dataset.wide].tolist()
        wanted = min(MOST_BINS, 32 * int(dataset.rows**0.5))
        step = max(1, dataset.rows // min(SAMPLE, max(256, 2**22 // len(missing_keys))))
        samples = np.concatenate(coded_rows.fold(partial(_sample, step), joined), axis=1)
        has_missing = dataset.has_missing[dataset.wide].tolist()
        mappers = list(
            map(partial(BinMapper.of, wanted=wanted), samples, missing_keys, has_missing)
        )
        placed = coded_rows.map(partial(_place, mappers))
        if not any(mapper.provisional for mapper in mappers):
            return [mapper.bins for mapper in mappers], placed.view(_numbers)
        ranges = iter(placed.fold(_ranges, partial(merge_each, merge_ranges)))
        settled = [_narrowed(next(ranges)) if g.provisional else (g.bins, None) for g in mappers]
        bins, renumberings = zip(*settled, strict=True)
        return list(bins), placed.drain(partial(_renumber, renumberings))


def _sample(step: int, coded: CodedRows) -> list[Array]:
    return [coded.keys[:, ::step].copy()]


def key_ranges(place: Array, count: int, keys: Array) -> KeyRanges:
    low, high = np.full(count, NO_KEY, np.uint64), np.zeros(count, np.uint64)
    np.minimum.at(low, place, keys)
    np.maximum.at(high, place, keys)
    return KeyRanges(low, high)


def merge_ranges(parts: list[KeyRanges]) -> KeyRanges:
    lows, highs = [part.low for part in parts], [part.high for part in parts]
    return KeyRanges(np.minimum.reduce(lows), np.maximum.reduce(highs))


def _place(mappers: list[BinMapper], coded: CodedRows) -> tuple[Array, list[KeyRanges]]:
    numbers, ranges = np.empty(coded.keys.shape, np.uint16), []
    for mapper, keys, out in zip(mappers, coded.keys, numbers, strict=True):
        out[:] = number = mapper.bin_of(keys)
        if mapper.provisional:
            ranges.append(key_ranges(number, mapper.bins.missing_bin + 1, keys))
    return numbers, ranges


def _numbers(placed: tuple[Array, list[KeyRanges]]) -> Array:
    return placed[0]


def _ranges(placed: tuple[Array, list[KeyRanges]]) -> list[KeyRanges]:
    return placed[1]


def _narrowed(ranges: KeyRanges) -> tuple[KeyRanges, Array]:
    """Without the empty bins, and each old bin's new number."""
    used = (ranges.low <= ranges.high)[:-1]
    bins = KeyRanges(ranges.low[:-1][used], ranges.high[:-1][used])
    return bins, np.append(used.cumsum() - 1, [bins.missing_bin]).astype(np.uint16)


def _renumber(
    renumberings: tuple[Array | None, ...], placed: tuple[Array, list[KeyRanges]]
) -> Array:
    pairs = zip(renumberings, placed[0], strict=True)
    return np.array([old if new is None else new.take(old) for new, old in pairs])
