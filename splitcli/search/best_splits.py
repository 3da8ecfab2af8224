"""What a search found for each feature in each node, and how features compare."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from splitcli.criteria.gain_ratio import split_information
from splitcli.dataset.dataset import Dataset
from splitcli.options import SplitMode
from splitcli.results.split import Branch, Split, mean_impurity
from splitcli.search.collector import Collector
from splitcli.search.histogram.siblings import ParentHistograms
from splitcli.search.nodes import Frontier
from splitcli.search.routing import NO_LEVELS, ChildStats, CodedSplits, RoutedLevels
from splitcli.search.rules import branch_rules
from splitcli.search.thresholds import NO_CUT
from splitcli.stats.ties import LEAST_SHARE, TIE
from splitcli.util.arrays import Array, concat_fields
from splitcli.util.segments import Segments
from splitcli.util.structs import struct


class BestSplits:
    """Arrays are (features, nodes). Shares and scores are fractions of the node's impurity."""

    def __init__(self, found: Collector, histograms: ParentHistograms | None) -> None:
        self.dataset, self.params, self.impurity = found.dataset, found.params, found.impurity
        self.histograms = histograms  # for the search of these nodes' children
        self._level_splits = found.level_splits
        share, cuts = found.cuts.share.copy(), found.cuts.pick()
        self.key, self.side = np.zeros(share.shape, np.uint64), np.zeros(share.shape, np.int8)
        self.key.flat[cuts.pair], self.side.flat[cuts.pair] = cuts.key, cuts.side
        self.exact = np.ones(share.shape, bool)
        self.split_information, factor = np.ones((2, *share.shape))
        if self.params.criterion.is_ratio:
            sides = np.column_stack((cuts.left_fraction, 1 - cuts.left_fraction)).ravel()
            halves = Segments(np.full(len(cuts.pair), 2))
            self.split_information.flat[cuts.pair] = split_information(sides, halves)
        for splits in found.level_splits:
            pair = (splits.feature, splits.node)
            share[pair], self.exact[pair] = splits.share, splits.exact
            factor[pair] = splits.reliability
            self.split_information[pair] = splits.split_information
        self.possible = share > NO_CUT / 2
        self.share = np.where(share > LEAST_SHARE, share, 0)
        # What is left of a share after chance is nothing if it ties with nothing.
        self.corrected = np.where(self.share * factor > TIE, self.share * factor, 0)
        self._penalised = self.corrected
        if (distinct := self.params.distinct) is not None:
            # C4.5 charges a number for the bits that it takes to name one of its cuts.
            bits = np.log2(np.maximum(np.minimum(distinct[:, None], found.totals.rows) - 1, 1))
            left = self.corrected - bits / np.maximum(found.totals.rows * self.impurity, 1e-100)
            self._penalised = np.where(left > TIE, left, 0)
        self.score = self._penalised / np.maximum(self.split_information, 1e-300)

    def preferred(self, compared: Array) -> Array:
        """Which features come first whatever their score: under gain ratio, those that gain at
        least the mean of the `compared` features that can split."""
        if not self.params.criterion.is_ratio:
            return np.ones(self.share.shape, bool)
        counted = self.possible & compared[:, None]
        mean = (self._penalised * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
        return self._penalised >= mean - TIE

    def leader(self, eligible: Array) -> Array:
        """Each node's best feature among the `eligible` pairs; -1 where none scores.

        Features are in name order, so a tie goes to the first by name.
        """
        score, preferred = self.score * eligible, self.preferred(self.params.searched)
        first_tier = (preferred & (score > 0)).any(axis=0)
        running = np.where(preferred | ~first_tier, score, 0)
        best = running.max(axis=0)
        return np.where(best > 0, ((running >= best - TIE) & (running > 0)).argmax(axis=0), -1)

    def runners_up(self, leader: Array, count: int) -> Iterator[Array]:
        """Each node's best feature but for its `leader`, then the next, and so on."""
        left = np.ones(self.score.shape, bool)
        for _ in range(min(count, len(left) - 1)):
            left[leader, np.arange(len(leader))] = False
            yield (leader := self.leader(left))

    def root_splits(self, root: Frontier) -> dict[int, Split]:
        """Where a single node was searched: the split of each feature that gains."""
        if not len(gaining := np.flatnonzero(self.share[:, 0])):
            return {}
        chosen = self.choose(gaining, np.zeros_like(gaining))
        described = chosen.describe(self.dataset, chosen.splits.measure(self.dataset, root))
        return dict(zip(gaining.tolist(), described, strict=True))

    def choose(self, features: Array, nodes: Array) -> ScoredSplits:
        """The splits found for these pairs."""
        pair, share = (features, nodes), self.share[features, nodes].clip(max=1)
        gain = share * self.impurity[nodes]
        figures = {
            "gain": gain,
            "share": share,
            "score": gain * (self.score[pair] / np.maximum(self.share[pair], 1e-300)),
            "exact": self.exact[pair],
            "corrected_share": self.corrected[pair],
            "split_information": self.split_information[pair],
        }
        return ScoredSplits(nodes, self._splits(features, nodes), figures)

    def _splits(self, features: Array, nodes: Array) -> CodedSplits:
        number = np.full(self.share.shape, -1)
        number[features, nodes] = np.arange(len(nodes))
        levels = [NO_LEVELS]
        for found in self._level_splits:
            split = number[found.feature, found.node]
            if (split >= 0).any():
                places = np.flatnonzero(found.segments.repeat(split >= 0))
                about = (found.code, found.branch, found.rows, found.pooled)
                owner = split[found.segments.owner[places]]
                levels.append(RoutedLevels(owner, *(array[places] for array in about)))
        return CodedSplits.of(
            self.dataset,
            features,
            self.key[features, nodes],
            self.side[features, nodes],
            concat_fields(levels),
            self.params.split is SplitMode.ONE_VS_REST,
        )


@struct
class ScoredSplits:
    nodes: Array  # that they split
    splits: CodedSplits
    figures: dict[str, Array]  # by the name of a field of `Split`

    def describe(
        self, dataset: Dataset, children: ChildStats, wanted: Array | None = None
    ) -> list[Split]:
        """Records of the `wanted` splits, by default all."""
        splits, described = self.splits, []
        wanted = np.arange(len(splits)) if wanted is None else wanted
        summaries = dataset.summaries(children.totals)
        figures = {name: array.tolist() for name, array in self.figures.items()}
        for at, rules in zip(
            wanted.tolist(), branch_rules(splits, dataset, children, wanted), strict=True
        ):
            feature, start = dataset.features[splits.feature[at]], splits.branches.starts[at]
            own = summaries[start : start + len(rules)]
            described.append(
                Split(
                    feature.name,
                    feature.kind,
                    mean_impurity(own, dataset.target.class_weights),
                    branches=tuple(map(Branch, rules, own)),
                    **{name: values[at] for name, values in figures.items()},
                )
            )
        return described
