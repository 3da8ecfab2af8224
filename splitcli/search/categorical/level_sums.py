"""Sums by class and level, which may be too many to hold at once.

They are then kept sparse, and spread out a block of classes at a time. Every gain is a sum over
the classes, so the blocks' gains add up.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from splitcli.search.scorer import Scorer
from splitcli.stats.fixed_point import Quantizer, Stats
from splitcli.util.arrays import ALL, Array
from splitcli.util.segments import Segments
from splitcli.util.structs import struct

BLOCK_CELLS = 1 << 17


@struct
class SparseSums:
    """A histogram of three or more classes, as entries in order of class that add up to it."""

    classes: int
    levels: int
    stratum: Array
    level: Array
    amounts: Array  # (statistics, entries)

    def by_level(self, statistic: int) -> Array:
        sums = np.zeros(self.levels, self.amounts.dtype)
        np.add.at(sums, self.level, self.amounts[statistic])
        return sums

    @cached_property
    def rows(self) -> Array:
        return self.by_level(0)

    @cached_property
    def weights(self) -> Array | None:
        return self.by_level(1) if len(self.amounts) > 1 else None

    @property
    def weight(self) -> Array:
        return self.rows if self.weights is None else self.weights

    def spread(self, statistic: int, classes: slice = ALL) -> Array:
        """(classes, levels)"""
        start, stop, _ = classes.indices(self.classes)
        own = slice(*self.stratum.searchsorted(np.array([start, stop], self.stratum.dtype)))
        sums = np.zeros((stop - start) * self.levels, self.amounts.dtype)
        place = (self.stratum[own] - start).astype(np.intp) * self.levels + self.level[own]
        np.add.at(sums, place, self.amounts[statistic, own])
        return sums.reshape(-1, self.levels)

    def grouped(self, groups: Array, count: int) -> SparseSums:
        """Each level added to its group, or left out if that is -1."""
        level = groups.take(self.level)
        kept = ALL if groups.min() >= 0 else np.flatnonzero(level >= 0)
        stratum, amounts = self.stratum[kept], self.amounts[:, kept]
        return SparseSums(self.classes, count, stratum, level[kept], amounts)

    def take(self, distinct: Array) -> SparseSums:
        places = np.full(self.levels, -1)
        places[distinct] = np.arange(len(distinct))
        return self.grouped(places, len(distinct))


LevelHistogram = Array | SparseSums  # (statistics, strata, levels)
LevelSums = Stats | SparseSums


def level_sums(quantizer: Quantizer, histogram: LevelHistogram) -> LevelSums:
    return histogram if isinstance(histogram, SparseSums) else quantizer.sums(histogram)


def dense(sums: LevelSums, classes: slice = ALL) -> Stats:
    if isinstance(sums, SparseSums):
        return Stats(sums.rows, sums.weights, sums.spread(int(sums.weights is not None), classes))
    return Stats(sums.rows, sums.weights, sums.parts[classes])


def blocks(sums: LevelSums, scorer: Scorer) -> Iterator[tuple[slice, Stats, Scorer]]:
    """Some of the classes, their sums and their scorer."""
    parts = len(scorer.total.parts)
    # A criterion would take a lone part for one of two classes.
    count = min(parts * len(sums.rows) // BLOCK_CELLS, parts // 2) or 1
    for start, stop in pairwise(parts * at // count for at in range(count + 1)):
        classes = slice(start, stop)
        yield classes, dense(sums, classes), replace(scorer, total=dense(scorer.total, classes))


def over_classes(terms: Iterator[Array]) -> Array:
    """Add up the blocks' terms class by class, so that rounding is the same for any blocks."""
    total = next(terms).sum(axis=0)
    for block in terms:
        block[0] += total
        total = block.sum(axis=0)
    return total


def group_sums(sums: LevelSums, groups: Array) -> Stats:
    """Of the groups that have a level, in order."""
    if isinstance(sums, SparseSums):
        used, groups = np.unique(groups, return_inverse=True)
        return dense(sums.grouped(groups, len(used)))
    order = groups.argsort(kind="stable")
    return sums.take(order).apply(Segments.of(groups[order]).sum)


def flagged_sums(sums: LevelSums, segments: Segments, flags: Array) -> Stats:
    """Of the flagged levels of each segment."""
    if isinstance(sums, SparseSums):
        return dense(sums.grouped(np.where(flags, segments.owner, -1), len(segments)))
    return sums.apply(lambda array: segments.sum(array * flags))


def chosen_parts(sums: LevelSums, chosen: Array) -> Array:
    """Each level's part of the class that is chosen for it."""
    if isinstance(sums, Stats):
        return sums.parts[chosen, np.arange(len(chosen))]
    own = np.flatnonzero(sums.stratum == chosen.take(sums.level))
    some = replace(sums, stratum=sums.stratum[own], level=sums.level[own])
    return replace(some, amounts=sums.amounts[:, own]).weight
