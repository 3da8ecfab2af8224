"""The rows as the search for pairs sees them: a byte for each cell, and the target's parts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from splitcli.chance.excess import normal_scores
from splitcli.chance.judge import Judge
from splitcli.chance.quantiles import QUANTILE_CODES
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import Feature
from splitcli.partitions.base import Partitions, added, merge_each
from splitcli.search.nodes import Frontier, NodeRows
from splitcli.util.arrays import ALL, Array
from splitcli.util.structs import struct

MOST_CLASSES = 12  # the rarer ones count as one
MOST_CODES = 254
RESOLUTIONS = ((2, 4), (4, 8), (8, 16))  # bins of a number, and groups of levels
# A residue matters from this share of the target's variance. An event rarer than RARE has next to
# no variance that anything explains, so there the bar falls with its rate.
LEAST_SHARE, RARE = 1e-3, 0.02
ROWS, WEIGHT, PARTS = 0, 1, slice(2, None)  # along the first axis of sums
RAW, SCORES = slice(0, 1), slice(1, 2)  # among a numeric target's parts


@struct
class PairRows:
    """The rows of one partition that pass --where."""

    codes: Array  # (columns, rows)
    target: Array  # each row's class, or (parts, rows)
    weight: Array | None  # with a mean of 1, and without class weights
    classes: int

    def sums(self, cell: Array, size: int) -> Array:
        """Rows, weight and parts, (2 + parts, size)."""
        if self.classes:
            place = np.multiply(self.target, size, dtype=np.intp)
            place += cell
            parts = np.bincount(place, self.weight, self.classes * size).reshape(-1, size)
            weight = parts.sum(axis=0)
        else:
            cell = cell.astype(np.intp, copy=False)
            amounts = self.target if self.weight is None else self.target * self.weight
            parts = np.array([np.bincount(cell, amount, size) for amount in amounts])
            weight = np.bincount(cell, self.weight, size)
        rows = weight if self.weight is None else np.bincount(cell, minlength=size)
        return np.vstack((rows, weight, parts), dtype=float)

    def moments(self, cell: Array, size: int) -> Array:
        """`sums`, then the same with squared weights, then with squared targets as well."""
        first = self.sums(cell, size)
        heavy = self if self.weight is None else replace(self, weight=self.weight**2)
        second = first if self.weight is None else heavy.sums(cell, size)
        third = second if self.classes else replace(heavy, target=self.target**2).sums(cell, size)
        return np.array([first, second, third])

    def take(self, rows: Array) -> PairRows:
        weight = None if self.weight is None else self.weight[rows]
        return PairRows(self.codes[:0], self.target[..., rows], weight, self.classes)


@struct
class CodedColumn:
    feature: Feature
    counts: Array  # the rows of each quantile code, small key or level
    fine: Array  # the fine code of each of those
    rows: Array  # by fine code
    coarse: list[Array]  # for each resolution, by fine code
    missing: bool  # whether the last fine code is a number's missing cells
    pooled: bool  # whether it is the levels too small to have their own

    @property
    def width(self) -> int:
        return len(self.rows)

    @classmethod
    def of(cls, feature: Feature, sums: Array, fewest: int) -> CodedColumn:
        """`sums` are by the codes that `fine` will map."""
        counts = sums[ROWS]
        if feature.ordered:
            fine = _runs(counts[:-1], fewest)
            missing, pooled = bool(counts[-1]), False
            fine = np.append(fine, fine[-1] + (missing and counts[:-1].any()))
        else:
            kept = np.argsort(-counts, kind="stable")[:MOST_CODES]
            kept = kept[counts[kept] >= fewest]
            means = (sums[-1, kept] / sums[WEIGHT, kept]).round(9)
            missing, pooled = False, counts[kept].sum() < counts.sum()
            fine = np.full(len(counts), len(kept) if pooled else 0)
            fine[kept[np.argsort(means, kind="stable")]] = np.arange(len(kept))
        rows = np.bincount(fine, counts)
        usual, coarse = rows[: len(rows) - int(missing or pooled)], list[Array]()
        merged = np.arange(len(usual))
        for bins, groups in reversed(RESOLUTIONS):  # Each joins the codes of the one before.
            most = bins if feature.ordered else groups
            merged = _shares(np.bincount(merged, usual), most)[merged]
            coarse.insert(0, np.append(merged, merged.max(initial=-1) + 1)[: len(rows)])
        return cls(feature, counts, fine.astype(np.uint8), rows, coarse, missing, bool(pooled))


def _runs(counts: Array, fewest: int) -> Array:
    """Number the runs of neighbouring codes that have `fewest` rows."""
    if np.count_nonzero(counts) <= RESOLUTIONS[-1][0]:
        fewest = 1
    runs, run, held, left = [], 0, 0, counts.sum()
    for count in counts.tolist():
        if count and held >= fewest and left >= fewest and run < MOST_CODES - 1:
            run, held = run + 1, 0
        runs.append(run)
        held, left = held + count, left - count
    return np.array(runs)


def _shares(rows: Array, most: int) -> Array:
    """Number at most so many runs of codes, of about equal rows."""
    if len(rows) <= most:
        return np.arange(len(rows))
    middles = (rows.cumsum() - rows / 2) / rows.sum()
    return np.unique((middles * most).astype(int), return_inverse=True)[1]


@struct
class PairTable:
    dataset: Dataset
    root: Frontier
    columns: list[CodedColumn]
    rows: Partitions[PairRows]
    total: Array  # the sums of all the rows
    variance: Array  # of each part
    noise: Array  # the variance that each part's sums take on with a unit of weight

    @classmethod
    def of(cls, judge: Judge, root: Frontier, features: Sequence[Feature]) -> PairTable:
        dataset, count = judge.dataset, int(root.totals.rows[0])
        wide = [judge.quantiles] if any(feature.wide for feature in features) else []
        sources = [(f.wide, int(dataset.slots[dataset.positions[f.name]])) for f in features]
        widths = [QUANTILE_CODES if f.wide else f.missing_key + 1 for f in features]
        targets = _targets(judge, root)
        stores: list[Partitions[Any]] = [targets, dataset.coded_rows, *wide]
        count_up = partial(_column_sums, sources, widths)
        sums = root.node_rows.fold(count_up, partial(merge_each, added), *stores)
        fewest = min(max(count // 60, 1), 25)
        columns = list(map(partial(CodedColumn.of, fewest=fewest), features, sums))
        rows = root.node_rows.map(partial(_code, sources, [c.fine for c in columns]), *stores)
        total, heavy, heavy_squares, squares = targets.fold(_totals, added)[..., 0]
        mean = total[PARTS] / total[WEIGHT]
        variance = (squares[PARTS] / total[WEIGHT] - mean**2).clip(0)
        noise = squared_errors(heavy, heavy_squares, mean) / total[WEIGHT]
        return cls(dataset, root, columns, rows, total, variance, noise)

    @property
    def views(self) -> list[slice]:
        """The parts that are judged together. The first are the target as it is."""
        return [ALL] if self.dataset.classes else [RAW, SCORES]

    def least_residue(self, view: slice) -> float:
        """The weighted sum of squares that has a size of 1."""
        variance = rate = float(self.variance[view].sum())
        if self.dataset.classes:
            # Many classes share the variance, and a pair seldom moves them all.
            variance = min(variance, rate**2 / 2 / RARE) / max(len(self.variance) - 1, 1) ** 0.5
        elif view == RAW and self.dataset.target.criterion.from_zero:
            variance = min(variance, 1 / RARE)  # its mean is 1
        return LEAST_SHARE * variance * float(self.total[WEIGHT]) + 1e-100


def squared_errors(heavy: Array, squared: Array, mean: Array, view: slice = ALL) -> Array:
    """Each part's sum of (weight times its distance from `mean`) squared, from `moments`."""
    return (squared[PARTS][view] - 2 * mean * heavy[PARTS][view] + mean**2 * heavy[WEIGHT]).clip(0)


