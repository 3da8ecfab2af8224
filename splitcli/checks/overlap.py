"""Rows and entities of a test table that the training table has too."""

import math
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa

from splitcli.checks.context import Context
from splitcli.checks.leakage.deduplicate import MOST_COPIES, NEAR_KEY_ROWS
from splitcli.checks.report import Finding, Remark
from splitcli.checks.significance import fisher_log_p
from splitcli.dataset.features import Feature, is_identifier
from splitcli.errors import SplitError
from splitcli.partitions.base import Partitions, added
from splitcli.partitions.threads import stage
from splitcli.table.columns import Column, Kind
from splitcli.table.summary import row_counters, summarise_columns
from splitcli.table.table import Columns
from splitcli.table.value_counts import ValueSums, by_value
from splitcli.util.arrays import Array, mix
from splitcli.util.structs import struct
from splitcli.util.text import counted, listed, percent, quoted

OVERLAP_CHANCE = 1e-4
# An entity's column has at least so many values, and the second many if they have many rows each.
FEWEST_ENTITIES, MANY_ENTITIES = 50, 1000
ROWS_PER_ENTITY = 25
# From here on, float32 cannot tell whole numbers apart.
_LONG = 2**24


@struct
class _Shared:
    """Counts for the values that some columns take together."""

    rows: int  # of the training table
    distinct: int
    repeated: int  # its rows that have a twin
    pairs: float  # its ordered pairs of equal rows, each with itself too
    test_rows: int
    found: int  # test rows that it has
    found_rare: int  # those that it has only a few times

    @property
    def share(self) -> float:
        return self.found / max(self.test_rows, 1)

    @property
    def own_rate(self) -> float:
        """How often a fresh row would coincide with one of the table's."""
        return self.repeated / max(self.rows, 1)

    @property
    def beyond_luck(self) -> bool:
        # Repeats come in pairs, so they are only half as much evidence.
        own = math.ceil(self.repeated / 2), math.ceil(self.rows / 2)
        unlikely = fisher_log_p(self.found, self.test_rows, *own) < math.log(OVERLAP_CHANCE)
        return self.share > self.own_rate and unlikely


def find_overlap(context: Context) -> Iterator[Finding | Remark]:
    test, every = context.test, context.features
    assert test is not None
    stage("Looking for overlap")
    features = [one for one in every if one.name in test.positions]
    if not features or not test.rows:
        fault = "no data rows" if features else f"no column to compare with {context.table.source}"
        raise SplitError(f"the test table has {fault}. Check --test.")
    if absent := [quoted(one.name) for one in every if one.name not in test.positions]:
        yield f"Not in the test table, so not compared: {listed(absent)}."
    tables = _Tables(context, features)
    copies, explained = tables.copies(context.tuning.limit("overlap"))
    yield from [copies] if copies else []
    for feature in filter(_may_name_entities, features):
        shared, limit = tables.column(feature.name), context.tuning.limit("overlap", feature.name)
        if shared.found > explained and shared.share > (limit or 0) and tables.is_entity(feature):
            yield Finding(
                "overlap",
                feature.name,
                f"has values that are in the test table too ({_figures(shared, limit or 0)})",
                (f"in {shared.found:,} of {counted(shared.test_rows, 'test row')}",),
                "If it names an entity, split by group, so that each stays on one side",
                shared.share,
                limit or 0,
                warning=True,
            )


def _may_name_entities(feature: Feature) -> bool:
    """Text and whole numbers may. This spares the others a count of their values."""
    if (extremes := feature.summary.extremes) is None:
        levels = feature.level_count
        return feature.hashed or levels >= FEWEST_ENTITIES or 2 * levels > feature.summary.present
    are_whole = extremes.dtype.kind != "M" and all(float(end).is_integer() for end in extremes)
    return are_whole and feature.missing_key >= 2 * FEWEST_ENTITIES


def _figures(shared: _Shared, limit: float) -> str:
    return f"a share of {shared.share:.2g} of the test rows; limit {limit:.2g}"


