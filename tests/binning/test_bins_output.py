import io

import numpy as np
import pandas as pd
import pytest
import sqlglot
from conftest import CUSTOMERS, SAMPLES, saved
from running import cli, refused

import splitcli
from splitcli.render.formats import DIALECTS

CHURN = ("bins", CUSTOMERS, "-t", "churned")
HOUSES = ("bins", SAMPLES / "houses.csv", "-t", "price")
CROPS = ("bins", SAMPLES / "crops.csv", "-t", "crop")


@pytest.mark.parametrize("job", [CHURN, HOUSES])
def test_sql_numbers_the_bins(job, database):
    pd.read_csv(job[1]).to_sql("t", database)
    sql = cli(*job, "-f", "sql", "--dialect", "sqlite").out
    numbers = pd.read_sql(f"SELECT {sql} FROM t", database)
    expected = {
        f"{column['feature']}_bin": [one["rows"] for one in column["bins"]]
        for column in cli(*job, "-f", "json").json["features"]
        if column["bins"]
    }
    assert {name: np.bincount(own)[1:].tolist() for name, own in numbers.items()} == expected


@pytest.mark.parametrize("dialect", DIALECTS[1:])
def test_a_name_stays_a_name_in_sql(dialect):
    name = 'it\'s `a` "b" [c]'
    table = saved(pd.DataFrame({name: [1, 2] * 5, "y": [0.5, 3] * 5}))
    sql = cli("bins", table, "-t", "y", "-f", "sql", "--dialect", dialect).out
    assert sqlglot.parse_one(f"SELECT {sql} FROM t", dialect).named_selects == [f"{name}_bin"]


@pytest.mark.parametrize("job", [CHURN, HOUSES, CROPS])
def test_every_format_has_the_same_bins(job):
    features = cli(*job, "-f", "json").json["features"]
    rules = [one["rule"] for column in features for one in column["bins"]]
    rows = pd.read_csv(io.StringIO(cli(*job, "-f", "csv").out))
    assert rows["rule"].dropna().tolist() == rules
    assert rows["feature"].unique().tolist() == [column["feature"] for column in features]
    page, text = cli(*job, "-f", "markdown").out, cli(*job, "--ascii").out
    assert (
        page.count("\n| bin |") == text.count("\nbin ") == sum(len(c["bins"]) > 1 for c in features)
    )
    assert text.isascii() and max(map(len, text.splitlines())) <= 80


def test_many_columns_get_a_ranking_and_the_first_tables():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (900, 12))).add_prefix("x")
    job = ("bins", saved(frame.assign(y=frame.sum(axis=1) + 0.5)), "-t", "y")
    text = cli(*job).out
    assert text.count("\nbin ") == 5 and "7 more tables not shown" in text
    assert all(f" {name} " in text for name in frame)
    assert cli(*job, "--top", 10).out.count("\nbin ") == 10


def test_explain_shows_the_same_bins():
    (column,) = cli(*HOUSES, "--include", "area", "-f", "json").json["features"]
    job = ("explain", *HOUSES[1:], "--feature", "area")
    assert cli(*job, "-f", "json").json["bins"] == column["bins"]
    assert all(one["rule"] in cli(*job).out for one in column["bins"])


@pytest.mark.parametrize("option", [("--min-bin", 5), ("--max-bins", 0)])
def test_limits_are_checked(option):
    assert refused(cli(*CHURN, *option), option[0])


def test_a_column_that_many_levels_flatter_is_placed_by_what_is_real():
    rng = np.random.default_rng(0)
    many, few = rng.integers(0, 300, 1500), rng.integers(0, 2, 1500)
    frame = pd.DataFrame({"many": many.astype(str), "few": few})
    frame["y"] = rng.random(1500) < 0.2 + 0.3 * few + 0.3 * (many % 2)
    first, second = splitcli.bins(frame, "y").features
    assert (first.feature, second.significant) == ("few", True) and second.iv > first.iv
    assert "placed lower" in second.note


def test_a_column_that_separates_the_classes_comes_first_and_says_why():
    y = np.arange(400) % 2
    frame = pd.DataFrame({"blurred": y + np.arange(400) % 7 // 3 * 0.7, "copy": y, "y": y})
    binning = splitcli.bins(frame, "y")
    assert [column.feature for column in binning.features] == ["copy", "blurred"]
    assert "copy (separates the classes)" in repr(binning)
    assert all("one class only" in column.note for column in binning.features)
