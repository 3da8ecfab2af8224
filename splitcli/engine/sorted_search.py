"""Search small nodes by bringing their rows together and sorting them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from splitcli.columns import Array
from splitcli.engine.arrays import Runs, batches, records_joined, sort_order
from splitcli.engine.cuts import Stretches
from splitcli.engine.dataset import Block
from splitcli.engine.findings import Findings
from splitcli.engine.levels import split_levels
from splitcli.engine.placement import Nodes, Placement, renumbering
from splitcli.engine.sums import Integers, Scale
from splitcli.engine.tallies import Tally
from splitcli.partitions.threads import run_all

# Rows scanned together; array elements in one task; array elements fetched at once.
GROUP_ROWS = 24_000
TASK_CELLS = 200_000
FETCH_CELLS = 1 << 22


class SortedSearch:
    def __init__(self, findings: Findings, nodes: Nodes) -> None:
        self.findings, self.nodes, self.dataset = findings, nodes, findings.dataset

    def run(self, chosen: Array) -> None:
        totals, dataset = self.nodes.totals, self.dataset
        # Nodes with few classes stay together, as the work grows with the classes.
        classes = totals.classes_present[chosen]
        order = np.argsort(classes, kind="stable")
        chosen, classes = chosen[order], classes[order]
        budget = FETCH_CELLS * (4 if dataset.blocks.in_memory else 1)
        for some in batches(totals.rows[chosen] * (len(dataset.features) + 4), budget):
            fetch = partial(_fetch, renumbering(chosen[some], len(totals)))
            placement, block = self.nodes.placements.fold(fetch, _join, dataset.blocks)
            rows = placement.positions(sort_order(placement.node)[0])
            run_all(list(self._tasks(chosen[some], classes[some], rows, block)))

    def _tasks(
        self, chosen: Array, classes: Array, rows: Array, block: Block
    ) -> Iterator[Callable[[], None]]:
        runs = Runs(self.nodes.totals.rows[chosen])
        alike = Runs.of(np.ceil(np.log2(classes)) * (len(rows) > GROUP_ROWS // 8))
        for start, stop in zip(alike.starts, alike.ends, strict=True):
            parts = max(1, classes[stop - 1] // 4)
            for some in batches(runs.lengths[start:stop], GROUP_ROWS / parts):
                first, last = start + some.start, start + some.stop - 1
                own = rows[runs.starts[first] : runs.ends[last]]
                yield from self._node_tasks(chosen[first : last + 1], own, block)

    def _node_tasks(self, chosen: Array, rows: Array, block: Block) -> Iterator[Callable[[], None]]:
        """`rows` are those of the chosen nodes, node by node."""
        findings, dataset = self.findings, self.dataset
        totals = self.nodes.totals.take(chosen)
        runs, scale = Runs(totals.rows), Scale.of(totals, dataset.heaviest)
        integers = Placement(rows, runs.owner).integers(block, scale)
        each_row = integers.each()
        scorer = findings.scorer(chosen, scale, each_row.apply(runs.sum))
        stretches = Stretches.of(runs, chosen, each_row, scorer)
        searched = findings.settings.searched

        def scan(features: Array) -> None:
            missing = dataset.missing_keys[features] if dataset.gappy[features].any() else None
            matrix = block.keys if dataset.wide[features[0]] else block.codes
            keys = _gathered(matrix, dataset.slots[features], rows)
            stretches.scan(findings.cuts, features, keys, missing)

        def group(features: Array) -> None:
            width = int(dataset.missing_keys[features].max()) + 1
            codes = _gathered(block.codes, dataset.slots[features], rows)
            tally = _tally_levels(integers, runs, codes, width)
            splits = split_levels(findings.settings, features, chosen, width, tally, scale, scorer)
            findings.add_levels(splits)

        for gappy, wide in product((False, True), repeat=2):
            alike = dataset.ordered & (dataset.gappy == gappy) & (dataset.wide == wide)
            features = np.flatnonzero(searched & alike)
            for some in batches(np.full(len(features), len(rows) * scale.part_count), TASK_CELLS):
                yield partial(scan, features[some])
        features = np.flatnonzero(searched & ~dataset.ordered)
        features = features[np.argsort(dataset.level_counts[features], kind="stable")]
        cells = np.minimum(dataset.level_counts[features] * len(runs), len(rows))
        for some in batches(len(rows) / 4 + cells * scale.part_count * 2, TASK_CELLS):
            yield partial(group, features[some])


def _gathered(matrix: Array, slots: Array, rows: Array) -> Array:
    if len(rows) * 4 > matrix.shape[1]:
        return matrix.take(slots, axis=0).take(rows, axis=1, mode="wrap")
    return matrix.take((slots * matrix.shape[1])[:, None] + rows)


def _fetch(numbers: Array, placement: Placement, block: Block) -> tuple[Placement, Block]:
    """The wanted rows, and a block that has them. It is copied only to make it much smaller."""
    placement = placement.within(numbers)
    if 2 * len(placement.node) > len(block):
        return placement, block
    return Placement(slice(None), placement.node), block.take(placement.rows)


def _join(parts: list[tuple[Placement, Block]]) -> tuple[Placement, Block]:
    node = np.concatenate([placement.node for placement, _ in parts])
    block = records_joined([block.take(placement.rows) for placement, block in parts])
    return Placement(slice(None), node), block


def _tally_levels(integers: Integers, runs: Runs, codes: Array, width: int) -> tuple[Array, Array]:
    """`codes` is (features, rows)."""
    stride = len(runs) * width
    cells = len(codes) * stride
    sparse = cells * integers.scale.groups > 8 * codes.size
    cell = codes + (runs.owner * width if sparse else integers.place(cells, runs.owner * width))
    cell += np.arange(0, cells, stride)[:, None]
    if sparse:
        return integers.tally_sparse(cell, squares=True)
    return Tally(integers.tally(cell, cells, squares=True)).used()
