"""From a table and the options to a dataset: choose the columns and rows, and code them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.dataset.class_weights import with_class_weights
from splitcli.dataset.dataset import CodedRows, Dataset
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
from splitcli.partitions.base import Partitions
from splitcli.partitions.threads import stage
from splitcli.table.columns import Kind
from splitcli.table.rule_parser import Condition, parse_conditions
from splitcli.table.rules import Rule
from splitcli.table.summary import ColumnSummary, row_counters, summarise_columns
from splitcli.table.table import Columns, Table, take_rows
from splitcli.util.text import quoted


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
    if options.class_weight:
        target = with_class_weights(target, options.class_weight, parts, usable)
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
    target = table.find(options.required_target())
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
