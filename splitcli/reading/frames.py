"""Turn untyped partitions into pandas frames, and frames into one."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.columns import Array, Kind
from splitcli.partitions.threads import each
from splitcli.reading.dates import MOMENT
from splitcli.reading.evidence import DAY_FIRST
from splitcli.reading.kinds import Decision
from splitcli.reading.numbers import narrowed, parse_numbers
from splitcli.reading.untyped import Numbers, Untyped, Words


@dataclass(frozen=True)
class Typing:
    """The columns to keep, by position. Verbatim columns follow them in each frame."""

    decisions: dict[int, Decision]
    markers: frozenset[str]  # missing in text columns too
    na: frozenset[str]

    def frame(self, part: Untyped) -> pd.DataFrame:
        arrays = [
            self._typed(part.columns[at], how, part.rows) for at, how in self.decisions.items()
        ]
        arrays += [pd.array(cells, dtype="str") for cells in part.verbatim]
        return pd.DataFrame(dict(enumerate(arrays)), index=pd.RangeIndex(part.rows), copy=False)

    def _typed(self, column: Numbers | Words, decision: Decision, rows: int) -> Any:
        if decision.kind is Kind.EMPTY:
            return np.full(rows, np.nan)
        if decision.kind is Kind.NUMERIC:
            if isinstance(column, Numbers):
                return self._numbers(column.values, column.missing)
            return self._numbers(*_parsed(column, decision.reading))
        if isinstance(column, Numbers):  # This partition has no filled cell.
            column = Words(np.full(rows, -1), pa.array([], pa.string()), False, np.zeros(0, bool))
        if decision.kind is Kind.CATEGORICAL:
            return self._categories(column)
        if (dates := column.dates) is None:
            return np.full(rows, "NaT", MOMENT)
        moments = dates.day_first if decision.reading == DAY_FIRST else dates.month_first
        return np.append(moments, np.array("NaT", MOMENT))[column.codes]

    def _numbers(self, values: Array, missing: Array) -> Any:
        for marker in self.na:
            with suppress(ValueError):  # --na -1 also means -1.0
                missing = missing | (values == float(marker))
        if not missing.any():
            return values
        if values.dtype.kind == "f":
            return np.where(missing, np.nan, values) if self.na else values
        return pd.arrays.IntegerArray(values, missing)

    def _categories(self, column: Words) -> pd.Categorical:
        codes, texts = column.codes, column.texts
        dropped = pa.array(["", *self.markers, *self.na])
        if column.cleaned or column.marker.any() or self.na or not _all_filled(texts):
            coded = pc.if_else(pc.is_in(texts, dropped), None, texts).dictionary_encode()
            renumbering = np.append(coded.indices.fill_null(-1).to_numpy(), -1)
            codes, texts = renumbering.astype(codes.dtype)[codes], coded.dictionary
        return _categorical(codes, texts)


def _all_filled(texts: pa.Array) -> bool:
    return bool(pc.index(texts, "").as_py() < 0)


def _categorical(codes: Array, texts: pa.Array) -> pd.Categorical:
    levels = pd.Index(pd.array(texts.cast(pa.large_string()), dtype="str"), copy=False)
    return pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(levels), validate=False)


def _parsed(column: Words, decimal: str) -> tuple[Array, Array]:
    fits = column.fits.get(decimal, np.zeros(len(column.texts), bool))
    numbers = parse_numbers(narrowed(column.texts.filter(fits)), decimal)
    values = np.full(len(fits) + 1, np.nan if numbers.dtype.kind == "f" else 0, numbers.dtype)
    values[:-1][fits] = numbers
    return values[column.codes], ~np.append(fits, False)[column.codes]


def one_frame(frames: list[pd.DataFrame], names: list[str]) -> pd.DataFrame:
    pieces = list(zip(*([series for _, series in frame.items()] for frame in frames), strict=True))
    return pd.DataFrame(dict(zip(names, each(_joined, pieces), strict=True)), copy=False)


def _joined(pieces: tuple[pd.Series, ...]) -> Any:
    if isinstance(pieces[0].dtype, pd.CategoricalDtype):
        levels = [pa.chunked_array(pa.array(p.dtype.categories, pa.large_string())) for p in pieces]
        distinct = pc.unique(
            pa.chunked_array([c for own in levels for c in own.chunks], pa.large_string())
        )
        distinct = distinct.take(pc.array_sort_indices(distinct))
        small = np.min_scalar_type(-len(distinct) - 2)
        codes = [
            np.append(pc.index_in(own, distinct).to_numpy(), -1)
            .astype(small)
            .take(piece.array.codes)
            for own, piece in zip(levels, pieces, strict=True)
        ]
        return _categorical(np.concatenate(codes), distinct)
    if any(piece.dtype.kind == "f" for piece in pieces):
        return np.concatenate(
            [
                piece.to_numpy(float, na_value=np.nan) if piece.dtype != float else piece.to_numpy()
                for piece in pieces
            ]
        )
    if len({piece.dtype.kind for piece in pieces}) > 1 and min(p.min() for p in pieces) >= 0:
        pieces = tuple(piece.astype("UInt64") for piece in pieces)
    return pd.concat(pieces, ignore_index=True).array
