"""One feature's split in full: the best or a chosen one, and how the alternatives compare."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from splitcli.analysis.bins import find_bins
from splitcli.analysis.cuts import MOST_THRESHOLDS, FeatureNode
from splitcli.analysis.ranking import Ranking, rank
from splitcli.dataset.dataset import Dataset
from splitcli.errors import SplitError
from splitcli.options import BinOptions, ExplainOptions, SplitOptions
from splitcli.results.base import Result
from splitcli.results.bins import ColumnBins
from splitcli.results.split import Branch, Split
from splitcli.search.best_splits import ScoredSplits
from splitcli.search.nodes import Frontier
from splitcli.search.routing import CodedSplits
from splitcli.search.splitter import Splitter
from splitcli.search.thresholds import NONE_MISSING, BestCuts, CandidateCuts
from splitcli.stats.fixed_point import Stats
from splitcli.stats.ties import TIE
from splitcli.table.columns import Kind
from splitcli.table.rule_parser import find_level, parse_threshold
from splitcli.table.rules import Rule, Threshold, threshold_text
from splitcli.util.arrays import Array
from splitcli.util.text import quoted

RUNNERS_UP = 4
CURVE_POINTS = 400
LISTED_LEVELS = 1000


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    ranking: Ranking  # of the one feature, with its best split
    chosen: Split | None = None  # what --at or --level asked for
    runners_up: tuple[Split, ...] = ()
    curve: tuple[tuple[Threshold, float], ...] = ()  # the gain of cutting just above each value
    levels: tuple[Branch, ...] = ()  # the heaviest first
    unlisted_levels: int = 0
    greatest: Threshold | None = None  # where the curve's last step ends, if that is finite
    compared: int = 1  # the columns that each get a try at beating chance
    lists_all: bool = False
    thresholds: tuple[Split, ...] = ()  # with --all: every cut, from low to high
    binned: ColumnBins | None = None  # a number or date, in the default bins

    @property
    def best(self) -> Split:
        return self.ranking.features[0]

    @property
    def split(self) -> Split:
        """Chance belongs to the column, whichever of its splits is shown."""
        best = self.best
        return replace(self.chosen or best, chance=best.chance, significant=best.significant)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.ranking.notes

    def to_dict(self) -> dict[str, Any]:
        problem = self.ranking.problem
        is_date = self.best.kind is Kind.DATETIME
        binned = self.binned.to_dict(problem) if self.binned else {}
        thresholds = [
            {"at_most": split.branches[0].rule.to_dict()["at_most"], **split.to_dict(problem)}
            for split in self.thresholds
        ]
        return replace(self.ranking, features=(self.split,)).to_dict() | {
            "best": self.best.to_dict(problem),
            "below_best": max(self.best.gain - self.split.gain, 0.0),
            "runners_up": [split.to_dict(problem) for split in self.runners_up],
            "curve": [
                {"at_most": threshold_text(value) if is_date else value, "gain": gain}
                for value, gain in self.curve
            ],
            "levels": [
                {
                    "level": next(iter(level.rule.levels or ()), None),
                    **problem.describe(level.group),
                }
                for level in self.levels
            ],
            "unlisted_levels": self.unlisted_levels,
            "thresholds": thresholds if self.lists_all else None,
            "bins": binned.pop("bins", []),
            "binned": binned or None,
        }

    def to_frame(self) -> pd.DataFrame:
        """One row per branch."""
        return pd.json_normalize(self.split.to_dict(self.ranking.problem)["branches"])


class _CutRecorder(BestCuts):
    """Remembers every cut of one feature, and keeps bins open until the runners-up are sure."""

    def __init__(self) -> None:
        super().__init__(1, 1)
        self.seen: list[tuple[Array, ...]] = []

    def add(self, cuts: CandidateCuts, side: int, left: Stats, share: Array) -> None:
        valid = np.broadcast_to(cuts.is_boundary & cuts.scorer.allows(left), share.shape)
        gaps = np.array(0) if cuts.missing is None else cuts.missing.rows
        about = (cuts.present.rows, share, cuts.keys, np.where(gaps, side, NONE_MISSING))
        self.seen.append(tuple(np.broadcast_to(array, share.shape)[valid] for array in about))
        super().add(cuts, side, left, share)

    def cuts(self) -> tuple[Array, Array, Array]:
        """Share, key and missing side of the better choice at each cut, from low to high."""
        rows, share, key, side = map(np.concatenate, zip(*self.seen, strict=True))
        order = np.lexsort((side, -share.round(10), rows))
        order = order[np.unique(rows[order], return_index=True)[1]]
        return share[order], key[order], side[order]

    def best_so_far(self) -> Array:
        shares = np.sort(self.cuts()[0])
        return np.full((1, 1), shares[-RUNNERS_UP - 1] if len(shares) > RUNNERS_UP else 0)


def explain(dataset: Dataset, options: SplitOptions, asked: ExplainOptions) -> Explanation:
    """`dataset` has the one feature."""
    recorder = _CutRecorder() if dataset.features else None
    splitter = Splitter(dataset)
    ranking = rank(splitter, options, recorder)
    best, at, level = ranking.features[0], asked.at, asked.level
    explanation = Explanation(ranking, compared=dataset.compared, lists_all=asked.all)
    name = quoted(best.feature)
    if recorder is None:
        raise SplitError(f"cannot explain {name}: {best.note}. Choose another --feature.")
    feature, root = dataset.features[0], Frontier.root(dataset)
    if feature.ordered and level is not None:
        raise SplitError(f"{name} is {feature.kind}, so use --at, not --level.")
    if not feature.ordered and at is not None:
        raise SplitError(f"{name} holds categories, so use --level, not --at.")
    rows = FeatureNode(dataset, root, ranking.node)
    if level is not None:
        single = Rule(feature.name, levels=(find_level(str(level), feature.name, feature.summary),))
        single = replace(single, boolean=feature.summary.level_type is bool)
        rest = replace(single, others=True, missing=feature.summary.missing > 0)
        explanation = replace(explanation, chosen=rows.measure([single, rest]))
    if at is not None:
        threshold = parse_threshold(str(at), feature.name, feature.kind)
        explanation = replace(explanation, chosen=rows.cut_at(threshold))
    if (at, level) != (None, None) and explanation.chosen is None:
        raise SplitError(f"every row of {name} falls on one side of that. Try another value.")
    if feature.ordered and asked.all:
        explanation = replace(explanation, thresholds=rows.every_cut(options.min_leaf or 1))
    if feature.ordered:
        (binned,) = find_bins(splitter, ranking, BinOptions()).features
        explanation = replace(explanation, binned=binned)
        return _with_cuts(explanation, dataset, root, recorder) if best.branches else explanation
    return _with_levels(explanation, rows)


def _with_cuts(
    explanation: Explanation, dataset: Dataset, root: Frontier, recorder: _CutRecorder
) -> Explanation:
    share, key, side = recorder.cuts()
    share, feature = np.where(share > TIE, share, 0).clip(max=1), dataset.features[0]
    gain, values = share * explanation.ranking.node.impurity, feature.values(key)
    shown = np.flatnonzero(np.isfinite(values))
    # Each stretch of a long curve is represented by its peak.
    stretches = np.array_split(shown, min(len(shown), CURVE_POINTS)) if len(shown) else []
    shown = np.array([some[share[some].argmax()] for some in stretches], int)
    curve = tuple(zip(feature.thresholds(key[shown]), gain[shown].tolist(), strict=True))
    (greatest,) = feature.thresholds(np.array([feature.missing_key - 1], np.uint64))
    has_end = np.isfinite(greatest) and not dataset.where
    explanation = replace(explanation, curve=curve, greatest=greatest if has_end else None)
    rivals = np.argsort(-share.round(10), kind="stable")[1 : RUNNERS_UP + 1]
    if not len(rivals := rivals[share[rivals] > 0]):
        return explanation
    first = np.zeros_like(rivals)
    splits = CodedSplits.of(dataset, first, key[rivals], side[rivals])
    figures = {"gain": gain[rivals], "share": share[rivals], "score": gain[rivals]}
    runners_up = ScoredSplits(first, splits, figures).describe(
        dataset, splits.measure(dataset, root)
    )
    return replace(explanation, runners_up=tuple(runners_up))


def _with_levels(explanation: Explanation, rows: FeatureNode) -> Explanation:
    dataset, feature = rows.dataset, rows.feature
    weights = rows.level_weights()
    used = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    codes = used[: MOST_THRESHOLDS if explanation.lists_all else LISTED_LEVELS]
    places = np.full(len(weights), len(codes))  # The unlisted levels share one more.
    places[codes] = np.arange(len(codes))
    totals = rows.totals(partial(np.take, places), len(codes) + 1)
    rules = [
        Rule(feature.name, levels=(), missing=True)
        if code == feature.missing_key
        else Rule(feature.name, levels=(feature.levels[code].as_py(),))
        for code in codes.tolist()
    ]
    levels = tuple(map(Branch, rules, dataset.summaries(totals.take(slice(-1)))))
    return replace(explanation, levels=levels, unlisted_levels=len(used) - len(codes))
