"""AUC and log loss, against their definitions on single rows."""

import numpy as np
import pandas as pd
import pytest

import splitcli


def table(seed, classes, rows=300):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 8, rows)
    y = np.where(rng.random(rows) < x / 7, x % classes, rng.integers(0, classes, rows))
    return pd.DataFrame({"x": x, "w": rng.integers(1, 4, rows) / 3, "y": y})


def pairwise_auc(positive, score, weight):
    wins = (np.sign((score[positive][:, None] - score[~positive]).round(12)) + 1) / 2
    return np.average(wins, weights=np.outer(weight[positive], weight[~positive]))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("weight", [None, "w"])
def test_auc_and_log_loss_follow_from_each_row_s_probabilities(classes, weight):
    old, new = table(0, classes), table(1, classes + (classes > 2))
    tree = splitcli.grow(old, "y", weight=weight, include="x", max_depth=4, test=new)
    weights, y = new["w"].to_numpy() ** bool(weight), new["y"].to_numpy()
    root = splitcli.grow(old, "y", weight=weight, max_depth=0)
    for model, found in [(tree, tree.test.measures), (root, tree.test.trivial)]:
        proba = splitcli.predict(model, new, proba=True).to_numpy()[:, 1:]
        proba = np.pad(proba, [(0, 0), (0, 1)])  # for a class that only the test has
        areas = [pairwise_auc(y == label, proba[:, label], weights) for label in set(y)]
        losses = -np.log(proba[np.arange(len(y)), y].clip(2**-52, 1 - 2**-52))
        assert found["auc"] == pytest.approx(np.mean(areas))
        assert found["log_loss"] == pytest.approx(np.average(losses, weights=weights))
    assert tree.to_dict()["training"]["auc"] == pytest.approx(tree.tested(old).test.measures["auc"])


def test_auc_is_undefined_on_one_class():
    frame = table(0, 2)
    tree = splitcli.grow(frame, "y", max_depth=2, test=frame[frame["y"] == 1])
    assert tree.test.measures["auc"] is None and "AUC undefined" in str(tree)
