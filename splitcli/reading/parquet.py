"""A Parquet file, a row group to a piece."""

from collections.abc import Container, Iterator
from contextlib import contextmanager

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from splitcli.errors import SplitError
from splitcli.partitions.disk import SpillFile
from splitcli.partitions.runtime import Runtime
from splitcli.reading.pieces import Cells, OpenedFile, Piece
from splitcli.reading.source import Source, arrow_file
from splitcli.table.columns import column_of, contiguous
from splitcli.util.structs import struct


@contextmanager
def _parquet(source: Source) -> Iterator[pyarrow.parquet.ParquetFile]:
    try:
        with arrow_file(source) as file:
            yield pyarrow.parquet.ParquetFile(file, pre_buffer=False, buffer_size=1 << 18)
    except (OSError, pa.ArrowException) as error:
        raise SplitError(
            f"cannot read {source.name} as Parquet: {error}. Copy or write it again."
        ) from error


@struct
class RowGroup:
    source: Source
    group: int | None  # None in a file without rows
    cells: float

    def read(self, keep_empty_rows: bool, as_text: Container[int]) -> Cells:
        with _parquet(self.source) as file:
            if self.group is None:
                return _cells(file.schema_arrow.empty_table())
            return _cells(file.read_row_group(self.group))

    def divided(self, cells: int, runtime: Runtime) -> list[Piece]:
        """A group can only be read from its start, so its parts wait in the temporary folder."""
        if self.cells <= cells:
            return [self]
        with _parquet(self.source) as file:
            width = len(file.schema_arrow)
            batches = file.iter_batches(
                max(cells // (2 * width), 1), [self.group], use_threads=False
            )
            return [_Batch(SpillFile(runtime.folder(), [b]), b.num_rows * width) for b in batches]


@struct
class _Batch:
    stored: SpillFile
    cells: float

    def read(self, keep_empty_rows: bool, as_text: Container[int]) -> Cells:
        return _cells(self.stored.load(0))

    def divided(self, cells: int, runtime: Runtime) -> list[Piece]:
        return [self]


def _is_data(name: str) -> bool:
    return not name.startswith("__index_level_")


def _cells(table: pa.Table | pa.RecordBatch) -> Cells:
    pairs = zip(table.column_names, table.columns, strict=True)
    return Cells([_column(contiguous(cells)) for name, cells in pairs if _is_data(name)])


def _column(cells: pa.Array) -> pa.Array:
    """Numbers stay numbers. The rest becomes text, to be typed just as a CSV's would be."""
    kind, types = cells.type, pa.types
    if types.is_dictionary(kind):
        return _column(cells.dictionary_decode())
    if types.is_string(kind) or types.is_large_string(kind) or types.is_date(kind):
        return cells.cast(pa.string())
    if types.is_timestamp(kind):
        return cells.cast(pa.timestamp("us"), safe=False).cast(pa.string())
    column = column_of(cells.to_pandas(types_mapper=pd.ArrowDtype))
    values = pa.array(column.values, mask=column.missing if column.missing.any() else None)
    return values if column.levels is None else column.levels.take(values).cast(pa.string())


def open_parquet(source: Source) -> OpenedFile:
    with _parquet(source) as file:
        every = file.schema_arrow.names
        sizes = [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
    names = [name.strip() for name in every if _is_data(name)]
    if not names:
        raise SplitError(f"{source.name} has no columns. Write it again.")
    pieces: list[Piece] = [RowGroup(source, at, rows * len(names)) for at, rows in enumerate(sizes)]
    notes = [f"{source.name}: left out the pandas index."] * (len(names) < len(every))
    return OpenedFile(
        source.name, names, pieces or [RowGroup(source, None, 0)], notes, {"format": "parquet"}
    )
