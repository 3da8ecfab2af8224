"""Bin many columns at once, in a few passes over the rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from splitcli.binning import cells as passes
from splitcli.binning.cells import Cells, Request
from splitcli.binning.groups import best_groups
from splitcli.binning.intervals import EXACT_CELLS, best_intervals
from splitcli.binning.objective import Objective
from splitcli.chance.quantiles import quantile_codes
from splitcli.dataset.features import Feature
from splitcli.options import BinOptions, SplitOptions
from splitcli.partitions.base import Partitions, merge_each
from splitcli.partitions.threads import THREADED_ROWS, each
from splitcli.results.split import Problem
from splitcli.search.categorical.crowded import crowded, sparse_histogram
from splitcli.search.categorical.level_sums import group_sums
from splitcli.search.collector import Collector
from splitcli.search.histogram.binning import KeyRanges, merge_ranges
from splitcli.search.nodes import Frontier
from splitcli.search.params import SearchParams
from splitcli.search.splitter import Splitter
from splitcli.stats.fixed_point import Stats
from splitcli.util.arrays import Array, batches, concat_fields, take_fields
from splitcli.util.segments import Segments
from splitcli.util.structs import struct

FINE_CELLS = 256  # boundaries tried at once in a column of too many values
BATCH_CELLS = 1 << 21


@struct
class CodedBins:
    """One column's bins, in the dataset's integers."""

    feature: Feature
    cells: Cells
    bins: Array  # of each cell
    objective: Objective
    sums: Stats  # by bin
    exact: bool

    @property
    def cuts(self) -> Array:
        """Of a number or date: the first cell of each bin of values but the first."""
        starts = Segments.of(self.bins).starts[1:]
        return starts[self.cells.low[starts] != self.feature.missing_key]

    @property
    def unsettled(self) -> Array:
        """The cells beside a cut that hold several values."""
        if self.exact or not self.feature.ordered:
            return self.bins[:0]
        beside = np.union1d(self.cuts - 1, self.cuts)
        return beside[self.cells.low[beside] < self.cells.high[beside]]


class Binner:
    """`root` must not be pure."""

    def __init__(
        self, splitter: Splitter, root: Frontier, problem: Problem, options: BinOptions
    ) -> None:
        self.dataset, self.binned, self.root = splitter.dataset, splitter.binned, root
        self.problem, self.options = problem, options
        params = SearchParams.of(self.dataset, SplitOptions())
        params = replace(params, min_leaf=options.fewest_rows(int(root.totals.rows[0])))
        self.collector = Collector(self.dataset, params, root.totals, None)
        self.quantizer = self.collector.quantizer(root.totals)

    def run(self, features: Sequence[int]) -> Iterator[list[CodedBins]]:
        """In batches, whose cells fit in memory together."""
        dataset, rows, strata = self.dataset, self.root.totals.rows[0], self.quantizer.strata
        opened = min(rows * strata // 16, 2 * self.options.max_bins * passes.OPENED_CELLS)
        cells = np.minimum(dataset.level_counts + EXACT_CELLS, rows) * strata
        cells = (cells + dataset.wide * opened) * self.quantizer.statistic_count
        sparse = crowded(dataset, self.root.totals.rows, self.quantizer)
        for index in filter(sparse.__getitem__, features):
            yield [self._of_crowded(dataset.features[index])]
        features = [index for index in features if not sparse[index]]
        for some in batches(cells[features], BATCH_CELLS):
            yield self._batch(features[some])

    def _of_crowded(self, feature: Feature) -> CodedBins:
        root = np.zeros(1, np.intp)
        codes, sums = sparse_histogram(self.dataset, feature, self.root, root, self.quantizer)
        codes = codes.view(np.uint64)
        # The cells need only their rows, to write the rules.
        cells = Cells(codes, codes, codes, sums.rows[None, None])
        objective = self._objective(group_sums(sums, np.zeros(len(codes), np.intp)))
        bins, exact = best_groups(objective, sums)
        return CodedBins(feature, cells, bins, objective, group_sums(sums, bins), exact)

    def _batch(self, indices: Sequence[int]) -> list[CodedBins]:
        dataset = self.dataset
        slots = dataset.slots[list(indices)].tolist()
        requests, fine = self._first_requests(indices, slots)
        cells = self._add_up(requests, *[self._quantiles] if any(fine) else [])
        threaded = dataset.rows * len(indices) > THREADED_ROWS
        found = list(
            each(
                lambda at: self._best(dataset.features[indices[at]], cells[at], not fine[at]),
                range(len(cells)),
                threaded,
            )
        )
        while waiting := [at for at, one in enumerate(found) if len(one.unsettled)]:
            finer = self._add_up([_opening(slots[at], found[at]) for at in waiting])
            pairs = [(found[at], cells) for at, cells in zip(waiting, finer, strict=True)]
            refined = each(lambda pair: self._refined(*pair), pairs, threaded)
            for at, one in zip(waiting, refined, strict=True):
                found[at] = one
        return found

    def _first_requests(
        self, indices: Sequence[int], slots: list[int]
    ) -> tuple[list[Request], list[bool]]:
        """And whether each column has too many values to get a cell for each."""
        dataset, fold = self.dataset, self.root.node_rows.fold
        features = [dataset.features[index] for index in indices]
        wide = [slot for slot, feature in zip(slots, features, strict=True) if feature.wide]
        most = EXACT_CELLS + 1  # with the missing key
        merge = partial(merge_each, partial(passes.merge_values, most))
        found = fold(partial(passes.few_values, wide, most), merge, dataset.coded_rows)
        values = dict(zip(wide, found, strict=True))
        fine = [
            f.wide and int(np.count_nonzero(values[slot] != f.missing_key)) > EXACT_CELLS
            for slot, f in zip(slots, features, strict=True)
        ]
        ranges: dict[int, KeyRanges] = {}
        if many := [slot for slot, is_fine in zip(slots, fine, strict=True) if is_fine]:
            stores = (dataset.coded_rows, self._quantiles)
            measure = partial(passes.quantile_ranges, many)
            measured = fold(measure, partial(merge_each, merge_ranges), *stores)
            ranges = dict(zip(many, measured, strict=True))

        def request(feature: Feature, slot: int) -> Request:
            if not feature.wide:
                return partial(passes.by_code, slot, feature.missing_key + 1)
            if slot in ranges:
                return partial(passes.by_quantile, slot, ranges[slot])
            return partial(passes.by_value, slot, values[slot])

        return list(map(request, features, slots)), fine

    @cached_property
    def _quantiles(self) -> Partitions[Array]:
        return quantile_codes(self.dataset, self.root, self.binned)

    def _add_up(self, requests: list[Request], *stores: Partitions[Array]) -> list[Cells]:
        answer = partial(passes.answer, requests, self.quantizer)
        merge = partial(merge_each, Cells.merge)
        return self.root.node_rows.fold(answer, merge, self.dataset.coded_rows, *stores)

    def _best(
        self, feature: Feature, cells: Cells, by_value: bool, known: Sequence[int] = ()
    ) -> CodedBins:
        sums = self.quantizer.sums(cells.stats)
        objective = self._objective(sums.apply(partial(np.sum, axis=-1, keepdims=True)))
        bins, exact = np.zeros(len(cells.low), np.intp), by_value
        if not feature.ordered:
            bins, exact = best_groups(objective, sums)
        elif filled := int(np.count_nonzero(cells.low != feature.missing_key)):
            tried = FINE_CELLS if known else EXACT_CELLS
            best = best_intervals(objective, sums[:filled], self.options.monotone, tried, known)
            runs = Segments(np.diff(best.boundaries))
            bins[:filled], bins[filled:] = runs.owner, len(runs)
        return CodedBins(feature, cells, bins, objective, group_sums(sums, bins), exact)

    def _objective(self, total: Stats) -> Objective:
        scorer = self.collector.scorer(np.zeros(1, int), self.quantizer, total)
        by_information = self.dataset.classes == 2
        return Objective(scorer, self.options.max_bins, by_information, self._rate_factors)

    def _refined(self, old: CodedBins, finer: Cells) -> CodedBins:
        kept = np.delete(np.arange(len(old.bins)), old.unsettled)
        cells = concat_fields([take_fields(old.cells, kept), finer])
        cells = take_fields(cells, cells.low.argsort(kind="stable"))
        known = cells.low.searchsorted(old.cells.low[old.cuts]).tolist()
        return self._best(old.feature, cells, False, known)

    @cached_property
    def _rate_factors(self) -> Array | None:
        """The parts are the classes that the node has, and bear the class weights."""
        problem = self.problem
        if self.quantizer.part_count == 1 or problem.positive is None:
            return None
        every = np.ones(len(problem.classes)) / (problem.class_weights or 1)
        own = every * (np.arange(len(every)) == problem.classes.index(problem.positive))
        return np.array([own, every])[:, self.root.totals.counts[:, 0] > 0]


def _opening(slot: int, found: CodedBins) -> Request:
    cells = take_fields(found.cells, found.unsettled)
    return partial(passes.within, slot, KeyRanges(cells.low, cells.high), cells.stats[0].sum(0))
