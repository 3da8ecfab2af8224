"""Search large nodes from sums per bin or level, leaving the rows where they are."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from splitcli.partitions.base import merge_each
from splitcli.partitions.threads import each, run_all
from splitcli.search.best_splits import BestSplits
from splitcli.search.categorical.levels import split_levels
from splitcli.search.histogram.binning import BinnedData, KeyRanges
from splitcli.search.histogram.bounds import BinBounds, FeatureContext
from splitcli.search.histogram.build import (
    Histogram,
    HistogramSpec,
    build_histograms,
    merge_refined,
    refine_all,
)
from splitcli.search.nodes import Frontier, NodeRows, renumbering
from splitcli.search.params import SearchParams
from splitcli.stats.fixed_point import Quantizer
from splitcli.util.arrays import Array, batches
from splitcli.util.segments import Segments

# Array elements in the sums that are held at once.
HISTOGRAM_CELLS = 1 << 21
THREADED_CELLS = 1 << 16
SPARSE_CELLS = 1 << 17


def bins_wanted(params: SearchParams, rows: Array) -> Array:
    """Noise moves a running sum by about √rows, so bins must be finer than that to be closed."""
    return np.sqrt(rows) * (12 if params.need_all_features else 2)


@dataclass(frozen=True)
class ParentHistograms:
    """The sums of some nodes, from which their children's can be had for half the counting."""

    nodes: Array
    quantizer: Quantizer
    counts: dict[int, HistogramSpec]
    stats: dict[int, Array]  # by feature: (planes, groups, nodes, width)


@dataclass(frozen=True)
class _Siblings:
    """Of each remembered node's children, the largest is its parent less the others."""

    parents: Array  # by child, a place among the remembered nodes
    children: Array
    largest: Array  # places in `children`, one for each family
    segments: Segments

    @classmethod
    def of(cls, nodes: Frontier, chosen: Array, earlier: ParentHistograms) -> _Siblings | None:
        if nodes.parent is None or not np.isin(nodes.parent[chosen], earlier.nodes).all():
            return None
        children = np.flatnonzero(np.isin(nodes.parent, nodes.parent[chosen]))
        segments, rows = Segments.of(nodes.parent[children]), nodes.totals.rows[children]
        largest = segments.first(rows == segments.repeat(segments.max(rows)))
        if len(children) > 3 * len(chosen):
            return None
        return cls(earlier.nodes.searchsorted(nodes.parent[children]), children, largest, segments)


