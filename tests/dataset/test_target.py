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
