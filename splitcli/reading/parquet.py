"""A Parquet file, a row group to a piece."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from splitcli.columns import column_of
from splitcli.errors import SplitError
from splitcli.reading.pieces import Cells, Opened, Piece
from splitcli.reading.source import Source, arrow_file


@contextmanager
def _parquet(source: Source) -> Iterator[pyarrow.parquet.ParquetFile]:
    try:
        with arrow_file(source) as file:
            yield pyarrow.parquet.ParquetFile(file, pre_buffer=False, buffer_size=1 << 18)
    except (OSError, pa.ArrowException) as error:
        raise SplitError(
            f"cannot read {source.name} as Parquet: {error}. Copy or write it again."
        ) from error


@dataclass(frozen=True)
class RowGroup:
    source: Source
    group: int
    names: list[str]
    start: int
    rows: int

    @property
    def cells(self) -> float:
        return self.rows * len(self.names)

    def read(self, keep_empty_rows: bool) -> Cells:
        with _parquet(self.source) as file:
            table = file.schema_arrow.empty_table()
            if self.rows:
                # A group too large for one partition is read in batches, keeping just one.
                batches = file.iter_batches(self.size, [self.group], use_threads=False)
                wanted = (b for at, b in enumerate(batches) if at * self.size == self.start)
                table = pa.table(next(wanted))
        pairs = zip(table.column_names, table.columns, strict=True)
        return Cells([_cells(cells.combine_chunks()) for name, cells in pairs if _is_data(name)])

    @property
    def size(self) -> int:
        return _batch_rows(len(self.names))


def _batch_rows(columns: int) -> int:
    return max(1000, 3_000_000 // max(columns, 1))


def _is_data(name: str) -> bool:
    return not name.startswith("__index_level_")


def _cells(cells: pa.Array) -> pa.Array:
    """Numbers stay numbers. The rest becomes text, to be typed just as a CSV's would be."""
    kind, types = cells.type, pa.types
    if types.is_dictionary(kind):
        return _cells(cells.dictionary_decode())
    if types.is_string(kind) or types.is_large_string(kind) or types.is_date(kind):
        return cells.cast(pa.string())
    if types.is_timestamp(kind):
        return cells.cast(pa.timestamp("us"), safe=False).cast(pa.string())
    column = column_of(cells.to_pandas(types_mapper=pd.ArrowDtype))
    values = pa.array(column.values, mask=column.missing)
    return values if column.levels is None else column.levels.take(values).cast(pa.string())


def open_parquet(source: Source) -> Opened:
    with _parquet(source) as file:
        every = file.schema_arrow.names
        sizes = [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
    names = list(filter(_is_data, every))
    step = _batch_rows(len(names))
    pieces: list[Piece] = [
        RowGroup(source, group, names, start, min(step, rows - start))
        for group, rows in enumerate(sizes)
        for start in range(0, rows, step)
    ]
    notes = [f"{source.name}: left out the pandas index."] if names != every else []
    pieces = pieces or [RowGroup(source, 0, names, 0, 0)]
    return Opened(
        source.name, [name.strip() for name in names], pieces, notes, {"format": "parquet"}
    )
