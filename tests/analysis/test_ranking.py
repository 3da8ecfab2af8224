import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, SAMPLES, TENNIS, saved
from running import cli
from tables import by_name

import splitcli

EDGE_CASES = json.loads((ROOT / "tests/analysis/edge_cases.json").read_text())


def test_tennis_has_the_textbook_figures():
    entropy = cli("rank", TENNIS, "-t", "play", "-c", "entropy", "-f", "json").json
    gini = cli("rank", TENNIS, "-t", "play", "-f", "json").json
    assert round(entropy["impurity"], 3) == 0.940
    assert [one["feature"] for one in gini["features"]] == [
        "outlook",
        "humidity",
        "wind",
        "temperature",
    ]
    assert [round(one["gain"], 3) for one in entropy["features"]] == [0.247, 0.152, 0.048, 0.029]
    assert [round(one["impurity"], 3) for one in gini["features"]] == [0.343, 0.367, 0.429, 0.440]
    assert all(one["score"] == one["gain"] for one in gini["features"])


@pytest.mark.parametrize("case", EDGE_CASES, ids=lambda case: case["name"])
def test_edge_cases_gain_exactly_and_their_sql_selects_their_rows(case, database):
    ranking = cli("rank", saved(case["csv"]), "-t", "y", "-f", "json", *case["args"]).json
    (split,) = ranking["features"]
    assert split["gain"] == pytest.approx(case["gain"], rel=1e-9, abs=0)
    frame = splitcli.read_table("table.csv")
    (frame[frame["w"] > 0] if "w" in frame else frame).to_sql("t", database)
    for branch in split["branches"]:
        assert database.execute(f"SELECT count(*) FROM t WHERE {branch['sql']}").fetchone() == (
            branch["rows"],
        )


def test_identifiers_go_last_unless_raw_and_a_counter_may_earn_its_place():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"name": [f"n{i}" for i in range(200)], "x": rng.random(200)})
    frame = frame.assign(sorted=range(200), shuffled=rng.permutation(200), y=np.arange(200) > 90)
    found = by_name(splitcli.rank(frame, "y"))
    assert {name for name, split in found.items() if split.identifier} == {"name", "shuffled"}
    assert list(found)[:2] == ["sorted", "x"] and found["sorted"].note == "row counter"
    assert splitcli.rank(frame, "y", raw=True).features[0].feature == "name"


def test_ties_go_by_name_and_columns_that_cannot_split_say_why():
    frame = pd.DataFrame({"b": [1, 1, 2, 2], "a": [2, 2, 1, 1], "xor": [0, 1, 0, 1], "same": 7})
    found = splitcli.rank(frame.assign(none=None, y=list("ppqq")), "y").features
    assert [(split.feature, split.tied, split.note) for split in found] == [
        ("a", True, None),
        ("b", True, None),
        ("none", False, "every cell is missing"),
        ("same", False, "only one value"),
        ("xor", False, "no split gains anything"),
    ]


def test_csv_and_comparison_keep_full_figures():
    text = cli("rank", SAMPLES / "houses.csv", "-t", "price", "--top", 2, "-f", "csv").out
    rows = list(csv.DictReader(io.StringIO(text)))
    best = splitcli.rank(splitcli.read_table(SAMPLES / "houses.csv"), "price").features[0]
    assert (len(rows), rows[0]["feature"], float(rows[0]["gain"])) == (2, best.feature, best.gain)
    both = cli("rank", TENNIS, "-t", "play", "-c", "gini,entropy", "-f", "json").json
    assert [both["criterion"], both["compared"][0]["criterion"]] == ["gini", "entropy"]
