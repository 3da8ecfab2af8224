import numpy as np
import pandas as pd
import pytest
from conftest import saved
from running import cli, refused
from sklearn.metrics import d2_tweedie_score
from tables import scikit_learn_gains

import splitcli


def claims(seed, rows=3000):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": rng.integers(18, 80, rows), "power": rng.normal(size=rows)})
    frame = frame.astype("float32").assign(years=rng.uniform(0.1, 2, rows))
    rate = 0.1 + 0.4 * (frame["age"] < 30)
    return frame.assign(y=rng.poisson(rate * frame["years"]) / frame["years"])


def test_gains_are_scikit_learns():
    frame = claims(0)
    ranking = splitcli.rank(frame, "y", criterion="poisson", weight="years")
    expected = scikit_learn_gains(frame, ["age", "power"], frame["years"], criterion="poisson")
    assert {split.feature: split.gain for split in ranking.features} == pytest.approx(expected)


def test_a_tree_is_pruned_and_measured_by_deviance():
    old, new = claims(0), claims(1)
    tree = splitcli.grow(old, "y", criterion="poisson", weight="years", prune="cv", test=new)
    assert [rule.split()[0] for rule in tree.rules().values()] == ["age", "age"]
    for frame, found in ((old, tree.fit), (new, tree.test.measures["d2"])):
        rates = frame["y"], tree.predict(frame)
        assert found == pytest.approx(
            d2_tweedie_score(*rates, sample_weight=frame["years"], power=1)
        )
    tree.save("tree.json")
    assert splitcli.load_tree("tree.json").to_dict()["training"] == {"d2": tree.fit}


def test_no_branch_is_all_zeros():
    frame = pd.DataFrame({"x": range(6), "kind": list("aabbcc"), "y": [0, 0, 1, 3, 4, 4]})
    for split in splitcli.rank(frame, "y", criterion="poisson").features:
        assert len(split.branches) == 2 and all(branch.group.mean for branch in split.branches)
    cuts = splitcli.explain(frame, "y", "x", criterion="poisson", all=True).thresholds
    assert [cut.branches[0].rule.at_most for cut in cuts] == [2.5, 3.5, 4.5]


def test_many_levels_of_noise_score_little_on_rare_counts():
    frame = claims(2, 20_000).drop(columns="years")
    frame["noise"] = np.random.default_rng(0).integers(0, 2000, len(frame)).astype(str)
    assert splitcli.grow(frame, "y", criterion="poisson", max_depth=1).root.feature == "age"


def test_counts_beside_an_exposure_get_a_note():
    frame = claims(0, 100)
    counts = frame.assign(y=(frame["y"] * frame["years"]).round().astype(int))
    notes = [
        splitcli.rank(f, "y", criterion="poisson", weight="years").notes for f in (frame, counts)
    ]
    assert notes[0] == () and "divide it" in notes[1][0]


def test_a_negative_count_is_refused():
    table = saved("x,y\n1,0\n2,-1\n3,5\n")
    assert refused(cli("rank", table, "-t", "y", "-c", "poisson"), '"y" holds -1', "variance")
