"""A column's commonest levels, found without bringing all its levels together."""

from __future__ import annotations

from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.partitions.base import Partitions, added, joined
from splitcli.table.columns import Column
from splitcli.table.table import Columns
from splitcli.util.arrays import Array


def common_levels(parts: Partitions[Columns], name: str, share: float) -> Counter[str]:
    """The rows of each level that has at least this share of the filled cells. Such a level has
    that share in some partition too, so only those need counting."""
    found = parts.fold(partial(_candidates, name, share), joined)
    candidates = sorted(set(found))
    *counts, filled = level_rows(parts, name, candidates)
    pairs = zip(candidates, counts, strict=True)
    return Counter({level: rows for level, rows in pairs if rows >= share * filled})


def level_rows(parts: Partitions[Columns], name: str, levels: list[str]) -> list[int]:
    """The rows of each level, then all the filled rows."""
    return parts.fold(partial(_rows, name, levels), added).tolist()


def _counted(column: Column) -> tuple[pa.Array, Array]:
    column = column.as_levels()
    assert column.levels is not None
    return column.levels, np.bincount(column.present, minlength=len(column.levels))


def _candidates(name: str, share: float, columns: Columns) -> list[str]:
    levels, counts = _counted(columns[name])
    return levels.filter(counts >= max(share * counts.sum(), 1)).to_pylist()


def _rows(name: str, wanted: list[str], columns: Columns) -> Array:
    levels, counts = _counted(columns[name])
    places = pc.index_in(pa.array(wanted, levels.type), levels).fill_null(-1).to_numpy()
    return np.append(np.append(counts, [0])[places], counts.sum())
