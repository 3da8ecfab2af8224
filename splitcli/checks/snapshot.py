"""Make a baseline from a table."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.checks.baseline import Baseline, Portrait, Side
from splitcli.checks.counting import recount, steady
from splitcli.columns import Array, Kind
from splitcli.engine.dataset import prepare
from splitcli.engine.features import Feature, is_identifier
from splitcli.engine.inspection import filled_keys, for_each
from splitcli.engine.ranking import rank
from splitcli.engine.records import Split
from splitcli.engine.rules import Threshold, threshold_between
from splitcli.engine.search import Searcher
from splitcli.engine.survey import survey
from splitcli.engine.values import Ordered, Values
from splitcli.errors import SplitError
from splitcli.options import SplitMode, SplitOptions, Task
from splitcli.partitions.base import Partitions, joined
from splitcli.table import Columns, Table
from splitcli.words import counted

FEWEST_ROWS = 10
# Nothing is stored of a level, or of a branch, with fewer rows than this.
CROWD = 10
MOST_LEVELS = 50
WEAKEST_RULE = 0.02
# Seconds and milliseconds since 1970, from 2001 to 2039.
_EPOCH_RANGES = ((1e9, 2.2e9), (1e12, 2.2e12))


def require_rows(source: str, rows: int) -> None:
    if rows < FEWEST_ROWS:
        raise SplitError(
            f"{source} has {counted(rows, 'usable row')}, and a verdict needs {FEWEST_ROWS}. "
            "Give it more."
        )


def make_baseline(table: Table, options: SplitOptions) -> Baseline:
    dataset = prepare(table, options)
    require_rows(table.source, dataset.rows)
    names = sorted(f.name for f in (*dataset.features, *dataset.hashed, *dataset.empty))
    target, task = dataset.target, dataset.target.task
    ranking = rank(
        Searcher(replace(dataset, hashed=[])),
        replace(options, split=SplitMode.BINARY, min_leaf=CROWD),
    )
    splits = {split.feature: split for split in ranking.features}
    parts = table.columns([target.name, *names])
    features = [Feature.of(name, facts) for name, facts in survey(parts).items()]
    features.sort(key=lambda feature: (feature.name != target.name, feature.name))
    portraits = for_each(parts, partial(_outline, parts), features[1:])
    portraits = [_with_rule(portrait, splits.get(portrait.name)) for portrait in portraits]
    outline = _outline(parts, features[0], is_target=True)
    if task is Task.CLASSIFICATION and features[0].ordered:
        classes = sorted(target.classes)  # type: ignore[type-var]
        outline = replace(outline, cuts=tuple(map(threshold_between, classes, classes[1:])))
    same = {name: name for name in (target.name, *names)}
    first, *columns = recount(parts, [outline, *portraits], task, same)
    return Baseline(
        first,
        task,
        features[0].facts.rows,
        tuple(map(_without_small_branches, columns)),
        tuple(sorted(set(table.names) - set(same))),
        table.markers,
        tuple(dataset.notes),
    )


def moves_on(feature: Feature, values: Ordered) -> bool:
    """Whether the next table will, by its nature, have other values."""
    rows, extremes = feature.facts.present, feature.facts.extremes
    if extremes is None:
        return feature.kind is Kind.CATEGORICAL and is_identifier(values.distinct, rows)
    if feature.kind is Kind.DATETIME:
        return True
    low, high = extremes.tolist()
    if any(start <= low and high < stop for start, stop in _EPOCH_RANGES):
        return True
    # Measurements this closely packed would have repeated.
    whole = all(float(end).is_integer() for end in (low, high))
    return whole and values.distinct == rows <= high - low + 1 < rows**2 / 8


def _outline(parts: Partitions[Columns], feature: Feature, is_target: bool = False) -> Portrait:
    portrait = Portrait(feature.name, feature.kind)
    if feature.kind is Kind.EMPTY:
        return portrait
    values = Ordered.of(parts, partial(filled_keys, feature), None)
    if feature.hashed or (moves_on(feature, values) and not is_target):
        return replace(portrait, moves_on=True)
    if feature.ordered:
        return replace(portrait, cuts=_quartiles(feature, values))
    common = sorted(values.ranges.fold(_common, joined))[:MOST_LEVELS]
    return replace(
        portrait, levels=tuple(sorted(feature.levels[code].as_py() for _, code in common))
    )


def _common(values: Values) -> list[tuple[int, int]]:
    crowded = values.take(np.flatnonzero(values.counts >= CROWD))
    return sorted(zip((-crowded.counts).tolist(), crowded.keys.tolist(), strict=True))[:MOST_LEVELS]


def _quartiles(feature: Feature, values: Ordered) -> tuple[Threshold, ...]:
    """Cuts between values, so that no row's own value is stored. A greatest value that many rows
    share is a cut too, to notice anything beyond it."""
    rows = feature.facts.present
    if rows < CROWD:
        return ()
    *quartiles, top = values.at_ranks(np.array([rows // 4, rows // 2, rows * 3 // 4, rows - 1]))
    # Where a quartile is the greatest value, cut below it.
    ends = {end if end < rows else end - count for _, count, end in quartiles}
    ends |= {end - count for _, count, end in quartiles[:1] if count > rows / 4}
    ranks = np.array(sorted(ends - {0}), int).repeat(2) - np.tile([1, 0], len(ends - {0}))
    around = _decoded(feature, [key for key, _, _ in values.at_ranks(ranks)])
    cuts = list(map(threshold_between, around[::2], around[1::2]))
    (greatest,) = _decoded(feature, [top[0]])
    return tuple(cuts + [greatest] * bool(top[1] >= CROWD and np.isfinite(float(greatest))))


def _decoded(feature: Feature, keys: list[int]) -> list[Threshold]:
    values: Array = feature.values(np.array(keys, np.uint64))
    return values.tolist()


def _with_rule(portrait: Portrait, split: Split | None) -> Portrait:
    if portrait.moves_on or split is None or not split.branches:
        return portrait
    share = steady(split.share * split.score / split.gain, 4)
    rules = [branch.rule for branch in split.branches]
    if portrait.kind is Kind.CATEGORICAL:
        common = set(portrait.levels)
        rules = [replace(r, levels=tuple(x for x in r.levels or () if x in common)) for r in rules]
    sides = tuple(Side(rule, 0) for rule in rules)
    return (
        replace(portrait, share=min(share, 1.0), sides=sides) if share >= WEAKEST_RULE else portrait
    )


def _without_small_branches(portrait: Portrait) -> Portrait:
    crowded = all(side.rows >= CROWD for side in portrait.sides)
    return portrait if crowded else replace(portrait, share=0.0, sides=())
