"""Make a baseline from a table."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.checks.baseline import Baseline, Portrait, Side
from splitcli.checks.counting import recount, steady
from splitcli.checks.serials import moves_on
from splitcli.columns import Array, Kind
from splitcli.engine.dataset import prepare
from splitcli.engine.features import Feature
from splitcli.engine.inspection import filled_keys, for_each
from splitcli.engine.ranking import CLEARLY_NOT_LUCK, rank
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
    portraits = [
        _with_rule(portrait, splits.get(portrait.name), dataset.rows) for portrait in portraits
    ]
    outline = _outline(parts, features[0], is_target=True)
    if task is Task.CLASSIFICATION and features[0].ordered:
        classes = sorted(target.classes)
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


def _outline(parts: Partitions[Columns], feature: Feature, is_target: bool = False) -> Portrait:
    portrait = Portrait(feature.name, feature.kind)
    if feature.kind is Kind.EMPTY:
        return portrait
    values = Ordered.of(parts, partial(filled_keys, feature), None)
    moving = feature.hashed or (moves_on(feature, values.distinct) and not is_target)
    if feature.ordered or moving:
        cuts = _quartiles(feature, values) if feature.ordered else ()
        return replace(portrait, moves_on=moving, cuts=cuts)
    crowded = values.ranges.fold(_common, joined)
    common = sorted(crowded)[:MOST_LEVELS]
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
    return tuple(cuts + [greatest] * bool(top[1] >= CROWD and greatest not in (-np.inf, np.inf)))


def _decoded(feature: Feature, keys: list[int]) -> list[Threshold]:
    values: Array = feature.values(np.array(keys, np.uint64))
    return list(values) if feature.kind is Kind.DATETIME else values.tolist()


def _with_rule(portrait: Portrait, split: Split | None, rows: int) -> Portrait:
    if split is None or split.identifier or not split.branches:
        return portrait
    share = steady(split.share * split.score / split.gain, 4)
    if portrait.moves_on and share * rows < CLEARLY_NOT_LUCK:
        return portrait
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
