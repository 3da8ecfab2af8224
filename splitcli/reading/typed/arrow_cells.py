"""Any Arrow column as plain numbers, or as the text that a CSV would hold. No digit is lost."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

# Until this is imported, Arrow reads pandas' periods as bare counts.
import pandas.core.arrays.arrow.extension_types
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.table.columns import contiguous

_TEXT = pa.string()
_AS_THEY_PRINT = (_TEXT, pa.large_string(), pa.string_view(), pa.date32(), pa.date64(), pa.null())
_BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())


def plain_cells(cells: pa.Array) -> pa.Array:
    kind, types = cells.type, pa.types
    if types.is_dictionary(kind):
        return plain_cells(cells.dictionary).take(cells.indices)
    if kind in _AS_THEY_PRINT:
        return cells.cast(_TEXT)
    if types.is_integer(kind):
        is_wide = kind == pa.uint64() and (pc.max(cells).as_py() or 0) >= 2**63
        return cells.cast(_TEXT if is_wide else pa.int64())
    if types.is_floating(kind):
        return _floats(cells)
    if types.is_boolean(kind):
        return pc.if_else(cells, "True", "False")
    if types.is_timestamp(kind):
        return _moments(cells)
    if types.is_time(kind):
        return pc.replace_substring_regex(cells.cast(_TEXT), r"\.0+$", "")
    if types.is_decimal(kind):
        # Arrow writes the small ones with an exponent, and a zero as 0E-9.
        return cells.cast(_TEXT) if kind.scale <= 6 else _spelt(cells, "{:f}".format)
    if kind in _BINARY or types.is_fixed_size_binary(kind):
        return _spelt(cells.cast(pa.binary()), lambda data: data.decode(errors="backslashreplace"))
    if types.is_duration(kind):
        seconds = cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
        return pa.array(seconds, from_pandas=True)
    if getattr(kind, "extension_name", "").startswith("pandas."):
        texts = pd.Series(kind.to_pandas_dtype().__from_arrow__(cells)).astype("string")
        return contiguous(pa.array(texts)).cast(_TEXT)
    return pa.array([None if value is None else str(value) for value in cells.to_pylist()], _TEXT)


def _floats(cells: pa.Array) -> pa.Array:
    """A narrow float goes through its shortest text, so that 0.1 stays 0.1."""
    if cells.type == pa.float16():
        cells = pa.array(cells.to_numpy(zero_copy_only=False).astype(str).astype(np.float64))
    elif cells.type == pa.float32():
        cells = cells.cast(_TEXT).cast(pa.float64())
    is_nan = pc.is_nan(cells)
    return pc.if_else(is_nan, None, cells) if is_nan.true_count else cells


def _moments(cells: pa.Array) -> pa.Array:
    """A moment is spelt the same in any unit, and in UTC if it has a zone."""
    texts = cells.cast(pa.timestamp(cells.type.unit)).cast(_TEXT)
    if cells.type.unit != "s":
        texts = pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), ".")
    return pc.binary_join_element_wise(texts, "Z", "") if cells.type.tz else texts


def _spelt(cells: pa.Array, spell: Callable[[Any], str]) -> pa.Array:
    coded = cells.dictionary_encode()
    return pa.array(list(map(spell, coded.dictionary.to_pylist())), _TEXT).take(coded.indices)
