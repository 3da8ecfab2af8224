"""The best groups of levels."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import numpy as np

from splitcli.binning.intervals import EXACT_CELLS, best_intervals
from splitcli.binning.objective import Objective
from splitcli.search.categorical.groupings import EXHAUSTIVE_LEVELS, LEADING_CLASSES, subset_sums
from splitcli.search.categorical.level_sums import (
    LevelSums,
    blocks,
    chosen_parts,
    dense,
    group_sums,
    over_classes,
)
from splitcli.stats.fixed_point import Stats
from splitcli.stats.ties import TIE
from splitcli.util.arrays import Array
from splitcli.util.segments import Segments

HEURISTIC_CELLS = 64  # boundaries tried along each of several orders
MOST_MOVES = 100
POLISH_CELLS = 1 << 24


def best_groups(objective: Objective, levels: LevelSums) -> tuple[Array, bool]:
    """Each level's group, and whether no grouping is better."""
    count = len(levels.rows)
    if count <= EXHAUSTIVE_LEVELS:
        return _every_grouping(objective, dense(levels)), True
    orderable = len(objective.scorer.total.parts) == 1
    tried = EXACT_CELLS if orderable else HEURISTIC_CELLS
    orders = _orders(objective, levels)
    found = [(best_intervals(objective, levels.take(o), tried=tried), o) for o in orders]
    best, order = max(found, key=lambda pair: pair[0].score)
    groups = np.empty(count, np.intp)
    groups[order] = Segments(np.diff(best.boundaries)).owner
    if orderable and count <= tried:
        # With no limit on a bin, some runs of the levels in order of rate are the best groups.
        loose = objective.of_any_size()
        unlimited = np.isfinite(loose.scores(dense(levels))).all()
        if unlimited and best_intervals(loose, levels.take(order)).score <= best.score + TIE:
            return groups, True
    return _polished(objective, levels, groups), False


def _orders(objective: Objective, levels: LevelSums) -> Iterator[Array]:
    """By the rate of each leading class, and by the class that a level has most of."""
    totals, count = objective.scorer.total.parts[:, 0], len(levels.rows)
    for part in np.argsort(-totals, kind="stable")[:LEADING_CLASSES]:
        yield (chosen_parts(levels, np.full(count, part)) / levels.weight).argsort(kind="stable")
    if len(totals) > 1:
        highest, commonest = np.zeros(count), np.zeros(count, np.intp)
        for classes, some, _ in blocks(levels, objective.scorer):
            rates = some.parts / some.weight
            higher = rates.max(axis=0) > highest
            highest[higher] = rates[:, higher].max(axis=0)
            commonest[higher] = classes.start + rates[:, higher].argmax(axis=0)
        yield np.lexsort((highest, commonest))


def _rises(objective: Objective, levels: Stats, groups: Array) -> Array:
    """(groups, levels): what moving the level to the group would gain."""
    sums = group_sums(levels, groups)
    now = objective.scores(sums)
    rises = objective.scores(sums[:, None] + levels[None, :]) - now[:, None]
    return rises + (objective.scores(sums.take(groups) - levels) - now[groups])


def _polished(objective: Objective, levels: LevelSums, groups: Array) -> Array:
    """Move the one level that gains most to another group, while any does."""
    count, every = groups.max() + 1, np.arange(len(groups))
    cells = count * len(groups) * len(objective.scorer.total.parts)
    for _ in range(min(MOST_MOVES, POLISH_CELLS // cells) * (count > 1)):
        rises = over_classes(_rises(*block, groups)[None] for block in objective.blocks(levels))
        rises[groups, every] = 0
        if rises.max() <= TIE:
            break
        group, level = np.unravel_index(rises.argmax(), rises.shape)
        groups[level] = group
    return groups


def _every_grouping(objective: Objective, levels: Stats) -> Array:
    """Dynamic programming over subsets, each written as the bits of its levels."""
    count = len(levels.rows)
    scores = objective.scores(levels.apply(subset_sums))
    subsets, firsts, rests = _divisions(count)
    # By the most groups allowed, less one: the best score of each subset.
    best = [np.r_[0, scores[1:]]]
    for _ in range(min(objective.most_bins, count) - 1):
        best.append(np.r_[0, subsets.max(scores.take(firsts) + best[-1].take(rests))])
    groups, rest = np.zeros(count, np.intp), len(scores) - 1
    further = next(at for at, one in enumerate(best) if one[-1] >= best[-1][-1] - TIE)
    for group in range(further, 0, -1):
        own = slice(subsets.starts[rest - 1], subsets.ends[rest - 1])
        first = int(firsts[own][(scores[firsts[own]] + best[group - 1][rests[own]]).argmax()])
        groups[first >> np.arange(count) & 1 > 0], rest = group, rest ^ first
    return groups


@cache
def _divisions(count: int) -> tuple[Segments, Array, Array]:
    """For each subset from 1 up, every group that has its highest level, and what that leaves."""
    firsts, rests = [], []
    first = rest = np.zeros(1, np.intp)
    for bit in (1 << level for level in range(count)):
        firsts.append(first | bit)
        rests.append(rest)
        first, rest = np.r_[first, first | bit, first], np.r_[rest, rest, rest | bit]
    first, rest = np.concatenate(firsts), np.concatenate(rests)
    order = (first | rest).argsort(kind="stable")
    return Segments.of((first | rest)[order]), first[order], rest[order]