class HistogramSplitter:
    def __init__(
        self,
        best: BestSplits,
        binned: BinnedData,
        nodes: Frontier,
        chosen: Array,
        earlier: ParentHistograms | None,
    ) -> None:
        self.best, self.binned, self.nodes, self.chosen = best, binned, nodes, chosen
        self.dataset, self.totals = best.dataset, nodes.totals.take(chosen)
        self.quantizer = self.counted_quantizer = Quantizer.of(self.totals, self.dataset.heaviest)
        self.counted, self.earlier, self.siblings = chosen, None, None
        if earlier and (siblings := _Siblings.of(nodes, chosen, earlier)):
            inherited = earlier.quantizer.take(
                siblings.parents[siblings.children.searchsorted(chosen)]
            )
            if inherited.is_fine_enough(self.quantizer, self.totals):
                self.quantizer, self.earlier, self.siblings = inherited, earlier, siblings
                self.counted = np.delete(siblings.children, siblings.largest)
                self.counted_quantizer = earlier.quantizer.take(
                    np.delete(siblings.parents, siblings.largest)
                )

    def _rows_of(self, chosen: Array) -> partial[NodeRows]:
        return partial(NodeRows.within, renumbering=renumbering(chosen, len(self.nodes.totals)))

    def run(self) -> ParentHistograms | None:
        dataset, quantizer = self.dataset, self.quantizer
        features = np.flatnonzero(self.best.params.searched).tolist()
        counts = {feature: self._count(feature) for feature in features}
        # What is not binned goes first: its scores close bins, and need no second round.
        features.sort(key=lambda feature: (counts[feature].binned, counts[feature].width))
        cells = np.array([counts[feature].width for feature in features]) * len(self.chosen)
        cells = np.minimum(cells, self.totals.rows.sum()) * quantizer.groups * quantizer.stats
        remember = cells.sum() <= 2 * HISTOGRAM_CELLS and not any(c.sparse for c in counts.values())
        stats, rows = dict[int, Array](), self._rows_of(self.counted)
        for some in batches(cells, HISTOGRAM_CELLS):
            asked = [counts[feature] for feature in features[some]]
            histograms = self.nodes.node_rows.fold(
                partial(build_histograms, asked, rows, len(self.counted), self.counted_quantizer),
                partial(merge_each, Histogram.merge),
                dataset.blocks,
                *([self.binned.numbers] if asked[-1].binned else []),
            )
            threaded = cells[some].mean() > THREADED_CELLS
            tasks = zip(features[some], asked, histograms, strict=True)
            histograms, windows = zip(
                *run_all([partial(self._score, *t) for t in tasks], threaded), strict=True
            )
            if remember:
                stats.update(
                    zip(
                        features[some],
                        (t.by_node(len(self.chosen)) for t in histograms),
                        strict=True,
                    )
                )
            self._refine(list(windows), threaded)
        return ParentHistograms(self.chosen, quantizer, counts, stats) if remember else None

    def _count(self, feature: int) -> HistogramSpec:
        dataset, slot = self.dataset, int(self.dataset.slots[feature])
        if dataset.wide[feature]:
            bins = self.binned.bins[slot]
            shift = bins.shift_for(bins_wanted(self.best.params, self.totals.rows).mean())
            shift = max(shift, self.earlier.counts[feature].shift if self.earlier else 0)
            return HistogramSpec(slot, True, (bins.missing_bin >> shift) + 1, shift)
        width = int(dataset.missing_keys[feature]) + 1
        cells = width * len(self.chosen) * self.quantizer.groups
        sparse = cells > max(4 * self.totals.rows.sum() / len(dataset.blocks), SPARSE_CELLS)
        return HistogramSpec(
            slot,
            False,
            width,
            sparse=bool(sparse and not self.earlier and not dataset.ordered[feature]),
        )

    def _subtract_siblings(
        self, feature: int, count: HistogramSpec, histogram: Histogram
    ) -> Histogram:
        """The sums of the chosen nodes, given those of the counted ones."""
        if self.earlier is None or (siblings := self.siblings) is None:
            return histogram
        counted = histogram.by_node(len(self.counted))
        largest = self.earlier.stats[feature].take(siblings.parents[siblings.largest], axis=2)
        if merged := count.shift - self.earlier.counts[feature].shift:
            largest = np.add.reduceat(largest, np.arange(0, largest.shape[3], 1 << merged), axis=3)
        if len(self.counted) == len(siblings.largest):
            largest -= counted
        else:
            largest -= np.add.reduceat(
                counted, Segments(siblings.segments.lengths - 1).starts, axis=2
            )
        place = renumbering(
            np.append(self.counted, siblings.children[siblings.largest]), len(self.nodes.totals)
        )
        stats = np.concatenate((counted, largest), axis=2).take(place[self.chosen], axis=2)
        return Histogram(stats.reshape(*stats.shape[:2], -1))

    def _score(
        self, feature: int, count: HistogramSpec, histogram: Histogram
    ) -> tuple[Histogram, BinBounds | None]:
        best, chosen, quantizer = self.best, self.chosen, self.quantizer
        histogram = self._subtract_siblings(feature, count, histogram)
        if histogram.cells is None:
            whole = histogram.by_node(len(chosen)).sum(axis=-1)
        else:
            whole = Segments.of(histogram.cells // count.width).sum(histogram.stats)
        scorer = best.scorer(chosen, quantizer, quantizer.sums(whole))
        if self.dataset.ordered[feature]:
            frame = FeatureContext(
                feature, chosen, quantizer, scorer, None, quantizer.slopes(self.totals)
            )
            keys, has_missing = (
                np.arange(count.width - 1, dtype=np.uint64),
                self.dataset.has_missing[feature],
            )
            bins = (
                self.binned.bins[count.slot].merged(count.shift)
                if count.binned
                else KeyRanges(keys, keys)
            )
            return histogram, BinBounds.first(frame, count, bins, histogram, has_missing, best.cuts)
        about = (np.array([feature]), chosen, count.width, histogram.used())
        best.add_levels(split_levels(best.params, *about, quantizer, scorer))
        return histogram, None

    def _refine(self, found: list[BinBounds | None], threaded: bool) -> None:
        best, rows = self.best, self._rows_of(self.chosen)
        while windows := [window for window in found if window]:
            best_so_far = best.cuts.best_so_far()[:, self.chosen]
            bounds = [
                partial(window.open_bins, best_so_far[window.frame.feature]) for window in windows
            ]
            if not (opened := [bins for bins in run_all(bounds, threaded) if bins]):
                return
            answers = self.nodes.node_rows.fold(
                partial(refine_all, [bins.request for bins in opened], rows, self.quantizer),
                partial(merge_each, merge_refined),
                self.dataset.blocks,
                self.binned.numbers,
            )
            pairs = list(zip(opened, answers, strict=True))
            found = list(each(lambda pair: pair[0].follow(pair[1], best.cuts), pairs, threaded))
