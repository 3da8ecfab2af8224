"""Search small nodes by bringing their rows together and sorting them."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from splitcli.dataset.dataset import CodedRows
from splitcli.partitions.threads import run_all
from splitcli.search.categorical.levels import split_levels
from splitcli.search.collector import Collector
from splitcli.search.histogram.build import Histogram
from splitcli.search.nodes import Frontier, NodeRows, renumbering
from splitcli.search.scan import SortedScan
from splitcli.stats.fixed_point import QuantizedRows
from splitcli.util.arrays import Array, batches, concat_fields, taken
from splitcli.util.segments import Segments
from splitcli.util.sorting import sort_order

# Rows scanned together; array elements in one task; array elements fetched at once.
GROUP_ROWS = 24_000
TASK_CELLS = 200_000
FETCH_CELLS = 1 << 22


class SortSplitter:
    def __init__(self, found: Collector, nodes: Frontier) -> None:
        self.found, self.nodes, self.dataset = found, nodes, found.dataset

    def run(self, chosen: Array) -> None:
        totals, dataset = self.nodes.totals, self.dataset
        # Nodes with few classes stay together, as the work grows with the classes.
        classes = totals.classes_present[chosen]
        order = np.argsort(classes, kind="stable")
        chosen, classes = chosen[order], classes[order]
        budget = FETCH_CELLS * (4 if dataset.coded_rows.in_memory else 1)
        for some in batches(totals.rows[chosen] * (len(dataset.features) + 4), budget):
            fetch = partial(_fetch, renumbering(chosen[some], len(totals)))
            node_rows, coded = self.nodes.node_rows.fold(fetch, _join, dataset.coded_rows)
            rows = node_rows.positions(sort_order(node_rows.node)[0])
            threaded = len(rows) * len(dataset.features) * classes[some][-1] > TASK_CELLS
            run_all(list(self._tasks(chosen[some], classes[some], rows, coded)), threaded)

    def _tasks(
        self, chosen: Array, classes: Array, rows: Array, coded: CodedRows
    ) -> Iterator[Callable[[], None]]:
        segments = Segments(self.nodes.totals.rows[chosen])
        alike = Segments.of(np.ceil(np.log2(classes)) * (len(rows) > GROUP_ROWS // 8))
        for start, stop in zip(alike.starts, alike.ends, strict=True):
            pieces = max(1, classes[stop - 1] // 4)
            for some in batches(segments.lengths[start:stop], GROUP_ROWS / pieces):
                first, last = start + some.start, start + some.stop - 1
                own = rows[segments.starts[first] : segments.ends[last]]
                yield from self._node_tasks(chosen[first : last + 1], own, coded)

    def _node_tasks(
        self, chosen: Array, rows: Array, coded: CodedRows
    ) -> Iterator[Callable[[], None]]:
        """`rows` are those of the chosen nodes, node by node."""
        found, dataset = self.found, self.dataset
        totals = self.nodes.totals.take(chosen)
        segments, quantizer = Segments(totals.rows), found.quantizer(totals)
        quantized = NodeRows(rows, segments.owner).quantized(coded, quantizer)
        each_row = quantized.each()
        scorer = found.scorer(chosen, quantizer, each_row.apply(segments.sum))
        scan = SortedScan.of(segments, chosen, each_row, scorer)
        searched = found.params.searched

        def cut(features: Array) -> None:
            missing = (
                dataset.missing_keys[features] if dataset.has_missing[features].any() else None
            )
            matrix = coded.keys if dataset.wide[features[0]] else coded.codes
            keys = _gathered(matrix, dataset.slots[features], rows)
            scan.scan(found.cuts, features, keys, missing)

        def group(features: Array) -> None:
            width = int(dataset.missing_keys[features].max()) + 1
            codes = _gathered(coded.codes, dataset.slots[features], rows)
            histogram = _level_histogram(quantized, segments, codes, width)
            splits = split_levels(
                found.params, features, chosen, width, histogram, quantizer, scorer
            )
            found.add_levels(splits)

        for has_missing, wide in product((False, True), repeat=2):
            alike = dataset.ordered & (dataset.has_missing == has_missing) & (dataset.wide == wide)
            features = np.flatnonzero(searched & alike)
            for some in batches(
                np.full(len(features), len(rows) * quantizer.part_count), TASK_CELLS
            ):
                yield partial(cut, features[some])
        features = np.flatnonzero(searched & ~dataset.ordered)
        features = features[np.argsort(dataset.level_counts[features], kind="stable")]
        cells = np.minimum(dataset.level_counts[features] * len(segments), len(rows))
        for some in batches(len(rows) / 4 + cells * quantizer.part_count * 2, TASK_CELLS):
            yield partial(group, features[some])


def _gathered(matrix: Array, slots: Array, rows: Array) -> Array:
    if len(rows) * 4 > matrix.shape[1]:
        return taken(matrix.take(slots, axis=0), rows)
    return matrix.take((slots * matrix.shape[1])[:, None] + rows)


def _fetch(numbers: Array, node_rows: NodeRows, coded: CodedRows) -> tuple[NodeRows, CodedRows]:
    """The wanted rows, and coded rows that hold them, copied only if that is much smaller."""
    node_rows = node_rows.within(numbers)
    if 2 * len(node_rows) > len(coded):
        return node_rows, coded
    return NodeRows(slice(None), node_rows.node), coded.take(node_rows.rows)


def _join(pieces: list[tuple[NodeRows, CodedRows]]) -> tuple[NodeRows, CodedRows]:
    node = np.concatenate([node_rows.node for node_rows, _ in pieces])
    coded = concat_fields([coded.take(node_rows.rows) for node_rows, coded in pieces])
    return NodeRows(slice(None), node), coded


def _level_histogram(
    quantized: QuantizedRows, segments: Segments, codes: Array, width: int
) -> tuple[Array, Array]:
    """`codes` is (features, rows)."""
    stride = len(segments) * width
    cells = len(codes) * stride
    sparse = cells * quantized.quantizer.strata > 8 * codes.size
    start = segments.owner * width
    cell = codes + (start if sparse else quantized.place(cells, start))
    cell += np.arange(0, cells, stride)[:, None]
    if sparse:
        return quantized.sparse_histogram(cell, squared_weights=True)
    return Histogram(quantized.histogram(cell, cells, squared_weights=True)).used()
