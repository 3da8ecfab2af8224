"""Search many nodes at once: small ones by sorting their rows, large ones by bins and bounds."""

from __future__ import annotations

import numpy as np

from splitcli.engine.arrays import batches
from splitcli.engine.binned_search import TALLY_CELLS, BinnedSearch, Remembered, bins_wanted
from splitcli.engine.bins import Binned
from splitcli.engine.cuts import Cuts
from splitcli.engine.dataset import Dataset
from splitcli.engine.findings import Findings
from splitcli.engine.placement import Nodes
from splitcli.engine.settings import Settings
from splitcli.engine.sorted_search import SortedSearch

# Sorting wins for a node of up to SMALL_NODE rows, and for any nodes that hold up to SMALL_WAVE
# rows together, where the fixed cost of bins would outweigh their gain.
SMALL_NODE = 768
SMALL_WAVE = 24_000


class Searcher:
    """Holds what the searches of one dataset share."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self._binned = dataset, Binned(dataset)
        self._earlier: Remembered | None = None

    def search(self, nodes: Nodes, settings: Settings, cuts: Cuts | None = None) -> Findings:
        """The best split of each feature in each node. Nodes that have parents must be the
        children of those in the search before."""
        totals, dataset = nodes.totals, self.dataset
        findings = Findings(dataset, settings, totals, cuts)
        splittable = (findings.impurity > 0) & (totals.rows >= 2 * settings.min_leaf)
        splittable &= settings.searched.any()
        work = totals.rows * np.maximum(totals.classes_present // 8, 1)
        large = splittable & (totals.rows > SMALL_NODE)
        if dataset.blocks.remote:
            large = splittable
        elif work[large].sum() <= SMALL_WAVE:
            large[:] = False
        SortedSearch(findings, nodes).run(np.flatnonzero(splittable & ~large))
        chosen, earlier, self._earlier = np.flatnonzero(large), self._earlier, None
        cells = bins_wanted(settings, totals.rows[chosen]) * max(dataset.classes, 4)
        for some in batches(cells, TALLY_CELLS / 2):
            self._earlier = BinnedSearch(findings, self._binned, nodes, chosen[some], earlier).run()
        return findings.finish()
