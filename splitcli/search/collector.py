"""Where the splitters put what they find."""

from splitcli.dataset.dataset import Dataset
from splitcli.search.categorical.levels import LevelSplits
from splitcli.search.params import SearchParams
from splitcli.search.scorer import Scorer
from splitcli.search.thresholds import BestCuts
from splitcli.stats.fixed_point import Quantizer, Stats
from splitcli.stats.node_stats import NodeStats
from splitcli.util.arrays import Array


class Collector:
    def __init__(
        self, dataset: Dataset, params: SearchParams, totals: NodeStats, cuts: BestCuts | None
    ) -> None:
        self.dataset, self.params, self.totals = dataset, params, totals
        self.impurity = params.criterion.impurity(totals)
        self.cuts = cuts or BestCuts(len(dataset.features), len(totals), params.need_all_features)
        self.level_splits: list[LevelSplits] = []

    def quantizer(self, totals: NodeStats) -> Quantizer:
        return Quantizer.of(totals, self.dataset.heaviest, self.params.criterion.from_zero)

    def scorer(self, nodes: Array, quantizer: Quantizer, total: Stats) -> Scorer:
        criterion, min_leaf = self.params.criterion, self.params.min_leaf
        if not criterion.from_zero:
            return Scorer(criterion, min_leaf, total, quantizer.units(self.impurity[nodes]))
        by_variance = quantizer.units(self.totals.variance[nodes])
        return Scorer(
            criterion, min_leaf, total, quantizer.units(self.impurity[nodes], 1), by_variance
        )

    def add_levels(self, splits: LevelSplits) -> None:
        self.level_splits.append(splits)
        self.cuts.raise_leading(splits.node, splits.share * splits.reliability)
