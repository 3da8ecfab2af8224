import numpy as np
import pandas as pd
import pytest
from findings import named

import splitcli


def test_assertions(clean):
    held = {
        "expect_share": 0.05,
        "expect_top": "contract",
        "require": "age,region",
        "max_missing": 0.2,
    }
    broken = {
        "expect_share": 0.6,
        "expect_top": "age",
        "require": ["age", "plan"],
        "max_missing": 0.01,
    }
    assert splitcli.check(clean, "churned", **held).passed
    assert named(splitcli.check(clean, "churned", **broken)) == {
        ("expect-share", "contract"),
        ("expect-top", "age"),
        ("require", "plan"),
        ("max-missing", "age"),
    }


@pytest.mark.parametrize("criterion", ["gini", "gain-ratio"])
def test_noise_of_many_levels_is_not_the_signal_expected(criterion):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"x": rng.integers(0, 200, 1000).astype(str), "y": rng.random(1000) < 0.5})
    assert not splitcli.check(frame, "y", criterion=criterion, expect_share=0.05).passed
