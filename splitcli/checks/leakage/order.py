"""How the target follows a column's order: all the way along, or only between neighbours."""

from collections.abc import Callable
from functools import partial

import numpy as np

from splitcli.checks.leakage.sample import Sample
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import Feature
from splitcli.partitions.base import added, joined
from splitcli.table.columns import Kind
from splitcli.table.value_counts import ValueCounts, ValueSums, by_value
from splitcli.util.arrays import Array
from splitcli.util.structs import struct

_Points = Callable[[CodedRows], Array]
# Values are evenly spaced if this share of their steps are within a fifth of the usual one.
EVEN_STEPS = 0.8


@struct
class Order:
    rows: int  # that are filled
    # The squared rank correlation. For classes, the share of the column's variance in rank that
    # lies between them, out of the most that could.
    sorts: float
    likeness: float  # the correlation between the mean targets of neighbouring values


def order_of(dataset: Dataset, sample: Sample, feature: Feature, pool: Array | None) -> Order:
    """`pool` gives the group in which each class is counted."""
    points = partial(_ranks, sample.quantiles) if pool is None else partial(_groups, pool)
    picked = partial(_filled, dataset.cells(feature), feature.missing_key, points)
    ranges = by_value(dataset.coded_rows, picked)
    totals = np.array(ranges.fold(_totals, joined))
    rows, sums = totals[:, 0].sum(), totals[:, 1:].sum(axis=0)
    starts = ranges.from_values((totals[:, 0].cumsum() - totals[:, 0]).tolist())
    moments = ranges.fold(partial(_moments, rows, sums / rows), added, starts)
    (spread, alike, unlike), products = moments[:3], moments[3:]
    if pool is None:
        explained, most = products[0] ** 2, spread * (sums[1] - sums[0] ** 2 / rows)
    else:
        explained = (products**2 / np.maximum(sums, 1)).sum()
        most = rows * (1 - ((sums / rows) ** 3).sum()) / 12
    sorts = min(round(explained / most, 9), 1.0) if most > 1e-12 else 0.0
    return Order(int(rows), float(sorts), float(alike / unlike) if unlike else 0.0)


def sorts_sample(dataset: Dataset, sample: Sample, feature: Feature) -> float:
    """The squared rank correlation with a numeric target."""
    keys = dataset.cells(feature)(sample.coded)
    filled = keys != feature.missing_key
    x, y = _centred_ranks(keys[filled]), _centred_ranks(sample.coded.target[filled])
    return float((x @ y) ** 2 / ((x @ x) * (y @ y) or 1))


def is_axis(feature: Feature, values: ValueCounts) -> bool:
    """Whether it could be a time or a row's number: dates, or many evenly spaced values."""
    if feature.kind is Kind.DATETIME:
        return True
    even = values.ranges.fold(partial(_even_steps, feature), added)
    many = values.distinct >= min(100, 0.9 * feature.summary.present)
    low, high = feature.values(np.array([0, feature.missing_key - 1], np.uint64)).tolist()
    # A counter with gaps, or the seconds at which events came, hardly ever repeats.
    serial = isinstance(low, int) and values.distinct >= 0.99 * feature.summary.present
    serial = serial and (high - low < 20 * values.distinct or high < 2 * low)
    return many and (serial or even >= EVEN_STEPS * values.distinct)


def _even_steps(feature: Feature, values: ValueSums) -> int:
    with np.errstate(all="ignore"):
        steps = np.diff(feature.values(values.keys)).astype(float)
        usual = np.median(steps) if len(steps) else 0
        return int(np.count_nonzero(abs(steps - usual) <= usual / 5))


def _centred_ranks(values: Array) -> Array:
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2 - len(values) / 2)[place]


def _ranks(quantiles: Array, coded: CodedRows) -> Array:
    knots, counts = np.unique(quantiles, return_counts=True)
    ranks = np.interp(coded.target, knots, (counts.cumsum() - counts / 2) / len(quantiles) - 0.5)
    return np.array([ranks, ranks**2])


def _groups(pool: Array, coded: CodedRows) -> Array:
    return (pool.take(coded.target) == np.arange(pool.max() + 1)[:, None]).astype(float)


def _filled(cells: _Points, missing_key: int, points: _Points, coded: CodedRows) -> ValueSums:
    keys = cells(coded)
    return ValueSums(keys, None, points(coded)).take(np.flatnonzero(keys != missing_key))


def _totals(values: ValueSums) -> list[Array]:
    assert values.amounts is not None
    return [np.append(values.counts.sum(), values.amounts.sum(axis=1))]


def _moments(rows: float, mean: Array, values: ValueSums, start: float) -> Array:
    assert values.amounts is not None
    counts = values.counts
    ranks = (start + counts.cumsum() - counts / 2) / rows - 0.5
    means = values.amounts / counts - mean[:, None]
    neighbours = [(means[:, 1:] * means[:, :-1]).sum(), (means**2).sum()]
    return np.array([counts @ ranks**2, *neighbours, *(values.amounts @ ranks)])
