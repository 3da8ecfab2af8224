"""What bins maximise, and which are allowed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from splitcli.search.categorical.level_sums import LevelSums, blocks
from splitcli.search.scorer import Scorer
from splitcli.stats.fixed_point import Stats
from splitcli.util.arrays import Array
from splitcli.util.structs import struct


@struct
class Objective:
    """Information value, or else the criterion's share. Both are sums over the bins."""

    scorer: Scorer  # of the one node; its `min_leaf` is the fewest rows in a bin
    most_bins: int
    by_information: bool
    # Under --monotone with several parts: what each counts for in a rate, and in its divisor.
    rate_factors: Array | None = None

    def of_any_size(self) -> Objective:
        return replace(self, scorer=replace(self.scorer, min_leaf=1))

    def blocks(self, sums: LevelSums) -> Iterator[tuple[Objective, Stats]]:
        """Some classes at a time. Their scores add up to the whole."""
        for _, some, scorer in blocks(sums, self.scorer):
            yield replace(self, scorer=scorer), some

    def scores(self, bins: Stats) -> Array:
        """Of statistics of any shape, which may include empty bins."""
        flat = Stats(
            bins.rows.ravel(),
            None if bins.weights is None else bins.weights.ravel(),
            bins.parts.reshape(len(bins.parts), -1),
        )
        allowed = flat.rows >= self.scorer.min_leaf
        with np.errstate(all="ignore"):
            if self.by_information:
                scores = self.evidence(flat)[1]
            else:
                scores = self.scorer.branch_shares(flat)
        allowed &= np.isfinite(scores)
        if self.scorer.criterion.from_zero:
            allowed &= flat.parts[0] > 0
        return np.where(allowed, scores, -np.inf).reshape(bins.rows.shape)

    def evidence(self, bins: Stats) -> tuple[Array, Array]:
        """Each bin's weight of evidence against the first class, and its information value.
        Neither is finite in a bin of one class."""
        total = self.scorer.total
        first = bins.parts[0] / total.parts[0]
        second = (bins.weight - bins.parts[0]) / (total.weight - total.parts[0])
        with np.errstate(all="ignore"):
            woe = np.log(second / first)
            return woe, (second - first) * woe

    def rates(self, bins: Stats) -> Array:
        """In the order of the bins' rates or means, or in its reverse."""
        with np.errstate(all="ignore"):
            if self.rate_factors is None:
                return bins.parts[0] / bins.weight
            own, every = ((bins.parts.T * factors).sum(axis=-1).T for factors in self.rate_factors)
            return own / every
