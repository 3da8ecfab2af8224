"""Splits of one feature that were asked for, not searched for: one rule, or every threshold."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate

import numpy as np

from splitcli.criteria.gain_ratio import split_information
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import Feature
from splitcli.errors import SplitError
from splitcli.partitions.base import added
from splitcli.results.split import Branch, Split, mean_impurity
from splitcli.search.nodes import Frontier, NodeRows
from splitcli.search.rules import cut_rules
from splitcli.search.thresholds import MISSING_LEFT, MISSING_RIGHT, NONE_MISSING, missing_on_smaller
from splitcli.stats.node_stats import NodeStats, NodeSummary
from splitcli.stats.ties import TIE
from splitcli.table.rules import Rule, Threshold, threshold_between
from splitcli.util.arrays import Array, concat_fields
from splitcli.util.segments import Segments
from splitcli.util.structs import struct
from splitcli.util.text import quoted

MOST_THRESHOLDS = 20_000


@struct
class FeatureNode:
    """The rows that are explained. `dataset` has the one feature."""

    dataset: Dataset
    root: Frontier
    node: NodeSummary

    @property
    def feature(self) -> Feature:
        return self.dataset.features[0]

    def totals(self, branch: Callable[[Array], Array], count: int) -> NodeStats:
        """Of each of `count` branches, to which `branch` sends the feature's keys."""
        dataset = self.dataset
        add_up = partial(_add_up, dataset.cells(self.feature), branch, count, dataset.classes)
        return self.root.node_rows.fold(add_up, NodeStats.merge, dataset.coded_rows)

    def level_weights(self) -> Array:
        """By code, with no table of levels by classes."""
        dataset, feature = self.dataset, self.feature
        add_up = partial(_weights, dataset.cells(feature), feature.missing_key + 1)
        return self.root.node_rows.fold(add_up, added, dataset.coded_rows)

    def measure(self, rules: list[Rule]) -> Split | None:
        """None if one of the two rules has no rows."""
        totals = self.totals(partial(_side, self.feature, rules[1]), 2)
        if not totals.rows.all():
            return None
        return self._split(rules, self.dataset.summaries(totals))

    def cut_at(self, threshold: Threshold) -> Split | None:
        sides = _sides(self.feature.summary.missing > 0)
        found = [self.measure(cut_rules(self.feature, threshold, side)) for side in sides]
        return _better([split for split in found if split])

    def every_cut(self, min_leaf: int) -> tuple[Split, ...]:
        """From low to high."""
        feature, keys = self.feature, self._keys()
        if len(keys) < 2:
            return ()
        totals = self.totals(partial(_place, keys), len(keys) + 1)
        *each, missing = (totals.take(np.array([at])) for at in range(len(totals)))
        below, above = _running(each[:-1]), _running(each[:0:-1]).take(slice(None, None, -1))
        missing = missing.take(np.zeros(len(below), int))
        groups = {
            side: [
                self.dataset.summaries(
                    NodeStats.merge([filled, missing]) if side == taker else filled
                )
                for filled, taker in ((below, MISSING_LEFT), (above, MISSING_RIGHT))
            ]
            for side in _sides(missing.rows.any())
        }
        values, from_zero = feature.thresholds(keys), self.dataset.target.criterion.from_zero
        cuts = (
            _better(
                [
                    self._split(cut_rules(feature, threshold, side), [left[at], right[at]])
                    for side, (left, right) in groups.items()
                    if all(
                        g.rows >= min_leaf and not (from_zero and not g.mean)
                        for g in (left[at], right[at])
                    )
                ]
            )
            for at, threshold in enumerate(map(threshold_between, values, values[1:]))
        )
        return tuple(filter(None, cuts))

    def _keys(self) -> Array:
        """Of the distinct values, sorted."""
        feature, dataset = self.feature, self.dataset
        distinct = partial(_distinct, dataset.cells(feature))
        keys = self.root.node_rows.fold(distinct, _merge_distinct, dataset.coded_rows)
        keys = keys[keys != feature.missing_key]
        if len(keys) - 1 > MOST_THRESHOLDS:
            raise SplitError(
                f"--all lists up to {MOST_THRESHOLDS:,} thresholds, and {quoted(feature.name)} has "
                "more. Drop --all, or look at fewer rows with --where."
            )
        return keys

    def _split(self, rules: list[Rule], groups: list[NodeSummary]) -> Split:
        factors = self.dataset.target.class_weights
        before, after = self.node.impurity, mean_impurity(groups, factors)
        gain = before - after if before - after > TIE * before else 0.0
        weights = np.array([group.reweighted(factors).weight for group in groups])
        information = float(split_information(weights, Segments(np.array([2])))[0])
        return Split(
            self.feature.name,
            self.feature.kind,
            after,
            gain,
            gain and gain / before,
            score=gain / information if self.dataset.target.criterion.is_ratio else gain,
            branches=tuple(map(Branch, rules, groups)),
            split_information=information,
        )


def _sides(has_missing: object) -> list[int]:
    return [MISSING_LEFT, MISSING_RIGHT] if has_missing else [NONE_MISSING]


def _better(splits: list[Split]) -> Split | None:
    """Of a cut with the missing rows left and with them right, as the search would choose."""
    if len(splits) < 2:
        return next(iter(splits), None)
    left, right = splits
    if abs(left.share - right.share) > TIE:
        return left if left.share > right.share else right
    filled = np.array([right.branches[0].group.weight, left.branches[1].group.weight])
    return right if missing_on_smaller(filled[0], filled[1], MISSING_LEFT) else left


def _running(pieces: list[NodeStats]) -> NodeStats:
    return concat_fields(list(accumulate(pieces, lambda *pair: NodeStats.merge(list(pair)))))


def _place(distinct: Array, keys: Array) -> Array:
    return distinct.searchsorted(keys)


def _side(feature: Feature, rule: Rule, keys: Array) -> Array:
    return rule.select(feature.decode(keys))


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


def _weights(
    cells: Callable[[CodedRows], Array], count: int, root: NodeRows, coded: CodedRows
) -> Array:
    return np.bincount(root.of(cells(coded)), root.outcome(coded)[1], count)


def _distinct(cells: Callable[[CodedRows], Array], root: NodeRows, coded: CodedRows) -> Array:
    return _merge_distinct([root.of(cells(coded)).astype(np.uint64)])


def _merge_distinct(parts: list[Array]) -> Array:
    """The least keys: enough of them to show that there are too many."""
    return np.unique(np.concatenate(parts))[: MOST_THRESHOLDS + 2]
