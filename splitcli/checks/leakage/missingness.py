"""Columns whose blanks give the target away."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.checks.leakage.leak import LEAK_CHANCE, LEAK_LIMIT, Leak, checked, limit_for, scored
from splitcli.checks.leakage.leave_one_out import LeaveOneOut, Predictor, TargetEncoding
from splitcli.checks.leakage.sample import target_keys
from splitcli.checks.significance import log_choose
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import Feature
from splitcli.partitions.base import added
from splitcli.results.split import Branch
from splitcli.search.rules import cut_rules
from splitcli.search.thresholds import MISSING_RIGHT
from splitcli.stats.node_stats import NodeStats
from splitcli.util.arrays import Array

# The filled rows, and the missing ones, must each be this many to be told apart.
MIN_FILLED_OR_MISSING = 5
_Cells = Callable[[CodedRows], Array]


def missingness_leaks(
    dataset: Dataset, feature: Feature, given: float | None
) -> Iterator[Leak | None]:
    if not feature.summary.missing:
        return
    stats = _missing_totals(dataset, feature)
    if stats.rows.min() >= MIN_FILLED_OR_MISSING:
        is_missing = partial(_is_missing, dataset.cells(feature), feature.missing_key)
        encoding = TargetEncoding(is_missing, stats.weight[1:] / stats.weight.sum())
        by_target = Predictor(target_keys, stats.regression, None)
        score = checked(feature, LeaveOneOut(dataset, [encoding]).score(by_target))
        limit = limit_for(given, LEAK_LIMIT, 2 * stats.rows.min())
        claim = f"{dataset.target.name} predicts whether it is missing"
        leak = scored(feature, claim, score, limit)
        yield leak and replace(leak, by_missing=True)
    yield _confined(dataset, feature, stats.take(slice(1)), int(stats.rows.sum()))


def _confined(dataset: Dataset, feature: Feature, filled: NodeStats, rows: int) -> Leak | None:
    """Its filled rows all lie in one class, or in one tail of a numeric target."""
    if filled.regression:
        tails, place = partial(_tails, filled.low[0], filled.high[0]), "one tail"
        candidates = int(dataset.coded_rows.fold(tails, added).min())
        if 2 * candidates > rows:
            return None
    elif np.count_nonzero(filled.counts) == 1:
        label, place = int(filled.majority[0]), "one class"
        candidates = int(dataset.coded_rows.fold(partial(_class_rows, label), added))
    else:
        return None
    count = int(filled.rows[0])
    chance = math.exp(log_choose(candidates, count) - log_choose(rows, count))
    if chance >= LEAK_CHANCE:
        return None
    figures = f"chance {max(chance, 1e-300):.0e}; limit {LEAK_CHANCE:.0e}"
    message = f"is filled only in {place} of {dataset.target.name} ({figures})"
    return Leak(feature, message, chance, LEAK_CHANCE, by_missing=True)


def _is_missing(cells: _Cells, missing_key: int, coded: CodedRows) -> Array:
    return (cells(coded) == missing_key)[None]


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


def missing_branches(dataset: Dataset, feature: Feature) -> tuple[Branch, ...]:
    groups = dataset.summaries(_missing_totals(dataset, feature))
    branches = map(Branch, cut_rules(feature, None, MISSING_RIGHT), groups)
    return tuple(branch for branch in branches if branch.group.rows)
