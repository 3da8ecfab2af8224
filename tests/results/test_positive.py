"""The positive class, and the rates that follow from it."""

import io

import pandas as pd
import pytest
from conftest import SAMPLES, TENNIS, saved
from running import cli, refused

import splitcli

PLANS = pd.DataFrame(
    {
        "plan": ["a"] * 100 + ["b"] * 100 + ["c"] * 200,
        "y": [1] * 2 + [0] * 98 + [1] * 70 + [0] * 30 + [1] * 28 + [0] * 172,
    }
)


def positive(frame, **options):
    return splitcli.rank(frame, "y", **options).to_dict()["positive"]


def test_the_positive_class_is_the_rarer_in_the_whole_table():
    assert positive(PLANS) == positive(PLANS, where="plan = b") == 1
    assert positive(PLANS.assign(y=1 - PLANS["y"])) == 0
    assert positive(PLANS.assign(w=1 + 9 * PLANS["y"]), weight="w") == 0
    assert positive(PLANS.assign(y=["yes", "no"] * 200)) == "yes"
    assert positive(PLANS.assign(y=list("abcd") * 100)) is None


@pytest.mark.parametrize(
    ("labels", "named", "found"),
    [((0, 1), "0.0", 0), ((False, True), "false", False), (("No", "Yes"), "no", "No")],
)
def test_a_class_is_named_by_its_value_or_in_any_case(labels, named, found):
    frame = PLANS.assign(y=[labels[y] for y in PLANS["y"]])
    for name in (named, found):
        ranking = splitcli.rank(frame, "y", positive=name).to_dict()
        assert (ranking["positive"], ranking["rate"]) == (found, 0.75)


def test_a_positive_class_must_be_a_class():
    assert refused(cli("tree", TENNIS, "-t", "play", "--positive", "yse"), "--positive", '"yes"')
    houses = SAMPLES / "houses.csv"
    assert refused(cli("rank", houses, "-t", "price", "--positive", 1), "--positive", "numbers")


def test_leaves_come_riskiest_first_with_lift_and_positives_captured():
    out = cli("tree", saved(PLANS), "-t", "y", "--max-depth", 1, "-f", "csv").out
    assert out.splitlines() == [
        "rule,rows,prediction,rate,lift,captured",
        "plan = b,100,1,0.7,2.8,0.7",
        "plan = c,200,0,0.14,0.56,0.98",
        "plan = a,100,0,0.02,0.08,1.0",
    ]
    frame = splitcli.grow(PLANS, "y", max_depth=1).to_frame()
    assert frame.drop(columns="impurity").equals(pd.read_csv(io.StringIO(out)))


def test_a_node_without_positives_has_no_lift():
    frame = PLANS.assign(y=PLANS["y"] * (PLANS["plan"] != "a"))
    out = cli("tree", saved(frame), "-t", "y", "--where", "plan = a", "-f", "csv").out
    assert out.splitlines()[1] == "always,100,0,0.0,,"


def test_a_ranking_in_csv_has_the_highest_branch_after_the_older_columns():
    out = cli("rank", saved(PLANS), "-t", "y", "-f", "csv").out
    older = "rank,feature,kind,impurity,gain,share,score,exact,identifier,tied,note,split,criterion"
    assert out.startswith(older + ",chance,significant,branch,rows,class,rate,others_rate\n")
    assert out.endswith(",plan = b,100,1,0.7,0.1\n")
