"""Find the columns that give the target away."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.checks.context import Context
from splitcli.checks.leakage.deduplicate import without_repeats
from splitcli.checks.leakage.leave_one_out import LeaveOneOut, Predictor, TargetEncoding
from splitcli.checks.report import Finding, branch_evidence
from splitcli.checks.significance import log_choose
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import Feature, for_each
from splitcli.errors import SplitError
from splitcli.options import SplitMode, SplitOptions
from splitcli.partitions.base import added
from splitcli.partitions.threads import stage
from splitcli.results.split import Branch, Problem
from splitcli.search.nodes import Frontier
from splitcli.search.params import SearchParams
from splitcli.search.rules import cut_rules
from splitcli.search.splitter import Splitter
from splitcli.search.thresholds import MISSING_RIGHT
from splitcli.stats.node_stats import NodeStats
from splitcli.table.value_counts import ValueCounts
from splitcli.util.arrays import Array
from splitcli.util.sorting import float_keys
from splitcli.util.structs import struct
from splitcli.util.text import quoted, shell_word

LEAK_LIMIT = 0.85
# For a column with one value per class, as a renamed copy of the target has.
COPY_LIMIT = 0.70
# A score from n rows may be this many times (1 - limit) / √n too high by luck.
SAMPLE_SIZE_MARGIN = 3
# The filled rows, and the missing ones, must each be this many to be told apart.
MIN_FILLED_OR_MISSING = 5
CONFINED_CHANCE = 1e-6
# More classes than this are pooled in turn by size, which a leak survives.
MOST_CLASSES = 16
CLASSES_AT_ONCE = 4
_Cells = Callable[[CodedRows], Array]


@struct
class _Leak:
    feature: Feature
    message: str
    value: float
    limit: float
    by_missing: bool = False


def find_leaks(context: Context) -> Iterator[Finding]:
    dataset, options = context.dataset, context.options
    stage("Looking for leaks")
    scorer = _LeakScorer(without_repeats(dataset), context.asked.max_leak)
    scored = for_each(dataset.coded_rows, scorer.leak, dataset.features + dataset.hashed)
    leaks = sorted(filter(None, scored), key=lambda leak: leak.feature.name)
    problem, best = Problem.of(dataset, options), _best_branches(dataset, options, leaks)
    for leak in leaks:
        name = leak.feature.name
        branches = best.get(name) or _missing_branches(dataset, leak.feature)
        allow = f"accept it with --allow {shell_word(name)}"
        remedy = f"Remove it. If it is known before {dataset.target.name} is, {allow}"
        rule = branch_evidence(problem, branches)
        yield Finding("leak", name, leak.message, rule, remedy, leak.value, leak.limit)


class _LeakScorer:
    def __init__(self, dataset: Dataset, max_leak: float | None) -> None:
        self.dataset, self.max_leak = dataset, max_leak
        totals = Frontier.root(dataset).totals
        self.rows = self.effective_rows = int(totals.rows[0])
        if totals.regression:
            encodings = [TargetEncoding(_number, totals.mean)]
        else:
            shares = totals.counts[:, 0] / totals.weight[0]
            pool = np.argsort(np.argsort(-shares.round(12), kind="stable")) % MOST_CLASSES
            mean = np.bincount(pool, shares)[: 1 if len(shares) == 2 else None]
            chunks = np.array_split(np.arange(len(mean)), -(-len(mean) // CLASSES_AT_ONCE))
            encodings = [TargetEncoding(partial(_one_hot, pool, at), mean[at]) for at in chunks]
            # A rare class is only as well known as it has rows.
            self.effective_rows = min(self.rows, round(2 * self.rows * (1 - shares.max())) or 1)
        self.leave_one_out = LeaveOneOut(dataset, encodings)

    def leak(self, feature: Feature) -> _Leak | None:
        found = self._predicts(feature)
        return self._missingness(feature) if not found and feature.summary.missing else found

    def _limit(self, usual: float, rows: float) -> float:
        if self.max_leak is not None:
            return self.max_leak
        return usual + (1 - usual) * min(SAMPLE_SIZE_MARGIN / math.sqrt(rows), 0.95)

    def _predicts(self, feature: Feature) -> _Leak | None:
        dataset = self.dataset
        predictor = Predictor(dataset.cells(feature), feature.ordered, feature.missing_key)
        score = _checked(feature, self.leave_one_out.score(predictor))
        if score < (COPY_LIMIT if self.max_leak is None else self.max_leak) or score <= 0:
            return None
        usual = COPY_LIMIT if self._is_like_target(feature) else LEAK_LIMIT
        limit = self._limit(usual, self.effective_rows)
        figures = f"{score:.2f} out of sample; limit {limit:.2f}"
        message = f"predicts {dataset.target.name} too well ({figures})"
        return _Leak(feature, message, score, limit) if score >= limit else None

    def _is_like_target(self, feature: Feature) -> bool:
        dataset = self.dataset
        if not dataset.classes or feature.hashed:
            return False
        values = ValueCounts.of(dataset.coded_rows, dataset.cells(feature), feature.missing_key)
        return values.distinct <= dataset.classes

    def _missingness(self, feature: Feature) -> _Leak | None:
        dataset = self.dataset
        stats = _missing_totals(dataset, feature)
        if stats.rows.min() >= MIN_FILLED_OR_MISSING:
            is_missing = partial(_is_missing, dataset.cells(feature), feature.missing_key)
            encoding = TargetEncoding(is_missing, stats.weight[1:] / stats.weight.sum())
            by_target = Predictor(_target_keys, stats.regression, None)
            score = _checked(feature, LeaveOneOut(dataset, [encoding]).score(by_target))
            limit = self._limit(LEAK_LIMIT, 2 * stats.rows.min())
            if score >= limit and score > 0:
                figures = f"{score:.2f} out of sample; limit {limit:.2f}"
                message = f"{dataset.target.name} predicts whether it is missing ({figures})"
                return _Leak(feature, message, score, limit, by_missing=True)
        return self._confined(feature, stats.take(slice(1)))

    def _confined(self, feature: Feature, filled: NodeStats) -> _Leak | None:
        """Its filled rows all lie in one class, or in one tail of a numeric target."""
        if filled.regression:
            tails, place = partial(_tails, filled.low[0], filled.high[0]), "one tail"
            candidates = int(self.dataset.coded_rows.fold(tails, added).min())
            if 2 * candidates > self.rows:
                return None
        elif np.count_nonzero(filled.counts) == 1:
            label, place = int(filled.majority[0]), "one class"
            candidates = int(self.dataset.coded_rows.fold(partial(_class_rows, label), added))
        else:
            return None
        count = int(filled.rows[0])
        chance = math.exp(log_choose(candidates, count) - log_choose(self.rows, count))
        if chance >= CONFINED_CHANCE:
            return None
        figures = f"chance {max(chance, 1e-300):.0e}; limit {CONFINED_CHANCE:.0e}"
        message = f"is filled only in {place} of {self.dataset.target.name} ({figures})"
        return _Leak(feature, message, chance, CONFINED_CHANCE, by_missing=True)


def _checked(feature: Feature, score: float) -> float:
    if not math.isfinite(score):
        raise SplitError(
            f"could not score column {quoted(feature.name)}. Check it, or --exclude it."
        )
    return min(round(score, 9), 1.0)


def _number(coded: CodedRows) -> Array:
    return coded.target[None]


def _one_hot(pool: Array, classes: Array, coded: CodedRows) -> Array:
    return pool.take(coded.target) == classes[:, None]


def _is_missing(cells: _Cells, missing_key: int, coded: CodedRows) -> Array:
    return (cells(coded) == missing_key)[None]


def _target_keys(coded: CodedRows) -> Array:
    return float_keys(coded.target) if coded.target.dtype.kind == "f" else coded.target


def _tails(low: float, high: float, coded: CodedRows) -> Array:
    return np.array([np.count_nonzero(coded.target >= low), np.count_nonzero(coded.target <= high)])


def _class_rows(label: int, coded: CodedRows) -> int:
    return int(np.count_nonzero(coded.target == label))


def _missing_totals(dataset: Dataset, feature: Feature) -> NodeStats:
    """Of the filled rows, then the missing ones."""
    count = partial(_stats_by_missing, dataset.cells(feature), feature.missing_key, dataset.classes)
    return dataset.coded_rows.fold(count, NodeStats.merge)


def _stats_by_missing(cells: _Cells, missing_key: int, classes: int, coded: CodedRows) -> NodeStats:
    node = (cells(coded) == missing_key).astype(np.intp)
    return NodeStats.of(node, 2, coded.target, coded.weight, classes)


def _missing_branches(dataset: Dataset, feature: Feature) -> tuple[Branch, ...]:
    groups = dataset.target.criterion.summaries(_missing_totals(dataset, feature))
    branches = map(Branch, cut_rules(feature, None, MISSING_RIGHT), groups)
    return tuple(branch for branch in branches if branch.group.rows)


def _best_branches(
    dataset: Dataset, options: SplitOptions, leaks: list[_Leak]
) -> dict[str, tuple[Branch, ...]]:
    """The best two-way split of each column that predicts the target."""
    names = {leak.feature.name for leak in leaks if not leak.by_missing}
    searched = np.array([feature.name in names for feature in dataset.features], bool)
    if not searched.any():
        return {}
    params = SearchParams.of(dataset, replace(options, split=SplitMode.BINARY, min_leaf=1))
    root = Frontier.root(dataset)
    best = Splitter(dataset).search(root, replace(params, searched=searched))
    return {split.feature: split.branches for split in best.root_splits(root).values()}
