"""Sort rows by a feature, and score a cut after each of them."""

from __future__ import annotations

import numpy as np

from splitcli.search.scorer import Scorer
from splitcli.search.thresholds import BestCuts, CandidateCuts
from splitcli.stats.fixed_point import Stats
from splitcli.util.arrays import Array, taken
from splitcli.util.segments import Segments
from splitcli.util.sorting import sort_segments
from splitcli.util.structs import struct


@struct
class SortedScan:
    """Rows in segments to be sorted and scanned: whole nodes, or the few bins that need it."""

    segments: Segments
    nodes: Array
    each: Stats
    scorer: Scorer  # row by row
    restart: Stats  # added at the start of each segment, to make a running sum begin anew
    rows_so_far: Array

    @classmethod
    def of(
        cls,
        segments: Segments,
        nodes: Array,
        each: Stats,
        scorer: Scorer,
        before: Stats | None = None,
    ) -> SortedScan:
        """`scorer` and `before`, the sums of the node's rows with lower keys, are by segment."""
        own = each.apply(segments.sum)
        before = before or own.apply(np.zeros_like)
        restart = before - (before + own).apply(_shifted)
        rows_so_far = segments.position + segments.repeat(before.rows + 1)
        return cls(segments, nodes, each, scorer.apply(segments.repeat), restart, rows_so_far)

    def scan(
        self, cuts: BestCuts, features: Array, keys: Array, missing: Stats | Array | None = None
    ) -> None:
        """Score every cut of `keys`, (features, rows). `missing` is the sums of each segment's
        missing rows, or, if those are among the rows, each feature's missing key."""
        order, keys = sort_segments(self.segments, keys)
        weights = self.each.weights
        present = Stats(
            self.rows_so_far,
            None if weights is None else self._running(weights, self.restart.weight, order),
            self._running(self.each.parts, self.restart.parts[:, None], order),
        )
        scorer = self.scorer.apply(lambda array: array[..., None, :])
        if isinstance(missing, np.ndarray):
            missing = self._missing(keys == missing[:, None], present)
        is_boundary = np.zeros(keys.shape, bool)
        np.not_equal(keys[:, :-1], keys[:, 1:], out=is_boundary[:, :-1])
        candidates = CandidateCuts(
            Segments(np.tile(self.segments.lengths, len(features))),
            features.repeat(len(self.segments)),
            np.tile(self.nodes, len(features)),
            keys,
            present,
            missing and missing.apply(self.segments.repeat),
            is_boundary,
            scorer,
        )
        # Past the last filled row, adding the missing rows counts them twice: no real cut.
        with np.errstate(invalid="ignore", divide="ignore"):
            for side, left in candidates.left_sides():
                cuts.add(candidates, side, left, scorer.share(left))

    def _running(self, values: Array, restart: Array, order: Array) -> Array:
        ordered = taken(values, order)
        ordered[..., self.segments.starts] += restart
        return ordered.cumsum(axis=-1, out=ordered)

    def _missing(self, is_missing: Array, running: Stats) -> Stats:
        rows = np.add.reduceat(is_missing, self.segments.starts, axis=-1, dtype=np.int64)
        feature, last = np.arange(len(rows))[:, None], self.segments.ends - 1
        any_filled = rows < self.segments.lengths

        def tail(sums: Array) -> Array:
            return sums[..., feature, last] - sums[..., feature, last - rows] * any_filled

        weights = None if running.weights is None else tail(running.weights)
        return Stats(rows, weights, tail(running.parts))


def _shifted(array: Array) -> Array:
    return np.concatenate((np.zeros_like(array[..., :1]), array[..., :-1]), axis=-1)
