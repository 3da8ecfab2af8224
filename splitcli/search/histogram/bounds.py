"""Score the edges of one feature's bins, and find the bins that could hide a better cut.

The rows of a bin join the left side one by one, so the left side's (part, weight) moves inside
a polygon that the bin's sums fix. Each term of the gain is convex, so it is greatest at a corner.
A bin whose corners cannot reach the best share so far is closed without looking at its rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from splitcli.search.histogram.binning import KeyRanges
from splitcli.search.histogram.build import (
    BinRows,
    Histogram,
    HistogramSpec,
    RefineRequest,
    SubBins,
)
from splitcli.search.scan import SortedScan
from splitcli.search.scorer import Scorer, add_terms
from splitcli.search.thresholds import BestCuts, CandidateCuts
from splitcli.stats.fixed_point import QuantizedRows, Quantizer, Stats
from splitcli.stats.ties import CONTENDING, LEAST_OPENED
from splitcli.util.arrays import Array, batches
from splitcli.util.segments import Segments
from splitcli.util.sorting import bit_lengths, sort_order
from splitcli.util.structs import struct

# Open bins with more rows than this, in all and on average, are divided again instead of sorted.
FETCH_ROWS = 60_000
FETCH_ROWS_PER_BIN = 24
SCAN_CELLS = 1 << 18


@struct
class FeatureContext:
    """What stays the same while one feature is searched. Arrays run over a batch's nodes."""

    feature: int
    nodes: Array
    quantizer: Quantizer
    scorer: Scorer
    missing: Stats | None
    # Regression: the most that a unit of weight can lower and raise the sum, (2, nodes).
    slopes: Array | None


@struct
class OpenBins:
    """Bins that are still open. Arrays run over them."""

    context: FeatureContext
    node: Array
    before: Stats
    request: RefineRequest

    def follow(self, answer: Histogram | BinRows, cuts: BestCuts) -> BinBounds | None:
        if isinstance(answer, BinRows):
            self._scan(answer, cuts)
            return None
        assert answer.ranges is not None
        shape = (len(self.node), self.request.subdivisions[-1].width)
        stats = answer.by_node(len(self.node))
        ranges = KeyRanges(answer.ranges.low.reshape(shape), answer.ranges.high.reshape(shape))
        return BinBounds(self.context, self.node, self.before, stats, ranges, self.request, cuts)

    def _scan(self, rows: BinRows, cuts: BestCuts) -> None:
        context = self.context
        order, opened = sort_order(rows.opened)
        segments = Segments.of(opened)
        quantized = QuantizedRows(context.quantizer, rows.stratum, rows.weights, rows.values)
        for some in batches(segments.lengths, SCAN_CELLS / context.quantizer.part_count):
            chosen = order[segments.starts[some][0] : segments.ends[some][-1]]
            node = self.node[some]
            scan = SortedScan.of(
                Segments(segments.lengths[some]),
                context.nodes[node],
                quantized.take(chosen).each(),
                context.scorer.take(node),
                self.before[some],
            )
            missing = context.missing and context.missing.take(node[None])
            scan.scan(cuts, np.array([context.feature]), rows.keys.take(chosen)[None], missing)


