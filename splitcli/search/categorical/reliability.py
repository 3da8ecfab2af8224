"""How much of what a column of many levels gains is luck. docs/maths.md derives these."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from splitcli.criteria.base import Task
from splitcli.search.categorical.groupings import LevelStats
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
    def of(cls, found: LevelStats, stats: Array, square_factor: Array | None) -> Luck:
        segments, levels, scorer, squared_weights = (
            found.segments,
            found.sums,
            found.scorer.for_luck(),
            None,
        )
        if square_factor is not None:
            squared_weights = stats[2] / segments.repeat(np.square(square_factor))
            if scorer.criterion.task is Task.CLASSIFICATION:
                levels, squared_weights, scorer = _without_class_weights(
                    segments, levels, stats, squared_weights, scorer
                )
            squared_weights = squared_weights.sum(axis=0) + 1e-100
        shares = scorer.apply(segments.repeat).branch_shares(levels)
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
        return cls(LevelStats(segments, levels, scorer), shares, hidden, segments.sum(shares), luck)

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
        together = sums.apply(among_ordinary)
        weight = np.maximum(together.weight, 1)
        luck = self.luck * among_ordinary(self.level_luck) / segments.sum(self.level_luck)
        apart = among_ordinary(self.level_share) - scorer.branch_shares(
            replace(together, weights=weight)
        )
        return ordinary & (segments.repeat((apart - luck) / weight) * sums.weight < self.level_luck)


def _without_class_weights(
    segments: Segments, levels: Stats, stats: Array, squared_weights: Array, scorer: Scorer
) -> tuple[Stats, Array, Scorer]:
    """Give every class the same mean weight. Weights that balance the classes make a few rare
    rows look like many, which says nothing about the column."""
    evening = segments.repeat(segments.sum(stats[0]) / np.maximum(segments.sum(stats[1]), 1))
    classes = stats[1] * evening
    levels = Stats(levels.rows, classes.sum(axis=0), classes[: len(levels.parts)])
    total = levels.apply(segments.sum)
    impurity = scorer.criterion.impurity(NodeStats.of_counts(segments.sum(classes)))
    return (
        levels,
        squared_weights * np.square(evening),
        replace(scorer, total=total, unit=1 / impurity),
    )
