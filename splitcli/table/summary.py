"""One pass over a table: each column's kind, range, levels and missing cells."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.errors import SplitError
from splitcli.partitions.base import Partitions, added
from splitcli.table.columns import Column, Kind
from splitcli.table.table import Columns, take_rows
from splitcli.util.arrays import Array, Rows, mix
from splitcli.util.text import quoted

DATE_UNITS = ["D", "s", "ms", "us", "ns"]
MIN_COUNTER_ROWS = 101
# Past this, a table that is not in memory does not bring a column's levels together.
MAX_GATHERED_LEVELS = 200_000


@dataclass(frozen=True)
class ColumnSummary:
    kind: Kind
    rows: int
    missing: int
    # Numbers and dates: the least and greatest value, in a type that holds every value exactly.
    extremes: Array | None = None
    # Categories: the levels in use, or None if they are too many to gather.
    levels: pa.Array | None = None
    level_type: type = str
    flag: bool = False  # its numbers are all 0 or 1

    @property
    def present(self) -> int:
        return self.rows - self.missing


def summarise_columns(
    parts: Partitions[Columns], select: Callable[[Columns], Rows] | None = None
) -> dict[str, ColumnSummary]:
    most = None if parts.in_memory else MAX_GATHERED_LEVELS
    return parts.fold(partial(_survey, select, most), partial(_merge_surveys, most))


def _survey(
    select: Callable[[Columns], Rows] | None, most: int | None, columns: Columns
) -> dict[str, ColumnSummary]:
    columns = take_rows(columns, select(columns)) if select else columns
    return {name: _facts(column, most) for name, column in columns.items()}


def _facts(column: Column, most: int | None) -> ColumnSummary:
    rows, missing = len(column), int(np.count_nonzero(column.missing))
    if missing == rows:
        return ColumnSummary(Kind.EMPTY, rows, missing)
    if column.levels is not None:
        used = np.bincount(column.present, minlength=len(column.levels)) > 0
        levels = column.levels if used.all() else column.levels.filter(used)
        return ColumnSummary(
            column.kind, rows, missing, None, _within(levels, most), column.level_type
        )
    values = column.values if column.values.dtype.kind == "f" else column.present
    extremes = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    if column.kind is Kind.DATETIME:
        types = (f"datetime64[{unit}]" for unit in DATE_UNITS)
        extremes = extremes.astype(next(t for t in types if (values.astype(t) == values).all()))
    flag = column.kind is Kind.NUMERIC and set(extremes.tolist()) <= {0, 1}
    flag = flag and not ((values > 0) & (values < 1)).any()
    return ColumnSummary(column.kind, rows, missing, extremes, flag=flag)


def _within(levels: pa.Array, most: int | None) -> pa.Array | None:
    return levels if most is None or len(levels) <= most else None


def _merge_surveys(
    most: int | None, surveys: list[dict[str, ColumnSummary]]
) -> dict[str, ColumnSummary]:
    return {name: _merge(name, [part[name] for part in surveys], most) for name in surveys[0]}


def _merge(name: str, parts: list[ColumnSummary], most: int | None) -> ColumnSummary:
    rows, missing = sum(part.rows for part in parts), sum(part.missing for part in parts)
    filled = [part for part in parts if part.kind is not Kind.EMPTY] or parts[:1]
    if len(kinds := {part.kind for part in filled}) > 1:
        raise SplitError(
            f"column {quoted(name)} is {' in one partition and '.join(sorted(kinds))} in another. "
            "Give it one dtype."
        )
    merged = replace(filled[0], rows=rows, missing=missing)
    if merged.kind is Kind.CATEGORICAL:
        levels = [part.levels for part in filled]
        if any(some is None for some in levels):
            return replace(merged, levels=None)
        return replace(merged, levels=_within(pc.unique(pa.chunked_array(levels)), most))
    if ranges := [part.extremes for part in filled if part.extremes is not None]:
        extremes = np.sort(np.concatenate(ranges))[[0, -1]]
        return replace(merged, extremes=extremes, flag=all(part.flag for part in filled))
    return merged


def row_counters(parts: Partitions[Columns], summary: dict[str, ColumnSummary]) -> set[str]:
    """The columns that hold each of over 100 consecutive whole numbers once."""
    starts = {
        name: about.extremes[0]
        for name, about in summary.items()
        if about.kind is Kind.NUMERIC and about.extremes is not None and not about.missing
        if about.rows >= MIN_COUNTER_ROWS and float(about.extremes[0]).is_integer()
        if about.extremes[1].item() - about.extremes[0].item() + 1 == about.rows
    }
    if not starts:
        return set()
    # Equal sums of hashes show equal sets, without bringing the values together.
    rows, step = summary[next(iter(starts))].rows, 1 << 20
    pieces = [_hash_sum(np.arange(at, min(at + step, rows))) for at in range(0, rows, step)]
    found = parts.fold(partial(_offset_hashes, starts), added)
    expected = np.array(pieces, np.uint64).sum()
    return {name for name, total in zip(starts, found, strict=True) if total == expected}


def _offset_hashes(starts: dict[str, Any], columns: Columns) -> Array:
    sums = [_hash_sum(columns[name].values - start) for name, start in starts.items()]
    return np.array(sums, np.uint64)


def _hash_sum(values: Array) -> np.uint64:
    return mix((values + 1.0).view(np.uint64)).sum()