def _targets(judge: Judge, root: Frontier) -> Partitions[PairRows]:
    """Without any codes."""
    dataset = judge.dataset
    (node,) = dataset.summaries(root.totals)
    per_weight = node.rows / node.weight if dataset.usable.weight else None
    if dataset.classes:
        place = np.argsort(np.argsort(-np.divide(node.counts, node.weight).round(9), kind="stable"))
        classes = min(int(np.count_nonzero(node.counts)), MOST_CLASSES)
        groups = place.clip(max=classes - 1).astype(np.uint8)
        factors = np.array(dataset.target.class_weights or np.ones(dataset.classes))
        of_classes = partial(_classes, groups, None if per_weight is None else per_weight / factors)
        return root.node_rows.map(of_classes, dataset.coded_rows)
    counts = root.node_rows.fold(_outcome_counts, added, judge.outcomes)
    scores = normal_scores((counts.cumsum() - counts / 2) / counts.sum())
    mean, spread = root.totals.mean[0], root.totals.variance[0] ** 0.5
    centre, unit = (0, mean) if dataset.target.criterion.from_zero else (mean, spread)
    of_numbers = partial(_numbers, centre, unit, scores, per_weight)
    return root.node_rows.map(of_numbers, dataset.coded_rows, judge.outcomes)


def _classes(groups: Array, scales: Array | None, root: NodeRows, coded: CodedRows) -> PairRows:
    target, weight = root.outcome(coded)
    weight = None if scales is None else weight * scales.take(target)
    return PairRows(np.zeros((0, 0)), groups.take(target), weight, int(groups.max()) + 1)


def _outcome_counts(root: NodeRows, outcomes: Array) -> Array:
    return np.bincount(root.of(outcomes[0]), minlength=QUANTILE_CODES)


def _numbers(
    centre: float,
    unit: float,
    scores: Array,
    per_weight: float | None,
    root: NodeRows,
    coded: CodedRows,
    outcomes: Array,
) -> PairRows:
    target, weight = root.outcome(coded)
    parts = np.array([(target - centre) / unit, scores.take(root.of(outcomes[0]))])
    return PairRows(np.zeros((0, 0)), parts, None if weight is None else weight * per_weight, 0)


def _totals(rows: PairRows) -> Array:
    cell = np.zeros(rows.target.shape[-1], np.intp)
    squared = rows if rows.classes else replace(rows, target=rows.target**2)
    return np.array([*rows.moments(cell, 1), squared.sums(cell, 1)])


def _reader(
    root: NodeRows, coded: CodedRows, quantiles: Sequence[Array]
) -> Callable[[bool, int], Array]:
    return lambda wide, slot: root.of((quantiles[0] if wide else coded.codes)[slot])


def _column_sums(
    sources: list[tuple[bool, int]],
    widths: list[int],
    root: NodeRows,
    rows: PairRows,
    coded: CodedRows,
    *quantiles: Array,
) -> list[Array]:
    read = _reader(root, coded, quantiles)
    return [rows.sums(read(*source), width) for source, width in zip(sources, widths, strict=True)]


def _code(
    sources: list[tuple[bool, int]],
    tables: list[Array],
    root: NodeRows,
    rows: PairRows,
    coded: CodedRows,
    *quantiles: Array,
) -> PairRows:
    read = _reader(root, coded, quantiles)
    codes = [table.take(read(*source)) for source, table in zip(sources, tables, strict=True)]
    return replace(rows, codes=np.array(codes))
