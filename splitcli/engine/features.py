"""How a column's cells become unsigned integers, and those integers values again.

A number or date becomes a *key*: keys start at 0 and keep the values' order and distinctness.
A level becomes a *code*: its place in sorted order. Missing comes last in both.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.columns import Array, Column, Kind
from splitcli.engine.arrays import SIGN, float_keys, key_floats
from splitcli.engine.survey import Facts

MANY_LEVELS = 10
# A column with both the least and the greatest 64-bit integer has no key left for missing, so
# the keys past this arbitrary one move down a place.
_GIVEN_UP = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Feature:
    name: str
    facts: Facts
    counter: bool = False

    @classmethod
    def of(cls, name: str, facts: Facts, counter: bool = False) -> Feature:
        if facts.levels is not None:
            facts = replace(facts, levels=facts.levels.take(pc.array_sort_indices(facts.levels)))
        return cls(name, facts, counter)

    @property
    def kind(self) -> Kind:
        return self.facts.kind

    @property
    def ordered(self) -> bool:
        return self.facts.extremes is not None

    @property
    def wide(self) -> bool:
        """Whether its keys need 64 bits. Those that fit a byte are kept among the codes, and are
        their own bins."""
        return self.ordered and self.missing_key > 255

    @property
    def hashed(self) -> bool:
        """Its levels are too many to bring together, so each is known only by a hash."""
        return self.kind is Kind.CATEGORICAL and self.facts.levels is None

    @property
    def levels(self) -> pa.Array:
        return self.facts.levels

    @cached_property
    def level_names(self) -> list[str]:
        return self.levels.to_pylist()

    @property
    def level_count(self) -> int:
        """Missing is one more level."""
        return 0 if self.levels is None else len(self.levels) + (self.facts.missing > 0)

    @property
    def constant(self) -> bool:
        return self.missing_key == 1 and not self.facts.missing

    @property
    def identifier(self) -> bool:
        return is_identifier(self.level_count, self.facts.rows)

    @cached_property
    def _dtype(self) -> np.dtype[Any]:
        assert self.facts.extremes is not None
        return self.facts.extremes.dtype

    @cached_property
    def _limits(self) -> list[int]:
        assert self.facts.extremes is not None
        return _unsigned(self.facts.extremes).tolist()

    @property
    def _crowded(self) -> bool:
        return self._limits == [0, 2**64 - 1]

    @cached_property
    def missing_key(self) -> int:
        if not self.ordered:
            return 0 if self.levels is None else len(self.levels)
        return self._limits[1] - self._limits[0] + 1 - self._crowded

    def encode(self, column: Column, out: Array) -> None:
        if column.kind is Kind.EMPTY:
            out[:] = self.missing_key
        elif self.ordered:
            if self.wide:
                self.keys(column.values, out)
            else:
                out[:] = self.keys(column.values)
            if self.facts.missing:
                np.copyto(out, self.missing_key, where=column.missing)
        else:
            if self.hashed:
                codes = pd.util.hash_array(np.array(column.level_names, object), categorize=False)
            else:
                codes = pc.index_in(column.levels, self.levels).fill_null(0).to_numpy()
            table = np.append(codes.astype(out.dtype), out.dtype.type(self.missing_key))
            table.take(column.values, out=out, mode="wrap")

    def decode(self, keys: Array) -> Column:
        missing = keys == self.missing_key
        if self.ordered:
            return Column(self.kind, self.values(keys), missing)
        return Column(self.kind, np.where(missing, -1, keys.astype(int)), missing, self.levels)

    def keys(self, values: Array, out: Array | None = None) -> Array:
        values = values.astype(self._dtype, copy=False)
        keys = np.subtract(_unsigned(values), np.uint64(self._limits[0]), out=out)
        if self._crowded:
            keys -= keys > _GIVEN_UP
        return keys

    def values(self, keys: Array) -> Array:
        keys = keys + (keys > _GIVEN_UP) if self._crowded else keys + np.uint64(self._limits[0])
        if self._dtype.kind == "f":
            return key_floats(keys)
        return keys if self._dtype.kind == "u" else (keys ^ SIGN).view(self._dtype)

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
