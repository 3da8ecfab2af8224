"""A table made ready for the search: its usable rows, with every column coded once."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from splitcli.dataset.class_weights import FEW_ROWS
from splitcli.dataset.features import Feature
from splitcli.dataset.target import RowFilter, Target
from splitcli.partitions.base import Partitions
from splitcli.reading.inference.markers import SURE_MARKERS
from splitcli.stats.node_stats import NodeStats, NodeSummary
from splitcli.table.rules import Rule
from splitcli.util.arrays import Array, Rows, take_fields
from splitcli.util.structs import struct
from splitcli.util.text import listed, quoted


@struct
class CodedRows:
    """The coded rows of one partition."""

    keys: Array  # (wide features, rows)
    codes: Array  # (the other features, rows)
    hashes: Array  # (features with too many levels to code, rows)
    target: Array
    weight: Array | None
    inside: Array | None = None  # the rows that pass --where
    terms: Array | None = None  # the criterion's `row_terms`

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: Rows) -> CodedRows:
        return take_fields(self, rows)


@struct
class Dataset:
    """`features` are those that can be searched, sorted by name; an index means one of these."""

    target: Target
    features: list[Feature]
    hashed: list[Feature]
    empty: list[Feature]
    coded_rows: Partitions[CodedRows]
    usable: RowFilter
    rows_without_target: int
    where: list[Rule]
    compared: int  # the columns that each get a try at beating chance

    @property
    def all_features(self) -> list[Feature]:
        return sorted((*self.features, *self.hashed, *self.empty), key=lambda one: one.name)

    @property
    def notes(self) -> tuple[str, ...]:
        target, weight = self.target, self.usable.weight
        notes = [
            f"{quoted(label)} is a class of {quoted(target.name)}. "
            f"If it means missing, pass --na {quoted(label)}."
            for label in target.classes
            if isinstance(label, str) and label.casefold() in SURE_MARKERS
        ]
        if few := [quoted(str(label)) for label in target.heavy_few]:
            notes.append(
                f"--class-weight makes much of under {FEW_ROWS} rows of {listed(few, 3)}, so a cut "
                "may rest on one row, even in a column that beats chance. Merge rare classes."
            )
        ends = target.feature.summary.extremes
        if target.criterion.from_zero and weight and ends is not None and ends.dtype.kind != "f":
            notes.append(
                f"{quoted(target.name)} holds whole numbers, and is taken as a rate. If it counts "
                f"events over the exposure {quoted(weight)}, divide it by that first."
            )
        return tuple(notes)

    @property
    def weighted(self) -> bool:
        return self.usable.weight is not None or bool(self.target.class_weights)

    def summaries(self, stats: NodeStats) -> list[NodeSummary]:
        """As they are reported: class weights count in the impurity, and in nothing else."""
        impurity = self.target.criterion.impurity(stats)
        if factors := self.target.class_weights:
            counts = stats.counts / np.array(factors)[:, None]
            stats = NodeStats.of_counts(
                counts if self.usable.weight else counts.round(), stats.rows
            )
        return stats.summaries(impurity)

    @property
    def classes(self) -> int:
        return len(self.target.classes)

    @property
    def rows(self) -> int:
        return self.target.feature.summary.rows

    @cached_property
    def heaviest(self) -> float | None:
        """The greatest weight."""
        return self.coded_rows.fold(_heaviest, _greatest) if self.weighted else None

    @cached_property
    def ordered(self) -> Array:
        """Whether each feature is a number or date."""
        return np.array([feature.ordered for feature in self.features], bool)

    @cached_property
    def wide(self) -> Array:
        return np.array([feature.wide for feature in self.features], bool)

    @cached_property
    def slots(self) -> Array:
        """Each feature's row in the coded rows' `keys` or `codes`."""
        return np.where(self.wide, self.wide.cumsum(), (~self.wide).cumsum()) - 1

    def cells(self, feature: Feature) -> Callable[[CodedRows], Array]:
        """Picks a feature's keys, codes or hashes out of coded rows."""
        if feature.hashed:
            slot = [other.name for other in self.hashed].index(feature.name)
            return partial(_row, "hashes", slot)
        slot = self.slots[self.positions[feature.name]]
        return partial(_row, "keys" if feature.wide else "codes", slot)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {feature.name: index for index, feature in enumerate(self.features)}

    @cached_property
    def missing_keys(self) -> Array:
        return np.array([feature.missing_key for feature in self.features], np.uint64)

    @cached_property
    def has_missing(self) -> Array:
        return np.array([feature.summary.missing > 0 for feature in self.features], bool)

    @cached_property
    def level_counts(self) -> Array:
        return np.array([feature.level_count for feature in self.features], np.int64)


def _row(matrix: str, slot: int, coded: CodedRows) -> Array:
    return getattr(coded, matrix)[slot]


def _heaviest(coded: CodedRows) -> float:
    assert coded.weight is not None
    return float(coded.weight.max(initial=0))


def _greatest(values: list[float]) -> float:
    return max(values)
