"""The partitions' side of the binned search: sums per bin or level, and the rows of a few bins."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from splitcli.columns import Array
from splitcli.engine.arrays import Runs, records_joined, taken
from splitcli.engine.bins import Bins, key_ranges, merge_ranges
from splitcli.engine.dataset import Block
from splitcli.engine.placement import Placement
from splitcli.engine.sums import Scale, merge_sparse

Within = Callable[[Placement], Placement]


@dataclass(frozen=True)
class Tally:
    """`planes` covers every cell, or only the sorted `cells`."""

    planes: Array
    cells: Array | None = None
    ranges: Bins | None = None

    @staticmethod
    def merge(parts: list[Tally]) -> Tally:
        if sparse := [(part.cells, part.planes) for part in parts if part.cells is not None]:
            cells, planes = merge_sparse(sparse)
            return Tally(planes, cells)
        planes = parts[0].planes + parts[1].planes
        for part in parts[2:]:
            planes += part.planes
        ranges = [part.ranges for part in parts if part.ranges is not None]
        return Tally(planes, None, merge_ranges(ranges) if ranges else None)

    def by_node(self, nodes: int) -> Array:
        return self.planes.reshape(*self.planes.shape[:2], nodes, -1)

    def used(self) -> tuple[Array, Array]:
        """The cells that hold rows, and their planes."""
        if self.cells is not None:
            return self.cells, self.planes
        cells = np.flatnonzero(self.planes[0].any(axis=0))
        return cells, self.planes.take(cells, axis=-1)


@dataclass(frozen=True)
class Count:
    """Asks for one feature's sums in the cells `node × width + (code >> shift)`."""

    slot: int
    binned: bool  # or else it is among the codes
    width: int
    shift: int = 0
    sparse: bool = False

    def codes(self, placement: Placement, block: Block, bin_numbers: Array | None) -> Array:
        source = bin_numbers if self.binned and bin_numbers is not None else block.codes
        codes = placement.of(source[self.slot])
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


def count_all(
    counts: list[Count],
    within: Within,
    nodes: int,
    scale: Scale,
    placement: Placement,
    block: Block,
    bin_numbers: Array | None = None,
) -> list[Tally]:
    placement = within(placement).in_table_order(len(block), nodes)
    integers, tallies = placement.integers(block, scale), []
    cells = _Cells(integers.place(nodes, placement.node), scale.groups * nodes)
    for count in counts:
        codes = count.codes(placement, block, bin_numbers)
        if count.sparse:
            used, planes = integers.tally_sparse(placement.node * count.width + codes, squares=True)
            tallies.append(Tally(planes, used))
        else:
            place = cells(count.width, codes)
            tallies.append(Tally(integers.tally(place, nodes * count.width, not count.binned)))
    return tallies


@dataclass(frozen=True)
class Zoom:
    """Divides each of some open bins into `width` narrower ones."""

    low: Array
    shift: Array
    width: int

    def cell(self, opened: Array, keys: Array) -> Array:
        within = (keys - self.low.take(opened)) >> self.shift.take(opened)
        return opened * self.width + within.view(np.int64)


@dataclass(frozen=True)
class Refine:
    """Asks about the rows in open bins. `opened[0]` numbers the open cells of `count`, and
    `opened[i + 1]` those of `zooms[i]`; closed ones have -1. A zoom without a matching
    `opened` asks for its sums; otherwise the rows themselves are wanted."""

    count: Count
    opened: tuple[Array, ...]
    zooms: tuple[Zoom, ...]

    @cached_property
    def sieve(self) -> Array:
        """By node: the first unmerged bin that is open, and how many there are up to the last."""
        is_open, shift = (self.opened[0] >= 0).reshape(-1, self.count.width), self.count.shift
        first, stop = is_open.argmax(axis=1), self.count.width - is_open[:, ::-1].argmax(axis=1)
        return (np.array([first, (stop - first) * is_open.any(axis=1)]) << shift).astype(np.uint16)


@dataclass(frozen=True)
class Fetched:
    opened: Array
    keys: Array
    group: Array
    weights: Array | None
    values: Array | None


def refine_all(
    requests: list[Refine],
    within: Within,
    scale: Scale,
    placement: Placement,
    block: Block,
    bin_numbers: Array,
) -> list[Tally | Fetched]:
    placement = within(placement)
    runs = Runs.of(placement.node)
    return [
        _refine(request, _nearby(request, placement, runs, bin_numbers), scale, block, bin_numbers)
        for request in requests
    ]


def _nearby(request: Refine, placement: Placement, runs: Runs, bin_numbers: Array) -> Placement:
    """The rows from the first to the last open bin of their node: a quick first sieve."""
    count = request.count
    low, reach = request.sieve[:, placement.node[runs.starts]]
    if not (involved := reach > 0).any():
        return placement.take(np.zeros(0, np.intp))
    places = None
    if 3 * runs.lengths[involved].sum() < len(placement.node):
        starts, runs = runs.starts[involved], Runs(runs.lengths[involved])
        places = runs.spread(starts - runs.starts) + np.arange(runs.ends[-1])
        low, reach = low[involved], reach[involved]
    rows = placement.rows if places is None else placement.positions(places)
    beyond = taken(bin_numbers[count.slot], rows) - runs.spread(low)
    near = np.flatnonzero(beyond < runs.spread(reach))
    return placement.take(near if places is None else places.take(near))


def merge_refined(parts: list[Any]) -> Tally | Fetched:
    return Tally.merge(parts) if isinstance(parts[0], Tally) else records_joined(parts)


def _refine(
    request: Refine, placement: Placement, scale: Scale, block: Block, bin_numbers: Array
) -> Tally | Fetched:
    count = request.count
    cell = placement.node * count.width + count.codes(placement, block, bin_numbers)
    opened = request.opened[0].take(cell)
    chosen = np.flatnonzero(opened >= 0)
    opened, keys = (
        opened.take(chosen).astype(np.intp),
        block.keys[count.slot].take(placement.positions(chosen)),
    )
    for zoom, numbering in zip(request.zooms, request.opened[1:], strict=False):
        opened = numbering.take(zoom.cell(opened, keys)).astype(np.intp)
        kept = np.flatnonzero(opened >= 0)
        chosen, opened, keys = chosen.take(kept), opened.take(kept), keys.take(kept)
    integers = placement.take(chosen).integers(block, scale)
    if len(request.zooms) < len(request.opened):
        return Fetched(opened, keys, integers.group, integers.weights, integers.values)
    zoom = request.zooms[-1]
    cell, cells = zoom.cell(opened, keys), len(zoom.low) * zoom.width
    planes = integers.tally(integers.place(cells, cell), cells)
    return Tally(planes, None, key_ranges(cell, cells, keys))
