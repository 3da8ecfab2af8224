"""Search many nodes at once: small ones by sorting their rows, large ones by bins and bounds."""

from __future__ import annotations

import numpy as np

from splitcli.dataset.dataset import Dataset
from splitcli.search.best_splits import BestSplits
from splitcli.search.histogram.binning import BinnedData
from splitcli.search.histogram.splitter import (
    HISTOGRAM_CELLS,
    HistogramSplitter,
    ParentHistograms,
    bins_wanted,
)
from splitcli.search.nodes import Frontier
from splitcli.search.params import SearchParams
from splitcli.search.sort_splitter import SortSplitter
from splitcli.search.thresholds import BestCuts
from splitcli.util.arrays import batches

# Sorting wins for a node of up to SMALL_NODE rows, and for any nodes that hold up to SMALL_WAVE
# rows together, where the fixed cost of bins would outweigh their gain.
SMALL_NODE = 768
SMALL_WAVE = 24_000


class Splitter:
    """Holds what the searches of one dataset share."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self._binned = dataset, BinnedData(dataset)
        self._earlier: ParentHistograms | None = None

    def search(
        self, nodes: Frontier, params: SearchParams, cuts: BestCuts | None = None
    ) -> BestSplits:
        """The best split of each feature in each node. Nodes that have parents must be the
        children of those in the search before."""
        totals, dataset = nodes.totals, self.dataset
        best = BestSplits(dataset, params, totals, cuts)
        splittable = (best.impurity > 0) & (totals.rows >= 2 * params.min_leaf)
        splittable &= params.searched.any()
        work = totals.rows * np.maximum(totals.classes_present // 8, 1)
        large = splittable & (totals.rows > SMALL_NODE)
        if dataset.blocks.remote:
            large = splittable
        elif work[large].sum() <= SMALL_WAVE:
            large[:] = False
        SortSplitter(best, nodes).run(np.flatnonzero(splittable & ~large))
        chosen, earlier, self._earlier = np.flatnonzero(large), self._earlier, None
        cells = bins_wanted(params, totals.rows[chosen]) * max(dataset.classes, 4)
        for some in batches(cells, HISTOGRAM_CELLS / 2):
            self._earlier = HistogramSplitter(
                best, self._binned, nodes, chosen[some], earlier
            ).run()
        return best.finish()
