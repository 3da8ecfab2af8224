"""The best two groups of levels, for many (feature, node) segments at once.

A segment lists the levels present, in name order. A grouping flags the levels on the right; the
first level is always on the left. Among tied groupings, the left group that sorts first wins.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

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
    sums: Stats  # by level
    scorer: Scorer  # by segment

    def only(self, chosen: Array) -> tuple[LevelStats, Array | slice]:
        """The segments flagged in `chosen`, and where their levels were."""
        if chosen.all():
            return self, slice(None)
        cells, segments = np.flatnonzero(self.segments.repeat(chosen)), np.flatnonzero(chosen)
        kept = Segments(self.segments.lengths[segments])
        return LevelStats(kept, self.sums.take(cells), self.scorer.take(segments)), cells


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
    segments, scorer = levels.segments, levels.scorer.apply(levels.segments.repeat)
    share = np.where(scorer.allows(levels.sums), scorer.share(levels.sums), NO_CUT)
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
        part = some.sums.parts[0]
        if len(parts) > 1:
            first = some.segments.repeat((some.scorer.total.parts > 0).argmax(axis=0))
            part = some.sums.parts[first, np.arange(len(first))]
        best.put(orderable, cells, _best_cut(some, part / some.sums.weight))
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
    segments, scorer = levels.segments, levels.scorer.apply(levels.segments.repeat)
    order = sort_segments(segments, float_keys(ordering)[None])[0][0]
    left = levels.sums.take(order).apply(segments.running)
    unlimited = scorer.share(left)
    share = np.where(scorer.allows(left), unlimited, NO_CUT)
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
    table = levels.sums.apply(lambda sums: sums.reshape(*sums.shape[:-1], segments, count))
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
    profiles = sums.parts / sums.weight
    best = _best_cut(levels, _main_axis(levels, profiles))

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
        try_ordering(profiles[segments.repeat(leading), np.arange(len(best.right))])
    for _ in range(POLISH_ROUNDS):
        right = sums.apply(lambda array: segments.sum(array * best.right))
        sides = [side.parts / np.maximum(side.weight, 1) for side in (right, total - right)]
        sides = list(map(levels.scorer.criterion.affinity, sides))
        if not try_ordering((profiles * segments.repeat(sides[0] - sides[1])).sum(axis=0)):
            break
    best.exact[:] = False
    return best


def _main_axis(levels: LevelStats, profiles: Array) -> Array:
    """Each level's position on the first principal axis of its segment, by power iteration."""
    segments, total = levels.segments, levels.scorer.total
    centred = profiles - segments.repeat(total.parts / total.weight)
    weighted = centred * (levels.sums.weight / segments.repeat(total.weight))
    variances = segments.sum(weighted * centred)
    position = centred[segments.repeat(variances.argmax(axis=0)), np.arange(centred.shape[1])]
    for _ in range(4):
        axis = segments.sum(weighted * position)
        axis /= np.abs(axis).max(axis=0) + 1e-300
        position = (centred * segments.repeat(axis)).sum(axis=0)
    return position
