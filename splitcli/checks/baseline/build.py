"""Make a baseline from a table."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.analysis.ranking import rank
from splitcli.checks.baseline.count import recount, round_stably
from splitcli.checks.baseline.model import (
    COMMON_SHARE,
    MIN_GROUP_ROWS,
    Baseline,
    BranchStats,
    ColumnBaseline,
)
from splitcli.checks.leakage.deduplicate import without_repeats
from splitcli.checks.report import require_rows
from splitcli.checks.serials import moves_on
from splitcli.criteria.base import Task
from splitcli.dataset.dataset import Dataset, prepare
from splitcli.dataset.features import Feature, filled_keys, for_each
from splitcli.options import SplitMode, SplitOptions
from splitcli.partitions.base import Partitions, added
from splitcli.results.split import Split
from splitcli.search.splitter import Splitter
from splitcli.table.columns import Kind
from splitcli.table.rules import Threshold, threshold_between
from splitcli.table.summary import MAX_GATHERED_LEVELS, summarise_columns
from splitcli.table.table import Columns, Table
from splitcli.table.value_counts import ValueCounts, common_levels

QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95, 0.99])
WEAKEST_RULE = 0.02


def make_baseline(table: Table, options: SplitOptions) -> Baseline:
    dataset = prepare(table, options)
    require_rows(table.source, dataset.rows)
    # Copies of a row identify it no less, so a table with repeats needs larger groups.
    distinct = without_repeats(dataset).coded_rows.fold(len, added)
    min_rows = math.ceil(MIN_GROUP_ROWS * dataset.rows / distinct)
    splits, target = _best_splits(dataset, options, min_rows), dataset.target
    names = [feature.name for feature in dataset.all_features]
    parts = table.columns([target.name, *names])
    summary = summarise_columns(parts)
    features = [Feature.of(name, summary[name]) for name in (target.name, *names)]
    first, *others = for_each(parts, partial(_with_buckets, parts, min_rows), features)
    first = replace(first, moves_on=False)
    if target.task is Task.CLASSIFICATION and features[0].ordered:
        classes = sorted(target.classes)
        first = replace(first, cuts=tuple(map(threshold_between, classes, classes[1:])))
    others = [_with_rule(one, splits.get(one.name)) for one in others]
    first, *columns = recount(parts, [first, *others], target.task, {n: n for n in summary})
    return Baseline(
        first,
        target.task,
        features[0].summary.rows,
        tuple(_without_small_branches(one, min_rows) for one in columns),
        tuple(sorted(set(table.names) - set(summary))),
        table.conventions,
        dataset.notes,
    )


def _best_splits(dataset: Dataset, options: SplitOptions, min_rows: int) -> dict[str, Split]:
    """Of the columns that could be searched wherever the table is held."""
    options = replace(options, split=SplitMode.BINARY, min_leaf=min_rows)
    splits = rank(Splitter(replace(dataset, hashed=[])), options).features
    too_many = {f.name for f in dataset.features if f.level_count > MAX_GATHERED_LEVELS}
    return {split.feature: split for split in splits if split.feature not in too_many}


def _with_buckets(parts: Partitions[Columns], min_rows: int, feature: Feature) -> ColumnBaseline:
    if feature.kind is Kind.EMPTY:
        return ColumnBaseline(feature.name, feature.kind)
    values = ValueCounts.of(parts, partial(filled_keys, feature), None)
    column = ColumnBaseline(feature.name, feature.kind, moves_on(feature, values.distinct))
    if feature.ordered:
        return replace(column, cuts=_cuts(feature, values, min_rows))
    common = common_levels(parts, feature.name, COMMON_SHARE)
    return replace(column, levels=tuple(level for level in common if common[level] >= min_rows))


def _cuts(feature: Feature, values: ValueCounts, min_rows: int) -> tuple[Threshold, ...]:
    """Cuts between values, so that no row's own value is stored. A least or greatest value that
    many rows share gets a cut on its outer side too, to notice anything beyond it."""
    rows = feature.summary.present
    bottom, *found, top = values.at_ranks(np.array([0, *(QUANTILES * rows).astype(int), rows - 1]))
    ends = {end for _, _, end in found}
    ends |= {end - count for _, count, end in found if count > rows / 4 or end > rows - min_rows}
    inner = np.array(sorted(end for end in ends if min_rows <= end <= rows - min_rows), int)
    ranks = inner.repeat(2) - np.tile([1, 0], len(inner))
    around = feature.thresholds(np.array([key for key, _, _ in values.at_ranks(ranks)], np.uint64))
    cuts = list(map(threshold_between, around[::2], around[1::2]))
    if feature.kind is Kind.DATETIME:
        return tuple(cuts)
    least, greatest = map(float, feature.thresholds(np.array([bottom[0], top[0]], np.uint64)))
    if bottom[1] >= min_rows and abs(least) < 2**52:
        cuts.insert(0, least - 0.5 if least.is_integer() else math.nextafter(least, -math.inf))
    return tuple(cuts + [greatest] * (top[1] >= min_rows and abs(greatest) < 2**52))


def _with_rule(column: ColumnBaseline, split: Split | None) -> ColumnBaseline:
    if split is None or split.identifier or not split.branches:
        return column
    share = min(round_stably(split.corrected_share, 4), 1.0)
    if share < WEAKEST_RULE or split.significant is False:
        return column
    rules = [branch.rule for branch in split.branches]
    if column.kind is Kind.CATEGORICAL:
        common = set(column.levels)
        rules = [replace(r, levels=tuple(x for x in r.levels or () if x in common)) for r in rules]
    return replace(column, share=share, branches=tuple(BranchStats(rule, 0) for rule in rules))


def _without_small_branches(column: ColumnBaseline, min_rows: int) -> ColumnBaseline:
    large_enough = all(branch.rows >= min_rows for branch in column.branches)
    return column if large_enough else replace(column, share=0.0, branches=())
