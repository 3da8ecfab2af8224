"""Predictions in the formats that hold every cell exactly. `csv.py` has the other.

`outcomes` has a row per node; each part is some rows' nodes, and their kept cells as text.
"""

import io
import json
from collections.abc import Iterable, Iterator

import pandas as pd
import pyarrow as pa

from splitcli.results.base import finite
from splitcli.util.arrays import Array

Parts = Iterable[tuple[Array, pd.DataFrame]]


def prediction_jsonl(names: list[str], outcomes: pd.DataFrame, parts: Parts) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    keys, kept_count = [f"{encode(name)}: " for name in names], len(names) - outcomes.shape[1]
    endings = [
        ", ".join(
            key + encode(finite(cell)) for key, cell in zip(keys[kept_count:], row, strict=True)
        )
        for row in outcomes.astype(object).where(outcomes.notna(), None).to_numpy().tolist()
    ]
    for leaves, kept in parts:
        columns = [
            [key + encode(cell) for cell in cells.to_pylist()]
            for key, cells in zip(keys, _texts(kept), strict=False)
        ]
        columns.append([endings[leaf] for leaf in leaves.tolist()])
        yield "".join("{" + ", ".join(row) + "}\n" for row in zip(*columns, strict=True))


def prediction_parquet(names: list[str], outcomes: pd.DataFrame, parts: Parts) -> Iterator[bytes]:
    from pyarrow.parquet import ParquetWriter

    said = [pa.array(column) for _, column in outcomes.items()]
    types = [pa.string()] * (len(names) - len(said)) + [column.type for column in said]
    schema, sink = pa.schema(zip(names, types, strict=True)), io.BytesIO()
    with ParquetWriter(sink, schema) as writer:
        for leaves, kept in parts:
            columns = [*_texts(kept), *(column.take(leaves) for column in said)]
            writer.write_table(pa.table(columns, schema=schema))
            # The writer counts its own offsets, so what it has written need not be kept.
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()


def _texts(kept: pd.DataFrame) -> list[pa.Array]:
    return [pa.array(column.array) for _, column in kept.items()]
