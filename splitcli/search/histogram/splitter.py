"""Search large nodes from histograms by bin or level, leaving the rows where they are."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from splitcli.partitions.base import merge_each
from splitcli.partitions.threads import THREADED_ROWS, each, run_all
from splitcli.search.categorical.crowded import split_crowded
from splitcli.search.categorical.levels import split_levels
from splitcli.search.collector import Collector
from splitcli.search.histogram.binning import BinnedData, KeyRanges
from splitcli.search.histogram.bounds import BinBounds, FeatureContext
from splitcli.search.histogram.build import (
    BinRows,
    Histogram,
    HistogramSpec,
    build_histograms,
    merge_refined,
    refine_all,
)
from splitcli.search.histogram.siblings import ParentHistograms, Siblings
from splitcli.search.nodes import Frontier, NodeRows, renumbering
from splitcli.search.params import SearchParams
from splitcli.search.scorer import Scorer
from splitcli.util.arrays import Array, batches
from splitcli.util.segments import Segments

# Array elements in the histograms that are built at once. Twice as many may be kept as parents.
HISTOGRAM_CELLS = 1 << 21
THREADED_CELLS = 1 << 16
SPARSE_CELLS = 1 << 17


def bins_wanted(params: SearchParams, rows: Array) -> Array:
    """Noise moves a running sum by about √rows, so bins must be finer than that to be closed."""
    return np.sqrt(rows) * (12 if params.need_all_features else 2)


class HistogramSplitter:
    def __init__(
        self,
        found: Collector,
        binned: BinnedData,
        nodes: Frontier,
        chosen: Array,
        parents: ParentHistograms | None,
    ) -> None:
        self.found, self.binned, self.nodes, self.chosen = found, binned, nodes, chosen
        self.dataset, self.totals = found.dataset, nodes.totals.take(chosen)
        self.quantizer = found.quantizer(self.totals)
        self.siblings: Siblings | None = None
        if parents and (siblings := Siblings.of(nodes, chosen, parents)):
            inherited = siblings.quantizer(chosen)
            if inherited.is_fine_enough(self.quantizer, self.totals):
                self.quantizer, self.siblings = inherited, siblings

    def run(self) -> ParentHistograms | None:
        """Search the nodes. Return their histograms, if those are small enough to keep."""
        sparse = split_crowded(self.found, self.nodes, self.chosen, self.quantizer)
        features = np.flatnonzero(self.found.params.searched & ~sparse).tolist()
        specs = {feature: self._spec(feature) for feature in features}
        # What is not binned goes first: its scores close bins, and need no second round.
        features.sort(key=lambda feature: (specs[feature].binned, specs[feature].width))
        cells = np.array([specs[feature].width for feature in features], int) * len(self.chosen)
        cells = np.minimum(cells, self.totals.rows.sum())
        cells *= self.quantizer.strata * self.quantizer.statistic_count
        keep = cells.sum() <= 2 * HISTOGRAM_CELLS and not any(s.sparse for s in specs.values())
        keep = keep and not sparse.any()
        stats: dict[int, Array] = {}
        for some in batches(cells, HISTOGRAM_CELLS):
            asked, threaded = features[some], cells[some].mean() > THREADED_CELLS
            built = zip(asked, self._build([specs[feature] for feature in asked]), strict=True)
            tasks = [partial(self._completed, f, specs[f], histogram) for f, histogram in built]
            histograms = dict(zip(asked, run_all(tasks, threaded), strict=True))
            if keep:
                stats |= {f: one.by_node(len(self.chosen)) for f, one in histograms.items()}
            self._refine(run_all(list(self._scoring(specs, histograms)), threaded), threaded)
        return ParentHistograms(self.chosen, self.quantizer, specs, stats) if keep else None

    def _rows_of(self, chosen: Array) -> partial[NodeRows]:
        return partial(NodeRows.within, renumbering=renumbering(chosen, len(self.nodes.totals)))

    def _spec(self, feature: int) -> HistogramSpec:
        dataset, slot = self.dataset, int(self.dataset.slots[feature])
        if dataset.wide[feature]:
            bins = self.binned.bins[slot]
            wanted = bins_wanted(self.found.params, self.totals.rows).mean()
            shift = bins.shift_for(min(wanted, HISTOGRAM_CELLS / 4 / self.quantizer.strata))
            if self.siblings:
                shift = max(shift, self.siblings.histograms.specs[feature].shift)
            return HistogramSpec(slot, True, (bins.missing_bin >> shift) + 1, shift)
        width = int(dataset.missing_keys[feature]) + 1
        cells = width * len(self.chosen) * self.quantizer.strata
        sparse = cells > max(4 * self.totals.rows.sum() / len(dataset.coded_rows), SPARSE_CELLS)
        sparse = sparse and not self.siblings and not dataset.ordered[feature]
        return HistogramSpec(slot, False, width, sparse=bool(sparse))

    def _build(self, specs: list[HistogramSpec]) -> list[Histogram]:
        nodes = self.siblings.smaller if self.siblings else self.chosen
        quantizer = self.siblings.quantizer(nodes) if self.siblings else self.quantizer
        return self.nodes.node_rows.fold(
            partial(build_histograms, specs, self._rows_of(nodes), len(nodes), quantizer),
            partial(merge_each, Histogram.merge),
            self.dataset.coded_rows,
            *([self.binned.numbers] if specs[-1].binned else []),
        )

    def _completed(self, feature: int, spec: HistogramSpec, histogram: Histogram) -> Histogram:
        if self.siblings is None:
            return histogram
        return self.siblings.subtract(feature, spec.shift, histogram, self.chosen)

    def _scoring(
        self, specs: dict[int, HistogramSpec], histograms: dict[int, Histogram]
    ) -> Iterator[Callable[[], BinBounds | None]]:
        """Small categorical features share a task, as each call has its cost."""
        feature, first = next(iter(histograms.items()))
        if first.cells is None:
            whole = first.by_node(len(self.chosen)).sum(axis=-1)
        else:
            whole = Segments.of(first.cells // specs[feature].width).sum(first.stats)
        scorer = self.found.scorer(self.chosen, self.quantizer, self.quantizer.sums(whole))
        levels = [feature for feature in histograms if not self.dataset.ordered[feature]]
        for some in batches(np.array([histograms[f].stats.size for f in levels]), THREADED_CELLS):
            yield partial(self._group, scorer, [(f, specs[f], histograms[f]) for f in levels[some]])
        slopes = self.quantizer.slopes(self.totals)
        for feature in (feature for feature in histograms if self.dataset.ordered[feature]):
            context = FeatureContext(feature, self.chosen, self.quantizer, scorer, None, slopes)
            yield partial(self._cut, context, specs[feature], histograms[feature])

    def _group(self, scorer: Scorer, found: list[tuple[int, HistogramSpec, Histogram]]) -> None:
        width, cells, stats = max(spec.width for _, spec, _ in found), [], []
        for place, (_, spec, histogram) in enumerate(found):
            used, sums = histogram.used()
            node, code = np.divmod(used, spec.width)
            cells.append((place * len(self.chosen) + node) * width + code)
            stats.append(sums)
        joined = np.concatenate(cells), np.concatenate(stats, axis=-1) if stats[1:] else stats[0]
        features, params = np.array([feature for feature, _, _ in found]), self.found.params
        self.found.add_levels(
            split_levels(params, features, self.chosen, width, joined, self.quantizer, scorer)
        )

    def _cut(self, context: FeatureContext, spec: HistogramSpec, histogram: Histogram) -> BinBounds:
        keys = np.arange(spec.width - 1, dtype=np.uint64)
        bins = (
            self.binned.bins[spec.slot].merged(spec.shift) if spec.binned else KeyRanges(keys, keys)
        )
        has_missing = self.dataset.has_missing[context.feature]
        return BinBounds.first(context, spec, bins, histogram, has_missing, self.found.cuts)

    def _refine(self, bounded: list[BinBounds | None], threaded: bool) -> None:
        cuts, rows = self.found.cuts, self._rows_of(self.chosen)
        while remaining := [bounds for bounds in bounded if bounds]:
            best = cuts.best_so_far()[:, self.chosen]
            tasks = [partial(b.open_bins, best[b.context.feature]) for b in remaining]
            if not (opened := [bins for bins in run_all(tasks, threaded) if bins]):
                return
            answers = self.nodes.node_rows.fold(
                partial(refine_all, [bins.request for bins in opened], rows, self.quantizer),
                partial(merge_each, merge_refined),
                self.dataset.coded_rows,
                self.binned.numbers,
            )
            pairs = list(zip(opened, answers, strict=True))
            fetched = sum(len(one.keys) for one in answers if isinstance(one, BinRows))
            is_long = threaded or fetched > THREADED_ROWS
            bounded = list(each(lambda pair: pair[0].follow(pair[1], cuts), pairs, is_long))
