"""Run a table through a baseline's buckets, ranges and rules. Old and new are counted alike."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from splitcli.checks.baseline.model import COMMON_SHARE, SLOTS, BranchStats, ColumnBaseline, Profile
from splitcli.criteria.base import Task
from splitcli.partitions.base import Partitions, added, merge_each
from splitcli.stats.node_stats import NodeStats
from splitcli.table.columns import Column, Kind
from splitcli.table.rules import Rule
from splitcli.table.table import Columns
from splitcli.util.arrays import ALL, Array

# Rows are counted beyond the known range by each of these multiples of its width.
DISTANCES = 10.0 ** np.arange(9)
HUGE = 1e290  # anything larger counts as infinite
_ELSEWHERE = 2
_POWERS = np.arange(-30, 31)
# Just under each power of ten, which float32 may put a value below.
_DECADES = 10.0**_POWERS * (1 - 1e-6)
_WHOLE_IN_FLOAT32 = 2**22


@dataclass
class Tally:
    """One column's cells, in counts that add up across partitions."""

    counts: Array  # by bucket, then missing
    # The rows of each value or level that is common in some partition.
    common: Counter[Any] = field(default_factory=Counter)
    complete: bool = True  # `common` was counted in every partition
    slots: Counter[int] = field(default_factory=Counter)  # the rows of unlisted levels
    low: float = math.inf
    high: float = -math.inf
    below: int = 0  # the known range
    above: int = 0
    negative: int = 0
    infinite: int = 0
    far: Array = field(default_factory=lambda: np.zeros(len(DISTANCES), int))
    fractional: int = 0
    decades: Counter[int] = field(default_factory=Counter)
    branches: NodeStats | None = None

    @property
    def buckets(self) -> Array:
        return self.counts[:-1]

    @property
    def missing(self) -> int:
        return int(self.counts[-1])

    @property
    def filled(self) -> int:
        return int(self.buckets.sum())

    @property
    def commonest(self) -> list[tuple[Any, int]]:
        least = COMMON_SHARE * self.filled
        pairs = ((value, rows) for value, rows in self.common.items() if rows >= max(least, 2))
        return sorted(pairs, key=lambda pair: (-pair[1], pair[0]))

    @property
    def top(self) -> int:
        return max((rows for _, rows in self.commonest), default=0)

    @staticmethod
    def merge(parts: list[Tally]) -> Tally:
        sums = {name: added([getattr(part, name) for part in parts]) for name in _SUMMED}
        branches = [part.branches for part in parts if part.branches is not None]
        return Tally(
            complete=all(p.complete and p.common.keys() == sums["common"].keys() for p in parts),
            low=min(part.low for part in parts),
            high=max(part.high for part in parts),
            branches=NodeStats.merge(branches) if branches else None,
            **sums,
        )


_SUMMED = [
    name for name in Tally.__annotations__ if name not in ("complete", "low", "high", "branches")
]


def tally(
    parts: Partitions[Columns], baselines: list[ColumnBaseline], task: Task | None = None
) -> list[Tally]:
    """With a task, the first column is the target, and rules are counted too."""
    tallies = parts.fold(partial(_count, baselines, task), partial(merge_each, Tally.merge))
    pairs = list(zip(baselines, tallies, strict=True))
    if again := [(baseline, one) for baseline, one in pairs if not one.complete]:
        wanted = [(baseline, list(one.common)) for baseline, one in again]
        exact = parts.fold(partial(_rows_of, wanted), partial(merge_each, added))
        for (_, one), rows in zip(again, exact, strict=True):
            one.common = Counter(dict(zip(one.common, rows.tolist(), strict=True)))
    # Which other values were counted depends on the partitions.
    return [replace(one, common=Counter(dict(one.commonest))) for one in tallies]


def numbers(column: Column) -> Array:
    """Its values as floats; dates are days since 1970."""
    if column.kind is Kind.DATETIME:
        return column.values.astype("datetime64[us]").view(np.int64) / 86_400e6
    return column.values.astype(float, copy=False)


def level_hashes(levels: list[str]) -> Array:
    return pd.util.hash_array(np.array(levels, object), categorize=False)


def slots_of(levels: list[str]) -> Array:
    return (level_hashes(levels) % np.uint64(SLOTS)).astype(int)


def _own(baseline: ColumnBaseline, columns: Columns) -> Column:
    column = columns[baseline.name]
    return column.as_levels() if baseline.has_levels else column


def _filled_numbers(column: Column) -> Array:
    if column.kind is Kind.EMPTY:
        return np.zeros(0)
    return numbers(column)[~column.missing if column.missing.any() else ALL]


def _rows_of(wanted: list[tuple[ColumnBaseline, list[Any]]], columns: Columns) -> list[Array]:
    found = []
    for baseline, values in wanted:
        column = _own(baseline, columns)
        if baseline.has_levels:
            rows = np.append(np.bincount(column.present, minlength=len(column.level_names)), 0)
            found.append(rows[[column.level_codes.get(level, -1) for level in values]])
        else:
            ordered = np.sort(_filled_numbers(column))
            found.append(ordered.searchsorted(values, "right") - ordered.searchsorted(values))
    return found


def _count(baselines: list[ColumnBaseline], task: Task | None, columns: Columns) -> list[Tally]:
    own = [_own(baseline, columns) for baseline in baselines]
    tallies = [
        (_count_levels if baseline.has_levels else _count_values)(baseline, column)
        for baseline, column in zip(baselines, own, strict=True)
    ]
    if task is None:
        return tallies
    known = np.flatnonzero(~own[0].missing) if own[0].missing.any() else ALL
    classes = len(baselines[0].buckets) if task is Task.CLASSIFICATION else 0
    target = (_classes(baselines[0], own[0]) if classes else numbers(own[0]))[known]
    for baseline, column, one in zip(baselines, own, tallies, strict=True):
        if baseline.branches:
            left, right = (branch.rule.select(column, known) for branch in baseline.branches)
            branch_of_row = _ELSEWHERE - (2 * left.view(np.int8) + (right & ~left)).astype(np.intp)
            one.branches = NodeStats.of(branch_of_row, _ELSEWHERE + 1, target, None, classes)
    return tallies


