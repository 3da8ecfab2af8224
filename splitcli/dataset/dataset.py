"""A table made ready for the search: its usable rows, with every column coded once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from splitcli.dataset.class_weights import FEW_ROWS, class_weights
from splitcli.dataset.features import Feature
from splitcli.dataset.target import (
    RowFilter,
    Target,
    check_weight_total,
    check_weights,
    describe_target,
)
from splitcli.errors import SplitError
from splitcli.options import SplitOptions
from splitcli.partitions.base import Partitions, added
from splitcli.partitions.threads import stage
from splitcli.reading.inference.markers import SURE_MARKERS
from splitcli.stats.node_stats import NodeStats, NodeSummary
from splitcli.table.columns import Kind
from splitcli.table.rule_parser import Condition, parse_conditions
from splitcli.table.rules import Rule
from splitcli.table.summary import ColumnSummary, row_counters, summarise_columns
from splitcli.table.table import Columns, Table, take_rows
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


def prepare(table: Table, options: SplitOptions) -> Dataset:
    usable = _usable(table, options)
    names = feature_names(table, options, [usable.target, usable.weight])
    conditions = [one for text in options.where for one in parse_conditions(text, table.find)]
    needed = [usable.target, usable.weight, *names, *(condition.name for condition in conditions)]
    parts = table.columns(list(dict.fromkeys(name for name in needed if name is not None)))
    table.release()
    return encode(parts, names, usable, options, conditions)


def encode(
    parts: Partitions[Columns],
    names: list[str],
    usable: RowFilter,
    options: SplitOptions,
    conditions: Sequence[Condition] = (),
) -> Dataset:
    stage("Coding columns")
    whole = summarise_columns(parts)
    summary = _usable_summary(parts, whole, usable)
    outcome = Feature.of(usable.target, summary[usable.target])
    weightless = whole[usable.target].present - outcome.summary.rows
    target = describe_target(outcome, parts, usable, options, weightless)
    if options.class_weight and not target.classes:
        raise SplitError(
            f"--class-weight is for classes, but {quoted(target.name)} is taken as numbers. "
            "Drop it, or use --task classification."
        )
    if options.class_weight:
        rows = parts.fold(partial(_class_rows, target, usable), added)
        factors = class_weights(options.class_weight, target.classes, rows, target.name)
        few = [
            c
            for c, n, w in zip(target.classes, rows, factors, strict=True)
            if n < FEW_ROWS and w > min(factors)
        ]
        target = replace(target, class_weights=factors, heavy_few=tuple(few))
    counters = row_counters(parts, {name: whole[name] for name in names})
    every = [Feature.of(name, summary[name], name in counters) for name in sorted(names)]
    features = [feature for feature in every if feature.ordered or feature.levels is not None]
    hashed = [feature for feature in every if feature.hashed]
    empty = [feature for feature in every if feature.kind is Kind.EMPTY]
    where = [condition.rule(whole[condition.name]) for condition in conditions]
    coded_rows = parts.drain(partial(_code, features + hashed, target, usable, where))
    lacking = whole[target.name].missing
    return Dataset(target, features, hashed, empty, coded_rows, usable, lacking, where, len(names))


def _usable(table: Table, options: SplitOptions) -> RowFilter:
    if options.target is None:
        raise SplitError("no target. Name the column to predict with --target.")
    target = table.find(options.target)
    weight = None if options.weight is None else table.find(options.weight)
    if weight == target:
        raise SplitError(f"{quoted(target)} cannot be both --target and --weight. Drop one.")
    return RowFilter(target, weight)


def feature_names(table: Table, options: SplitOptions, taken: Sequence[str | None]) -> list[str]:
    """The columns to analyse, leaving out those `taken` as target or weight."""
    included, excluded = table.find_all(options.include), set(table.find_all(options.exclude))
    if both := [name for name in included if name in excluded]:
        raise SplitError(f"{quoted(both[0])} is in both --include and --exclude. Drop one.")
    if clash := [name for name in taken[:1] if name is not None and name in excluded]:
        raise SplitError(f"{quoted(clash[0])} is the target, so it cannot be in --exclude.")
    excluded |= {name for name in taken if name is not None}
    names = [name for name in dict.fromkeys(included or table.names) if name not in excluded]
    if not names:
        narrowed = included or options.exclude
        remedy = (
            "Loosen --include or --exclude." if narrowed else "Add one; for a file, check --sep."
        )
        raise SplitError(f"{table.source} has no column left to split on. {remedy}")
    return names


def _usable_summary(
    parts: Partitions[Columns], whole: dict[str, ColumnSummary], usable: RowFilter
) -> dict[str, ColumnSummary]:
    target = whole[usable.target]
    if not target.rows:
        raise SplitError("the table has no data rows.")
    if not target.present:
        raise SplitError(f"the target {quoted(usable.target)} is empty. Choose another --target.")
    if usable.weight is None:
        return summarise_columns(parts, usable) if target.missing else whole
    if whole[usable.weight].kind is not Kind.NUMERIC:
        check_weights(usable.weight, replace(whole[usable.weight], missing=0))
    summary = summarise_columns(parts, usable)
    if not summary[usable.target].rows:
        raise SplitError(f"every weight in {quoted(usable.weight)} is 0. Give some rows weight.")
    check_weights(usable.weight, summary[usable.weight])
    check_weight_total(usable.weight, parts, usable)
    return summary


def _code(
    features: list[Feature], target: Target, usable: RowFilter, where: list[Rule], columns: Columns
) -> CodedRows:
    columns = take_rows(columns, usable(columns))
    size = len(columns[target.name])
    wide = [feature for feature in features if feature.wide]
    narrow = [feature for feature in features if not (feature.wide or feature.hashed)]
    hashed = [feature for feature in features if feature.hashed]
    code_type = np.min_scalar_type(max((f.missing_key for f in narrow), default=0))
    keys = np.empty((len(wide), size), np.uint64)
    codes = np.empty((len(narrow), size), code_type)
    hashes = np.empty((len(hashed), size), np.uint64)
    for group, matrix in ((wide, keys), (narrow, codes), (hashed, hashes)):
        for feature, row in zip(group, matrix, strict=True):
            feature.encode(columns[feature.name], row)
    weight = None if usable.weight is None else columns[usable.weight].values.astype(np.float64)
    passes = [rule.select(columns[rule.feature]) for rule in where]
    inside = np.logical_and.reduce(passes) if passes else None
    outcome = target.encode(columns[target.name])
    if target.class_weights:
        weight = np.take(target.class_weights, outcome) * (1 if weight is None else weight)
    terms = target.criterion.row_terms(outcome)
    return CodedRows(keys, codes, hashes, outcome, weight, inside, terms)


def _class_rows(target: Target, usable: RowFilter, columns: Columns) -> Array:
    outcome = target.encode(columns[target.name].take(usable(columns)))
    return np.bincount(outcome, minlength=len(target.classes))
