"""A criterion bound to the totals of some nodes."""

from __future__ import annotations

from collections.abc import Callable

from splitcli.criteria import criterion_named
from splitcli.criteria.base import Criterion
from splitcli.stats.fixed_point import Stats
from splitcli.util.arrays import Array
from splitcli.util.structs import struct


@struct
class Scorer:
    """Turns the sums of one side of a cut into a share of its node's impurity."""

    criterion: Criterion
    min_leaf: int
    total: Stats
    unit: Array  # share per unit of gain on the integer scale
    variance_unit: Array | None = None  # the same for variance, if that stands in to measure luck

    def apply(self, change: Callable[[Array], Array]) -> Scorer:
        other = None if self.variance_unit is None else change(self.variance_unit)
        return Scorer(
            self.criterion, self.min_leaf, self.total.apply(change), change(self.unit), other
        )

    def for_luck(self) -> Scorer:
        """What shuffling would gain is known exactly for variance, but not for a deviance."""
        if self.variance_unit is None:
            return self
        return Scorer(criterion_named("variance"), self.min_leaf, self.total, self.variance_unit)

    def take(self, nodes: Array) -> Scorer:
        return self.apply(lambda array: array.take(nodes, axis=-1))

    def terms(self, parts: Array, weight: Array) -> Array:
        return self.criterion.cut_terms(
            parts, weight, self.total.parts, self.total.weight, self.unit
        )

    def share(self, left: Stats) -> Array:
        return add_terms(self.terms(left.parts, left.weight))

    def allows(self, left: Stats) -> Array:
        """Whether both sides of a cut may be branches."""
        allowed = (left.rows >= self.min_leaf) & (left.rows <= self.total.rows - self.min_leaf)
        if self.criterion.from_zero:
            return allowed & (left.parts[0] > 0) & (left.parts[0] < self.total.parts[0])
        return allowed

    def branch_shares(self, branches: Stats) -> Array:
        total = self.total
        gains = self.criterion.branch_gains(
            branches.parts, branches.weight, total.parts, total.weight
        )
        return gains * self.unit


def add_terms(terms: Array) -> Array:
    return terms[0] if len(terms) == 1 else terms.sum(axis=0)