def _classes(target: ColumnBaseline, column: Column) -> Array:
    if target.has_levels:
        places = {level: at for at, level in enumerate(target.levels)}
        table = [places.get(level, len(places)) for level in column.level_names]
        return np.array([*table, 0])[column.values]
    above = (Rule(target.name, above=cut).select(column) for cut in target.cuts)
    return sum(above, np.zeros(len(column), np.intp))


def _count_levels(baseline: ColumnBaseline, column: Column) -> Tally:
    assert column.levels is not None
    rows = np.bincount(column.present, minlength=len(column.levels))
    filled = int(rows.sum())
    places = [column.level_codes.get(level, -1) for level in baseline.levels]
    listed = np.append(rows, 0)[places]
    one = Tally(np.array([*listed, filled - listed.sum(), len(column) - filled]))
    common = np.flatnonzero(rows >= max(COMMON_SHARE * filled, 1))
    names = column.levels.take(common).to_pylist()
    one.common.update(dict(zip(names, rows[common].tolist(), strict=True)))
    if reach := baseline.profile and baseline.profile.reach:
        rows[[place for place in places if place >= 0]] = 0
        by_slot = np.bincount(slots_of(column.level_names), rows)[:reach].astype(int)
        used = np.flatnonzero(by_slot)
        one.slots.update(dict(zip(used.tolist(), by_slot[used].tolist(), strict=True)))
    return one


def _count_values(baseline: ColumnBaseline, column: Column) -> Tally:
    values = np.sort(_filled_numbers(column))
    filled = len(values)
    above = [np.count_nonzero(Rule("", above=cut).select(column)) for cut in baseline.cuts]
    one = Tally(np.append(-np.diff([filled, *above, 0]), len(column) - filled))
    if not filled:
        return one
    # In order, a common value is met by steps of its least length.
    step = max(int(COMMON_SHARE * filled), 1)
    met = np.unique(values[::step])
    rows = values.searchsorted(met, "right") - values.searchsorted(met)
    one.common.update(
        {v + 0: n for v, n in zip(met.tolist(), rows.tolist(), strict=True) if n >= step}
    )
    if len(finite := values[slice(*values.searchsorted([-HUGE, HUGE]))]):
        one.low, one.high = finite[[0, -1]].tolist()
    one.infinite = filled - len(finite)
    if baseline.profile and baseline.profile.range:
        low, high = baseline.profile.bounds
        one.below = int(values.searchsorted(low))
        one.above = filled - int(values.searchsorted(high, "right"))
        reaches = DISTANCES * (high - low)
        one.far = values.searchsorted(low - reaches) + filled
        one.far -= values.searchsorted(high + reaches, "right")
    if column.kind is Kind.NUMERIC:
        one.negative = int(values.searchsorted(0))
        if column.values.dtype.kind == "f":
            small = values[slice(*values.searchsorted([-_WHOLE_IN_FLOAT32, _WHOLE_IN_FLOAT32]))]
            one.fractional = int(np.count_nonzero(small != np.floor(small)))
        rows = np.diff(values.searchsorted(_DECADES) - values.searchsorted(-_DECADES, "right"))
        one.decades = +Counter(dict(zip(_POWERS[:-1].tolist(), rows.tolist(), strict=True)))
    return one


def with_counts(baseline: ColumnBaseline, counted: Tally) -> ColumnBaseline:
    """The baseline's buckets and rules, holding these rows."""
    branches = []
    for at, branch in enumerate(baseline.branches if counted.branches else ()):
        assert counted.branches is not None
        totals, rows = counted.branches, int(counted.branches.rows[at])
        if totals.regression:
            mean, variance = map(round_stably, (totals.mean[at], totals.squares[at] / max(rows, 1)))
            branches.append(BranchStats(branch.rule, rows, mean=mean, variance=variance))
        else:
            branches.append(BranchStats(branch.rule, rows, tuple(map(int, totals.counts[:, at]))))
    profile = replace(
        baseline.profile or Profile(),
        top=counted.top,
        fractional=counted.fractional,
        decades=dict(sorted(counted.decades.items())),
        sketch=dict(sorted(counted.slots.items())),
    )
    counts = tuple(counted.buckets.tolist())
    return replace(
        baseline, counts=counts, missing=counted.missing, branches=tuple(branches), profile=profile
    )


def round_stably(value: float, digits: int = 10) -> float:
    """Round away the digits that depend on the order of the rows. The nudge keeps a value such as
    2.5 off the boundary, where they would decide."""
    return float(f"{value * (1 + 2**0.5 * 10 ** -(digits + 1)):.{digits}g}")


def rounded_range(low: float, high: float, kind: Kind) -> tuple[float, float] | None:
    """Widened to whole days, or to two digits of its width, so as not to give a row's value."""
    if low > high:
        return None
    if kind is Kind.DATETIME:
        return math.floor(low), math.ceil(high)
    if high - low < 1 / HUGE:
        return low + 0, high + 0
    digits = 1 - math.floor(math.log10(high - low))
    least, most, step = round(low, digits), round(high, digits), 10.0**-digits
    return round(least - step * (least > low), digits) + 0, round(
        most + step * (most < high), digits
    ) + 0
