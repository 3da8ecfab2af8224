"""Which rows of a partition are in which node."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from splitcli.columns import ALL, Array, Rows
from splitcli.engine.arrays import Runs, taken
from splitcli.engine.dataset import Block, Dataset
from splitcli.engine.sums import Integers, Scale
from splitcli.engine.totals import Totals
from splitcli.errors import SplitError
from splitcli.partitions.base import Partitions


@dataclass(frozen=True)
class Placement:
    """Each node's rows are together. A row may be listed more than once, as the folds of
    cross-validation grow side by side."""

    rows: Rows
    node: Array

    def within(self, renumbering: Array) -> Placement:
        """The rows of the nodes that get a new number, not -1."""
        runs = Runs.of(self.node)
        numbers = renumbering[self.node[runs.starts]]
        if (kept := numbers >= 0).all():
            return Placement(self.rows, runs.spread(numbers))
        rows = self.positions(np.flatnonzero(runs.spread(kept)))
        return Placement(rows, numbers[kept].repeat(runs.lengths[kept]))

    def in_table_order(self, size: int, count: int) -> Placement:
        """No longer node by node, but much kinder to the cache. Unchanged if a row repeats."""
        if count == 1 or 16 * len(self.node) < size:
            return self
        label = np.full(size, count, np.min_scalar_type(count))
        label[self.rows] = self.node
        rows = np.flatnonzero(label != count)
        return (
            Placement(rows, label.take(rows).astype(np.intp))
            if len(rows) == len(self.node)
            else self
        )

    def take(self, chosen: Array) -> Placement:
        return Placement(self.positions(chosen), self.node.take(chosen))

    def positions(self, chosen: Array) -> Array:
        return chosen if isinstance(self.rows, slice) else self.rows.take(chosen)

    def of(self, array: Array) -> Array:
        return taken(array, self.rows)

    def outcome(self, block: Block) -> tuple[Array, Array | None]:
        return self.of(block.target), None if block.weight is None else self.of(block.weight)

    def totals(self, block: Block, count: int, classes: int) -> Totals:
        return Totals.of(self.node, count, *self.outcome(block), classes)

    def integers(self, block: Block, scale: Scale) -> Integers:
        return scale.integers(self.node, *self.outcome(block))


@dataclass(frozen=True)
class Nodes:
    """Some nodes of equal depth: where their rows are, and what they add up to."""

    placements: Partitions[Placement]
    totals: Totals
    parent: Array | None = None

    @classmethod
    def of(cls, dataset: Dataset, placements: Partitions[Placement], count: int) -> Nodes:
        totals = partial(Placement.totals, count=count, classes=dataset.classes)
        return cls(placements, placements.fold(totals, Totals.merge, dataset.blocks))

    @classmethod
    def root(cls, dataset: Dataset, whole_table: bool = False) -> Nodes:
        root = cls.of(dataset, dataset.blocks.view(partial(_root, whole_table)), 1)
        if not root.totals.rows[0]:
            conditions = " and ".join(rule.text(5) for rule in dataset.where)
            raise SplitError(f"no row with a target has {conditions}. Loosen --where.")
        return root


def _root(whole_table: bool, block: Block) -> Placement:
    if whole_table or block.inside is None:
        return Placement(ALL, np.zeros(len(block), np.intp))
    rows = np.flatnonzero(block.inside)
    return Placement(rows, np.zeros(len(rows), np.intp))


def renumbering(chosen: Array, count: int) -> Array:
    numbers = np.full(count, -1)
    numbers[chosen] = np.arange(len(chosen))
    return numbers
