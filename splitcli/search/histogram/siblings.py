"""Sibling subtraction: a node's largest child has its parent's histogram less the others'."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from splitcli.search.histogram.build import Histogram, HistogramSpec
from splitcli.search.nodes import Frontier, renumbering
from splitcli.stats.fixed_point import Quantizer
from splitcli.util.arrays import Array
from splitcli.util.segments import Segments
from splitcli.util.structs import struct


@struct
class ParentHistograms:
    nodes: Array
    quantizer: Quantizer
    specs: dict[int, HistogramSpec]  # by feature
    stats: dict[int, Array]  # by feature: (statistics, strata, nodes, width)


@struct
class Siblings:
    """All the children of some parents. Each parent's form a segment."""

    histograms: ParentHistograms
    children: Array
    parents: Array  # by child, a place among the histograms' nodes
    largest: Array  # by parent, a place among the children
    segments: Segments

    @classmethod
    def of(cls, nodes: Frontier, chosen: Array, histograms: ParentHistograms) -> Siblings | None:
        """Those of the chosen nodes, if subtracting would save work."""
        if nodes.parent is None or not np.isin(nodes.parent[chosen], histograms.nodes).all():
            return None
        children = np.flatnonzero(np.isin(nodes.parent, nodes.parent[chosen]))
        if len(children) > 3 * len(chosen):
            return None
        segments, rows = Segments.of(nodes.parent[children]), nodes.totals.rows[children]
        largest = segments.first(rows == segments.repeat(segments.max(rows)))
        parents = histograms.nodes.searchsorted(nodes.parent[children])
        return cls(histograms, children, parents, largest, segments)

    @cached_property
    def smaller(self) -> Array:
        return np.delete(self.children, self.largest)

    def quantizer(self, children: Array) -> Quantizer:
        """Subtraction is exact only on the parents' scale."""
        return self.histograms.quantizer.take(self.parents[self.children.searchsorted(children)])

    def subtract(self, feature: int, shift: int, of_smaller: Histogram, wanted: Array) -> Histogram:
        """The histogram of the `wanted` children."""
        smaller = of_smaller.by_node(len(self.smaller))
        largest = self.histograms.stats[feature].take(self.parents[self.largest], axis=2)
        if merged := shift - self.histograms.specs[feature].shift:
            largest = np.add.reduceat(largest, np.arange(0, largest.shape[3], 1 << merged), axis=3)
        if len(self.smaller) == len(self.largest):
            largest -= smaller
        else:
            largest -= np.add.reduceat(smaller, Segments(self.segments.lengths - 1).starts, axis=2)
        order = np.concatenate((self.smaller, self.children[self.largest]))
        place = renumbering(order, self.children[-1] + 1)[wanted]
        stats = np.concatenate((smaller, largest), axis=2).take(place, axis=2)
        return Histogram(stats.reshape(*stats.shape[:2], -1))
