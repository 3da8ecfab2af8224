"""Which rows of a partition are in which node."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.errors import SplitError
from splitcli.partitions.base import Partitions
from splitcli.stats.fixed_point import QuantizedRows, Quantizer
from splitcli.stats.node_stats import NodeStats
from splitcli.util.arrays import ALL, Array, Rows, taken
from splitcli.util.segments import Segments
from splitcli.util.structs import struct


@struct
class NodeRows:
    """Each node's rows are together. A row may be listed more than once, as the folds of
    cross-validation grow side by side."""

    rows: Rows
    labels: Array  # the node of each run of rows; without `runs`, of each row
    runs: Segments | None = None

    @classmethod
    def of_runs(cls, rows: Rows, node: Array) -> NodeRows:
        runs = Segments.of(node)
        return cls(rows, node[runs.starts].astype(np.intp), runs)

    @classmethod
    def joined(cls, pieces: list[NodeRows]) -> NodeRows:
        if len(pieces) == 1:
            return pieces[0]
        arrays = [(one.rows, one.labels, one.segments.lengths) for one in pieces]
        rows, labels, lengths = map(
            np.concatenate, zip(np.zeros((3, 0), np.intp), *arrays, strict=True)
        )
        return cls(rows, labels, Segments(lengths))

    @property
    def node(self) -> Array:
        """Of each row."""
        return self.labels if self.runs is None else self.runs.repeat(self.labels)

    @property
    def segments(self) -> Segments:
        assert self.runs is not None
        return self.runs

    def __len__(self) -> int:
        return len(self.labels) if self.runs is None else int(self.runs.lengths.sum())

    def within(self, renumbering: Array) -> NodeRows:
        """The rows of the nodes that get a new number, not -1."""
        numbers = renumbering[self.labels]
        if (kept := numbers >= 0).all():
            return NodeRows(self.rows, numbers, self.runs)
        rows = np.arange(len(self)) if isinstance(self.rows, slice) else self.rows
        runs = self.segments
        return NodeRows(runs.compress(kept, rows), numbers[kept], Segments(runs.lengths[kept]))

    def in_table_order(self, size: int, count: int) -> NodeRows:
        """No longer node by node, but much kinder to the cache. Unchanged if a row repeats."""
        if count == 1 or 16 * len(self) < size:
            return NodeRows(self.rows, self.node)
        label = np.full(size, count, np.min_scalar_type(count))
        label[self.rows] = self.segments.repeat(self.labels.astype(label.dtype))
        rows = np.flatnonzero(label != count)
        if len(rows) < len(self):
            return NodeRows(self.rows, self.node)
        return NodeRows(rows, label.take(rows).astype(np.intp))

    def take(self, chosen: Array) -> NodeRows:
        """`chosen` are places among its rows, in order."""
        if self.runs is None:
            return NodeRows(self.positions(chosen), self.labels.take(chosen))
        lengths = np.diff(chosen.searchsorted(self.runs.ends), prepend=0)
        return NodeRows(self.positions(chosen), self.labels.repeat(lengths))

    def positions(self, chosen: Array) -> Array:
        return chosen if isinstance(self.rows, slice) else self.rows.take(chosen)

    def of(self, array: Array) -> Array:
        return taken(array, self.rows)

    def outcome(self, coded: CodedRows) -> tuple[Array, Array | None]:
        return self.of(coded.target), None if coded.weight is None else self.of(coded.weight)

    def totals(self, coded: CodedRows, count: int, classes: int) -> NodeStats:
        # In the narrowest type, which is much faster to count or compare.
        node = replace(self, labels=self.labels.astype(np.min_scalar_type(count))).node
        return NodeStats.of(node, count, *self.outcome(coded), classes, self.terms(coded))

    def terms(self, coded: CodedRows) -> Array | None:
        return None if coded.terms is None else self.of(coded.terms)

    def quantized(self, coded: CodedRows, quantizer: Quantizer) -> QuantizedRows:
        return quantizer.quantize(self.node, *self.outcome(coded))


@struct
class Frontier:
    """Some nodes of equal depth: where their rows are, and what they add up to."""

    node_rows: Partitions[NodeRows]
    totals: NodeStats
    parent: Array | None = None

    @classmethod
    def of(cls, dataset: Dataset, node_rows: Partitions[NodeRows], count: int) -> Frontier:
        totals = partial(NodeRows.totals, count=count, classes=dataset.classes)
        return cls(node_rows, node_rows.fold(totals, NodeStats.merge, dataset.coded_rows))

    @classmethod
    def root(cls, dataset: Dataset, whole_table: bool = False) -> Frontier:
        root = cls.of(dataset, dataset.coded_rows.view(partial(_root, whole_table)), 1)
        if not root.totals.rows[0]:
            conditions = " and ".join(rule.text(5) for rule in dataset.where)
            raise SplitError(f"no row with a target has {conditions}. Loosen --where.")
        return root


def _root(whole_table: bool, coded: CodedRows) -> NodeRows:
    rows = ALL if whole_table or coded.inside is None else np.flatnonzero(coded.inside)
    count = len(coded) if isinstance(rows, slice) else len(rows)
    lengths = np.full(min(count, 1), count)
    return NodeRows(rows, np.zeros(len(lengths), np.intp), Segments(lengths))


def renumbering(chosen: Array, count: int) -> Array:
    numbers = np.full(count, -1)
    numbers[chosen] = np.arange(len(chosen))
    return numbers
