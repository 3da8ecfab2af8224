import numpy as np
import pandas as pd
import pytest
from conftest import assert_close, saved
from oracle import Oracle
from running import cli, refused
from tables import random_table, scikit_learn_gains

import splitcli


def frauds(rows=2000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=rows), "z": rng.normal(size=rows)}, dtype="float32")
    is_fraud = rng.random(rows) < np.where(frame["x"] > 1, 0.2, 0.02)
    return frame.assign(y=np.where(is_fraud, "yes", "no"))


@pytest.mark.parametrize("weights", ["balanced", {"yes": 5}])
@pytest.mark.parametrize("weight", [None, "w"])
def test_gains_are_scikit_learns(weights, weight):
    frame = frauds().assign(w=np.arange(2000) % 3 + 1 if weight else 1)
    ranking = splitcli.rank(frame, "y", class_weight=weights, weight=weight, include=["x", "z"])
    expected = scikit_learn_gains(frame, ["x", "z"], frame["w"], class_weight=weights)
    assert {split.feature: split.gain for split in ranking.features} == pytest.approx(expected)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_splits_are_the_oracles_and_counts_stay_true(criterion, route):
    frame = random_table(1, 260, criterion).dropna(subset="y").reset_index(drop=True)
    weighted = frame.assign(w=1 / frame.groupby("y")["y"].transform("size"))
    oracle = Oracle(weighted, criterion, "auto", weight="w")
    options = {"criterion": criterion, "class_weight": "balanced"}
    ranking = splitcli.rank(frame, "y", **options)
    assert ranking.to_dict()["counts"] == frame["y"].value_counts().to_dict()
    for split in ranking.features:
        best = oracle.best(split.feature, oracle.rows)
        assert split.gain == pytest.approx(best.gain, rel=1e-8)
        assert split.impurity == pytest.approx(ranking.node.impurity - split.gain)
        assert [sum(b.group.counts) for b in split.branches] == list(map(len, best.branches))
    shuffled = frame.sample(frac=1, random_state=1)
    assert_close(*(splitcli.grow(one, "y", **options).to_dict() for one in (frame, shuffled)))


def test_a_leaf_predicts_by_the_weights_and_shows_its_true_rate():
    frame = frauds()
    tree = splitcli.grow(frame, "y", class_weight="balanced", max_depth=1, test=frame)
    tree.save("tree.json")
    said = splitcli.predict("tree.json", frame, proba=True)
    flagged = said["prediction"] == "yes"
    rate = (frame["y"][flagged] == "yes").mean()
    assert 0.1 < rate < 0.3 and tree.to_frame()["rate"][0] == pytest.approx(rate)
    assert tree.fit == pytest.approx((said["prediction"] == frame["y"]).mean())
    assert tree.test.trivial["accuracy"] == tree.trivial_fit == (frame["y"] == "no").mean()
    assert splitcli.load_tree("tree.json").problem == tree.problem


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-t", "y", "--class-weight", "yse=2"], '"yes"'),
        (["-t", "y", "--class-weight", "yes=0"], "yes=5"),
        (["-t", "y", "--class-weight", "5"], "yes=5"),
        (["-t", "y", "--class-weight", "no=1e8", "--class-weight", "yes=1e-4"], "closer"),
        (["-t", "x", "--class-weight", "balanced"], "--task"),
    ],
)
def test_what_cannot_be_weighed_is_refused(options, words):
    assert refused(cli("rank", saved(frauds(50)), *options), words)


def test_a_heavy_class_of_a_few_rows_is_named():
    notes = [
        splitcli.rank(frauds(rows), "y", class_weight="balanced").notes for rows in (100, 2000)
    ]
    assert '"yes"' in notes[0][0] and notes[1] == ()
