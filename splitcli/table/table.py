"""A table as every command sees it: named columns, in partitions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field
from functools import cached_property, partial
from typing import Any

import pandas as pd
import pyarrow as pa

from splitcli.errors import SplitError
from splitcli.partitions.base import InMemory, Partitions, added
from splitcli.table.columns import Column, Kind, column_of
from splitcli.table.conventions import NO_CONVENTIONS, Conventions, MendedCells
from splitcli.table.frames import as_pandas, type_name
from splitcli.util.arrays import ALL, Rows
from splitcli.util.names import find_name, find_names, unique_names
from splitcli.util.structs import struct

# Large enough that NumPy, not Python, takes the time; small enough to stay in the cache.
PARTITION_ROWS = 260_000

Columns = dict[str, Column]


@struct
class Arrays:
    """A frame's columns without the frame, which is slow to build and take apart if it is wide."""

    rows: int
    columns: list[Any]

    def __len__(self) -> int:
        return self.rows


@struct
class Table:
    names: list[str]
    parts: Partitions[pd.DataFrame | Arrays]
    source: str = "the table"
    notes: list[str] = field(default_factory=list)
    reading: dict[str, Any] = field(default_factory=dict)
    # Where the reader made it: each column's kind, and the columns that follow these in each
    # frame, as they were written.
    kinds: dict[str, Kind] = field(default_factory=dict)
    verbatim: Sequence[str] = ()
    conventions: Conventions = NO_CONVENTIONS
    # Whether its frames may be dropped once they are coded, which halves the memory needed.
    single_use: bool = False
    # How the reader spelled the levels of each column whose case it folded.
    levels: dict[str, pa.Array] = field(default_factory=dict)
    # What the reader mended, by column, and in how many rows it looked.
    mended: dict[str, MendedCells] = field(default_factory=dict)
    rows_read: int = 0

    @classmethod
    def of(cls, data: Any) -> Table:
        if isinstance(data, Table):
            return data
        if type(data).__module__.startswith("dask") and hasattr(data, "columns"):
            from splitcli.partitions.cluster import dask_partitions

            frames: Partitions[pd.DataFrame] = dask_partitions(data)
        elif (frame := as_pandas(data)) is not None:
            data = frame
            # Without its attrs, which pandas would copy in full for every column.
            bare = data.copy(deep=False)
            bare.attrs = {}
            frames = InMemory([bare])
        else:
            remedy = "splitcli.read_table(path) reads one from a file"
            raise SplitError(
                f"expected a pandas, polars, Arrow or Dask table, not {type_name(data)}. "
                f"{'Call its collect() first' if hasattr(data, 'collect') else remedy}."
            )
        attrs = getattr(data, "attrs", {}).get("splitcli", {})
        return cls(
            unique_names([str(name) for name in data.columns]),
            frames,
            conventions=Conventions.from_dict(attrs),
            mended={name: MendedCells(*one) for name, one in attrs.get("mended_cells", {}).items()},
            rows_read=attrs.get("rows_read", 0),
        )

    def attrs(self) -> dict[str, Any]:
        """What a DataFrame must carry for `of` to know how it was read."""
        cells = {name: [one.rows, list(one.examples)] for name, one in self.mended.items()}
        counts = {"mended_cells": cells, "rows_read": self.rows_read} if cells else {}
        return self.conventions.to_dict() | counts

    def mended_cells(self, rows: int) -> dict[str, MendedCells]:
        """Given its rows: a frame keeps its `attrs` when it is cut, but they no longer count it."""
        return self.mended if rows == self.rows_read else {}

    @property
    def rows(self) -> int:
        return self.parts.fold(len, added)

    @property
    def frames(self) -> Partitions[pd.DataFrame]:
        return self.parts.view(_as_frame)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def find(self, name: object) -> str:
        return find_name(str(name), self.positions, self.source)

    def find_all(self, names: Sequence[str]) -> list[str]:
        return find_names(names, self.positions, self.source)

    def release(self) -> None:
        """Give up the frames, if this table was read for a single use."""
        if self.single_use:
            self.parts.release()

    def columns(self, names: Sequence[str]) -> Partitions[Columns]:
        wanted = {self.positions[name]: name for name in names}
        parts = self.parts.view(partial(columns_of, wanted))
        if not (parts.in_memory and len(parts) == 1 and names):
            return parts
        # A whole frame is typed before it is cut, so that its pieces agree on every kind.
        (whole,) = parts.stream(lambda columns: columns)
        rows = len(whole[names[0]])
        if rows <= PARTITION_ROWS:
            return parts
        count = 2 * -(-rows // (2 * PARTITION_ROWS))
        cuts = [slice(rows * i // count, rows * (i + 1) // count) for i in range(count)]
        return InMemory([take_rows(whole, cut) for cut in cuts])


def _as_frame(part: pd.DataFrame | Arrays) -> pd.DataFrame:
    if not isinstance(part, Arrays):
        return part
    return pd.DataFrame(dict(enumerate(part.columns)), index=pd.RangeIndex(part.rows), copy=False)


def columns_of(wanted: dict[int, str], part: pd.DataFrame | Arrays) -> Columns:
    every = part.columns if isinstance(part, Arrays) else (series for _, series in part.items())
    return {wanted[at]: column_of(cells) for at, cells in enumerate(every) if at in wanted}


def take_rows(columns: Columns, rows: Rows) -> Columns:
    return columns if rows is ALL else {name: column.take(rows) for name, column in columns.items()}
