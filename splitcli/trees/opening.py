"""The root's split under --first A --first B, where A shows its worth only beside B."""

import numpy as np

from splitcli.criteria.gain_ratio import split_information
from splitcli.dataset.dataset import Dataset
from splitcli.pairs.axes import Axis
from splitcli.search.best_splits import ScoredSplits
from splitcli.search.nodes import Frontier
from splitcli.search.routing import NO_LEVELS, CodedSplits, RoutedLevels
from splitcli.search.thresholds import MISSING_LEFT, MISSING_RIGHT, NONE_MISSING
from splitcli.util.arrays import Array


def opening_splits(axis: Axis, dataset: Dataset, roots: Frontier, nodes: Array) -> ScoredSplits:
    """The first cut of a pair's grid, for each of these `nodes` among the `roots`."""
    splits = _coded(axis, dataset, len(nodes))
    children, impurity = (
        splits.apply(dataset, roots, nodes)[1].totals,
        dataset.target.criterion.impurity,
    )
    before, weight = impurity(roots.totals)[nodes], roots.totals.weight[nodes]
    gain = (before - splits.branches.sum(impurity(children) * children.weight) / weight).clip(0)
    information = np.ones(len(nodes))
    if dataset.target.criterion.is_ratio:
        information = split_information(children.weight, splits.branches)
    figures = {
        "gain": gain,
        "share": gain / before,
        "score": gain / information,
        "corrected_share": gain / before,
        "split_information": information,
    }
    return ScoredSplits(nodes, splits, figures)


def _coded(axis: Axis, dataset: Dataset, count: int) -> CodedSplits:
    feature, column = axis.feature, axis.column
    cut, side, levels = 0, NONE_MISSING, NO_LEVELS
    if feature.ordered:
        place = axis.first_right - int(axis.groups[0]) - 1
        # Without a cut among the values, they all go left and the missing cells right.
        among_values = 0 <= place < len(axis.cuts)
        cut = int(axis.cuts[place]) if among_values else feature.missing_key - 1
        if column.missing:
            goes_left = among_values and axis.groups[-1] < axis.first_right
            side = MISSING_LEFT if goes_left else MISSING_RIGHT
    else:
        codes = np.flatnonzero(column.counts)
        right = axis.of(codes) >= axis.first_right
        pooled = column.pooled & (column.fine[codes] == column.width - 1)
        about = (codes, right != right[0], column.counts[codes], pooled)
        owners = np.arange(count).repeat(len(codes))
        levels = RoutedLevels(owners, *(np.tile(one.astype(np.int64), count) for one in about))
    index = np.full(count, dataset.positions[feature.name])
    cuts, sides = np.full(count, cut, np.uint64), np.full(count, side, np.int8)
    return CodedSplits.of(dataset, index, cuts, sides, levels)
