import io
import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from conftest import SAMPLES, TENNIS, saved
from running import cli, refused
from tables import random_table

import splitcli
from splitcli.partitions import runtime
from splitcli.reading.csv import delimited
from splitcli.render.display import Display
from splitcli.render.formats import sql as sql_format


@pytest.mark.parametrize("seed", range(8))
def test_sql_agrees_with_predict_on_missing_cells_unseen_levels_and_quotes(seed, database):
    criterion, split = (
        ["gini", "variance"][seed % 2],
        ["auto", "multiway", "binary", "one-vs-rest"][seed // 2],
    )
    names = {"few": 'it\'s "few"'}
    old, new = (random_table(seed + n, 300, criterion).rename(columns=names) for n in (0, 30))
    old["more"], new["more"] = (
        "o'" + old["more"],
        ("o'" + new["more"]).mask(new.index % 7 == 0, "new"),
    )
    new = new.mask(np.random.default_rng(0).random(new.shape) < 0.1)
    options = (
        "-t",
        "y",
        "--split",
        split,
        "--max-depth",
        400,
        "-c",
        criterion,
        "--save",
        "model.json",
    )
    sql = cli("tree", saved(old), *options, "-f", "sql").out
    new.assign(when=new["when"].dt.strftime("%Y-%m-%d")).to_sql("t", database)
    by_sql = [value for (value,) in database.execute(f"SELECT {sql} FROM t")]
    printed = cli("predict", "model.json", saved(new.drop(columns="y"), "new.csv")).out
    assert sql.count("CASE") == 1
    assert by_sql == pytest.approx(list(pd.read_csv(io.StringIO(printed))["prediction"]))
    assert by_sql == pytest.approx(list(splitcli.predict("model.json", new)["prediction"]))


def test_a_value_that_a_node_never_saw_follows_its_largest_branch():
    tree = splitcli.grow(pd.DataFrame({"x": list("abbb"), "y": [True, False, False, False]}), "y")
    new = pd.DataFrame({"x": ["a", "z", None]}, index=[7, 8, 7])
    assert tree.predict(new).equals(pd.Series([True, False, False], new.index))


def test_a_branch_for_all_other_levels_takes_unseen_ones_though_it_is_smaller(database):
    tree = splitcli.grow(pd.DataFrame({"x": list("abbb"), "y": list("pqqq")}), "y")
    root, small, large = tree.nodes
    small = replace(small, rule=replace(large.rule, others=True))
    replace(tree, nodes=(root, small, large)).save("model.json")
    new = pd.DataFrame({"x": ["b", "z", None], "id": range(3)})
    outcome = cli("predict", "model.json", saved(new))
    assert outcome.out.split()[1:] == list("qpp") and outcome.err == ""
    new.to_sql("t", database)
    (case,) = sql_format.write(splitcli.load_tree("model.json"), Display())
    assert [value for (value,) in database.execute(f"SELECT {case} FROM t")] == list("qpp")


def test_predict_reads_by_the_saved_kinds_and_keeps_every_row():
    cli("tree", saved("code,y\n" + "007,a\n7,b\nx,b\n" * 3), "-t", "y", "--save", "model.json")
    new = saved("id,code\n0012,007\n,\n=1+1,7\n", "new.csv")
    assert cli(
        "predict", "model.json", new, "--keep", "id", "--proba", "--rule"
    ).out.splitlines() == [
        "id,prediction,proba_a,proba_b,rule",
        "0012,a,1.0,0.0,code = 007",
        ",a,1.0,0.0,code = 007",
        "'=1+1,b,0.0,1.0,code = 7",
    ]
    assert refused(cli("predict", "model.json", TENNIS), 'lacks "code"')


def test_predict_matches_other_spellings_and_counts_unseen_levels():
    cli("tree", saved("k,y\n" + "TRUE,a\n1,b\nx,c\nx,c\n" * 2), "-t", "y", "--save", "model.json")
    outcome = cli("predict", "model.json", saved("k\nTrue\n1.0\nnew\n", "new.csv"))
    assert outcome.out.split() == ["prediction", "a", "b", "c"] and '1 row of "k"' in outcome.err


@pytest.mark.parametrize("start", [2**53 - 3, -(2**53) - 9, 10**17 - 6, -(10**18) - 6, 2**63 - 20])
@pytest.mark.parametrize("spelling", ["{}", "{:,}", "${}.00"])
def test_long_integers_beside_a_decimal_are_routed_exactly(start, spelling):
    codes = {start + at: f"c{at}" for at in range(12)}
    old = pd.DataFrame({"x": list(codes), "y": list(codes.values())})
    cli("tree", saved(old), "-t", "y", "--raw", "--max-depth", 20, "--save", "model.json")
    cells = [(spelling.format(code), label) for code, label in codes.items()]
    # Halfway up to the next integer is past the cut.
    cells += [(f"{start + 4 + (start < 0)}.5", "c5"), ("1.5", "c0" if start > 0 else "c11")]
    random.Random(0).shuffle(cells)
    new = pd.DataFrame(cells, columns=["x", "y"])
    outcome = cli("predict", "model.json", saved(new, "new.csv"), "--keep", "y")
    assert outcome.out.split() == ["y,prediction", *(f"{label},{label}" for label in new["y"])]
    options = ("-t", "y", "--raw", "--max-depth", 20, "--test", "new.csv", "-f", "json")
    assert cli("tree", saved(old), *options).json["test"]["measures"]["accuracy"] == 1


def test_the_test_report_counts_what_predict_gets_right():
    frame = splitcli.read_table(SAMPLES / "crops.csv")
    old, new = frame[:600], frame[600:]
    tree = cli("tree", saved(old), "-t", "crop", "--test", saved(new, "new.csv"), "-f", "json").json
    right = splitcli.grow(old, "crop").predict(new) == new["crop"].astype(str)
    assert tree["test"]["measures"]["accuracy"] == pytest.approx(right.mean())
    assert tree["test"]["trivial"]["accuracy"] == pytest.approx(
        (new["crop"] == tree["root"]["prediction"]).mean()
    )
    assert sum(tree["test"]["confusion"]["rice"].values()) == (new["crop"] == "rice").sum()
    assert sum(tree["importance"].values()) == pytest.approx(1)


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_jsonl_and_parquet_hold_every_cell_as_it_is(format, monkeypatch):
    keys = ["=1+1", " 007 ", "+1 555", 'a "b"\nc', None, "é\x1b"] * 5
    frame = pd.DataFrame({"key": keys, "x": range(30), "y": ["=bad"] * 15 + ["+ve"] * 15})
    cli("tree", saved(frame), "-t", "y", "--include", "x", "--save", "model.json")
    monkeypatch.setattr(delimited, "PIECE_BYTES", 100)
    monkeypatch.setattr(delimited, "PIECE_BYTES_PER_COLUMN", 0)
    monkeypatch.setattr(runtime, "PARTITION_CELLS", 20)
    options = ("--keep", "key", "--proba", "--rule", "-f", format, "-o", "out")
    assert cli("predict", "model.json", "table.csv", *options).status == 0
    lines = Path("out").read_bytes().splitlines()
    rows = list(map(json.loads, lines)) if format == "jsonl" else pq.read_table("out").to_pylist()
    assert [(row["key"], row["prediction"]) for row in rows] == list(
        zip(keys, frame["y"], strict=True)
    )
    assert rows[0] == {
        "key": "=1+1",
        "prediction": "=bad",
        "proba_+ve": 0,
        "proba_=bad": 1,
        "rule": "x <= 14.5",
    }
