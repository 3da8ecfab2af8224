"""Coded bins as they are reported: rules, and the target in each."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from operator import and_

import numpy as np

from splitcli.binning.binner import CodedBins
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.partitions.base import merge_each
from splitcli.results.bins import Bin, ColumnBins
from splitcli.results.split import Problem, comparable
from splitcli.search.nodes import Frontier, NodeRows
from splitcli.search.rules import cut_rules, level_rules
from splitcli.search.thresholds import MISSING_RIGHT, NONE_MISSING
from splitcli.stats.node_stats import NodeStats, NodeSummary
from splitcli.stats.ties import TIE
from splitcli.table.rules import Rule, threshold_between
from splitcli.util.arrays import Array
from splitcli.util.segments import Segments

# Picks a column's keys; sends them to bins; and how many those are.
_Route = tuple[Callable[[CodedRows], Array], Callable[[Array], Array], int]


def describe(
    found: list[CodedBins], dataset: Dataset, root: Frontier, problem: Problem
) -> Iterator[ColumnBins]:
    routes = [(dataset.cells(one.feature), _router(one), len(one.sums.rows)) for one in found]
    add_up = partial(_add_up, routes, dataset.classes)
    totals = root.node_rows.fold(add_up, partial(merge_each, NodeStats.merge), dataset.coded_rows)
    (node,) = dataset.summaries(root.totals)
    for one, stats in zip(found, totals, strict=True):
        yield _column(one, dataset.summaries(stats), node, problem)


def _column(
    found: CodedBins, groups: list[NodeSummary], node: NodeSummary, problem: Problem
) -> ColumnBins:
    feature, objective = found.feature, found.objective
    share = min(float(objective.scorer.branch_shares(found.sums).sum()), 1.0)
    share = share if share > TIE else 0.0
    woes: list[float | None] = [None] * len(groups)
    iv = None
    if objective.by_information:
        woe, information = objective.evidence(found.sums)
        woe = (woe if problem.positive == problem.classes[0] else -woe) + 0.0
        woes = [float(one) if np.isfinite(one) else None for one in woe]
        iv = float(information[np.isfinite(information)].sum())
    bins = list(map(Bin, _rules(found), groups, woes))
    if not feature.ordered:
        bins.sort(key=lambda one: (-comparable(problem.outcome(one.group)), one.rule.levels))
    gain = share * node.impurity
    return ColumnBins(feature.name, feature.kind, tuple(bins), gain, share, iv, found.exact)


def _rules(found: CodedBins) -> list[Rule]:
    feature, cells = found.feature, found.cells
    if not feature.ordered:
        return level_rules(feature, cells.low, found.bins, cells.stats[0].sum(axis=0))
    filled, missing = cut_rules(feature, None, MISSING_RIGHT)
    sides = map(feature.thresholds, (cells.high[found.cuts - 1], cells.low[found.cuts]))
    cuts = [cut_rules(feature, one, NONE_MISSING) for one in map(threshold_between, *sides)]
    above, below = [filled, *(cut[1] for cut in cuts)], [*(cut[0] for cut in cuts), filled]
    is_missing = cells.low == feature.missing_key
    values = [] if is_missing.all() else list(map(and_, above, below))
    return values + [missing] * bool(is_missing.any())


def _router(found: CodedBins) -> Callable[[Array], Array]:
    if found.feature.ordered:
        return partial(_by_key, found.cells.low[Segments.of(found.bins).starts[1:]].tolist())
    table = np.zeros(found.feature.missing_key + 1, np.uint8)
    table[found.cells.low] = found.bins
    return partial(np.take, table)


def _by_key(firsts: list[int], keys: Array) -> Array:
    """With so few bins, comparing is many times quicker than searching."""
    bins = np.zeros(len(keys), np.uint8)
    for first in firsts:
        bins += (keys >= first).view(np.uint8)
    return bins


def _add_up(
    routes: list[_Route], classes: int, root: NodeRows, coded: CodedRows
) -> list[NodeStats]:
    outcome, terms = root.outcome(coded), root.terms(coded)
    return [
        NodeStats.of(route(root.of(keys(coded))), count, *outcome, classes, terms)
        for keys, route, count in routes
    ]
