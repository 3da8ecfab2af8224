"""Search many nodes at once: small ones by sorting their rows, large ones by bins and bounds."""

import numpy as np

from splitcli.dataset.dataset import Dataset
from splitcli.search.best_splits import BestSplits
from splitcli.search.collector import Collector
from splitcli.search.histogram.binning import BinnedData
from splitcli.search.histogram.siblings import ParentHistograms
from splitcli.search.histogram.splitter import HISTOGRAM_CELLS, HistogramSplitter, bins_wanted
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
    """Holds the bins, which all the searches of one dataset share."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.binned = dataset, BinnedData(dataset)

    def search(
        self,
        nodes: Frontier,
        params: SearchParams,
        cuts: BestCuts | None = None,
        parents: ParentHistograms | None = None,
    ) -> BestSplits:
        """The best split of each feature in each node. `parents` only saves work."""
        totals, dataset = nodes.totals, self.dataset
        found = Collector(dataset, params, totals, cuts)
        splittable = (found.impurity > 0) & (totals.rows >= 2 * params.min_leaf)
        splittable &= params.searched.any()
        work = totals.rows * np.maximum(totals.classes_present // 8, 1)
        large = splittable & (totals.rows > SMALL_NODE)
        if dataset.coded_rows.remote:
            large = splittable
        elif work[large].sum() <= SMALL_WAVE:
            large[:] = False
        SortSplitter(found, nodes).run(np.flatnonzero(splittable & ~large))
        chosen, histograms = np.flatnonzero(large), None
        cells = bins_wanted(params, totals.rows[chosen]) * max(dataset.classes, 4)
        # Half the budget, as a feature may get up to twice the bins that it wants.
        for some in batches(cells, HISTOGRAM_CELLS / 2):
            histograms = HistogramSplitter(found, self.binned, nodes, chosen[some], parents).run()
        return BestSplits(found, histograms)
