"""One feature's split in full: the best or a chosen one, and how the alternatives compare."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from splitcli.analysis.ranking import Ranking, rank
from splitcli.criteria.gain_ratio import split_information
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import Feature
from splitcli.errors import SplitError
from splitcli.options import SplitOptions
from splitcli.results.base import Result
from splitcli.results.split import Branch, Split, mean_impurity
from splitcli.search.best_splits import ScoredSplits
from splitcli.search.nodes import Frontier, NodeRows
from splitcli.search.routing import CodedSplits, cut_rules
from splitcli.search.splitter import Splitter
from splitcli.search.thresholds import (
    MISSING_LEFT,
    MISSING_RIGHT,
    NONE_MISSING,
    BestCuts,
    CandidateCuts,
    missing_on_smaller,
)
from splitcli.stats.fixed_point import Stats
from splitcli.stats.node_stats import NodeStats, NodeSummary
from splitcli.stats.ties import TIE
from splitcli.table.columns import Kind
from splitcli.table.rule_parser import find_level, parse_threshold
from splitcli.table.rules import Rule, Threshold, threshold_text
from splitcli.util.arrays import Array
from splitcli.util.segments import Segments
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

    @property
    def best(self) -> Split:
        return self.ranking.features[0]

    @property
    def split(self) -> Split:
        return self.chosen or self.best

    @property
    def notes(self) -> tuple[str, ...]:
        return self.ranking.notes

    def to_dict(self) -> dict[str, Any]:
        problem = self.ranking.problem
        is_date = self.best.kind is Kind.DATETIME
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


def explain(
    dataset: Dataset, options: SplitOptions, at: object | None, level: object | None
) -> Explanation:
    """`dataset` has the one feature."""
    recorder = _CutRecorder() if dataset.features else None
    ranking = rank(Splitter(dataset), options, recorder)
    best, explanation = ranking.features[0], Explanation(ranking)
    name = quoted(best.feature)
    if recorder is None:
        raise SplitError(f"cannot explain {name}: {best.note}. Choose another --feature.")
    feature, root = dataset.features[0], Frontier.root(dataset)
    if feature.ordered and level is not None:
        raise SplitError(f"{name} is {feature.kind}, so use --at, not --level.")
    if not feature.ordered and at is not None:
        raise SplitError(f"{name} holds categories, so use --level, not --at.")
    measure = partial(_measure, dataset, root, ranking.node)
    if level is not None:
        single = Rule(feature.name, levels=(find_level(str(level), feature.name, feature.summary),))
        single = replace(single, boolean=feature.summary.level_type is bool)
        rest = replace(single, others=True, missing=feature.summary.missing > 0)
        explanation = replace(explanation, chosen=measure([single, rest]))
    if at is not None:
        threshold = parse_threshold(str(at), feature.name, feature.kind)
        explanation = replace(explanation, chosen=_cut_at(feature, threshold, measure))
    if (at, level) != (None, None) and explanation.chosen is None:
        raise SplitError(f"every row of {name} falls on one side of that. Try another value.")
    if feature.ordered:
        return _with_cuts(explanation, dataset, root, recorder) if best.branches else explanation
    return _with_levels(explanation, dataset, root)


def _cut_at(
    feature: Feature, threshold: Threshold, measure: Callable[[list[Rule]], Split | None]
) -> Split | None:
    """With the missing rows on the better side, as the search would choose it."""
    if not feature.summary.missing:
        return measure(cut_rules(feature.name, threshold, NONE_MISSING))
    left, right = (
        measure(cut_rules(feature.name, threshold, s)) for s in (MISSING_LEFT, MISSING_RIGHT)
    )
    if left is None or right is None:
        return left or right
    if abs(left.share - right.share) > TIE:
        return left if left.share > right.share else right
    filled = np.array([right.branches[0].group.weight, left.branches[1].group.weight])
    return right if missing_on_smaller(filled[0], filled[1], MISSING_LEFT) else left


def _measure(
    dataset: Dataset, root: Frontier, node: NodeSummary, rules: list[Rule]
) -> Split | None:
    feature, criterion = dataset.features[0], dataset.target.criterion
    totals = _totals(dataset, root, partial(_side, feature, rules[1]), 2)
    if not totals.rows.all():
        return None
    groups = criterion.summaries(totals)
    impurity = mean_impurity(groups)
    gain = node.impurity - impurity if node.impurity - impurity > TIE * node.impurity else 0.0
    information = float(split_information(totals.weight, Segments(np.array([2])))[0])
    share = gain and gain / node.impurity
    return Split(
        feature.name,
        feature.kind,
        impurity,
        gain,
        share,
        score=gain / information if criterion.is_ratio else gain,
        branches=tuple(map(Branch, rules, groups)),
        corrected_share=share,
        split_information=information,
    )


def _side(feature: Feature, rule: Rule, keys: Array) -> Array:
    return rule.select(feature.decode(keys))


def _totals(
    dataset: Dataset, root: Frontier, branch: Callable[[Array], Array], count: int
) -> NodeStats:
    cells = dataset.cells(dataset.features[0])
    add_up = partial(_add_up, cells, branch, count, dataset.classes)
    return root.node_rows.fold(add_up, NodeStats.merge, dataset.coded_rows)


def _add_up(
    cells: Callable[[CodedRows], Array],
    branch: Callable[[Array], Array],
    count: int,
    classes: int,
    root: NodeRows,
    coded: CodedRows,
) -> NodeStats:
    node = branch(root.of(cells(coded))).astype(np.intp)
    return NodeRows(root.rows, node).totals(coded, count, classes)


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
    splits = CodedSplits.of(dataset, first, key[rivals], side[rivals], np.zeros((3, 0), int))
    figures = {"gain": gain[rivals], "share": share[rivals], "score": gain[rivals]}
    runners_up = ScoredSplits(first, splits, figures).describe(
        dataset, splits.measure(dataset, root)
    )
    return replace(explanation, runners_up=tuple(runners_up))


def _with_levels(explanation: Explanation, dataset: Dataset, root: Frontier) -> Explanation:
    feature = dataset.features[0]
    totals = _totals(dataset, root, np.asarray, feature.missing_key + 1)
    used = np.argsort(-totals.weight, kind="stable")[: np.count_nonzero(totals.rows)]
    codes = used[:LISTED_LEVELS]
    rules = [
        Rule(feature.name, levels=(), missing=True)
        if code == feature.missing_key
        else Rule(feature.name, levels=(feature.levels[code].as_py(),))
        for code in codes.tolist()
    ]
    levels = tuple(map(Branch, rules, dataset.target.criterion.summaries(totals.take(codes))))
    return replace(explanation, levels=levels, unlisted_levels=len(used) - len(codes))
