"""The partitions' side of the binned search: sums per bin or level, and the rows of a few bins."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from splitcli.columns import Array
from splitcli.engine.bins import Bins, key_ranges, merge_ranges
from splitcli.engine.dataset import Block
from splitcli.engine.placement import Placement
from splitcli.engine.sums import Integers, Scale, merge_sparse


@dataclass(frozen=True)
class Batch:
    """One partition's rows in the nodes being searched."""

    placement: Placement
    integers: Integers
    nodes: int

    @classmethod
    def of(cls, renumbering: Array, scale: Scale, placement: Placement, block: Block) -> Batch:
        placement = placement.within(renumbering)
        return cls(placement, placement.integers(block, scale), int(renumbering.max()) + 1)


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
    ordered: bool
    width: int
    shift: int = 0
    sparse: bool = False

    def codes(self, batch: Batch, block: Block, bin_numbers: Array | None) -> Array:
        source = bin_numbers if self.ordered and bin_numbers is not None else block.codes
        codes = batch.placement.of(source[self.slot])
        return codes >> self.shift if self.shift else codes


def count_all(
    counts: list[Count], batch: Batch, block: Block, bin_numbers: Array | None = None
) -> list[Tally]:
    """Counts of equal width should be neighbours: they share their cells' offsets."""
    node, integers, tallies = batch.placement.node, batch.integers, []
    first_cell = integers.place(batch.nodes, node)
    start, place, width = np.empty_like(first_cell), np.empty_like(first_cell), 0
    for count in counts:
        codes = count.codes(batch, block, bin_numbers)
        if count.sparse:
            cells, planes = integers.tally_sparse(node * count.width + codes, squares=True)
            tallies.append(Tally(planes, cells))
            continue
        if count.width != width:
            width = count.width
            np.multiply(first_cell, width, out=start)
        np.add(start, codes, out=place)
        tallies.append(Tally(integers.tally(place, batch.nodes * width, not count.ordered)))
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


@dataclass(frozen=True)
class Fetched:
    opened: Array
    keys: Array
    group: Array
    weights: Array | None
    values: Array | None

    @staticmethod
    def merge(parts: list[Fetched]) -> Fetched:
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return Fetched(*(None if a[0] is None else np.concatenate(a) for a in fields))  # type: ignore[arg-type]


def refine_all(
    requests: list[Refine], batch: Batch, block: Block, bin_numbers: Array
) -> list[Tally | Fetched]:
    return [_refine(request, batch, block, bin_numbers) for request in requests]


def merge_refined(parts: list[Any]) -> Tally | Fetched:
    return type(parts[0]).merge(parts)


def _refine(request: Refine, batch: Batch, block: Block, bin_numbers: Array) -> Tally | Fetched:
    count, placement = request.count, batch.placement
    cell = placement.node * count.width
    cell += count.codes(batch, block, bin_numbers)
    chosen = np.flatnonzero((request.opened[0] >= 0).take(cell))
    opened = request.opened[0].take(cell.take(chosen)).astype(np.intp)
    keys = block.keys[count.slot].take(placement.positions(chosen))
    for zoom, numbering in zip(request.zooms, request.opened[1:], strict=False):
        opened = numbering.take(zoom.cell(opened, keys)).astype(np.intp)
        kept = np.flatnonzero(opened >= 0)
        chosen, opened, keys = chosen.take(kept), opened.take(kept), keys.take(kept)
    integers = batch.integers.take(chosen)
    if len(request.zooms) < len(request.opened):
        return Fetched(opened, keys, integers.group, integers.weights, integers.values)
    zoom = request.zooms[-1]
    cell, cells = zoom.cell(opened, keys), len(zoom.low) * zoom.width
    planes = integers.tally(integers.place(cells, cell), cells)
    return Tally(planes, None, key_ranges(cell, cells, keys))
