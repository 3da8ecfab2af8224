"""What each partition works out: histograms by bin or level, and the rows of a few open bins."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from splitcli.dataset.dataset import CodedRows
from splitcli.search.histogram.binning import KeyRanges, key_ranges, merge_ranges
from splitcli.search.nodes import NodeRows
from splitcli.stats.fixed_point import Quantizer, merge_sparse
from splitcli.util.arrays import Array, concat_fields
from splitcli.util.structs import struct

Within = Callable[[NodeRows], NodeRows]


@struct
class Histogram:
    """`stats` covers every cell, or only the sorted `cells`."""

    stats: Array
    cells: Array | None = None
    ranges: KeyRanges | None = None

    @staticmethod
    def merge(pieces: list[Histogram]) -> Histogram:
        if sparse := [(piece.cells, piece.stats) for piece in pieces if piece.cells is not None]:
            cells, stats = merge_sparse(sparse)
            return Histogram(stats, cells)
        stats = pieces[0].stats + pieces[1].stats
        for piece in pieces[2:]:
            stats += piece.stats
        ranges = [piece.ranges for piece in pieces if piece.ranges is not None]
        return Histogram(stats, None, merge_ranges(ranges) if ranges else None)

    def by_node(self, nodes: int) -> Array:
        return self.stats.reshape(*self.stats.shape[:2], nodes, -1)

    def used(self) -> tuple[Array, Array]:
        """The cells that hold rows, and their statistics."""
        if self.cells is not None:
            return self.cells, self.stats
        cells = np.flatnonzero(self.stats[0].any(axis=0))
        return cells, self.stats.take(cells, axis=-1)


@struct
class HistogramSpec:
    """Asks for one feature's sums in the cells `node × width + (code >> shift)`."""

    slot: int
    binned: bool  # by bin; if not, by the feature's own codes
    width: int
    shift: int = 0
    sparse: bool = False

    def codes(self, node_rows: NodeRows, coded: CodedRows, bin_numbers: Array | None) -> Array:
        source = bin_numbers if self.binned and bin_numbers is not None else coded.codes
        codes = node_rows.of(source[self.slot])
        return codes >> self.shift if self.shift else codes


class _Cells:
    """Computes `first × width + code` in the narrowest type that holds it, which is much faster."""

    def __init__(self, first: Array, count: int) -> None:
        self.first, self.count = first.astype(np.min_scalar_type(count)), count
        self.out = np.empty(len(first), np.intp)

    def __call__(self, width: int, codes: Array) -> Array:
        narrow = np.promote_types(np.min_scalar_type(self.count * width), codes.dtype)
        cells = np.multiply(self.first, width, dtype=narrow)
        cells += codes
        self.out[:] = cells
        return self.out


def build_histograms(
    specs: list[HistogramSpec],
    within: Within,
    nodes: int,
    quantizer: Quantizer,
    node_rows: NodeRows,
    coded: CodedRows,
    bin_numbers: Array | None = None,
) -> list[Histogram]:
    node_rows = within(node_rows).in_table_order(len(coded), nodes)
    quantized, histograms = node_rows.quantized(coded, quantizer), []
    cells = _Cells(quantized.place(nodes, node_rows.node), quantizer.strata * nodes)
    for spec in specs:
        codes = spec.codes(node_rows, coded, bin_numbers)
        if spec.sparse:
            used, stats = quantized.sparse_histogram(
                node_rows.node * spec.width + codes, squared_weights=True
            )
            histograms.append(Histogram(stats, used))
        else:
            place = cells(spec.width, codes)
            histograms.append(
                Histogram(quantized.histogram(place, nodes * spec.width, not spec.binned))
            )
    return histograms


@struct
class SubBins:
    """Divides each of some open bins into `width` narrower ones."""

    low: Array
    shift: Array
    width: int

    def cell(self, opened: Array, keys: Array) -> Array:
        within = (keys - self.low.take(opened)) >> self.shift.take(opened)
        return opened * self.width + within.view(np.int64)


@struct
class RefineRequest:
    """Asks about the rows in open bins. `opened[0]` numbers the open cells of `spec`, and
    `opened[i + 1]` those of `subdivisions[i]`; closed ones have -1. A subdivision without
    an `opened` asks for its sums; otherwise the rows themselves are wanted."""

    spec: HistogramSpec
    opened: tuple[Array, ...]
    subdivisions: tuple[SubBins, ...]

    @cached_property
    def sieve(self) -> Array:
        """By node: the first unmerged bin that is open, and how many there are up to the last."""
        is_open, shift = (self.opened[0] >= 0).reshape(-1, self.spec.width), self.spec.shift
        first, stop = is_open.argmax(axis=1), self.spec.width - is_open[:, ::-1].argmax(axis=1)
        return (np.array([first, (stop - first) * is_open.any(axis=1)]) << shift).astype(np.uint16)


@struct
class BinRows:
    opened: Array
    keys: Array
    stratum: Array
    weights: Array | None
    values: Array | None


def refine_all(
    requests: list[RefineRequest],
    within: Within,
    quantizer: Quantizer,
    node_rows: NodeRows,
    coded: CodedRows,
    bin_numbers: Array,
) -> list[Histogram | BinRows]:
    node_rows = within(node_rows)
    nearby = ((one, _nearby(one, node_rows, bin_numbers)) for one in requests)
    return [_refine(request, rows, quantizer, coded, bin_numbers) for request, rows in nearby]


def _nearby(request: RefineRequest, node_rows: NodeRows, bin_numbers: Array) -> NodeRows:
    """The rows from the first to the last open bin of their node: a quick first sieve."""
    low, reach = request.sieve
    node_rows = node_rows.within(np.where(reach > 0, np.arange(len(reach)), -1))
    segments, nodes = node_rows.segments, node_rows.labels
    beyond = node_rows.of(bin_numbers[request.spec.slot]) - segments.repeat(low[nodes])
    return node_rows.take(np.flatnonzero(beyond < segments.repeat(reach[nodes])))


def merge_refined(pieces: list[Any]) -> Histogram | BinRows:
    return Histogram.merge(pieces) if isinstance(pieces[0], Histogram) else concat_fields(pieces)


def _refine(
    request: RefineRequest,
    node_rows: NodeRows,
    quantizer: Quantizer,
    coded: CodedRows,
    bin_numbers: Array,
) -> Histogram | BinRows:
    spec = request.spec
    cell = node_rows.node * spec.width + spec.codes(node_rows, coded, bin_numbers)
    opened = request.opened[0].take(cell)
    chosen = np.flatnonzero(opened >= 0)
    opened = opened.take(chosen).astype(np.intp)
    keys = coded.keys[spec.slot].take(node_rows.positions(chosen))
    for sub_bins, numbering in zip(request.subdivisions, request.opened[1:], strict=False):
        opened = numbering.take(sub_bins.cell(opened, keys)).astype(np.intp)
        kept = np.flatnonzero(opened >= 0)
        chosen, opened, keys = chosen.take(kept), opened.take(kept), keys.take(kept)
    quantized = node_rows.take(chosen).quantized(coded, quantizer)
    if len(request.subdivisions) < len(request.opened):
        return BinRows(opened, keys, quantized.stratum, quantized.weights, quantized.values)
    sub_bins = request.subdivisions[-1]
    cell, cells = sub_bins.cell(opened, keys), len(sub_bins.low) * sub_bins.width
    stats = quantized.histogram(quantized.place(cells, cell), cells)
    return Histogram(stats, None, key_ranges(cell, cells, keys))
