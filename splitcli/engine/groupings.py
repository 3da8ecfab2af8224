"""The best two groups of levels, for many (feature, node) runs at once.

A run lists the levels present, in name order. A grouping flags the levels on the right; the
first level is always on the left. Among tied groupings, the left group that sorts first wins.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from splitcli.columns import Array
from splitcli.engine.arrays import Runs, batches, float_keys, sort_runs
from splitcli.engine.criteria import TIE, uses_entropy
from splitcli.engine.cuts import NO_CUT
from splitcli.engine.sums import Scorer, Sums

EXHAUSTIVE_LEVELS = 12
LEADING_CLASSES = 6
POLISH_ROUNDS = 3
_NAME_BITS = 61
_WORK_CELLS = 1 << 18


@dataclass(frozen=True)
class Levels:
    runs: Runs
    sums: Sums  # by level
    scorer: Scorer  # by run

    def only(self, chosen: Array) -> tuple[Levels, Array | slice]:
        """The runs flagged in `chosen`, and where their levels were."""
        if chosen.all():
            return self, slice(None)
        cells, runs = np.flatnonzero(self.runs.spread(chosen)), np.flatnonzero(chosen)
        levels = Levels(
            Runs(self.runs.lengths[runs]), self.sums.take(cells), self.scorer.take(runs)
        )
        return levels, cells


@dataclass
class Grouping:
    share: Array  # by run
    right: Array  # by level
    exact: Array  # by run

    @classmethod
    def none(cls, runs: Runs) -> Grouping:
        return cls(np.full(len(runs), NO_CUT), np.zeros(len(runs.owner), int), runs.lengths > 0)

    def put(self, chosen: Array, cells: Array | slice, other: Grouping) -> None:
        self.share[chosen], self.exact[chosen] = other.share, other.exact
        self.right[cells] = other.right


def one_against_the_rest(levels: Levels) -> Grouping:
    """Here the single level is on the left, wherever it sorts."""
    runs, scorer = levels.runs, levels.scorer.apply(levels.runs.spread)
    share = np.where(scorer.allows(levels.sums), scorer.share(levels.sums), NO_CUT)
    best = runs.max(share)
    right = np.ones(len(share), int)
    right[runs.first(share >= runs.spread(best - TIE))] = 0
    return Grouping(best, right, np.ones(len(runs), bool))


def two_groups(levels: Levels) -> Grouping:
    runs, parts = levels.runs, levels.scorer.total.parts
    best = Grouping.none(runs)
    best.exact[:] = False
    # With two classes, or a numeric target, some cut of the levels ordered by mean is the best.
    orderable = np.count_nonzero(parts, axis=0) <= 2
    if orderable.any():
        some, cells = levels.only(orderable)
        part = some.sums.parts[0]
        if len(parts) > 1:
            first = some.runs.spread((some.scorer.total.parts > 0).argmax(axis=0))
            part = some.sums.parts[first, np.arange(len(first))]
        best.put(orderable, cells, _best_cut(some, part / some.sums.weight))
    few = runs.lengths <= EXHAUSTIVE_LEVELS
    for count in np.unique(runs.lengths[few & ~best.exact]).tolist():
        chosen = (runs.lengths == count) & ~best.exact
        some, cells = levels.only(chosen)
        best.put(chosen, cells, _every_grouping(some, count))
    if (hard := ~few & ~orderable).any():
        some, cells = levels.only(hard)
        best.put(hard, cells, _heuristic(some))
    return best


def _best_cut(levels: Levels, ordering: Array) -> Grouping:
    """The best cut of the levels sorted by `ordering`; inexact if --min-leaf forbids the best."""
    runs, scorer = levels.runs, levels.scorer.apply(levels.runs.spread)
    order = sort_runs(runs, float_keys(ordering)[None])[0][0]
    left = levels.sums.take(order).apply(runs.running)
    unlimited = scorer.share(left)
    share = np.where(scorer.allows(left), unlimited, NO_CUT)
    best = runs.max(share)
    tied = np.flatnonzero(share >= runs.spread(best - TIE))
    if len(tied) > len(runs):
        place = runs.position.take(order)
        bits = np.where(place <= _NAME_BITS, 1 << np.maximum(_NAME_BITS - place, 0), 0)
        members, everyone = runs.running(bits)[tied], runs.sum(bits)[runs.owner[tied]]
        rank = _name_rank(np.where(members >> _NAME_BITS, members, everyone - members))
        ties = Runs.of(runs.owner[tied])
        tied = tied[ties.first(rank == ties.spread(ties.min(rank)))]
    right = np.empty(len(order), bool)
    right[order] = np.arange(len(order)) > runs.spread(tied)
    exact = (best >= runs.max(unlimited) - TIE) | (runs.lengths <= 2)
    return Grouping(best, right ^ runs.spread(right[runs.starts]), exact)


def _name_rank(members: Array) -> Array:
    """Numbers in the order of the sorted name lists; a higher bit is an earlier name."""
    return np.bitwise_count(members) - members - (members & -members)


def _every_grouping(levels: Levels, count: int) -> Grouping:
    runs, subsets = len(levels.runs), 1 << (count - 1)
    members = np.arange(subsets, 2 * subsets)
    rank = _name_rank(members)
    table = levels.sums.apply(lambda sums: sums.reshape(*sums.shape[:-1], runs, count))
    best, chosen = np.empty(runs), np.empty(runs, int)
    for some in batches(np.full(runs, subsets * len(table.parts)), _WORK_CELLS):
        left = table[some, :].apply(_subset_sums)
        scorer = levels.scorer.take(np.arange(runs)[some, None])
        share = np.where(scorer.allows(left), scorer.share(left), NO_CUT)
        best[some] = share.max(axis=1)
        chosen[some] = members[np.where(share >= best[some, None] - TIE, rank, 1).argmin(axis=1)]
    right = 1 - (chosen[:, None] >> np.arange(count - 1, -1, -1) & 1)
    return Grouping(best, right.ravel(), np.ones(runs, bool))


def _subset_sums(sums: Array) -> Array:
    """The sum of the first element with each subset of the others; the last is the lowest bit."""
    count = sums.shape[-1]
    subsets = np.empty((*sums.shape[:-1], 1 << (count - 1)), np.int64)
    subsets[..., 0] = sums[..., 0]
    for bit in range(count - 1):
        size = 1 << bit
        np.add(subsets[..., :size], sums[..., -1 - bit, None], out=subsets[..., size : 2 * size])
    return subsets


def _heuristic(levels: Levels) -> Grouping:
    """Cut along the levels' main axis of variation and along each leading class, then polish."""
    runs, sums, total = levels.runs, levels.sums, levels.scorer.total
    profiles = sums.parts / sums.weight
    best = _best_cut(levels, _main_axis(levels, profiles))

    def try_ordering(ordering: Array) -> bool:
        other = _best_cut(levels, ordering)
        better = other.share > best.share + TIE
        best.share[better] = other.share[better]
        np.copyto(best.right, other.right, where=runs.spread(better))
        return bool(better.any())

    heaviest = np.argsort(-total.parts, axis=0, kind="stable")[:LEADING_CLASSES]
    classes = np.count_nonzero(total.parts, axis=0)
    for place, leading in enumerate(heaviest[: classes.max()]):
        leading = np.where(place < classes, leading, heaviest[0])
        try_ordering(profiles[runs.spread(leading), np.arange(len(best.right))])
    for _ in range(POLISH_ROUNDS):
        right = sums.apply(lambda array: runs.sum(array * best.right))
        sides = [side.parts / np.maximum(side.weight, 1) for side in (right, total - right)]
        if uses_entropy(levels.scorer.criterion):
            sides = [np.log(side + 1e-9) for side in sides]
        if not try_ordering((profiles * runs.spread(sides[0] - sides[1])).sum(axis=0)):
            break
    best.exact[:] = False
    return best


def _main_axis(levels: Levels, profiles: Array) -> Array:
    """Each level's position on the first principal axis of its run, by power iteration."""
    runs, total = levels.runs, levels.scorer.total
    centred = profiles - runs.spread(total.parts / total.weight)
    weighted = centred * (levels.sums.weight / runs.spread(total.weight))
    variances = runs.sum(weighted * centred)
    position = centred[runs.spread(variances.argmax(axis=0)), np.arange(centred.shape[1])]
    for _ in range(4):
        axis = runs.sum(weighted * position)
        axis /= np.abs(axis).max(axis=0) + 1e-300
        position = (centred * runs.spread(axis)).sum(axis=0)
    return position