class BinBounds:
    """Rows of adjacent bins, (rows, bins): a row is a whole node, or an open bin divided."""

    def __init__(
        self,
        context: FeatureContext,
        node: Array,
        before: Stats | None,
        stats: Array,
        ranges: KeyRanges,
        request: RefineRequest,
        cuts: BestCuts,
    ) -> None:
        self.context, self.node, self.stats = context, node, stats
        self.ranges, self.request = ranges, request
        self.own = context.quantizer.sums(stats)
        edges = self.own.apply(_running_from_zero)
        self.edges = edges if before is None else edges + before[:, None]
        rows, bins = self.own.rows.shape
        self.candidates = CandidateCuts(
            Segments(np.full(rows, bins)),
            np.full(rows, context.feature),
            context.nodes[node],
            ranges.high,
            self.edges[1:],
            context.missing and context.missing.take(node[:, None]),
            self.own.rows > 0,
            context.scorer.take(node[:, None]),
        )
        self.left_sides = []
        for side, edges in replace(self.candidates, present=self.edges).left_sides():
            terms = self.candidates.scorer.terms(edges.parts, edges.weight)
            cuts.add(self.candidates, side, edges[1:], add_terms(terms[..., 1:]))
            self.left_sides.append((edges, terms))

    @classmethod
    def first(
        cls,
        context: FeatureContext,
        spec: HistogramSpec,
        ranges: KeyRanges,
        histogram: Histogram,
        has_missing: bool,
        cuts: BestCuts,
    ) -> BinBounds:
        stats = histogram.by_node(len(context.nodes))
        if has_missing:
            context = replace(context, missing=context.quantizer.sums(stats[..., len(ranges.low)]))
        node, stats = np.arange(len(context.nodes)), stats[..., : len(ranges.low)]
        return cls(context, node, None, stats, ranges, RefineRequest(spec, (), ()), cuts)

    def open_bins(self, needed_share: Array) -> OpenBins | None:
        """`needed_share` is the share that a cut must reach to matter, by node of the batch."""
        divisible = self.ranges.low < self.ranges.high
        if not divisible.any():
            return None
        hopeful = self._could_reach(
            np.maximum(needed_share[self.node, None] - CONTENDING, LEAST_OPENED)
        )
        row, position = np.nonzero(hopeful & divisible & (self.own.rows > 1))
        if not len(row):
            return None
        request = self.request
        width = request.subdivisions[-1].width if request.subdivisions else request.spec.width
        numbering = np.full(len(self.node) * width, -1, np.min_scalar_type(-len(row) - 1))
        numbering[row * width + position] = np.arange(len(row))
        request = replace(request, opened=(*request.opened, numbering))
        rows = int(self.own.rows[row, position].sum())
        # With many classes, the sums of narrower bins would be larger than the rows.
        per_bin = FETCH_ROWS_PER_BIN * max(1, self.context.quantizer.strata // 24)
        if rows > max(FETCH_ROWS, per_bin * len(row)):
            low, high = (
                np.broadcast_to(keys, hopeful.shape)[row, position]
                for keys in (self.ranges.low, self.ranges.high)
            )
            most = max(8, 16 * SCAN_CELLS // (len(row) * self.context.quantizer.strata))
            bits = max(3, min(rows // (16 * len(row)), most, 4096).bit_length() - 1)
            shift = np.maximum(bit_lengths(high - low) - bits, 0).astype(np.uint64)
            request = replace(
                request, subdivisions=(*request.subdivisions, SubBins(low, shift, 1 << bits))
            )
        return OpenBins(self.context, self.node[row], self.edges[row, position], request)

    def _could_reach(self, needed_share: Array) -> Array:
        scorer, steps = self.candidates.scorer, list(self._corners())
        hopeful = np.zeros(self.own.rows.shape, bool)
        for edges, terms in self.left_sides:
            highest = np.maximum(terms[..., :-1], terms[..., 1:])
            start = edges[:-1]
            for parts, weight in steps:
                corner = scorer.terms(start.parts + parts, start.weight + weight)
                np.maximum(highest, corner, out=highest)
            reaches = add_terms(highest) >= needed_share
            if scorer.min_leaf > 1:
                reaches &= edges.rows[..., 1:] > scorer.min_leaf
                reaches &= start.rows < scorer.total.rows - scorer.min_leaf
            hopeful |= reaches
        return hopeful

    def _corners(self) -> Iterator[tuple[Array | int, Array]]:
        """Steps in (part, weight) from a bin's lower edge to the polygon's other corners."""
        own, slopes = self.own, self.context.slopes
        if slopes is None:
            # All of a class and none of the others, or the reverse.
            yield own.parts, own.parts
            yield 0, own.weight - own.parts
            return
        # The sum moves furthest if the rows on one side of the centre come first, and it needs
        # some weight to get there, or to come back.
        sums = self.stats[-1]
        # Rounding that weight down can only widen the polygon, so the bound stays a bound.
        needed = (np.abs(sums) / slopes[:, self.node, None] * (1 - 1e-9)).astype(np.int64)
        # But a sum takes at least one row; none would make the bound of an outer bin infinite.
        np.maximum(needed, sums != 0, out=needed)
        for side in (0, 1):
            yield sums[side], needed[side]
            yield sums[side], own.weight - needed[1 - side]


def _running_from_zero(sums: Array) -> Array:
    running = np.zeros((*sums.shape[:-1], sums.shape[-1] + 1), np.int64)
    sums.cumsum(axis=-1, out=running[..., 1:])
    return running
