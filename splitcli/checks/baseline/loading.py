"""Read what `Baseline.save` writes. Every released version must load."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from splitcli.checks.baseline.model import BASELINE_VERSION, Baseline, BranchStats, ColumnBaseline
from splitcli.criteria.base import Task
from splitcli.results.loading import (
    Count,
    RowCount,
    StoredRule,
    StoredThreshold,
    load_stored,
    load_threshold,
    require,
)
from splitcli.table.columns import Kind
from splitcli.table.conventions import Conventions
from splitcli.util.files import PathLike


class _Branch(Struct):
    rule: StoredRule
    rows: RowCount
    counts: tuple[Count, ...] = ()
    # Within these limits, the comparison can square them.
    mean: Annotated[float, Meta(gt=-1e101, lt=1e101)] | None = None
    variance: Annotated[float, Meta(ge=0, lt=1e201)] | None = None


class _Column(Struct, forbid_unknown_fields=True):
    name: str
    kind: Kind
    moves_on: bool
    missing: Count
    counts: tuple[Count, ...]
    cuts: tuple[StoredThreshold, ...] = ()
    levels: tuple[str, ...] = ()
    share: Annotated[float, Meta(ge=0, le=1)] | None = None
    branches: tuple[_Branch, ...] = ()


class _Baseline(Struct):
    task: Task
    rows: RowCount
    conventions: Conventions
    ignored: tuple[str, ...]
    target: _Column
    columns: list[_Column]


def load_baseline(path: PathLike) -> Baseline:
    remedy = "Make one with: splitcli baseline FILE --target COL --output BASELINE.json"
    return load_stored(
        path, _Baseline, _baseline, noun="baseline", version=BASELINE_VERSION, remedy=remedy
    )


def _baseline(stored: _Baseline) -> Baseline:
    target, has_classes = _column(stored.target, stored.rows, 0), stored.task is Task.CLASSIFICATION
    require(target.kind in (Kind.NUMERIC, Kind.CATEGORICAL), "its target has the wrong kind")
    require(has_classes or target.kind is Kind.NUMERIC, "its task is wrong")
    classes = len(target.counts) if has_classes else 0
    columns = tuple(_column(column, stored.rows, classes) for column in stored.columns)
    names = {column.name for column in (target, *columns)}
    require(len(names) == len(columns) + 1 > 1, "its columns are absent or repeated")
    return Baseline(target, stored.task, stored.rows, columns, stored.ignored, stored.conventions)


def _column(stored: _Column, rows: int, classes: int) -> ColumnBaseline:
    name, kind = stored.name, stored.kind
    cuts: list[Any] = [load_threshold(cut, kind) for cut in stored.cuts]
    require(cuts == sorted(cuts), f"the cuts of {name} are out of order")
    require(kind is Kind.CATEGORICAL or not stored.levels, f"column {name} cannot have levels")
    require(len(stored.branches) == 2 * (stored.share is not None), f"the rule of {name} is wrong")
    column = ColumnBaseline(
        name,
        kind,
        moves_on=stored.moves_on,
        cuts=tuple(cuts),
        levels=stored.levels,
        missing=stored.missing,
        counts=stored.counts,
        share=stored.share or 0.0,
        branches=tuple(_branch(branch, stored, rows, classes) for branch in stored.branches),
    )
    adds_up = len(column.counts) == len(column.buckets) and column.rows == rows
    require(adds_up, f"the counts of {name} do not add up")
    return column


def _branch(stored: _Branch, column: _Column, rows: int, classes: int) -> BranchStats:
    rule, place = stored.rule.on(column.name, column.kind), f"a branch of {column.name}"
    require(1 < stored.rows <= rows, f"{place} has the wrong number of rows")
    if classes:
        adds_up = len(stored.counts) == classes and sum(stored.counts) == stored.rows
        require(adds_up, f"the counts in {place} do not add up")
        return BranchStats(rule, stored.rows, counts=stored.counts)
    require(None not in (stored.mean, stored.variance), f"{place} lacks its mean or variance")
    return BranchStats(rule, stored.rows, mean=stored.mean, variance=stored.variance)
