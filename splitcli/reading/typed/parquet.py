"""A Parquet file, a row group to a piece."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from itertools import accumulate, pairwise, repeat
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from splitcli.errors import SplitError
from splitcli.partitions.disk import SpillFile
from splitcli.partitions.runtime import Runtime
from splitcli.reading.pieces import Cells, OpenedFile, Piece, column_name
from splitcli.reading.source import Source, arrow_file
from splitcli.reading.typed.arrow_cells import plain_cells
from splitcli.table.columns import contiguous
from splitcli.util.structs import struct

# Where a column is: at a position in the file, or, for pandas' RangeIndex, only in its metadata.
Place = int | range


@contextmanager
def _parquet(source: Source, int96_unit: str = "us") -> Iterator[pyarrow.parquet.ParquetFile]:
    try:
        with arrow_file(source) as file:
            yield pyarrow.parquet.ParquetFile(
                file, pre_buffer=False, buffer_size=1 << 18, coerce_int96_timestamp_unit=int96_unit
            )
    except (OSError, pa.ArrowException, msgspec.MsgspecError) as error:
        raise SplitError(
            f"cannot read {source.name} as Parquet: {error}. Copy or write it again."
        ) from error


@struct
class RowGroup:
    source: Source
    group: int
    rows: range  # of the file
    places: list[Place]
    int96: list[str]  # the columns of Spark's and Hive's timestamps

    @property
    def cells(self) -> float:
        return len(self.rows) * len(self.places)

    def read(self, keep_empty_rows: bool, as_text: Container[int]) -> Cells:
        if not self.rows:
            return Cells([pa.array([], pa.string())] * len(self.places))
        (columns,) = self._batches(None)
        return Cells(columns)

    def divided(self, cells: int, runtime: Runtime) -> list[Piece]:
        """A group can only be read from its start, so its parts wait in the temporary folder."""
        if self.cells <= cells:
            return [self]
        batches = self._batches(max(cells // (2 * len(self.places)), 1))
        return [_Batch(SpillFile(runtime.folder(), [b]), len(b) * len(b[0])) for b in batches]

    def _batches(self, size: int | None) -> Iterator[list[pa.Array]]:
        finer = self._tables(size, "ns", self.int96) if self.int96 else repeat(None)
        stop = self.rows.start
        for table, fine in zip(self._tables(size, "us"), finer, strict=False):
            rows = slice(stop, stop := stop + table.num_rows)
            yield [_column(place, rows, table, fine) for place in self.places]

    def _tables(self, size: int | None, unit: str, names: list[str] | None = None) -> Iterator[Any]:
        with _parquet(self.source, unit) as file:
            if size is None:
                yield file.read_row_group(self.group, names, use_threads=False)
            else:
                yield from file.iter_batches(size, [self.group], names, use_threads=False)


def _column(place: Place, rows: slice, table: Any, fine: Any) -> pa.Array:
    if isinstance(place, range):
        index = place[rows]
        return pa.array(np.arange(index.start, index.stop, index.step))
    cells = contiguous(table.column(place))
    if fine is None or (name := table.field(place).name) not in fine.column_names:
        return plain_cells(cells)
    # INT96 holds nanoseconds of any year, but Arrow's wrap around outside 1677 to 2262.
    exact = contiguous(fine.column(name))
    gap = pc.subtract(exact.cast(cells.type, safe=False), cells).cast(pa.int64())
    return pc.if_else(pc.less_equal(pc.abs(gap), 1), plain_cells(exact), plain_cells(cells))


@struct
class _Batch:
    stored: SpillFile
    cells: float

    def read(self, keep_empty_rows: bool, as_text: Container[int]) -> Cells:
        return Cells(self.stored.load(0))

    def divided(self, cells: int, runtime: Runtime) -> list[Piece]:
        return [self]


class _RangeIndex(msgspec.Struct):
    name: Any
    start: int
    stop: int
    step: int


class _PandasColumn(msgspec.Struct):
    name: Any
    field_name: str | None = None


class _PandasMetadata(msgspec.Struct):
    index_columns: list[str | _RangeIndex] = []
    columns: list[_PandasColumn] = []


def _columns(schema: pa.Schema, rows: int) -> list[tuple[str, Place]]:
    """As pandas would write them to a CSV: a named index first, and an unnamed one not at all."""
    about = msgspec.json.decode((schema.metadata or {}).get(b"pandas", b"{}"), type=_PandasMetadata)
    stored = schema.names
    labels = {column.field_name or column.name: column.name for column in about.columns}
    index: list[tuple[Any, Place]] = []
    for level in about.index_columns:
        if isinstance(level, str):
            index += [(labels.get(level), stored.index(level))] if level in stored else []
        # A part of a table carries the range of the whole, which says nothing of its own rows.
        elif len(values := range(level.start, level.stop, level.step or 1)) == rows:
            index.append((level.name, values))
    named = [(str(name), place) for name, place in index if not _is_placeholder(name)]
    return named + [(name, at) for at, name in enumerate(stored) if name not in about.index_columns]


def _is_placeholder(name: object) -> bool:
    return name is None or str(name).startswith(("__index_level_", "__null_dask_index__"))


def open_parquet(source: Source) -> OpenedFile:
    with _parquet(source) as file:
        schema = file.schema_arrow
        sizes = [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
        columns = _columns(schema, sum(sizes))
        leaves = map(file.schema.column, range(file.metadata.num_columns))
        old_times = {leaf.path for leaf in leaves if leaf.physical_type == "INT96"}
    int96 = [name for name in schema.names if name in old_times]
    if not columns:
        raise SplitError(f"{source.name} has no columns. Write it again.")
    names, places = [column_name(name) for name, _ in columns], [place for _, place in columns]
    spans = pairwise(accumulate(sizes or [0], initial=0))
    pieces: list[Piece] = [
        RowGroup(source, at, range(*span), places, int96) for at, span in enumerate(spans)
    ]
    dropped = sum(isinstance(place, int) for place in places) < len(schema)
    notes = [f"{source.name}: left out the unnamed index."] * dropped
    return OpenedFile(source.name, names, pieces, notes, {"format": "parquet"})
