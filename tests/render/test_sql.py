"""The exported SQL against `predict`, on tables as a database would have loaded them."""

import io
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot
from conftest import TENNIS, saved
from running import cli

from splitcli.render.formats import DIALECTS

AWKWARD = 'it\'s `a` "b" [c] \\'


def messy(rows=600):
    """Each column moves the target, and each needs something of the SQL."""
    rng = np.random.default_rng(0)
    words = ["yes", "YES", " Yes ", "yes\t", "no", "No", "NA", "  ", "\xa0no"]
    names = ["hid", "hId", "o'neil \\", "e\u0301t\u00e9", "\u00e9t\u00e9", "ete", "a\xa0b", "a b"]
    hours = pd.to_timedelta(rng.integers(0, 72, rows), "h")
    frame = pd.DataFrame(
        {
            "answer": rng.choice(words, rows),
            AWKWARD: rng.choice(names, rows),
            "size": rng.choice([1.5, 2.5, 7, np.nan, -999], rows),
            "at": pd.Timestamp("2024-03-01", tz="+05:00") + hours,
        }
    )
    y = frame["answer"].map(dict(zip(words, [1, 1, 1, 1, 2, 2, 3, 3, 2], strict=True)))
    y += frame[AWKWARD].map(dict(zip(names, [0, 4, 8, 12, 12, 16, 20, 20], strict=True)))
    y += (frame["size"] > 2) * 24 + (hours > pd.Timedelta(hours=30)) * 48
    return frame.assign(y=y + 0.5)


def exported(frame, dialect):
    """The SQL, and what `predict` says."""
    table = saved(frame.to_csv(index=False, na_rep="NA"))
    options = ("-t", "y", "--max-depth", 20, "--na", -999, "--save", "model.json")
    sql = cli("tree", table, *options, "-f", "sql", "--dialect", dialect).out
    said = pd.read_csv(io.StringIO(cli("predict", "model.json", table).out))
    return sql, said["prediction"].tolist()


def in_sqlite(frame, sql):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.assign(at=frame["at"].map(pd.Timestamp.isoformat)).to_sql("t", database)
        return [value for (value,) in database.execute(f"SELECT {sql} FROM t")]


def in_duckdb(frame, sql):
    with duckdb.connect() as database:
        with_nan = pa.array(frame["size"].to_numpy(), from_pandas=False)
        database.register("t", pa.table(frame.drop(columns="size")).append_column("size", with_nan))
        return [float(value) for (value,) in database.sql(f"SELECT {sql} FROM t").fetchall()]


@pytest.mark.parametrize(("dialect", "run"), [("sqlite", in_sqlite), ("duckdb", in_duckdb)])
def test_sql_mends_cells_as_the_reader_did(dialect, run):
    frame = messy()
    sql, predicted = exported(frame, dialect)
    assert predicted == frame["y"].tolist() == run(frame, sql)


@pytest.mark.parametrize("dialect", DIALECTS[1:])
def test_each_dialect_reads_back_the_same_names_and_levels(dialect):
    frame = messy(200)
    parsed = sqlglot.parse_one(exported(frame, dialect)[0], dialect)
    assert {column.name for column in parsed.find_all(sqlglot.exp.Column)} == set(frame) - {"y"}
    texts = parsed.find_all(sqlglot.exp.Literal, sqlglot.exp.National)
    assert {"o'neil \\", "\u00e9t\u00e9"} <= {text.name for text in texts}


def test_the_comment_names_the_dialect_and_the_types():
    assert cli("tree", TENNIS, "-t", "play", "-f", "sql").out.startswith("-- Dialect: standard")
    rows = [f'"${day},000",{day}/01/2024,{day // 20}{day % 2}' for day in range(13, 29)]
    table = saved('"price\n; DROP",day,y\n' + "\n".join(rows))
    for column, line in (
        ("price\n; DROP", r'numbers, not text: "price\n; DROP".'),
        ("day", "dates"),
    ):
        assert (
            f"-- These must hold {line}"
            in cli("tree", table, "-t", "y", "--include", column, "-f", "sql").out
        )


@pytest.mark.parametrize("start", [2**63 - 2, 2**63])
def test_the_comment_warns_of_integers_that_sqlite_rounds(start):
    table = saved(f"c,y\n{start},a\n{start + 1},b\n")
    options = ("-t", "y", "--raw", "--numeric", "c", "-f", "sql", "--dialect", "sqlite")
    assert ("-- SQLite rounds" in cli("tree", table, *options).out) == (start == 2**63)
