"""Run a table through a baseline's buckets and rules. Old and new tables are counted alike."""

from __future__ import annotations

from dataclasses import replace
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
from splitcli.util.structs import struct

_ELSEWHERE = 2


@struct
class _Counted:
    counts: Array  # by bucket, then missing
    branches: NodeStats | None

    @staticmethod
    def merge(parts: list[_Counted]) -> _Counted:
        branches = [part.branches for part in parts if part.branches is not None]
        counts = added([part.counts for part in parts])
        return _Counted(counts, NodeStats.merge(branches) if branches else None)


def recount(
    parts: Partitions[Columns], baselines: list[ColumnBaseline], task: Task, names: dict[str, str]
) -> list[ColumnBaseline]:
    """The first is the target's. `names` are the columns' names in this table."""
    count, merge = partial(_count, baselines, task, names), partial(merge_each, _Counted.merge)
    return list(map(_with_counts, baselines, parts.fold(count, merge)))


def _count(
    baselines: list[ColumnBaseline], task: Task, names: dict[str, str], columns: Columns
) -> list[_Counted]:
    found = ((columns[names[baseline.name]], baseline.kind) for baseline in baselines)
    own = [column.as_levels() if kind is Kind.CATEGORICAL else column for column, kind in found]
    known = np.flatnonzero(~own[0].missing)
    classes = len(baselines[0].buckets) if task is Task.CLASSIFICATION else 0
    target = _buckets(baselines[0], own[0]) if classes else own[0].values.astype(float)
    counted = []
    for baseline, column in zip(baselines, own, strict=True):
        counts = np.bincount(_buckets(baseline, column), minlength=len(baseline.buckets) + 1)
        branches = None
        if baseline.branches:
            left, right = (branch.rule.select(column, known) for branch in baseline.branches)
            branch_of_row = np.where(left, 0, np.where(right, 1, _ELSEWHERE))
            branches = NodeStats.of(branch_of_row, _ELSEWHERE + 1, target[known], None, classes)
        counted.append(_Counted(counts, branches))
    return counted


def _buckets(baseline: ColumnBaseline, column: Column) -> Array:
    """Each row's bucket; missing rows come after the last."""
    bucket = np.zeros(len(column), np.intp)
    for cut in baseline.cuts:
        bucket += Rule(baseline.name, above=cut).select(column)
    if baseline.levels:
        places = {level: at for at, level in enumerate(baseline.levels)}
        table = [places.get(level, len(places)) for level in column.level_names]
        bucket = np.array([*table, 0])[column.values]
    return np.where(column.missing, len(baseline.buckets), bucket)


def _with_counts(baseline: ColumnBaseline, counted: _Counted) -> ColumnBaseline:
    *counts, missing = counted.counts.tolist()
    branches = []
    for at, branch in enumerate(baseline.branches):
        assert counted.branches is not None
        totals, rows = counted.branches, int(counted.branches.rows[at])
        if totals.regression:
            mean, variance = map(round_stably, (totals.mean[at], totals.squares[at] / max(rows, 1)))
            branches.append(BranchStats(branch.rule, rows, mean=mean, variance=variance))
        else:
            branches.append(BranchStats(branch.rule, rows, tuple(map(int, totals.counts[:, at]))))
    return replace(baseline, counts=tuple(counts), missing=missing, branches=tuple(branches))


def round_stably(value: float, digits: int = 10) -> float:
    """Round away the digits that depend on the order of the rows. The nudge keeps a value such as
    2.5 off the boundary, where they would decide."""
    return float(f"{value * (1 + 2**0.5 * 10 ** -(digits + 1)):.{digits}g}")
