"""Any pandas column as one of four kinds, held in plain arrays."""

from __future__ import annotations

from dataclasses import replace
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.util.arrays import Array, Rows
from splitcli.util.structs import struct
from splitcli.util.text import number_text

if TYPE_CHECKING:
    import pandas as pd


class Kind(StrEnum):
    NUMERIC = "numeric"
    DATETIME = "datetime"
    CATEGORICAL = "categorical"
    EMPTY = "empty"


@struct
class Column:
    """`values` are 64-bit numbers, datetime64 in UTC, or positions in `levels` (missing: -1)."""

    kind: Kind
    values: Array
    missing: Array
    levels: pa.Array | None = None
    # What the levels were before they became text, so that a predicted class can be that again.
    level_type: type = str

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Rows) -> Column:
        return replace(self, values=self.values[rows], missing=self.missing[rows])

    @property
    def present(self) -> Array:
        return self.values[~self.missing] if self.missing.any() else self.values

    @cached_property
    def level_names(self) -> list[str]:
        return [] if self.levels is None else self.levels.to_pylist()

    @cached_property
    def level_codes(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.level_names)}

    def as_levels(self) -> Column:
        """The same cells as categories, each named as it prints."""
        import pandas as pd

        if self.kind is Kind.CATEGORICAL:
            return self
        codes = np.full(len(self), -1)
        codes[~self.missing], distinct = pd.factorize(self.present)
        if self.kind is Kind.DATETIME:
            return _categorical(codes, pd.Index(distinct).astype(str))
        return _categorical(codes, [number_text(value) for value in distinct.tolist()])


def column_of(series: Any) -> Column:
    """Of a Series, or of an array that the reader made."""
    import pandas as pd

    series = series.sparse.to_dense() if isinstance(series.dtype, pd.SparseDtype) else series
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _from_categories(series.array.codes, dtype.categories)
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
        values = series if isinstance(series, np.ndarray) else series.to_numpy()
        missing = np.isnan(values) if dtype.kind == "f" else np.zeros(len(values), bool)
        return _numeric(values, missing)
    try:
        is_wrapped = isinstance(dtype, pd.ArrowDtype) and isinstance(series, pd.Series)
        cells = pa.array(series.array if is_wrapped else series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        return _as_text(series)
    return _from_arrow(contiguous(cells)) or _as_text(series)


def contiguous(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(cells, pa.ChunkedArray):
        return cells
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def _as_text(series: Any) -> Column:
    """Mixed objects, periods, lists and the like are told apart by how they print."""
    import pandas as pd

    texts = pd.Series(series).astype(object).map(_encodable, na_action="ignore")
    return _categorical(*pd.factorize(texts))


def _encodable(value: object) -> str:
    return str(value).encode(errors="backslashreplace").decode()


def _from_arrow(cells: pa.Array) -> Column | None:
    kind, types = cells.type, pa.types
    if types.is_dictionary(kind):
        indices = (
            cells.indices.cast(pa.int32()).fill_null(-1) if cells.null_count else cells.indices
        )
        if cells.dictionary.type == pa.string() and not cells.dictionary.null_count:
            return _categorical(indices.to_numpy(), cells.dictionary)
        return _from_arrow(cells.dictionary_decode())
    if types.is_boolean(kind):
        codes = cells.cast(pa.int8()).fill_null(-1).to_numpy()
        return _categorical(codes, ["False", "True"], bool)
    if types.is_string(kind) or types.is_large_string(kind):
        coded = cells.dictionary_encode()
        return _categorical(coded.indices.fill_null(-1).to_numpy(), coded.dictionary)
    missing = cells.is_null(nan_is_null=True).to_numpy(zero_copy_only=False)
    if types.is_null(kind):
        return _numeric(np.zeros(len(cells)), missing)
    if types.is_timestamp(kind) or types.is_date(kind):
        moments = cells.cast(pa.timestamp(getattr(kind, "unit", "s")))
        return _typed(Kind.DATETIME, moments.to_numpy(zero_copy_only=False), missing)
    if types.is_duration(kind):
        return _numeric(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"), missing)
    if types.is_decimal(kind):
        # Through text, so that 0.1 becomes the float that a CSV's 0.1 does.
        texts = cells.cast(pa.string())
        whole = kind.scale == 0 and kind.precision < 19
        cells = texts.cast(pa.int64() if whole else pa.float64())
        if kind.precision > 15 and pc.count_distinct(cells) != pc.count_distinct(texts):
            return None
    elif not (types.is_integer(kind) or types.is_floating(kind)):
        return None
    filled = cells.fill_null(0) if types.is_integer(cells.type) else cells
    return _numeric(filled.to_numpy(zero_copy_only=False), missing)


def _numeric(values: Array, missing: Array) -> Column:
    wide = np.float64 if values.dtype.kind == "f" else np.int64
    values = values if values.dtype == np.uint64 else values.astype(wide, copy=False)
    return _typed(Kind.NUMERIC, values, missing)


def _typed(kind: Kind, values: Array, missing: Array) -> Column:
    return Column(Kind.EMPTY if missing.all() else kind, values, missing)


def _from_categories(codes: Array, categories: pd.Index) -> Column:
    import pandas as pd

    if categories.inferred_type == "string":
        return _categorical(codes, categories)
    level_type = {"b": bool, "i": int, "u": int, "f": float}.get(categories.dtype.kind, str)
    name = number_text if level_type is float else str
    # Two categories may print alike, as 1 and "1" do.
    merged, names = pd.factorize(pd.Index([name(value) for value in categories.tolist()]))
    return _categorical(np.append(merged, [-1])[codes], names, level_type)


def _categorical(codes: Array, names: Any, level_type: type = str) -> Column:
    levels = names if isinstance(names, pa.Array) else pa.array(names, pa.large_string())
    levels = contiguous(levels)
    levels = levels if levels.type == pa.large_string() else pc.cast(levels, pa.large_string())
    missing = codes < 0
    kind = Kind.EMPTY if missing.all() else Kind.CATEGORICAL
    return Column(kind, codes, missing, levels, level_type)
