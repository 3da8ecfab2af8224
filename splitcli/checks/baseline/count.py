"""Run a table through a baseline's buckets and rules. Old and new tables are counted alike."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from splitcli.checks.baseline.model import BranchStats, ColumnBaseline
from splitcli.criteria.base import Task
from splitcli.partitions.base import Partitions, added, merge_each
from splitcli.stats.node_stats import NodeStats
from splitcli.table.columns import Column, Kind
from splitcli.table.rules import Rule
from splitcli.table.table import Columns
from splitcli.util.arrays import Array

_ELSEWHERE = 2


@dataclass(frozen=True)
class _Counted:
    counts: Array  # by bucket, then missing
    sides: NodeStats | None

    @staticmethod
    def merge(parts: list[_Counted]) -> _Counted:
        sides = [part.sides for part in parts if part.sides is not None]
        return _Counted(
            added([part.counts for part in parts]), NodeStats.merge(sides) if sides else None
        )


def recount(
    parts: Partitions[Columns], portraits: list[ColumnBaseline], task: Task, names: dict[str, str]
) -> list[ColumnBaseline]:
    """The first portrait is the target's. `names` are the columns' names in this table."""
    count = partial(_count, portraits, task, names)
    return list(map(_redrawn, portraits, parts.fold(count, partial(merge_each, _Counted.merge))))


def _count(
    portraits: list[ColumnBaseline], task: Task, names: dict[str, str], columns: Columns
) -> list[_Counted]:
    own = [columns[names[portrait.name]] for portrait in portraits]
    own = [
        c.as_levels() if p.kind is Kind.CATEGORICAL else c
        for p, c in zip(portraits, own, strict=True)
    ]
    known = np.flatnonzero(~own[0].missing)
    classes = len(portraits[0].buckets) if task is Task.CLASSIFICATION else 0
    target = _buckets(portraits[0], own[0]) if classes else own[0].values.astype(float)
    counted = []
    for portrait, column in zip(portraits, own, strict=True):
        counts = np.bincount(_buckets(portrait, column), minlength=len(portrait.buckets) + 1)
        sides = None
        if portrait.sides:
            left, right = (side.rule.select(column, known) for side in portrait.sides)
            branch = np.where(left, 0, np.where(right, 1, _ELSEWHERE))
            sides = NodeStats.of(branch, _ELSEWHERE + 1, target[known], None, classes)
        counted.append(_Counted(counts, sides))
    return counted


def _buckets(portrait: ColumnBaseline, column: Column) -> Array:
    """Each row's bucket; missing rows come after the last."""
    bucket = np.zeros(len(column), np.intp)
    for cut in portrait.cuts:
        bucket += Rule(portrait.name, above=cut).select(column)
    if portrait.levels:
        places = {level: at for at, level in enumerate(portrait.levels)}
        table = [places.get(level, len(places)) for level in column.level_names]
        bucket = np.array([*table, 0])[column.values]
    return np.where(column.missing, len(portrait.buckets), bucket)


def _redrawn(portrait: ColumnBaseline, counted: _Counted) -> ColumnBaseline:
    *counts, missing = counted.counts.tolist()
    sides = []
    for at, side in enumerate(portrait.sides):
        assert counted.sides is not None
        totals, rows = counted.sides, int(counted.sides.rows[at])
        if totals.regression:
            moments = totals.mean[at], totals.squares[at] / max(rows, 1)
            sides.append(BranchStats(side.rule, rows, (), *map(round_stably, moments)))
        else:
            sides.append(BranchStats(side.rule, rows, tuple(map(int, totals.counts[:, at]))))
    return replace(portrait, counts=tuple(counts), missing=missing, sides=tuple(sides))


def round_stably(value: float, digits: int = 10) -> float:
    """Round away the digits that depend on the order of the rows. The nudge keeps a value such as
    2.5 off the boundary, where they would decide."""
    return float(f"{value * (1 + 2**0.5 * 10 ** -(digits + 1)):.{digits}g}")
