"""Make a baseline from a table."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.analysis.ranking import rank
from splitcli.checks.baseline.count import Tally, round_stably, rounded_range, tally, with_counts
from splitcli.checks.baseline.model import (
    COMMON_SHARE,
    MIN_GROUP_ROWS,
    SLOTS,
    Baseline,
    BranchStats,
    ColumnBaseline,
    Profile,
    markers_in,
)
from splitcli.checks.baseline.periods import with_movement
from splitcli.checks.baseline.repeats import Repeats
from splitcli.checks.report import require_rows
from splitcli.checks.serials import moves_on
from splitcli.criteria.base import Task
from splitcli.dataset.dataset import Dataset
from splitcli.dataset.features import Feature, filled_keys, for_each, is_identifier
from splitcli.dataset.preparing import feature_names, prepare
from splitcli.errors import SplitError
from splitcli.options import SplitMode, SplitOptions
from splitcli.partitions.base import Partitions
from splitcli.results.split import Split
from splitcli.search.splitter import Splitter
from splitcli.table.columns import Kind
from splitcli.table.conventions import NOTHING_MENDED
from splitcli.table.rules import Threshold, threshold_between
from splitcli.table.summary import MAX_GATHERED_LEVELS, ColumnSummary, summarise_columns
from splitcli.table.table import Columns, Table
from splitcli.table.value_counts import ValueCounts, common_levels

QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95, 0.99])
WEAKEST_RULE = 0.02
# A rule that luck made would seem to weaken, so it must beat this over all the columns.
RULE_CHANCE = 0.002
MOST_SLOTS = 512
KEY_REPEATS = 0.01
MOST_GROUP_ROWS = 200


def make_baseline(
    table: Table, options: SplitOptions, period: str | None = None, most_slots: int = MOST_SLOTS
) -> Baseline:
    dataset = None if options.target is None else prepare(table, options)
    if dataset is None and (options.task or options.criterion):
        raise SplitError("--task and --criterion are about a target. Give --target, or drop them.")
    targets = [dataset.target.name] if dataset else []
    period = None if period is None else table.find(period)
    if period in targets:
        raise SplitError("--period and --target name the same column. Change one.")
    names = [*targets, *sorted({*feature_names(table, options, targets), *filter(None, [period])})]
    parts = table.columns(names)
    summary = summarise_columns(parts)
    rows = summary[names[0]].rows
    require_rows(table.source, dataset.rows if dataset else rows)
    repeats = Repeats.of(parts, summary)
    min_rows = _least_group(repeats, parts, summary)
    features = [Feature.of(name, summary[name]) for name in names]
    columns = for_each(parts, partial(_with_buckets, parts, min_rows, summary, period), features)
    task = dataset.target.task if dataset else None
    if dataset:
        splits = _best_splits(dataset, options, min_rows)
        columns[0] = _as_target(columns[0], dataset, parts, min_rows)
        columns[1:] = [_with_rule(one, splits.get(one.name), len(splits)) for one in columns[1:]]
    columns = [
        _without_small_branches(_profiled(column, counted, table, most_slots), min_rows)
        for column, counted in zip(columns, tally(parts, columns, task), strict=True)
    ]
    baseline = Baseline(
        columns[0] if dataset else None,
        task,
        rows,
        tuple(columns[len(targets) :]),
        tuple(sorted(set(table.names) - set(summary))),
        table.conventions,
        dataset.notes if dataset else (),
        repeats=repeats.extra,
        copies=repeats.copies if repeats.distinct > 1 else 1,
    )
    return baseline if period is None else with_movement(baseline, period, parts, summary)


def _least_group(
    repeats: Repeats, parts: Partitions[Columns], summary: dict[str, ColumnSummary]
) -> int:
    """Copies of a row identify it no less, so a table with repeats needs larger groups; unless
    rows repeat because there are few to choose from, and no column comes near to naming them."""
    if not repeats.extra or repeats.distinct < MIN_GROUP_ROWS:
        return MIN_GROUP_ROWS
    values = (Repeats.of(parts, {name: about}).distinct for name, about in summary.items())
    if any(is_identifier(count, repeats.distinct) for count in values):
        return min(
            math.ceil(MIN_GROUP_ROWS * repeats.rows / repeats.distinct),
            max(MOST_GROUP_ROWS, MIN_GROUP_ROWS * repeats.copies),
        )
    return MIN_GROUP_ROWS * repeats.copies


def _as_target(
    column: ColumnBaseline, dataset: Dataset, parts: Partitions[Columns], min_rows: int
) -> ColumnBaseline:
    """Every class with enough rows is listed, however small its share."""
    if dataset.target.task is Task.REGRESSION:
        return replace(column, moves_on=False, profile=Profile())
    rows = common_levels(parts, column.name, 0)
    levels = tuple(level for level in rows if rows[level] >= min_rows)
    cuts = () if levels else column.cuts
    return replace(column, moves_on=False, cuts=cuts, levels=levels, profile=Profile(reach=SLOTS))


def _profiled(
    column: ColumnBaseline, counted: Tally, table: Table, most_slots: int
) -> ColumnBaseline:
    column = with_counts(column, counted)
    assert column.profile is not None
    sketch, reach = list(column.profile.sketch.items()), column.profile.reach
    profile = replace(
        column.profile,
        mended=min(
            table.mended_cells(column.rows).get(column.name, NOTHING_MENDED).rows, column.rows
        ),
        markers=tuple(markers_in(table, column.name)),
        range=rounded_range(counted.low, counted.high, column.kind),
        infinite=counted.infinite,
        sketch=dict(sketch[:most_slots]),
        reach=sketch[most_slots][0] if sketch[most_slots:] else reach,
    )
    return replace(column, profile=profile)


def _best_splits(dataset: Dataset, options: SplitOptions, min_rows: int) -> dict[str, Split]:
    """Of the columns that could be searched wherever the table is held."""
    options = replace(options, split=SplitMode.BINARY, min_leaf=min_rows)
    splits = rank(Splitter(replace(dataset, hashed=[])), options).features
    too_many = {f.name for f in dataset.features if f.level_count > MAX_GATHERED_LEVELS}
    return {split.feature: split for split in splits if split.feature not in too_many}


def _with_buckets(
    parts: Partitions[Columns],
    min_rows: int,
    summary: dict[str, ColumnSummary],
    period: str | None,
    feature: Feature,
) -> ColumnBaseline:
    name, rows = feature.name, feature.summary.present
    if feature.kind is Kind.EMPTY:
        return ColumnBaseline(name, feature.kind, profile=Profile())
    values = ValueCounts.of(parts, partial(filled_keys, feature), None)
    moving, repeats = moves_on(feature, values.distinct), rows - values.distinct
    if moving and period and repeats:
        repeats = Repeats.of(parts, {n: summary[n] for n in (name, period)}, name).extra
    is_key = moving and repeats <= KEY_REPEATS * rows
    sketched = not (feature.ordered or values.distinct >= (1 - KEY_REPEATS) * rows)
    profile = Profile(reach=SLOTS * sketched, repeats=repeats if is_key else None)
    column = ColumnBaseline(name, feature.kind, moving, profile=profile)
    if feature.ordered:
        return replace(column, cuts=_cuts(feature, values, min_rows))
    common = common_levels(parts, feature.name, COMMON_SHARE)
    return replace(column, levels=tuple(level for level in common if common[level] >= min_rows))


def _cuts(feature: Feature, values: ValueCounts, min_rows: int) -> tuple[Threshold, ...]:
    """Cuts between values, so that no row's own value is stored."""
    rows = feature.summary.present
    found = values.at_ranks((QUANTILES * rows).astype(int))
    ends = {end for _, _, end in found}
    ends |= {end - count for _, count, end in found if count > rows / 4 or end > rows - min_rows}
    inner = np.array(sorted(end for end in ends if min_rows <= end <= rows - min_rows), int)
    ranks = inner.repeat(2) - np.tile([1, 0], len(inner))
    around = feature.thresholds(np.array([key for key, _, _ in values.at_ranks(ranks)], np.uint64))
    return tuple(map(threshold_between, around[::2], around[1::2]))


def _with_rule(column: ColumnBaseline, split: Split | None, compared: int) -> ColumnBaseline:
    if split is None or split.identifier or not split.branches:
        return column
    share = min(round_stably(split.corrected_share, 4), 1.0)
    if share < WEAKEST_RULE or split.chance is None or split.chance * compared >= RULE_CHANCE:
        return column
    rules = [branch.rule for branch in split.branches]
    if column.kind is Kind.CATEGORICAL:
        common = set(column.levels)
        rules = [replace(r, levels=tuple(x for x in r.levels or () if x in common)) for r in rules]
    return replace(column, share=share, branches=tuple(BranchStats(rule, 0) for rule in rules))


def _without_small_branches(column: ColumnBaseline, min_rows: int) -> ColumnBaseline:
    large_enough = all(branch.rows >= min_rows for branch in column.branches)
    return column if large_enough else column.without_rule()
