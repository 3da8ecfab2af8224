"""The best two groups of levels, for many (feature, node) segments at once.

A segment lists the levels present, in name order. A grouping flags the levels on the right; the
first level is always on the left. Among tied groupings, the left group that sorts first wins.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from splitcli.search.categorical.level_sums import (
    LevelSums,
    blocks,
    chosen_parts,
    dense,
    flagged_sums,
    over_classes,
)
from splitcli.search.scorer import Scorer
from splitcli.search.thresholds import NO_CUT
from splitcli.stats.fixed_point import Stats
from splitcli.stats.ties import TIE
from splitcli.util.arrays import Array, batches
from splitcli.util.segments import Segments
from splitcli.util.sorting import float_keys, sort_segments
from splitcli.util.structs import struct

EXHAUSTIVE_LEVELS = 12
LEADING_CLASSES = 6
POLISH_ROUNDS = 3
# Ties are told apart by this many names after the first, which is all that an int64 has room for.
_NAME_BITS = 61
_WORK_CELLS = 1 << 18


@struct
class LevelStats:
    segments: Segments
    sums: LevelSums
    scorer: Scorer  # by segment

    def only(self, chosen: Array) -> tuple[LevelStats, Array | slice]:
        """The segments flagged in `chosen`, and where their levels were."""
        if chosen.all():
            return self, slice(None)
        cells, segments = np.flatnonzero(self.segments.repeat(chosen)), np.flatnonzero(chosen)
        kept = Segments(self.segments.lengths[segments])
        return LevelStats(kept, self.sums.take(cells), self.scorer.take(segments)), cells

    def shares(self, measure: Callable[[Scorer, Stats], Array]) -> Array:
        """By level: what `measure` finds in each block of classes, added up."""
        return over_classes(
            measure(scorer.apply(self.segments.repeat), sums)[None]
            for _, sums, scorer in blocks(self.sums, self.scorer)
        )

    def allows(self, change: Callable[[Array], Array] = np.asarray) -> Array:
        """By level: whether its sums, once changed, may be a branch. One part is enough to tell."""
        scorer = replace(self.scorer, total=dense(self.scorer.total, slice(1)))
        return scorer.apply(self.segments.repeat).allows(dense(self.sums, slice(1)).apply(change))

    def profiles(self) -> Iterator[tuple[slice, Array]]:
        """Some classes at a time, and their proportions in each level."""
        for classes, sums, _ in blocks(self.sums, self.scorer):
            yield classes, sums.parts / sums.weight

    def rates(self, chosen: Array) -> Array:
        """By level: the proportion of the class that is chosen for its segment."""
        return chosen_parts(self.sums, self.segments.repeat(chosen)) / self.sums.weight


@dataclass
class Grouping:
    share: Array  # by segment
    right: Array  # by level
    exact: Array  # by segment

    @classmethod
    def none(cls, segments: Segments) -> Grouping:
        return cls(
            np.full(len(segments), NO_CUT), np.zeros(len(segments.owner), int), segments.lengths > 0
        )

    def put(self, chosen: Array, cells: Array | slice, other: Grouping) -> None:
        self.share[chosen], self.exact[chosen] = other.share, other.exact
        self.right[cells] = other.right


def one_against_the_rest(levels: LevelStats) -> Grouping:
    """Here the single level is on the left, wherever it sorts."""
    segments = levels.segments
    share = np.where(levels.allows(), levels.shares(Scorer.share), NO_CUT)
    best = segments.max(share)
    right = np.ones(len(share), int)
    right[segments.first(share >= segments.repeat(best - TIE))] = 0
    return Grouping(best, right, np.ones(len(segments), bool))


def two_groups(levels: LevelStats) -> Grouping:
    segments, parts = levels.segments, levels.scorer.total.parts
    best = Grouping.none(segments)
    best.exact[:] = False
    # With two classes, or a numeric target, some cut of the levels ordered by mean is the best.
    orderable = np.count_nonzero(parts, axis=0) <= 2
    if orderable.any():
        some, cells = levels.only(orderable)
        first = (some.scorer.total.parts > 0).argmax(axis=0)
        best.put(orderable, cells, _best_cut(some, some.rates(first)))
    few = segments.lengths <= EXHAUSTIVE_LEVELS
    for count in np.unique(segments.lengths[few & ~best.exact]).tolist():
        chosen = (segments.lengths == count) & ~best.exact
        some, cells = levels.only(chosen)
        best.put(chosen, cells, _every_grouping(some, count))
    if (hard := ~few & ~orderable).any():
        some, cells = levels.only(hard)
        best.put(hard, cells, _heuristic(some))
    return best


def _best_cut(levels: LevelStats, ordering: Array) -> Grouping:
    """The best cut of the levels sorted by `ordering`; inexact if --min-leaf forbids the best."""
    segments = levels.segments
    order = sort_segments(segments, float_keys(ordering)[None])[0][0]
    ordered = LevelStats(segments, levels.sums.take(order), levels.scorer)
    unlimited = ordered.shares(lambda scorer, sums: scorer.share(sums.apply(segments.running)))
    share = np.where(ordered.allows(segments.running), unlimited, NO_CUT)
    best = segments.max(share)
    tied = np.flatnonzero(share >= segments.repeat(best - TIE))
    if len(tied) > len(segments):
        place = segments.position.take(order)
        bits = np.where(place <= _NAME_BITS, 1 << np.maximum(_NAME_BITS - place, 0), 0)
        members, everyone = segments.running(bits)[tied], segments.sum(bits)[segments.owner[tied]]
        # The left group is whichever has the first level, the top bit.
        rank = _name_rank(np.where(members >> _NAME_BITS, members, everyone - members))
        ties = Segments.of(segments.owner[tied])
        tied = tied[ties.first(rank == ties.repeat(ties.min(rank)))]
    right = np.empty(len(order), bool)
    right[order] = np.arange(len(order)) > segments.repeat(tied)
    exact = (best >= segments.max(unlimited) - TIE) | (segments.lengths <= 2)
    return Grouping(best, right ^ segments.repeat(right[segments.starts]), exact)


def _name_rank(members: Array) -> Array:
    """Numbers in the order of the groups' sorted lists of names. A higher bit is an earlier name.

    Up to a constant, this counts the lists that sort before a group's. Those are its own
    beginnings, one for each member, and the lists that take an earlier name where it skips one.
    These are the numbers from `members` plus its lowest bit upward.
    """
    return np.bitwise_count(members) - members - (members & -members)


def _every_grouping(levels: LevelStats, count: int) -> Grouping:
    segments, subsets = len(levels.segments), 1 << (count - 1)
    members = np.arange(subsets, 2 * subsets)
    rank = _name_rank(members)
    table = dense(levels.sums).apply(lambda sums: sums.reshape(*sums.shape[:-1], segments, count))
    best, chosen = np.empty(segments), np.empty(segments, int)
    for some in batches(np.full(segments, subsets * len(table.parts)), _WORK_CELLS):
        left = table[some, :0:-1].apply(subset_sums) + table[some, :1]
        scorer = levels.scorer.take(np.arange(segments)[some, None])
        share = np.where(scorer.allows(left), scorer.share(left), NO_CUT)
        best[some] = share.max(axis=1)
        chosen[some] = members[np.where(share >= best[some, None] - TIE, rank, 1).argmin(axis=1)]
    right = 1 - (chosen[:, None] >> np.arange(count - 1, -1, -1) & 1)
    return Grouping(best, right.ravel(), np.ones(segments, bool))


def subset_sums(sums: Array) -> Array:
    """The sum of each subset of the last axis, whose first element is the lowest bit."""
    subsets = np.zeros((*sums.shape[:-1], 1 << sums.shape[-1]), sums.dtype)
    for bit in range(sums.shape[-1]):
        size = 1 << bit
        np.add(subsets[..., :size], sums[..., bit, None], out=subsets[..., size : 2 * size])
    return subsets


def _heuristic(levels: LevelStats) -> Grouping:
    """Cut along the levels' main axis of variation and along each leading class, then polish."""
    segments, sums, total = levels.segments, levels.sums, levels.scorer.total
    best = _best_cut(levels, _main_axis(levels))

    def try_ordering(ordering: Array) -> bool:
        other = _best_cut(levels, ordering)
        better = other.share > best.share + TIE
        best.share[better] = other.share[better]
        np.copyto(best.right, other.right, where=segments.repeat(better))
        return bool(better.any())

    heaviest = np.argsort(-total.parts, axis=0, kind="stable")[:LEADING_CLASSES]
    classes = np.count_nonzero(total.parts, axis=0)
    for place, leading in enumerate(heaviest[: classes.max()]):
        leading = np.where(place < classes, leading, heaviest[0])
        try_ordering(levels.rates(leading))
    for _ in range(POLISH_ROUNDS):
        right = flagged_sums(sums, segments, best.right)
        sides = [side.parts / np.maximum(side.weight, 1) for side in (right, total - right)]
        sides = list(map(levels.scorer.criterion.affinity, sides))
        axis = sides[0] - sides[1]
        terms = (profiles * segments.repeat(axis[at]) for at, profiles in levels.profiles())
        if not try_ordering(over_classes(terms)):
            break
    best.exact[:] = False
    return best


def _main_axis(levels: LevelStats) -> Array:
    """Each level's position on the first principal axis of its segment, by power iteration."""
    segments, total = levels.segments, levels.scorer.total
    mean, weight = total.parts / total.weight, levels.sums.weight / segments.repeat(total.weight)

    def centred() -> Iterator[tuple[slice, Array]]:
        return ((at, profiles - segments.repeat(mean[at])) for at, profiles in levels.profiles())

    widest = np.vstack([segments.sum(one * weight * one) for _, one in centred()]).argmax(axis=0)
    position = levels.rates(widest) - segments.repeat(mean[widest, np.arange(len(widest))])
    for _ in range(4):
        axis = np.vstack([segments.sum(one * weight * position) for _, one in centred()])
        axis /= np.abs(axis).max(axis=0) + 1e-300
        position = over_classes(one * segments.repeat(axis[at]) for at, one in centred())
    return position
