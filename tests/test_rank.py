import csv
import io
import json
import math
import sqlite3

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from conftest import ROOT, SAMPLES, TENNIS, assert_close, saved
from running import cli, refused
from tables import random_table

import splitcli
from splitcli.table.rules import threshold_between

EDGE_CASES = json.loads((ROOT / "tests/edge_cases.json").read_text())


def by_name(ranking):
    return {split.feature: split for split in ranking.features}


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
def test_edge_cases_gain_exactly_and_their_sql_selects_their_rows(case):
    ranking = cli("rank", saved(case["csv"]), "-t", "y", "-f", "json", *case["args"]).json
    (split,) = ranking["features"]
    assert split["gain"] == pytest.approx(case["gain"], rel=1e-9, abs=0)
    frame = splitcli.read_table("table.csv")
    database = sqlite3.connect(":memory:")
    (frame[frame["w"] > 0] if "w" in frame else frame).to_sql("t", database)
    for branch in split["branches"]:
        assert database.execute(f"SELECT count(*) FROM t WHERE {branch['sql']}").fetchone() == (
            branch["rows"],
        )


def test_forty_levels_and_three_classes_get_the_best_grouping():
    frame = pd.DataFrame(
        {"x": [f"L{i}" for i in range(40)] * 5, "y": [i % 3 for i in range(40)] * 5}
    )
    (split,) = splitcli.rank(frame, "y").features
    assert (split.gain, split.exact) == (pytest.approx(0.34125), False)


@pytest.mark.parametrize(
    ("lower", "upper", "threshold"),
    [
        (1.9, 3.0, 2.45),
        (0.1, 0.2, 0.15),
        (1, 2, 1.5),
        (float(np.float32(0.2)), float(np.float32(0.3)), 0.25),
        (2**62, 2**62 + 1, 2**62),
        (1.0000000000000002, 1.0000000000000004, 1.0000000000000002),
        (5.0, math.inf, 5.0),
        (-math.inf, 3.0, 2.9999999999999996),
        (-math.inf, math.inf, 0.0),
        (1e308, 1.6e308, 1.3e308),
        (np.datetime64("2024-01-01"), np.datetime64("2024-01-06"), np.datetime64("2024-01-03")),
    ],
)
def test_thresholds_are_midpoints_without_noise(lower, upper, threshold):
    assert threshold_between(lower, upper) == threshold


@pytest.mark.parametrize(
    "values",
    [
        pd.array([-(2**63), 2**63 - 2, 2**63 - 1, None], "Int64"),
        pd.array([0, 2**64 - 2, 2**64 - 1, None], "UInt64"),
        pd.to_datetime([0, 10**18, 10**18 + 1, None]),
    ],
)
def test_the_ends_of_64_bits_stay_apart(values):
    (split,) = splitcli.rank(pd.DataFrame({"x": values, "y": list("aabb")}), "y").features
    assert split.share == 1 and split.branches[1].rule.missing


@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain-ratio", "variance"])
@pytest.mark.parametrize("weighted", [False, True])
def test_shuffling_rows_and_columns_changes_nothing(criterion, weighted, route):
    frame = random_table(4, 400, criterion, weighted)
    frame["many"] = [f"m{i}" for i in np.random.default_rng(0).integers(0, 30, 400)]
    shuffled = frame.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    options = {"criterion": criterion, "weight": "w" if weighted else None, "min_leaf": 3}
    for function in (splitcli.rank, splitcli.grow):
        assert_close(*(function(one, "y", **options).to_dict() for one in (frame, shuffled)))


@pytest.mark.parametrize("criterion", ["gini", "entropy", "variance"])
def test_a_weight_gains_what_repeated_rows_gain(criterion):
    frame = random_table(1, 200, criterion, weighted=True)
    repeated = frame.loc[frame.index.repeat(frame["w"])].drop(columns="w")
    weighted = by_name(splitcli.rank(frame, "y", criterion=criterion, weight="w"))
    for name, split in by_name(splitcli.rank(repeated, "y", criterion=criterion)).items():
        assert split.gain == pytest.approx(weighted[name].gain, rel=1e-9)
        assert [b.rule for b in split.branches] == [b.rule for b in weighted[name].branches]


@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain-ratio", "variance"])
@pytest.mark.parametrize("weights", ["none", "skewed", "by class"])
@pytest.mark.parametrize("rare", [False, True])
def test_noise_of_many_levels_ranks_below_real_columns(criterion, weights, rare):
    rng = np.random.default_rng(5)
    real = rng.normal(size=2000)
    outcome = real + rng.normal(size=2000) * 1.5
    y = outcome if criterion == "variance" else outcome > (3.2 if rare else 0)
    w = {"none": 1, "skewed": np.exp(rng.normal(size=2000)), "by class": 1 + 9 * (outcome > 3.2)}
    noise = {f"noise{i}": rng.integers(0, 200, 2000).astype(str) for i in range(4)}
    frame = pd.DataFrame({"real": real, "y": y, "w": w[weights], **noise})
    first, *others = splitcli.rank(frame, "y", criterion=criterion, weight="w").features
    assert first.feature == "real"
    follows_a_number = (criterion, weights) == ("variance", "by class")  # see docs/maths.md
    assert np.median([o.score / o.gain for o in others]) < (0.3 if follows_a_number else 0.1)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain-ratio"])
