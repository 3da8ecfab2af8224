"""What a search found for each feature in each node, and how features compare."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from splitcli.columns import Array
from splitcli.engine.criteria import TIE, surprise
from splitcli.engine.cuts import NO_CUT, Cuts
from splitcli.engine.dataset import Dataset
from splitcli.engine.levels import LevelSplits
from splitcli.engine.placement import Nodes
from splitcli.engine.records import Branch, Split, groups_of, mean_impurity
from splitcli.engine.settings import Settings
from splitcli.engine.splits import Measured, Splits
from splitcli.engine.sums import Scale, Scorer, Sums
from splitcli.engine.totals import Totals
from splitcli.options import Criterion, SplitMode


class Findings:
    """Arrays are (features, nodes). Shares and scores are fractions of the node's impurity."""

    def __init__(
        self, dataset: Dataset, settings: Settings, totals: Totals, cuts: Cuts | None = None
    ) -> None:
        self.dataset, self.settings = dataset, settings
        self.impurity = totals.impurity(settings.criterion)
        self.cuts = cuts or Cuts(len(dataset.features), len(totals), settings.every_feature)
        self.level_splits: list[LevelSplits] = []
        self.share = self.cuts.share

    def scorer(self, nodes: Array, scale: Scale, total: Sums) -> Scorer:
        settings = self.settings
        return Scorer(
            settings.criterion, settings.min_leaf, total, scale.units(self.impurity[nodes])
        )

    def add_levels(self, splits: LevelSplits) -> None:
        self.level_splits.append(splits)
        self.cuts.raise_floors(splits.node, splits.share * splits.kept)

    def finish(self) -> Self:
        shape = self.share.shape
        self.key, self.side = np.zeros(shape, np.uint64), np.zeros(shape, np.int8)
        self.exact = np.ones(shape, bool)
        kept, size_entropy = np.ones(shape), np.ones(shape)
        cell, key, side, fraction = self.cuts.pick()
        self.key.flat[cell], self.side.flat[cell] = key, side
        if self.settings.criterion is Criterion.GAIN_RATIO:
            size_entropy.flat[cell] = surprise(fraction) + surprise(1 - fraction)
        for splits in self.level_splits:
            pairs = (splits.feature, splits.node)
            self.share[pairs], self.exact[pairs] = splits.share, splits.exact
            kept[pairs], size_entropy[pairs] = splits.kept, splits.size_entropy
        self.possible = self.share > NO_CUT / 2
        self.share = np.where(self.share > 2 * TIE, self.share, 0)
        self.corrected = np.where(self.share * kept > TIE, self.share * kept, 0)
        self.score = self.corrected / np.maximum(size_entropy, 1e-300)
        return self

    def preferred(self, compared: Array) -> Array:
        """Which features come first whatever their score: under gain ratio, those that gain at
        least the mean of the `compared` features that can split."""
        if self.settings.criterion is not Criterion.GAIN_RATIO:
            return np.ones(self.share.shape, bool)
        counted = self.possible & compared[:, None]
        mean = (self.corrected * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
        return self.corrected >= mean - TIE

    def leaders(self, count: int) -> list[Array]:
        """Each node's best feature, then its second best, and so on; -1 where none scores."""
        score, preferred = self.score.copy(), self.preferred(self.settings.searched)
        leaders, nodes = [], np.arange(score.shape[1])
        for _ in range(min(count, len(score))):
            first_tier = (preferred & (score > 0)).any(axis=0)
            running = np.where(preferred | ~first_tier, score, 0)
            best = running.max(axis=0)
            leader = ((running >= best - TIE) & (running > 0)).argmax(axis=0)
            leaders.append(np.where(best > 0, leader, -1))
            score[leader, nodes] = 0
        return leaders

    def root_splits(self, root: Nodes) -> dict[int, Split]:
        """Where a single node was searched: the split of each feature that gains."""
        if not len(gaining := np.flatnonzero(self.share[:, 0])):
            return {}
        chosen = self.choose(gaining, np.zeros_like(gaining))
        described = chosen.describe(self.dataset, chosen.splits.measure(self.dataset, root))
        return dict(zip(gaining.tolist(), described, strict=True))

    def choose(self, features: Array, nodes: Array) -> Chosen:
        """The splits found for these pairs."""
        cell, impurity = (features, nodes), self.impurity[nodes]
        share = self.share[cell].clip(max=1)
        gain = share * impurity
        score = gain * (self.score[cell] / self.share[cell])
        return Chosen(nodes, self._splits(features, nodes), gain, share, score, self.exact[cell])

    def _splits(self, features: Array, nodes: Array) -> Splits:
        number = np.full(self.share.shape, -1)
        number[features, nodes] = np.arange(len(nodes))
        levels = [np.zeros((3, 0), np.int64)]
        for found in self.level_splits:
            split = number[found.feature, found.node]
            if (split >= 0).any():
                cells = np.flatnonzero(found.runs.spread(split >= 0))
                owner = split[found.runs.owner[cells]]
                levels.append(np.array([owner, found.code[cells], found.branch[cells]]))
        return Splits.of(
            self.dataset,
            features,
            self.key[features, nodes],
            self.side[features, nodes],
            np.concatenate(levels, axis=1),
            self.settings.split is SplitMode.ONE_VS_REST,
        )


@dataclass(frozen=True)
class Chosen:
    """Some splits, the nodes that they split, and their figures."""

    nodes: Array
    splits: Splits
    gain: Array
    share: Array
    score: Array
    exact: Array

    def describe(
        self, dataset: Dataset, measured: Measured, wanted: Array | None = None
    ) -> list[Split]:
        """Records of the `wanted` splits, by default all."""
        splits = self.splits
        wanted = np.arange(len(splits)) if wanted is None else wanted
        groups = groups_of(measured.totals, dataset.target.criterion)
        about = (splits.feature, splits.branches.starts, self.gain, self.share, self.score)
        described = []
        for rules, index, start, gain, share, score, exact in zip(
            splits.rules(dataset, measured, wanted),
            *(array[wanted].tolist() for array in (*about, self.exact)),
            strict=True,
        ):
            feature, own = dataset.features[index], groups[start : start + len(rules)]
            figures = (mean_impurity(own), gain, share, score)
            branches = tuple(map(Branch, rules, own))
            described.append(Split(feature.name, feature.kind, *figures, branches, exact))
        return described
