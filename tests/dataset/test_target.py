import numpy as np
import pandas as pd
import pytest
from conftest import saved
from running import cli, refused

import splitcli


def test_too_many_classes_are_refused():
    saved(pd.DataFrame({"x": range(1001), "y": [f"c{n}" for n in range(1001)]}))
    assert refused(cli("rank", "table.csv", "-t", "y"), "1,000 classes")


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


def test_a_blank_weight_is_refused():
    outcome = cli("rank", saved("x,w,y\n1,,a\n2,1,b\n3,1,a\n"), "-t", "y", "--weight", "w")
    assert refused(outcome, "1 missing cell")


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        ([1e300] * 3, r"holds 1e\+300. Rescale"),
        ([1e-300] * 3, "holds 1e-300. Rescale"),
        ([1, 1, float("inf")], "holds inf. Give every row a finite"),
        ([1, 1, 1e15], r'"w" adds up to 1e\+15.*under 260 to 0'),
        ([1, 0, 1], 'always "a" outside the 1 row of weight 0'),
    ],
)
def test_a_refusal_names_what_is_wrong_with_the_weights(weights, words):
    frame = pd.DataFrame({"x": [1, 2, 3], "w": weights, "y": list("aba")})
    with pytest.raises(splitcli.SplitError, match=words):
        splitcli.rank(frame, "y", weight="w")


@pytest.mark.parametrize("dtype", ["float64", "float32", "int32"])
def test_weights_too_light_for_their_total_are_refused_with_a_remedy_that_works(dtype):
    weights = pd.Series([1, 2, 3] + [10**9] * 10_000, dtype=dtype)
    frame = pd.DataFrame({"x": weights.index % 3, "w": weights, "y": weights.index % 2})
    words = r'"w" adds up to 1e\+13.*weight of 2 rows.*under 2.6 to 0'
    with pytest.raises(splitcli.SplitError, match=words):
        splitcli.rank(frame, "y", weight="w")
    mended = frame.assign(w=weights.where(weights >= 2.6, 0))
    assert splitcli.rank(mended, "y", weight="w").node.rows == 10_001
    unlabelled = frame.assign(y=frame["y"].where(frame.index > 1))
    assert splitcli.rank(unlabelled, "y", weight="w").node.rows == 10_001


def test_weights_that_spread_down_to_zero_are_accepted():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.integers(0, 2, 20_000), "w": rng.lognormal(0, 4, 20_000)})
    frame["y"] = frame["x"] ^ (rng.random(20_000) < 0.1)
    assert frame["w"].sum() > 4e12 * frame["w"].min()
    counts = frame.pivot_table("w", "x", "y", "sum").to_numpy()
    gain = 2 * np.linalg.det(counts) ** 2 / counts.sum(axis=1).prod() / counts.sum() ** 2
    assert splitcli.rank(frame, "y", weight="w").features[0].gain == pytest.approx(gain, rel=1e-9)
