"""Read what `Baseline.save` writes. Every released version must load."""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import astuple

from splitcli.checks.baseline.count import HUGE
from splitcli.checks.baseline.model import (
    BASELINE_VERSION,
    SLOTS,
    Baseline,
    BranchStats,
    ColumnBaseline,
    Period,
    Profile,
)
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

Share = Annotated[float, Meta(ge=0, le=1)]


class _Branch(Struct):
    rule: StoredRule
    rows: RowCount
    counts: tuple[Count, ...] = ()
    # Within these limits, the comparison can square them.
    mean: Annotated[float, Meta(gt=-1e101, lt=1e101)] | None = None
    variance: Annotated[float, Meta(ge=0, lt=1e201)] | None = None


class _Profile(Struct, forbid_unknown_fields=True):
    top: Count = 0
    mended: Count = 0
    markers: tuple[str, ...] = ()
    range: tuple[float | str, float | str] | None = None
    infinite: Count = 0
    fractional: Count = 0
    decades: dict[Annotated[str, Meta(pattern=r"^-?\d\d?$")], RowCount] = {}
    sketch: Annotated[str, Meta(pattern=r"^([0-9a-f]{1,4}:[1-9]\d{0,14}( |$))*$")] = ""
    reach: Annotated[int, Meta(ge=0, le=SLOTS)] = 0
    repeats: Count | None = None


class _Period(Struct):
    column: str
    count: RowCount
    rows: RowCount
    fewest_rows: RowCount


class _Column(Struct, forbid_unknown_fields=True):
    name: str
    kind: Kind
    moves_on: bool
    missing: Count
    counts: tuple[Count, ...]
    cuts: tuple[StoredThreshold, ...] = ()
    levels: tuple[str, ...] = ()
    share: Share | None = None
    branches: tuple[_Branch, ...] = ()
    profile: _Profile | None = None
    follows_period: bool = False
    movement: dict[str, Share] = {}


class _Baseline(Struct):
    """Format 1 is format 2 without the fields that have defaults, here and in its columns."""

    task: Task | None
    rows: RowCount
    conventions: Conventions
    ignored: tuple[str, ...]
    target: _Column | None
    columns: list[_Column]
    repeats: Count | None = None
    copies: RowCount = 1
    period: _Period | None = None
    movement: dict[str, Share] = {}


def load_baseline(path: PathLike) -> Baseline:
    remedy = "Make one with: splitcli baseline FILE --output BASELINE.json"
    return load_stored(
        path, _Baseline, _baseline, noun="baseline", version=BASELINE_VERSION, remedy=remedy
    )


def _baseline(stored: _Baseline) -> Baseline:
    target, classes, period = None, 0, stored.period
    require((stored.target is None) == (stored.task is None), "its task is wrong")
    if stored.target:
        target, has_classes = (
            _column(stored.target, stored.rows, 0),
            stored.task is Task.CLASSIFICATION,
        )
        require(target.kind in (Kind.NUMERIC, Kind.CATEGORICAL), "its target has the wrong kind")
        require(has_classes or not target.has_levels, "its task is wrong")
        classes = len(target.counts) if has_classes else 0
    columns = tuple(_column(column, stored.rows, classes) for column in stored.columns)
    require(
        all(c.kind is Kind.CATEGORICAL or not c.levels for c in columns),
        "a column cannot have levels",
    )
    require((stored.repeats or 0) < stored.rows, "it has too many repeats")
    baseline = Baseline(
        target,
        stored.task,
        stored.rows,
        columns,
        stored.ignored,
        stored.conventions,
        period=None if period is None else Period(*astuple(period)),
        repeats=stored.repeats,
        copies=stored.copies,
        movement=stored.movement,
    )
    names = {column.name for column in baseline.all_columns}
    require(
        columns and len(names) == len(baseline.all_columns), "its columns are absent or repeated"
    )
    return baseline


def _profile(stored: _Profile, column: _Column) -> Profile:
    fault, filled, known = f"the profile of {column.name} is wrong", sum(column.counts), None
    if stored.range:
        ends = [load_threshold(end, column.kind) for end in stored.range]
        low, high = (
            float(e.astype("datetime64[D]").astype(int) if isinstance(e, np.datetime64) else e)
            for e in ends
        )
        require(-2 * HUGE < low <= high < 2 * HUGE, fault)
        known = low, high
    pairs = (pair.split(":") for pair in stored.sketch.split())
    sketch = {int(slot, 16): int(rows) for slot, rows in pairs}
    counts = (
        stored.top,
        stored.infinite,
        stored.fractional,
        sum(sketch.values()),
        stored.repeats or 0,
    )
    require(max(counts) <= filled and stored.mended <= filled + column.missing, fault)
    require(all(slot < stored.reach for slot in sketch), fault)
    decades = {int(power): rows for power, rows in stored.decades.items()}
    return Profile(
        stored.top,
        stored.mended,
        stored.markers,
        known,
        stored.infinite,
        stored.fractional,
        decades,
        sketch,
        stored.reach,
        stored.repeats,
    )


def _column(stored: _Column, rows: int, classes: int) -> ColumnBaseline:
    name, kind = stored.name, stored.kind
    cuts: list[Any] = [load_threshold(cut, kind) for cut in stored.cuts]
    require(cuts == sorted(cuts), f"the cuts of {name} are out of order")
    require(not (cuts and stored.levels), f"column {name} cannot have levels")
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
        profile=None if stored.profile is None else _profile(stored.profile, stored),
        follows_period=stored.follows_period,
        movement=stored.movement,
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
