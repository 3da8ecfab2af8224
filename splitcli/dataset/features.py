"""How a column's cells become unsigned integers, and those integers values again.

A number or date becomes a *key*: keys start at 0 and keep the values' order and distinctness.
A level becomes a *code*: its place in sorted order. Missing comes last in both.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.partitions.base import Partitions
from splitcli.partitions.threads import THREADED_ROWS, each
from splitcli.table.columns import Column, Kind
from splitcli.table.rules import Threshold
from splitcli.table.summary import ColumnSummary
from splitcli.table.table import Columns
from splitcli.util.arrays import Array
from splitcli.util.sorting import SIGN, float_keys, key_floats
from splitcli.util.structs import struct

T = TypeVar("T")
MANY_LEVELS = 10
# A column with both the least and the greatest 64-bit integer has no key left for missing, so
# the keys past this arbitrary one move down a place.
_SPARE_KEY = np.uint64(0x9E3779B97F4A7C15)


@struct
class Feature:
    name: str
    summary: ColumnSummary
    counter: bool = False

    @classmethod
    def of(cls, name: str, summary: ColumnSummary, counter: bool = False) -> Feature:
        if summary.levels is not None:
            summary = replace(summary, levels=summary.levels.sort())
        return cls(name, summary, counter)

    @property
    def kind(self) -> Kind:
        return self.summary.kind

    @property
    def ordered(self) -> bool:
        return self.summary.extremes is not None

    @property
    def wide(self) -> bool:
        """Whether its keys need 64 bits. Those that fit a byte are kept among the codes, and are
        their own bins."""
        return self.ordered and self.missing_key > 255

    @property
    def hashed(self) -> bool:
        """Its levels are too many to bring together, so each is known only by a hash."""
        return self.kind is Kind.CATEGORICAL and self.summary.levels is None

    @property
    def levels(self) -> pa.Array:
        return self.summary.levels

    @cached_property
    def level_names(self) -> list[str]:
        return self.levels.to_pylist()

    @property
    def level_count(self) -> int:
        """Missing is one more level."""
        return 0 if self.levels is None else len(self.levels) + (self.summary.missing > 0)

    @property
    def constant(self) -> bool:
        return self.missing_key == 1 and not self.summary.missing

    @property
    def identifier(self) -> bool:
        return is_identifier(self.level_count, self.summary.rows)

    @cached_property
    def _dtype(self) -> np.dtype[Any]:
        assert self.summary.extremes is not None
        return self.summary.extremes.dtype

    @cached_property
    def _limits(self) -> list[int]:
        assert self.summary.extremes is not None
        return _unsigned(self.summary.extremes).tolist()

    @property
    def _spans_64_bits(self) -> bool:
        return self._limits == [0, 2**64 - 1]

    @cached_property
    def missing_key(self) -> int:
        if not self.ordered:
            return 0 if self.levels is None else len(self.levels)
        return self._limits[1] - self._limits[0] + 1 - self._spans_64_bits

    def encode(self, column: Column, out: Array) -> None:
        if column.kind is Kind.EMPTY:
            out[:] = self.missing_key
        elif self.ordered:
            if self.wide:
                self.keys(column.values, out)
            else:
                out[:] = self.keys(column.values)
            if self.summary.missing:
                np.copyto(out, self.missing_key, where=column.missing)
        else:
            if self.hashed:
                codes = pd.util.hash_array(np.array(column.level_names, object), categorize=False)
            else:
                codes = pc.index_in(column.levels, self.levels).fill_null(0).to_numpy()
            table = np.append(codes.astype(out.dtype), out.dtype.type(self.missing_key))
            # "wrap" sends a missing cell's -1 to the last entry.
            table.take(column.values, out=out, mode="wrap")

    def decode(self, keys: Array) -> Column:
        missing = keys == self.missing_key
        if self.ordered:
            return Column(self.kind, self.values(keys), missing)
        return Column(self.kind, np.where(missing, -1, keys.astype(int)), missing, self.levels)

    def keys(self, values: Array, out: Array | None = None) -> Array:
        values = values.astype(self._dtype, copy=False)
        keys = np.subtract(_unsigned(values), np.uint64(self._limits[0]), out=out)
        if self._spans_64_bits:
            keys -= keys > _SPARE_KEY
        return keys

    def values(self, keys: Array) -> Array:
        keys = keys + (keys > _SPARE_KEY if self._spans_64_bits else np.uint64(self._limits[0]))
        if self._dtype.kind == "f":
            return key_floats(keys)
        return keys if self._dtype.kind == "u" else (keys ^ SIGN).view(self._dtype)

    def thresholds(self, keys: Array) -> list[Threshold]:
        """The values as rules hold them."""
        values = self.values(keys)
        return list(values) if self.kind is Kind.DATETIME else values.tolist()

    def middle(self, lower: Array, upper: Array) -> Array:
        """The key halfway between the values of two keys, and below the upper one."""
        if self._dtype.kind != "f":
            return lower + (upper - lower) // 2
        halves = np.nan_to_num(self.values(np.array([lower, upper]))) / 2
        return self.keys(halves.sum(axis=0)).clip(lower, upper - 1)


def is_identifier(levels: int, rows: int) -> bool:
    return levels == rows or (levels > MANY_LEVELS and 2 * levels > rows)


def _unsigned(values: Array) -> Array:
    if values.dtype.kind == "f":
        return float_keys(values)
    return values if values.dtype.kind == "u" else values.view(np.uint64) ^ SIGN


def for_each(
    parts: Partitions[Any], function: Callable[[Feature], T], features: list[Feature]
) -> list[T]:
    """Long features run side by side, unless each needs the threads for a pass over the disk."""
    is_long = bool(features) and features[0].summary.rows > THREADED_ROWS
    return list(each(function, features, threaded=parts.in_memory and is_long))


def filled_keys(feature: Feature, columns: Columns) -> Array:
    column = columns[feature.name]
    keys = np.empty(len(column), np.uint64)
    feature.encode(column, keys)
    return keys[~column.missing] if feature.summary.missing else keys
