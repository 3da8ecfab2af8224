import numpy as np
import pandas as pd
import pytest
from conftest import saved
from findings import named
from running import cli, refused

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


@pytest.mark.parametrize("baseline", [[], ["--baseline", "b.json"]])
@pytest.mark.parametrize(
    ("options", "failed"),
    [
        (["--max-missing", 0.2], []),
        (["--max-missing", 0], ["max-missing"]),
        (["--max-missing", 0, "--include", "region"], []),
        (["--require", "age"], []),
        (["--require", "plan"], ["require"]),
        (["--test", "table.csv"], ["overlap"]),
    ],
)
def test_checks_that_need_no_target(clean, baseline, options, failed):
    cli("baseline", saved(clean), "-o", "b.json")
    done = cli("check", "table.csv", "-f", "json", *baseline, *options)
    assert [one["check"] for one in done.json["findings"]] == failed
    assert done.status == len(failed) and "leak" not in done.json["checks"]
    assert "Leaks were not checked: they need a --target." in done.json["notes"]


def test_the_others_still_need_one_and_all_need_rows(clean):
    for options in ([], ["--require", "age", "--expect-share", 0.1]):
        assert refused(cli("check", saved(clean), *options), "no target")
    assert refused(cli("check", saved(clean[:5]), "--max-missing", 1), "a verdict needs 10")
    with pytest.raises(splitcli.SplitError, match="no target"):
        splitcli.check(clean)
