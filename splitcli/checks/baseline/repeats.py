"""Rows and keys that occur more than once, and tables that have lost their rows."""

import math
from functools import partial

import numpy as np

from splitcli.checks.baseline.changes import ACCEPT, Change, Limits, Proportions
from splitcli.checks.baseline.count import level_hashes
from splitcli.checks.baseline.model import Baseline
from splitcli.checks.report import Finding
from splitcli.partitions.base import Partitions, joined
from splitcli.table.columns import Column, Kind
from splitcli.table.summary import ColumnSummary
from splitcli.table.table import Columns
from splitcli.table.value_counts import ValueSums, by_value
from splitcli.util.arrays import Array
from splitcli.util.structs import struct
from splitcli.util.text import counted, percent

FEWEST_OF_A_PERIOD = 1 / 6
_ODD = np.uint64(0x9E3779B97F4A7C15)


@struct
class Repeats:
    rows: int
    distinct: int
    copies: int  # every row occurs a multiple of this many times

    @classmethod
    def of(
        cls, parts: Partitions[Columns], summary: dict[str, ColumnSummary], key: str | None = None
    ) -> "Repeats":
        """Of the summary's columns together, in the rows that have the `key`."""
        types = {n: None if s.extremes is None else s.extremes.dtype for n, s in summary.items()}
        counts = np.array(by_value(parts, partial(_hashes, types, key)).fold(_counts, joined))
        rows, distinct, _ = counts.sum(axis=0).tolist()
        return cls(rows, distinct, int(np.gcd.reduce(counts[:, 2])))

    @property
    def extra(self) -> int:
        return self.rows - self.distinct


def _hashes(types: dict[str, np.dtype | None], key: str | None, columns: Columns) -> ValueSums:
    hashes = np.zeros(len(next(iter(columns.values()))), np.uint64)
    for name, dtype in types.items():
        hashes += _bits(columns[name], dtype)
        hashes ^= hashes >> np.uint64(32)
        hashes *= _ODD
    return ValueSums(hashes if key is None else hashes[~columns[key].missing])


def _bits(column: Column, dtype: np.dtype | None) -> Array:
    if column.kind is Kind.EMPTY:
        return np.full(len(column), _ODD)
    if dtype is None:
        return np.append(level_hashes(column.level_names), _ODD).take(column.values, mode="wrap")
    bits = column.values.astype(dtype, copy=False).view(np.uint64)
    return np.where(column.missing, _ODD, bits) if column.missing.any() else bits


def _counts(values: ValueSums) -> list[tuple[int, int, int]]:
    sizes = np.flatnonzero(np.bincount(values.counts))
    return [(int(values.counts.sum()), len(values.keys), int(np.gcd.reduce(sizes)))]


def more_repeats(extra: int, rows: int, periods: int, new: Repeats, noun: str) -> Change:
    """`extra` of the baseline's `rows` were copies. Copies by luck grow with a table: their share
    at most as fast as its rows, and never so as to leave fewer distinct rows."""
    growth = max(new.rows * periods / rows, 1)
    expected = min(extra / rows * growth, 1 - (1 - extra / rows) / growth)
    known = max(round(rows / growth), 1)
    counts = Proportions(round(expected * known), known, new.extra, new.rows)
    evidence = Proportions(extra, rows, new.extra, new.rows).text(f"repeated {noun}s")
    message = f"has repeated {noun}s in {percent(counts.now)}"
    floor = min(expected, 1 - expected, 0.2) / 2
    advice = "Look for a file loaded twice, or a join that multiplies rows"
    rise = counts.now - expected
    return Change("repeats", "repeated-rows", rise, floor, counts.log_p, message, evidence, advice)


def every_row_copied(baseline: Baseline, new: Repeats) -> Change:
    """This shows even where rows repeat anyway, because there are few to choose from."""
    copied = new.copies > baseline.copies
    return Change(
        "copies",
        "repeated-rows",
        1 - baseline.copies / new.copies if copied else 0,
        0,
        lambda: -new.distinct * math.log(2),
        f"has every row {new.copies} times",
        f"{new.rows:,} rows, of which {new.distinct:,} are distinct",
        "Look for a file loaded twice, or a join that multiplies rows",
    )


def too_few_rows(baseline: Baseline, rows: int, limits: Limits) -> Finding | None:
    usual = baseline.period.rows if baseline.period else baseline.rows
    if (limit := limits("row-count", None)) is None:
        limit = FEWEST_OF_A_PERIOD
        if baseline.period:
            limit = min(limit, baseline.period.fewest_rows / usual / 2)
    if (share := rows / usual) >= limit:
        return None
    message = f"has only {counted(rows, 'row')} ({share:.2g} of the usual; limit {limit:.2g})"
    evidence = f"{usual:,} rows{' a period' * bool(baseline.period)} before, {rows:,} now"
    remedy = f"Check that all of it arrived. {ACCEPT}, or --allow row-count"
    return Finding("row-count", None, message, (evidence,), remedy, share, limit)
