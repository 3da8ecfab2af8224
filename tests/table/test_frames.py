from datetime import time
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from tables import random_table

import splitcli

FRAME = random_table(1, 300, "gini").assign(flag=lambda frame: frame["noise"] > 0.5)
ARROW = pa.Table.from_pandas(FRAME, preserve_index=False)
OTHERS = {
    "polars": lambda: pl.from_arrow(ARROW),
    "categories": lambda: pl.from_arrow(ARROW).cast({"few": pl.Categorical, "y": pl.Categorical}),
    "chunks": lambda: pa.concat_tables([ARROW[:100], ARROW[100:]]),
    "a stream": ARROW.to_reader,
    "an index": lambda: pa.Table.from_pandas(FRAME, preserve_index=True),
    "duckdb": lambda: duckdb.from_arrow(ARROW),
}


@pytest.mark.parametrize("other", OTHERS.values(), ids=OTHERS)
def test_other_tables_give_the_answers_of_pandas(other):
    for function in (splitcli.rank, splitcli.grow, splitcli.baseline):
        assert function(other(), "y").to_dict() == function(FRAME, "y").to_dict()
    tree = splitcli.grow(FRAME, "y", max_depth=4)
    said = splitcli.predict(tree, other(), keep=["more"])
    assert list(said["prediction"]) == list(tree.predict(FRAME))
    assert list(said["more"].dropna()) == list(FRAME["more"].dropna())


def test_any_type_of_column_is_a_kind():
    cells = {
        "decimal": [Decimal("1.5"), None, Decimal("2.5")],
        "list": [["a"], [], None],
        "record": [{"a": "x"}, {"a": "y"}, None],
        "time": [time(1), time(2), None],
        "bytes": [b"a", b"b", None],
        "nothing": [None] * 3,
        "enum": pl.Series(["b", None, "a"], dtype=pl.Enum(["b", "a"])),
    }
    columns = splitcli.inspect(pl.DataFrame(cells)).to_dict()["columns"]
    assert [(one["kind"], one["distinct"]) for one in columns] == [
        ("numeric", 2),
        *[("categorical", 2)] * 4,
        ("empty", 0),
        ("categorical", 2),
    ]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (pl.LazyFrame({"y": [1]}), "polars.LazyFrame.*collect"),
        (pl.Series([1]), "polars.Series"),
        (pd.Series([1]), "pandas.Series"),
        ("data.csv", "not str.*read_table"),
    ],
)
def test_what_is_no_table_is_named(data, words):
    with pytest.raises(splitcli.SplitError, match=words):
        splitcli.rank(data, "y")
