"""A pair as it is reported: the rules of its grid, and the exact figures of those rules."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from splitcli.dataset.dataset import CodedRows
from splitcli.pairs.axes import Axis
from splitcli.pairs.codes import PairTable
from splitcli.pairs.screen import additive_residue
from splitcli.results.split import Problem, mean_impurity
from splitcli.search.histogram.binning import KeyRanges, key_ranges, merge_ranges
from splitcli.search.nodes import NodeRows
from splitcli.stats.node_stats import NodeStats, NodeSummary
from splitcli.table.rules import Rule, threshold_between
from splitcli.util.arrays import Array


@dataclass(frozen=True)
class Pair:
    """`cells[i][j]` holds the rows that pass both `down[i]` and `across[j]`."""

    down: tuple[Rule, ...]
    across: tuple[Rule, ...]
    cells: tuple[tuple[NodeSummary, ...], ...]
    gain: float
    share: float
    synergy: float  # the part of the gain that no sum of a row's and a column's effect gives
    chance: float | None = None  # how often any of the pairs tried would do as well by luck
    significant: bool | None = None  # None where that was not judged

    @property
    def features(self) -> tuple[str, str]:
        return self.down[0].feature, self.across[0].feature

    def to_dict(self, problem: Problem) -> dict[str, Any]:
        branches = [
            {
                "rule": f"{down.text()} and {across.text()}",
                "sql": f"{down.sql()} AND {across.sql()}",
                **problem.describe(cell),
            }
            for down, cells in zip(self.down, self.cells, strict=True)
            for across, cell in zip(self.across, cells, strict=True)
        ]
        figures = ("gain", "share", "synergy", "chance", "significant")
        return {
            "features": list(self.features),
            **{name: getattr(self, name) for name in figures},
            "grid": [[rule.text() for rule in rules] for rules in (self.down, self.across)],
            "branches": branches,
        }


def measure(table: PairTable, axes: list[Axis]) -> Pair:
    dataset, shape = table.dataset, (axes[0].count, axes[1].count)
    count_up = partial(_cell_stats, axes, dataset.classes)
    stats, ranges = table.root.node_rows.fold(count_up, _merge, dataset.coded_rows)
    (whole,), cells = dataset.summaries(table.root.totals), dataset.summaries(stats)
    gain = max(whole.impurity - mean_impurity(cells, dataset.target.class_weights), 0)
    rules = [
        _intervals(axis, own) if axis.feature.ordered else _level_groups(axis)
        for axis, own in zip(axes, ranges, strict=True)
    ]
    places = np.arange(len(cells)).reshape(shape)
    for side, own in enumerate(rules):
        order = sorted(range(len(own)), key=lambda at: _reading_order(own[at]))
        rules[side], places = [own[at] for at in order], places.take(order, axis=side)
    grid = tuple(tuple(cells[place] for place in row) for row in places.tolist())
    synergy = gain * _beyond_additive(stats, shape)
    return Pair(tuple(rules[0]), tuple(rules[1]), grid, gain, gain / whole.impurity, synergy)


def _reading_order(rule: Rule) -> tuple[Any, ...]:
    return rule.others, rule.levels == (), rule.levels or ()


_Measured = tuple[NodeStats, list[KeyRanges]]


def _cell_stats(axes: list[Axis], classes: int, root: NodeRows, coded: CodedRows) -> _Measured:
    cell, ranges = np.zeros(len(root.node), np.intp), []
    for axis in axes:
        keys = root.of(axis.cells(coded)).astype(np.uint64, copy=False)
        groups = axis.of(keys)
        cell = cell * axis.count + groups
        filled = np.where(keys == axis.feature.missing_key, axis.count, groups.astype(np.intp))
        ranges.append(key_ranges(filled, axis.count + 1, keys))
    count = axes[0].count * axes[1].count
    return NodeStats.of(cell, count, *root.outcome(coded), classes, root.terms(coded)), ranges


def _merge(pieces: list[_Measured]) -> _Measured:
    stats, ranges = zip(*pieces, strict=True)
    by_axis = zip(*ranges, strict=True)
    return NodeStats.merge(list(stats)), [merge_ranges(list(own)) for own in by_axis]


def _beyond_additive(stats: NodeStats, shape: tuple[int, int]) -> float:
    """As a fraction of the sum of squares between the cells."""
    means = stats.mean[None] if stats.regression else stats.proportions
    weight = stats.weight / stats.weight.sum()
    means = means - means @ weight[:, None]
    means /= np.abs(means).max() or 1
    residue = additive_residue(weight.reshape(shape), (means * weight).reshape(-1, *shape))
    between = (means**2 * weight).sum() or 1
    return min(float((residue.reshape(means.shape) ** 2 / weight).sum() / between), 1)


def _intervals(axis: Axis, keys: KeyRanges) -> list[Rule]:
    feature, first, count = axis.feature, int(axis.groups[0]), len(axis.cuts)
    sides = (keys.high[first : first + count], keys.low[first + 1 : first + count + 1])
    limits = list(map(threshold_between, *map(feature.thresholds, sides)))
    flag = feature.summary.flag and count == 1
    rules = [Rule(feature.name, levels=())] * axis.count
    rules[first : first + count + 1] = [
        Rule(feature.name, above, at_most, flag=flag)
        for above, at_most in zip([None, *limits], [*limits, None], strict=True)
    ]
    if axis.column.missing:
        rules[axis.groups[-1]] = replace(rules[axis.groups[-1]], missing=True)
    return rules


def _level_groups(axis: Axis) -> list[Rule]:
    """The group with the pooled levels is written as the rest, if that is shorter."""
    feature, column = axis.feature, axis.column
    codes = np.flatnonzero(column.counts)
    codes = codes[np.argsort(-column.counts[codes], kind="stable")]
    groups, rules = axis.of(codes), []
    for group in range(axis.count):
        inside = groups == group
        is_rest = bool(column.pooled and group == axis.groups[-1] and inside.mean() > 0.5)
        named: Array = codes[(inside != is_rest) & (codes != feature.missing_key)]
        names = [feature.level_names[code] for code in named.tolist()]
        rule = Rule(
            feature.name,
            levels=tuple(sorted(names)),
            others=is_rest,
            missing=feature.missing_key in codes[inside],
            boolean=feature.summary.level_type is bool,
            commonest=tuple(names),
        )
        rules.append(rule)
    return rules
