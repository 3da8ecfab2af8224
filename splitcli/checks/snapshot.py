"""Make a baseline from a table."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.checks.baseline import COMMON_SHARE, CROWD, Baseline, Portrait, Side
from splitcli.checks.common_levels import common_levels
from splitcli.checks.counting import recount, steady
from splitcli.checks.repeats import without_repeats
from splitcli.checks.report import require_rows
from splitcli.checks.serials import moves_on
from splitcli.columns import Array, Kind
from splitcli.engine.dataset import Dataset, prepare
from splitcli.engine.features import Feature
from splitcli.engine.inspection import filled_keys, for_each
from splitcli.engine.ranking import CLEARLY_NOT_LUCK, rank
from splitcli.engine.records import Split
from splitcli.engine.rules import Threshold, threshold_between
from splitcli.engine.search import Searcher
from splitcli.engine.survey import MAX_GATHERED_LEVELS, survey
from splitcli.engine.values import Ordered
from splitcli.options import SplitMode, SplitOptions, Task
from splitcli.partitions.base import Partitions, added
from splitcli.table import Columns, Table

QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95, 0.99])
WEAKEST_RULE = 0.02


def make_baseline(table: Table, options: SplitOptions) -> Baseline:
    dataset = prepare(table, options)
    require_rows(table.source, dataset.rows)
    crowd = math.ceil(CROWD * dataset.rows / without_repeats(dataset).blocks.fold(len, added))
    splits, target = _best_splits(dataset, options, crowd), dataset.target
    names = [feature.name for feature in dataset.every_feature]
    parts = table.columns([target.name, *names])
    facts = survey(parts)
    features = [Feature.of(name, facts[name]) for name in (target.name, *names)]
    first, *others = for_each(parts, partial(_outline, parts, crowd), features)
    first = replace(first, moves_on=False)
    if target.task is Task.CLASSIFICATION and features[0].ordered:
        classes = sorted(target.classes)
        first = replace(first, cuts=tuple(map(threshold_between, classes, classes[1:])))
    others = [_with_rule(one, splits.get(one.name), dataset.rows) for one in others]
    first, *columns = recount(parts, [first, *others], target.task, {n: n for n in facts})
    return Baseline(
        first,
        target.task,
        features[0].facts.rows,
        tuple(_without_small_branches(one, crowd) for one in columns),
        tuple(sorted(set(table.names) - set(facts))),
        table.conventions,
        tuple(dataset.notes),
    )


def _best_splits(dataset: Dataset, options: SplitOptions, crowd: int) -> dict[str, Split]:
    """Of the columns that could be searched wherever the table is held."""
    options = replace(options, split=SplitMode.BINARY, min_leaf=crowd)
    splits = rank(Searcher(replace(dataset, hashed=[])), options).features
    too_many = {f.name for f in dataset.features if f.level_count > MAX_GATHERED_LEVELS}
    return {split.feature: split for split in splits if split.feature not in too_many}


def _outline(parts: Partitions[Columns], crowd: int, feature: Feature) -> Portrait:
    if feature.kind is Kind.EMPTY:
        return Portrait(feature.name, feature.kind)
    values = Ordered.of(parts, partial(filled_keys, feature), None)
    portrait = Portrait(feature.name, feature.kind, moves_on(feature, values.distinct))
    if feature.ordered:
        return replace(portrait, cuts=_cuts(feature, values, crowd))
    common = common_levels(parts, feature.name, COMMON_SHARE)
    return replace(portrait, levels=tuple(level for level in common if common[level] >= crowd))


def _cuts(feature: Feature, values: Ordered, crowd: int) -> tuple[Threshold, ...]:
    """Cuts between values, so that no row's own value is stored. A least or greatest value that
    many rows share gets a cut on its outer side too, to notice anything beyond it."""
    rows = feature.facts.present
    bottom, *found, top = values.at_ranks(np.array([0, *(QUANTILES * rows).astype(int), rows - 1]))
    ends = {end for _, _, end in found}
    ends |= {end - count for _, count, end in found if count > rows / 4 or end > rows - crowd}
    inner = np.array(sorted(end for end in ends if crowd <= end <= rows - crowd), int)
    ranks = inner.repeat(2) - np.tile([1, 0], len(inner))
    around = _decoded(feature, [key for key, _, _ in values.at_ranks(ranks)])
    cuts = list(map(threshold_between, around[::2], around[1::2]))
    if feature.kind is Kind.DATETIME:
        return tuple(cuts)
    least, greatest = map(float, _decoded(feature, [bottom[0], top[0]]))
    if bottom[1] >= crowd and abs(least) < 2**52:
        cuts.insert(0, least - 0.5 if least.is_integer() else math.nextafter(least, -math.inf))
    return tuple(cuts + [greatest] * (top[1] >= crowd and abs(greatest) < 2**52))


def _decoded(feature: Feature, keys: list[int]) -> list[Threshold]:
    values: Array = feature.values(np.array(keys, np.uint64))
    return list(values) if feature.kind is Kind.DATETIME else values.tolist()


def _with_rule(portrait: Portrait, split: Split | None, rows: int) -> Portrait:
    if split is None or split.identifier or not split.branches:
        return portrait
    share = min(steady(split.share * split.score / split.gain, 4), 1.0)
    if share < max(WEAKEST_RULE, portrait.moves_on * CLEARLY_NOT_LUCK / rows):
        return portrait
    rules = [branch.rule for branch in split.branches]
    if portrait.kind is Kind.CATEGORICAL:
        common = set(portrait.levels)
        rules = [replace(r, levels=tuple(x for x in r.levels or () if x in common)) for r in rules]
    return replace(portrait, share=share, sides=tuple(Side(rule, 0) for rule in rules))


def _without_small_branches(portrait: Portrait, crowd: int) -> Portrait:
    crowded = all(side.rows >= crowd for side in portrait.sides)
    return portrait if crowded else replace(portrait, share=0.0, sides=())
