import numpy as np
import pandas as pd
import pytest

import splitcli


def test_forty_levels_and_three_classes_get_the_best_grouping():
    frame = pd.DataFrame(
        {"x": [f"L{i}" for i in range(40)] * 5, "y": [i % 3 for i in range(40)] * 5}
    )
    (split,) = splitcli.rank(frame, "y").features
    assert (split.gain, split.exact) == (pytest.approx(0.34125), False)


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