def test_a_copy_of_twenty_classes_ranks_first_and_keeps_its_gain(criterion):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 20, 1000)
    frame = pd.DataFrame({"copy": [f"k{i}" for i in y], "near": y + rng.normal(size=1000) * 4})
    frame = frame.assign(noise=rng.integers(0, 200, 1000).astype(str), y=y.astype(str))
    first = splitcli.rank(frame, "y", criterion=criterion).features[0]
    assert first.feature == "copy" and first.score > 0.9 * first.gain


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


@pytest.mark.parametrize(
    ("y", "task"),
    [
        ([0.5, 1.5], "classification"),
        ([1, 2, 3] * 2, "classification"),
        ([1, 2, 3, 3], "regression"),
        ([0.5, 1, 2] * 4, "regression"),
        (list(range(11)) * 2, "regression"),
    ],
)
def test_the_target_decides_the_task(y, task):
    assert splitcli.rank(pd.DataFrame({"x": range(len(y)), "y": y}), "y").problem.task == task


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.astype(object),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype({"real": pd.SparseDtype(float)}),
        lambda frame: pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype),
        lambda frame: frame.astype(
            {"text": pd.CategoricalDtype(["z", "b", "a"]), "flag": "category"}
        ),
        lambda frame: frame.assign(
            when=frame["when"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
        ),
        lambda frame: frame.astype({"whole": "uint8", "real": "float32"}).set_axis([5] * 6),
    ],
)
def test_any_dtypes_rank_alike_and_are_left_unchanged(convert):
    frame = pd.DataFrame(
        {
            "text": ["a", "b", None, "a", "b", "b"],
            "flag": [True, False, True, True, False, True],
            "whole": [1, 2, 3, 4, 5, 6],
            "real": [0.5, None, 1.5, 2.5, 0.25, 8],
            "when": pd.to_datetime(["2024-01-03", None, "2023-01-01"] * 2),
            "y": list("pqqpqp"),
        }
    )
    converted = convert(frame)
    before = converted.copy(deep=True)
    assert splitcli.rank(converted, "y").to_dict() == splitcli.rank(frame, "y").to_dict()
    pd.testing.assert_frame_equal(converted, before)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"])
def test_sql_selects_booleans_and_days_however_they_are_stored(spelling):
    days = pd.date_range("2024-01-01", periods=4)
    frame = pd.DataFrame({"flag": [True, True, True, False], "day": days, "y": list("aaab")})
    database = sqlite3.connect(":memory:")
    frame.assign(day=days.strftime(spelling)).to_sql("t", database)
    for split in splitcli.rank(frame, "y").features:
        for branch in split.branches:
            found = database.execute(f"SELECT count(*) FROM t WHERE {branch.rule.sql()}")
            assert found.fetchone() == (branch.group.rows,)


def test_a_blank_weight_is_refused():
    outcome = cli("rank", saved("x,w,y\n1,,a\n2,1,b\n3,1,a\n"), "-t", "y", "--weight", "w")
    assert refused(outcome, "1 missing cell")


def test_labels_need_not_be_strings_and_keywords_are_checked():
    frame = pd.DataFrame([[1, "a", 0], [2, 3, 1], ["x", "a", 1], [2, 3, 0]])
    assert list(splitcli.rank(frame, 2, exclude=[1]).to_frame()["feature"]) == ["0"]
    with pytest.raises(TypeError, match="max_depth"):
        splitcli.rank(frame, 2, max_depth=2)
    with pytest.raises(splitcli.SplitError, match='Did you mean "entropy"'):
        splitcli.rank(frame, 2, criterion="entrpy")


def test_the_answer_is_the_same_on_any_number_of_threads(route):
    frame = random_table(2, 500, "variance", weighted=True)
    one, many = (splitcli.grow(frame, "y", weight="w", jobs=n).to_dict() for n in (1, 5))
    assert one == many


def test_csv_and_comparison_keep_full_figures():
    text = cli("rank", SAMPLES / "houses.csv", "-t", "price", "--top", 2, "-f", "csv").out
    rows = list(csv.DictReader(io.StringIO(text)))
    best = splitcli.rank(splitcli.read_table(SAMPLES / "houses.csv"), "price").features[0]
    assert (len(rows), rows[0]["feature"], float(rows[0]["gain"])) == (2, best.feature, best.gain)
    both = cli("rank", TENNIS, "-t", "play", "-c", "gini,entropy", "-f", "json").json
    assert [both["criterion"], both["compared"][0]["criterion"]] == ["gini", "entropy"]