class _Tables:
    def __init__(self, context: Context, features: list[Feature]) -> None:
        assert context.test is not None
        self.features, self.names = features, [one.name for one in features]
        self.train, self.test = (t.columns(self.names) for t in (context.table, context.test))
        self.summary = summarise_columns(self.test)
        kinds = {one.name: {one.kind, self.summary[one.name].kind} for one in features}
        self.as_text = {name for name in kinds if len(kinds[name] - {Kind.EMPTY}) > 1}
        self.counters = row_counters(self.test, self.summary)
        numbers = [name for name in kinds if kinds[name] == {Kind.NUMERIC}]
        long = [t.fold(partial(_long_numbers, numbers), added) for t in (self.train, self.test)]
        self.rounded = {
            name
            for tally in long
            for name, (count, single) in zip(numbers, tally, strict=True)
            if 0 < count == single
        }
        self.column = cache(lambda name: self._shared([name], blanks=False))

    def _shared(self, names: list[str], blanks: bool = True) -> _Shared:
        train, test = (
            parts.map(partial(_hashed_rows, names, self.as_text, self.rounded, blanks, is_test))
            for is_test, parts in enumerate((self.train, self.test))
        )
        both: Partitions[ValueSums] = train.followed_by(test)
        return _Shared(*map(int, by_value(both, _unchanged).fold(_counts, added)))

    def copies(self, given: float | None) -> tuple[Finding | None, int]:
        """Also how many test rows are copies. IDs may have been given out after the split, so the
        rows are compared without them too."""
        whole = self._shared(self.names)
        ids = [one.name for one in self.features if self._is_row_id(one)]
        rest = [name for name in self.names if name not in ids]
        found = [(whole, "", self._limit(whole, self.names, True))]
        if ids and rest:
            shared = self._shared(rest)
            apart = f", apart from {listed(list(map(quoted, ids)))}" * (shared.found > whole.found)
            if (own := self._limit(shared, rest, not shared.repeated)) is not None:
                found.insert(0, (shared, apart, own))
        for shared, apart, own in found:
            limit = own if given is None else given
            if limit is not None and shared.share > limit:
                evidence = (
                    f"{shared.found:,} of {counted(shared.test_rows, 'test row')} are in it{apart}",
                    f"{percent(shared.own_rate)} of its own rows repeat",
                )
                message = f"shares rows with the test table ({_figures(shared, limit)})"
                remedy = "Drop them from one of the two, and remove repeats before splitting"
                finding = Finding("overlap", None, message, evidence, remedy, shared.share, limit)
                return finding, shared.found
        return None, whole.found if given is not None else 0

    def _limit(self, shared: _Shared, names: list[str], any_copy: bool) -> float | None:
        """The share that would coincide anyway, or None if luck explains all that do."""
        if any_copy and shared.found_rare:
            columns = [self.column(name) for name in names]
            # Were the columns unrelated, so many pairs of rows would be equal.
            chances = [(c.pairs + (shared.rows - c.rows) ** 2) / shared.rows**2 for c in columns]
            expected = math.prod(chances) * shared.rows * shared.test_rows
            has_key = NEAR_KEY_ROWS * max(one.distinct for one in columns) > shared.distinct
            if has_key and expected < 10 * OVERLAP_CHANCE:
                return 0.0
        return shared.own_rate if shared.beyond_luck else None

    def _is_row_id(self, feature: Feature) -> bool:
        if feature.kind is not Kind.CATEGORICAL or not _may_name_entities(feature):
            return feature.counter
        return self.column(feature.name).distinct == feature.summary.rows

    def is_entity(self, feature: Feature) -> bool:
        shared, extremes = self.column(feature.name), feature.summary.extremes
        distinct, rows = shared.distinct, shared.rows
        many = distinct >= FEWEST_ENTITIES and rows <= ROWS_PER_ENTITY * distinct
        if feature.kind is Kind.CATEGORICAL:
            return many or distinct >= MANY_ENTITIES or is_identifier(distinct, rows)
        if extremes is None or distinct < 2 * FEWEST_ENTITIES:
            return False
        if feature.name in self.rounded:
            return False
        low, high = extremes.tolist()
        if feature.counter and feature.name in self.counters:
            # Each file may number its own rows.
            theirs = self.summary[feature.name].extremes
            return theirs is not None and theirs[0] != low
        # Numbers given out in turn fill their range, and random ones have one length.
        span = high - low + 1
        one_length = len(str(int(low))) == len(str(int(high))) and span > 1000 * distinct
        return one_length or 0.9 * span <= distinct <= span


def _as_float32(values: Array) -> Array:
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def _long_numbers(names: list[str], columns: Columns) -> Array:
    """By column: how many there are, and how many are a float32, in full or at its shortest."""
    counts = np.zeros((len(names), 2), int)
    for count, name in zip(counts, names, strict=True):
        if (values := columns[name].present).dtype.kind == "f":
            long = values[abs(values) > _LONG]
            single = _as_float32(long)
            shortest = pa.array(single).cast(pa.string()).cast(pa.float64()).to_numpy()
            count[:] = len(long), np.count_nonzero((long == single) | (long == shortest))
    return counts


def _cell_hashes(column: Column, rounded: bool) -> Array:
    """Equal for equal cells, whatever their dtype or the other levels. Numbers count as float32,
    but long ones, which may be IDs, only if one table already has them `rounded`."""
    if column.kind is Kind.EMPTY:
        return np.zeros(len(column), np.uint64)
    if column.levels is not None:
        names = np.array(column.level_names, object)
        cells = pd.util.hash_array(names, categorize=False)[column.values]
    elif column.kind is Kind.DATETIME:
        cells = column.values.astype("datetime64[us]").view(np.uint64)
    elif column.values.dtype.kind == "f" or rounded:
        values = np.where(column.missing, 0.0, column.values)
        values = np.where(rounded | (abs(values) <= _LONG), _as_float32(values), values)
        whole = (abs(values) < 2**63) & (values == np.floor(values))
        cells = np.where(whole, np.where(whole, values, 0).astype(np.int64), values.view(np.int64))
    else:
        cells = column.values
    return np.where(column.missing, np.uint64(0), mix(~cells.view(np.uint64) - np.uint64(2**62)))


def _hashed_rows(
    names: list[str],
    as_text: set[str],
    rounded: set[str],
    blanks: bool,
    is_test: int,
    columns: Columns,
) -> ValueSums:
    hashes = np.zeros(len(columns[names[0]]), np.uint64)
    for name in names:
        column = columns[name].as_levels() if name in as_text else columns[name]
        hashes = mix(hashes ^ _cell_hashes(column, name in rounded))
    hashes = hashes if blanks else hashes[~columns[names[0]].missing]
    return ValueSums(hashes, None, np.full((1, len(hashes)), float(is_test)))


def _unchanged(values: ValueSums) -> ValueSums:
    return values


def _counts(values: ValueSums) -> Array:
    assert values.amounts is not None
    test = values.amounts[0]
    train = values.counts - test
    own = [train.sum(), np.count_nonzero(train), train[train > 1].sum(), train @ train]
    rare = (train > 0) & (train <= MOST_COPIES)
    return np.array([*own, test.sum(), test[train > 0].sum(), test[rare].sum()])
