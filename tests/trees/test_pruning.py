import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES, assert_close
from tables import random_table

import splitcli


@pytest.mark.parametrize("alpha", [0.001, 0.004, 0.02, 1])
def test_ccp_alpha_gives_the_subtree_of_least_cost(alpha):
    frame = random_table(1, 300, "gini")
    full = splitcli.grow(frame, "y", max_depth=400)

    def cost(node):
        return node.group.impurity * node.group.weight / full.root.group.weight + alpha

    def least(node):
        return min(cost(node), sum(least(full.nodes[c]) for c in node.children) or 9)

    pruned = splitcli.grow(frame, "y", ccp_alpha=alpha)
    assert sum(map(cost, pruned.leaves)) == pytest.approx(least(full.root))


def test_cross_validation_finds_the_true_size_in_any_row_order():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((600, 4)).round(2), columns=list("abcd"))
    frame["y"] = ((frame["a"] > 0.5) & (frame["b"] > 0.3)) ^ (rng.random(600) < 0.08)
    tree = splitcli.grow(frame, "y", prune="cv")
    assert (len(tree.leaves), set(tree.kinds)) == (3, {"a", "b"})
    assert tree.pruning.chosen.score == pytest.approx(0.91, abs=0.03)
    shuffled = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert_close(tree.to_dict(), splitcli.grow(shuffled, "y", prune="cv").to_dict())
    assert len(splitcli.grow(frame.assign(y=rng.random(600)), "y", prune="cv").leaves) == 1


def test_a_shrunk_leaf_prints_what_it_predicts():
    frame = splitcli.read_table(SAMPLES / "houses.csv")
    tree = splitcli.grow(frame, "price", prune="cv")
    assert tree.pruning.shrinkage > 0
    assert set(tree.predict(frame)) == set(tree.to_frame()["prediction"])
    assert tree.tested(frame).test.measures["r2"] == pytest.approx(tree.fit)


def test_cross_validation_keeps_a_split_that_changes_only_a_rate():
    churned = np.concatenate([np.arange(1000) < count for count in (10, 190)])
    frame = pd.DataFrame({"plan": np.repeat(["a", "b"], 1000), "y": churned})
    tree = splitcli.grow(frame.assign(noise=np.random.default_rng(0).random(2000)), "y", prune="cv")
    assert [leaf.group.counts[1] for leaf in tree.leaves] == [10, 190]
    assert tree.pruning.chosen.brier == pytest.approx(0.0099 + 0.1539, abs=0.001)
    assert tree.pruning.chosen.score == pytest.approx(0.9)


@pytest.mark.parametrize("seed", range(3))
def test_cross_validation_keeps_a_modest_effect_on_a_rare_class_among_noise(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(2000, 5))).assign(flag=np.repeat([0, 1], 1000))
    frame["y"] = np.concatenate([np.arange(1000) < count for count in (30, 75)])
    assert list(splitcli.grow(frame, "y", prune="cv").kinds) == ["flag"]
