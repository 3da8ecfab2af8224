"""Counts and sums per distinct value or level, without any one machine holding them all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.partitions.base import InMemory, Partitions, added, joined
from splitcli.table.columns import Column
from splitcli.table.table import Columns
from splitcli.util.arrays import Array, Rows, concat_fields, mix, take_fields
from splitcli.util.segments import Segments
from splitcli.util.sorting import sort_order
from splitcli.util.structs import struct

RANGE_CELLS = 2_000_000
_SAMPLE_STEP = 256


@struct
class ValueSums:
    """Unsigned keys, the rows that each stands for, and amounts shaped (any, keys)."""

    keys: Array
    rows: Array | None = None  # one each
    amounts: Array | None = None

    def take(self, chosen: Rows) -> ValueSums:
        return take_fields(self, chosen)

    @property
    def counts(self) -> Array:
        return np.ones(len(self.keys), np.int64) if self.rows is None else self.rows

    def summed(self) -> ValueSums:
        """One entry for each distinct key, in order."""
        keys, amounts = self.keys, self.amounts
        if len(keys) and (top := int(keys.max())) < len(keys):
            cell = keys.astype(np.intp)
            rows = np.bincount(cell, self.rows, top + 1).astype(np.int64)
            if amounts is not None:
                amounts = np.array([np.bincount(cell, amount, top + 1) for amount in amounts])
            return ValueSums(np.arange(top + 1, dtype=np.uint64), rows, amounts).take(
                np.flatnonzero(rows)
            )
        if self.rows is None and amounts is None:
            keys, rows = np.unique(keys.astype(np.uint64), return_counts=True)
            return ValueSums(keys, rows)
        order, keys = sort_order(keys.astype(np.uint64, copy=False))
        segments = Segments.of(keys)
        if amounts is not None:
            amounts = np.array([segments.sum_1d(amount.take(order)) for amount in amounts])
        rows = segments.lengths if self.rows is None else segments.sum_1d(self.rows.take(order))
        return ValueSums(keys.take(segments.starts), rows, amounts)

    @staticmethod
    def merge(parts: list[ValueSums]) -> ValueSums:
        if any(part.rows is not None for part in parts):
            parts = [
                ValueSums(part.keys.astype(np.uint64), part.counts, part.amounts) for part in parts
            ]
        return (concat_fields(parts) if len(parts) > 1 else parts[0]).summed()


def by_value(parts: Partitions[Any], values: Callable[[Any], ValueSums]) -> Partitions[ValueSums]:
    """Each partition of the result holds one range of the keys that `values` picks."""
    if parts.in_memory:
        return InMemory([ValueSums.merge(list(parts.stream(partial(_summed_if_few, values))))])
    sample = np.sort(np.concatenate(parts.fold(partial(_sample, values), joined)))
    count = len(sample) * _SAMPLE_STEP // RANGE_CELLS + 1
    limits = np.unique(sample[len(sample) * np.arange(1, count) // count])
    return parts.shuffle(len(limits) + 1, partial(_ranges, values, limits), ValueSums.merge)


def _summed_if_few(values: Callable[[Any], ValueSums], part: Any) -> ValueSums:
    found = values(part)
    return found.summed() if found.keys.max(initial=0) < len(found.keys) // 8 else found


def _sample(values: Callable[[Any], ValueSums], part: Any) -> list[Array]:
    """Keys with more amounts are sampled more often, which makes their ranges shorter."""
    found = values(part)
    width = 2 + (0 if found.amounts is None else len(found.amounts))
    # A key counts once in each partition that has it, as that is what will be shuffled.
    keys = found.keys.astype(np.uint64, copy=False)
    return [np.unique(keys[mix(keys) < np.uint64((2**64 - 1) // _SAMPLE_STEP * width)])]


def _ranges(values: Callable[[Any], ValueSums], limits: Array, part: Any) -> list[ValueSums]:
    summed = values(part).summed()
    cuts = [0, *summed.keys.searchsorted(limits), len(summed.keys)]
    return [summed.take(np.arange(start, stop)) for start, stop in pairwise(cuts)]


@struct
class ValueCounts:
    """Counts over a column's filled cells, by value."""

    ranges: Partitions[ValueSums]
    sizes: Array  # (ranges, 2): distinct values and rows

    @classmethod
    def of(
        cls, parts: Partitions[Any], keys: Callable[[Any], Array], missing_key: int | None
    ) -> ValueCounts:
        return cls.of_ranges(by_value(parts, partial(_filled, keys, missing_key)))

    @classmethod
    def of_ranges(cls, ranges: Partitions[ValueSums]) -> ValueCounts:
        return cls(ranges, np.array(ranges.fold(_size, joined)))

    @property
    def distinct(self) -> int:
        return int(self.sizes[:, 0].sum())

    def at_ranks(self, ranks: Array) -> list[tuple[int, int, int]]:
        """For each rank, from 0: the key there, its rows, and the rows up to and including them."""
        before = self.ranges.from_values((self.sizes[:, 1].cumsum() - self.sizes[:, 1]).tolist())
        return self.ranges.fold(partial(_at_ranks, ranks), joined, before)


def _filled(keys: Callable[[Any], Array], missing_key: int | None, part: Any) -> ValueSums:
    found = keys(part)
    return ValueSums(found if missing_key is None else found[found != missing_key])


def _size(values: ValueSums) -> list[tuple[int, int]]:
    return [(len(values.keys), int(values.counts.sum()))]


def _at_ranks(ranks: Array, values: ValueSums, before: int) -> list[tuple[int, int, int]]:
    ends = before + values.counts.cumsum()
    places = ends.searchsorted(ranks[ranks >= before], "right")
    places = places[places < len(ends)]
    columns = (array[places].tolist() for array in (values.keys, values.counts, ends))
    return list(zip(*columns, strict=True))


def common_levels(parts: Partitions[Columns], name: str, share: float) -> Counter[str]:
    """The rows of each level that has at least this share of the filled cells. Such a level has
    that share in some partition too, so only those need counting."""
    found = parts.fold(partial(_common_in_partition, name, share), joined)
    candidates = sorted(set(found))
    *counts, filled = level_rows(parts, name, candidates)
    pairs = zip(candidates, counts, strict=True)
    return Counter({level: rows for level, rows in pairs if rows >= share * filled})


def level_rows(parts: Partitions[Columns], name: str, levels: list[str]) -> list[int]:
    """The rows of each level, then all the filled rows."""
    return parts.fold(partial(_level_rows, name, levels), added).tolist()


def _level_counts(column: Column) -> tuple[pa.Array, Array]:
    column = column.as_levels()
    assert column.levels is not None
    return column.levels, np.bincount(column.present, minlength=len(column.levels))


def _common_in_partition(name: str, share: float, columns: Columns) -> list[str]:
    levels, counts = _level_counts(columns[name])
    return levels.filter(counts >= max(share * counts.sum(), 1)).to_pylist()


def _level_rows(name: str, wanted: list[str], columns: Columns) -> Array:
    levels, counts = _level_counts(columns[name])
    places = pc.index_in(pa.array(wanted, levels.type), levels).fill_null(-1).to_numpy()
    return np.append(np.append(counts, [0])[places], counts.sum())
