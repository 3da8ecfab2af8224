"""Public tables with answers confirmed by other tools, and files as people published them."""

import csv
import json
from functools import cache

import pandas as pd
import pytest
from conftest import SHARED, needs_shared

import splitcli

pytestmark = needs_shared


def listing(path):
    return json.loads((SHARED / path).read_text("utf-8")) if SHARED.is_dir() else {}


TABLES = {table["path"]: table for table in listing("tables/tables.json")}
WILD = listing("wild/expected.json")


@cache
def table(name):
    return splitcli.read_table(SHARED / "tables" / name)


def ranked(name, **options):
    ranking = splitcli.rank(table(name), target=TABLES[name]["target"], **options)
    return {split.feature: split for split in ranking.features}


@pytest.mark.parametrize("name", TABLES)
def test_gains_match_rpart_scikit_learn_and_weka(name):
    gains = pd.read_csv(SHARED / "tables/gains.csv").query("table == @name")
    assert len(gains)
    for (criterion, split), rows in gains.groupby(["criterion", "split"]):
        found = ranked(name, criterion=criterion, split=split)
        for feature, gain in zip(rows["feature"], rows["gain"], strict=True):
            assert found[feature].gain == pytest.approx(gain, rel=1e-9, abs=1e-15), feature


@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain-ratio"])
def test_names_and_tickets_do_not_win_on_titanic(criterion):
    order = list(ranked("titanic.csv", criterion=criterion))
    tree = splitcli.grow(table("titanic.csv"), target="Survived", criterion=criterion)
    assert order[0] == "Sex"
    assert not {"Name", "Ticket", "PassengerId"} & {*order[:3], *tree.kinds}
    assert tree.skipped == ("Name", "PassengerId", "Ticket")


def test_telco_has_a_numeric_total_and_an_unused_id():
    found = ranked("telco_churn.csv")
    assert next(iter(found)) == "Contract"
    assert found["TotalCharges"].kind == "numeric"
    assert splitcli.grow(table("telco_churn.csv"), target="Churn").skipped == ("customerID",)


def test_a_marker_used_for_numbers_is_missing_in_text_too():
    assert splitcli.rank(table("penguins.csv"), target="sex").problem.classes == ("female", "male")
    assert "NA" in set(table("countries_iso3166.csv")["alpha-2"])


@pytest.mark.parametrize("name", WILD)
def test_published_files_read_without_options(name):
    expected = WILD[name]
    frame = splitcli.read_table(SHARED / "wild" / name)
    written = expected["columns"] or [""] * expected["n_columns"]
    is_index = name == "medals_pandas_index.csv"
    unnamed_and_empty = [at for at in expected["empty_indexes"] if not written[at]]
    kept = [at for at in range(is_index, len(written)) if at not in unnamed_and_empty]
    assert len(frame) == expected["rows"]
    for at, (found, column) in zip(kept, frame.items(), strict=True):
        repeated = written[at] in set(written[:at]) - {""}
        assert found.rsplit("_", repeated)[0] == (written[at] or f"column_{at + 1}")
        if at not in expected.get("either_kind", []) + expected["empty_indexes"]:
            assert (column.dtype.kind in "if") == (at in expected["numeric_indexes"]), found


@pytest.mark.parametrize("path", sorted(SHARED.glob("wild/csv-spectrum/*.csv")), ids=str)
def test_csv_spectrum_cells(path):
    expected = json.loads(path.with_suffix(".json").read_text("utf-8"))
    with path.open(encoding="utf-8", newline="") as file:
        frame = splitcli.read_table(path, categorical=next(csv.reader(file)))
    assert frame.astype(object).fillna("").to_dict("records") == expected
