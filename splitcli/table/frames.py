"""Other libraries' tables as pandas frames, through the Arrow stream interface."""

from typing import Any

import pandas as pd
import pyarrow as pa

from splitcli.errors import SplitError


def as_pandas(data: Any) -> pd.DataFrame | None:
    """None if it is no table. The cells stay in Arrow's memory, so whole numbers stay whole."""
    if isinstance(data, pd.DataFrame):
        return data
    if not hasattr(data, "__arrow_c_stream__"):
        return None
    try:
        table = pa.RecordBatchReader.from_stream(data).read_all()
    except pa.ArrowInvalid as error:
        raise SplitError(f"cannot take {type_name(data)} as a table: {error}") from error
    columns = [_without_views(column) for column in table.columns]
    plain = pa.table(columns, names=table.column_names, metadata=table.schema.metadata)
    return plain.to_pandas(types_mapper=pd.ArrowDtype)


def type_name(data: Any) -> str:
    library = type(data).__module__.partition(".")[0]
    return f"{library}.{type(data).__name__}".removeprefix("builtins.")


def _without_views(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """polars writes text as views, for which Arrow has few functions."""
    kind = cells.type
    if pa.types.is_nested(kind):  # Lists and records are told apart by how they print.
        return pa.array(
            [None if one is None else str(one) for one in cells.to_pylist()], pa.string()
        )
    if pa.types.is_dictionary(kind) and kind.value_type == pa.string_view():
        return cells.cast(pa.dictionary(pa.int32(), pa.string()))
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    return cells.cast(plain[kind]) if kind in plain else cells
