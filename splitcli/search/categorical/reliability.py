"""How much of what a column of many levels gains is luck. docs/maths.md derives these."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from splitcli.criteria.base import Task
from splitcli.search.categorical.groupings import LevelStats
from splitcli.search.categorical.level_sums import (
    LevelHistogram,
    LevelSums,
    SparseSums,
    flagged_sums,
)
from splitcli.search.scorer import Scorer
from splitcli.stats.fixed_point import Stats
from splitcli.stats.node_stats import NodeStats
from splitcli.util.arrays import Array
from splitcli.util.segments import Segments
from splitcli.util.structs import struct

# A level stands out from so many rows, if it gains this much more than the luckiest of its column
# would, in units of its own luck.
STANDOUT_ROWS = 10
STANDOUT_MARGIN = 6


@struct
class Luck:
    """What a branch for every level gains, and would gain if the target were shuffled."""

    levels: LevelStats
    # By level:
    level_share: Array
    level_luck: Array
    # By segment:
    share: Array
    luck: Array

    @classmethod
    def of(cls, found: LevelStats, stats: LevelHistogram, square_factor: Array | None) -> Luck:
        segments, levels, scorer, squared_weights = (
            found.segments,
            found.sums,
            found.scorer.for_luck(),
            None,
        )
        if square_factor is not None:
            if scorer.criterion.task is Task.CLASSIFICATION:
                levels, squares, scorer = _without_class_weights(segments, stats, scorer)
            else:
                assert not isinstance(stats, SparseSums)
                squares = stats[2].sum(axis=0)
            squared_weights = squares / segments.repeat(np.square(square_factor)) + 1e-100
        found = LevelStats(segments, levels, scorer)
        shares = found.shares(Scorer.branch_shares)
        weight, total = levels.weight.astype(float), scorer.total.weight.astype(float)
        # Unequal weights make a sample act like a smaller one.
        sizes, size = weight, total
        if squared_weights is not None:
            sizes = (np.square(weight) / squared_weights).clip(1, levels.rows)
            size = (np.square(total) / segments.sum(squared_weights)).clip(1, scorer.total.rows)
        proportions, bias = scorer.total.parts / total, scorer.criterion.bias
        hidden = weight / segments.repeat(total) * bias(proportions, segments.owner, sizes)
        hidden_overall = bias(proportions, np.arange(len(segments)), size)
        luck = (segments.sum(hidden) - hidden_overall) / np.maximum(1 - hidden_overall, 1e-12)
        luck = luck.clip(0, 1)
        # Half of all noise columns beat the mean of their luck, so allow one deviation more.
        classes = np.maximum(np.count_nonzero(scorer.total.parts, axis=0), 2)
        freedom = np.maximum((segments.lengths - 1) * (classes - 1), 1)
        luck *= 1 + (1 - luck) * np.sqrt(2 / freedom)
        return cls(found, shares, hidden, segments.sum(shares), luck)

    @property
    def reliability(self) -> Array:
        """The fraction of each segment's gain that luck does not explain."""
        kept = 1 - self.luck / np.maximum(self.share, 1e-300)
        # An identifier's share equals its luck, but for rounding; that must not count as a score.
        return np.where(kept > 1e-6, kept, 0)

    @property
    def unreliable_levels(self) -> Array:
        """Those so small that their differences are more luck than real, unless they stand out."""
        segments, sums, scorer = self.levels.segments, self.levels.sums, self.levels.scorer
        luckiest = segments.repeat(2 * np.log(segments.lengths) + STANDOUT_MARGIN) * self.level_luck
        ordinary = (self.level_share <= luckiest) | (sums.rows < STANDOUT_ROWS)

        def among_ordinary(array: Array) -> Array:
            return segments.sum(array * ordinary)

        # How they differ from each other; that all differ from one great level says nothing.
        together = flagged_sums(sums, segments, ordinary)
        weight = np.maximum(together.weight, 1)
        luck = self.luck * among_ordinary(self.level_luck) / segments.sum(self.level_luck)
        apart = among_ordinary(self.level_share) - scorer.branch_shares(
            replace(together, weights=weight)
        )
        return ordinary & (segments.repeat((apart - luck) / weight) * sums.weight < self.level_luck)


def _without_class_weights(
    segments: Segments, stats: LevelHistogram, scorer: Scorer
) -> tuple[LevelSums, Array, Scorer]:
    """Give every class the same mean weight. Weights that balance the classes make a few rare
    rows look like many, which says nothing about the column. Also gives each level's squares."""
    levels: LevelSums
    if isinstance(stats, SparseSums):
        whole = stats.grouped(segments.owner, len(segments))
        rows, weights = whole.spread(0), whole.spread(1)
        evening = rows / np.maximum(weights, 1)
        factors = evening[whole.stratum, whole.level] ** np.arange(3)[:, None]
        levels = replace(stats, amounts=stats.amounts * factors)
        squares = levels.by_level(2)
    else:
        rows, weights = segments.sum(stats[:2])
        evening = segments.repeat(rows / np.maximum(weights, 1))
        classes, parts = stats[1] * evening, len(scorer.total.parts)
        levels = Stats(stats[0].sum(axis=0), classes.sum(axis=0), classes[:parts])
        squares = (stats[2] * np.square(evening)).sum(axis=0)
    total = flagged_sums(levels, segments, np.ones(len(squares), bool))
    # Evened out, a class weighs as much as it has rows.
    impurity = scorer.criterion.impurity(NodeStats.of_counts(rows.astype(float)))
    return levels, squares, replace(scorer, total=total, unit=1 / impurity)
