"""Turn untyped partitions into typed ones."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.reading.inference.evidence import DAY_FIRST
from splitcli.reading.inference.kinds import Decision
from splitcli.reading.inference.numbers import narrowed, parse_numbers
from splitcli.reading.inference.untyped import Numbers, Untyped, Words
from splitcli.table.columns import Column, Kind, column_of
from splitcli.table.table import Arrays
from splitcli.util.arrays import Array
from splitcli.util.structs import struct


@struct
class FrameBuilder:
    """The columns to keep, by position. Verbatim columns follow them in each frame."""

    decisions: dict[int, Decision]
    na: frozenset[str]

    def frame(self, part: Untyped) -> Arrays:
        arrays = [
            self._typed(part.columns[at], how, part.rows) for at, how in self.decisions.items()
        ]
        arrays += map(pd.arrays.ArrowExtensionArray, part.verbatim)
        return Arrays(part.rows, arrays)

    def _typed(self, column: Numbers | Words, decision: Decision, rows: int) -> Any:
        if decision.kind is Kind.EMPTY:
            return np.full(rows, np.nan)
        if decision.kind is Kind.NUMERIC:
            if isinstance(column, Numbers):
                return self._numbers(column.values, column.missing)
            values, missing = _parsed(column, decision.reading)
            return self._numbers(values, missing)
        if isinstance(column, Numbers):  # This partition has no filled cell.
            column = Words(np.full(rows, -1), pa.array([], pa.string()), np.zeros(0, bool))
        if decision.kind is Kind.CATEGORICAL:
            return self._categories(column, decision)
        if (dates := column.dates) is None:
            return np.full(rows, "NaT", decision.unit)
        moments = dates.moments(decision.reading == DAY_FIRST, decision.century, decision.unit)
        return np.append(moments, np.array("NaT", decision.unit))[column.codes]

    def _numbers(self, values: Array, missing: Array) -> Any:
        for marker in self.na:
            with suppress(ValueError):  # --na -1 also means -1.0
                missing = missing | (values == float(marker))
        if values.dtype.kind == "f":
            return np.where(missing, np.nan, values) if self.na else values
        return _whole_numbers(values, missing)

    def _categories(self, column: Words, decision: Decision) -> pd.arrays.ArrowExtensionArray:
        """Arrow's kind of category, as pandas' own takes a hundred times longer to make."""
        codes, texts = column.codes, column.texts
        if column.untidy or decision.emptied or decision.renamed:
            dropped = pc.is_in(texts, pa.array(["", *decision.emptied, *column.emptied]))
            if renamed := decision.renamed:
                places = pc.index_in(texts, pa.array(list(renamed)))
                texts = pc.coalesce(pa.array(list(renamed.values())).take(places), texts)
            coded = pc.if_else(dropped, None, texts).dictionary_encode()
            renumbering = np.append(coded.indices.fill_null(-1).to_numpy(), [-1])
            codes, texts = renumbering.astype(codes.dtype)[codes], coded.dictionary
        indices = pa.array(codes, mask=codes < 0 if codes.min(initial=0) < 0 else None)
        return pd.arrays.ArrowExtensionArray(
            pa.DictionaryArray.from_arrays(indices, texts, safe=False)
        )


def _whole_numbers(values: Array, missing: Array) -> Any:
    return pd.arrays.IntegerArray(values, missing) if missing.any() else values


def _parsed(column: Words, decimal: str) -> tuple[Array, Array]:
    fits = column.fits.get(decimal, np.zeros(len(column.texts), bool))
    numbers = parse_numbers(narrowed(column.texts.filter(fits)), decimal)
    values = np.full(len(fits) + 1, np.nan if numbers.dtype.kind == "f" else 0, numbers.dtype)
    values[:-1][fits] = numbers
    return values[column.codes], ~np.append(fits, [False])[column.codes]


def pandas_frame(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """With pandas' own kind of category, which its users expect."""
    columns = (
        _categorical(column_of(series)) if isinstance(series.dtype, pd.ArrowDtype) else series.array
        for _, series in frame.items()
    )
    return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)


def _categorical(column: Column) -> pd.Categorical:
    order = pc.array_sort_indices(column.levels).to_numpy()
    renumbering = np.append(order.argsort(), [-1]).astype(column.values.dtype)
    assert column.levels is not None
    levels = pd.Index(column.levels.take(order).to_pandas(), copy=False)
    codes = renumbering.take(column.values, mode="wrap")
    return pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(levels), validate=False)
