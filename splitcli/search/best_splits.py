"""What a search found for each feature in each node, and how features compare."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from splitcli.criteria.gain_ratio import split_information
from splitcli.dataset.dataset import Dataset
from splitcli.options import SplitMode
from splitcli.results.split import Branch, Split, mean_impurity
from splitcli.search.categorical.levels import LevelSplits
from splitcli.search.nodes import Frontier
from splitcli.search.params import SearchParams
from splitcli.search.routing import ChildStats, CodedSplits
from splitcli.search.scorer import Scorer
from splitcli.search.thresholds import NO_CUT, BestCuts
from splitcli.stats.fixed_point import Quantizer, Stats
from splitcli.stats.node_stats import NodeStats
from splitcli.stats.ties import TIE
from splitcli.util.arrays import Array
from splitcli.util.segments import Segments


class BestSplits:
    """Arrays are (features, nodes). Shares and scores are fractions of the node's impurity."""

    def __init__(
        self,
        dataset: Dataset,
        params: SearchParams,
        totals: NodeStats,
        cuts: BestCuts | None = None,
    ) -> None:
        self.dataset, self.params = dataset, params
        self.impurity = params.criterion.impurity(totals)
        self.cuts = cuts or BestCuts(len(dataset.features), len(totals), params.need_all_features)
        self.level_splits: list[LevelSplits] = []
        self.share = self.cuts.share

    def scorer(self, nodes: Array, quantizer: Quantizer, total: Stats) -> Scorer:
        params = self.params
        return Scorer(
            params.criterion, params.min_leaf, total, quantizer.units(self.impurity[nodes])
        )

    def add_levels(self, splits: LevelSplits) -> None:
        self.level_splits.append(splits)
        self.cuts.raise_leading(splits.node, splits.share * splits.kept)

    def finish(self) -> Self:
        shape = self.share.shape
        self.key, self.side = np.zeros(shape, np.uint64), np.zeros(shape, np.int8)
        self.exact = np.ones(shape, bool)
        kept, information = np.ones(shape), np.ones(shape)
        cell, key, side, fraction = self.cuts.pick()
        self.key.flat[cell], self.side.flat[cell] = key, side
        if self.params.criterion.is_ratio:
            sides = np.column_stack((fraction, 1 - fraction)).ravel()
            information.flat[cell] = split_information(sides, Segments(np.full(len(cell), 2)))
        for splits in self.level_splits:
            pairs = (splits.feature, splits.node)
            self.share[pairs], self.exact[pairs] = splits.share, splits.exact
            kept[pairs], information[pairs] = splits.kept, splits.split_information
        self.possible = self.share > NO_CUT / 2
        self.share = np.where(self.share > 2 * TIE, self.share, 0)
        self.corrected = np.where(self.share * kept > TIE, self.share * kept, 0)
        self.score = self.corrected / np.maximum(information, 1e-300)
        self.split_information = information
        return self

    def preferred(self, compared: Array) -> Array:
        """Which features come first whatever their score: under gain ratio, those that gain at
        least the mean of the `compared` features that can split."""
        if not self.params.criterion.is_ratio:
            return np.ones(self.share.shape, bool)
        counted = self.possible & compared[:, None]
        mean = (self.corrected * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
        return self.corrected >= mean - TIE

    def leaders(self, count: int) -> list[Array]:
        """Each node's best feature, then its second best, and so on; -1 where none scores."""
        score, preferred = self.score.copy(), self.preferred(self.params.searched)
        leaders, nodes = [], np.arange(score.shape[1])
        for _ in range(min(count, len(score))):
            first_tier = (preferred & (score > 0)).any(axis=0)
            running = np.where(preferred | ~first_tier, score, 0)
            best = running.max(axis=0)
            leader = ((running >= best - TIE) & (running > 0)).argmax(axis=0)
            leaders.append(np.where(best > 0, leader, -1))
            score[leader, nodes] = 0
        return leaders

    def root_splits(self, root: Frontier) -> dict[int, Split]:
        """Where a single node was searched: the split of each feature that gains."""
        if not len(gaining := np.flatnonzero(self.share[:, 0])):
            return {}
        chosen = self.choose(gaining, np.zeros_like(gaining))
        described = chosen.describe(self.dataset, chosen.splits.measure(self.dataset, root))
        return dict(zip(gaining.tolist(), described, strict=True))

    def choose(self, features: Array, nodes: Array) -> ScoredSplits:
        """The splits found for these pairs."""
        cell, impurity = (features, nodes), self.impurity[nodes]
        share = self.share[cell].clip(max=1)
        gain = share * impurity
        score = gain * (self.score[cell] / self.share[cell])
        return ScoredSplits(
            nodes,
            self._splits(features, nodes),
            gain,
            share,
            score,
            self.exact[cell],
            self.corrected[cell],
            self.split_information[cell],
        )

    def _splits(self, features: Array, nodes: Array) -> CodedSplits:
        number = np.full(self.share.shape, -1)
        number[features, nodes] = np.arange(len(nodes))
        levels = [np.zeros((3, 0), np.int64)]
        for found in self.level_splits:
            split = number[found.feature, found.node]
            if (split >= 0).any():
                cells = np.flatnonzero(found.segments.repeat(split >= 0))
                owner = split[found.segments.owner[cells]]
                levels.append(np.array([owner, found.code[cells], found.branch[cells]]))
        return CodedSplits.of(
            self.dataset,
            features,
            self.key[features, nodes],
            self.side[features, nodes],
            np.concatenate(levels, axis=1),
            self.params.split is SplitMode.ONE_VS_REST,
        )


@dataclass(frozen=True)
class ScoredSplits:
    """Some splits, the nodes that they split, and their figures."""

    nodes: Array
    splits: CodedSplits
    gain: Array
    share: Array
    score: Array
    exact: Array
    corrected_share: Array
    split_information: Array

    def describe(
        self, dataset: Dataset, measured: ChildStats, wanted: Array | None = None
    ) -> list[Split]:
        """Records of the `wanted` splits, by default all."""
        splits = self.splits
        wanted = np.arange(len(splits)) if wanted is None else wanted
        groups = dataset.target.criterion.summaries(measured.totals)
        about = (splits.feature, splits.branches.starts, self.gain, self.share, self.score)
        described = []
        for rules, index, start, gain, share, score, exact, corrected, information in zip(
            splits.rules(dataset, measured, wanted),
            *(
                array[wanted].tolist()
                for array in (*about, self.exact, self.corrected_share, self.split_information)
            ),
            strict=True,
        ):
            feature, own = dataset.features[index], groups[start : start + len(rules)]
            figures = (mean_impurity(own), gain, share, score)
            branches = tuple(map(Branch, rules, own))
            described.append(
                Split(
                    feature.name,
                    feature.kind,
                    *figures,
                    branches,
                    exact,
                    corrected_share=corrected,
                    split_information=information,
                )
            )
        return described
