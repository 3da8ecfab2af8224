import math

import numpy as np
import pandas as pd
import pytest

import splitcli
from splitcli.table.rules import threshold_between


@pytest.mark.parametrize(
    ("lower", "upper", "threshold"),
    [
        (1.9, 3.0, 2.45),
        (0.1, 0.2, 0.15),
        (1, 2, 1.5),
        (float(np.float32(0.2)), float(np.float32(0.3)), 0.25),
        (2**62, 2**62 + 1, 2**62),
        (1.0000000000000002, 1.0000000000000004, 1.0000000000000002),
        (5.0, math.inf, 5.0),
        (-math.inf, 3.0, 2.9999999999999996),
        (-math.inf, math.inf, 0.0),
        (1e308, 1.6e308, 1.3e308),
        (np.datetime64("2024-01-01"), np.datetime64("2024-01-06"), np.datetime64("2024-01-03")),
    ],
)
def test_thresholds_are_midpoints_without_noise(lower, upper, threshold):
    assert threshold_between(lower, upper) == threshold


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"])
def test_sql_selects_booleans_and_days_however_they_are_stored(spelling, database):
    days = pd.date_range("2024-01-01", periods=4)
    frame = pd.DataFrame({"flag": [True, True, True, False], "day": days, "y": list("aaab")})
    frame.assign(day=days.strftime(spelling)).to_sql("t", database)
    for split in splitcli.rank(frame, "y").features:
        for branch in split.branches:
            found = database.execute(f"SELECT count(*) FROM t WHERE {branch.rule.sql()}")
            assert found.fetchone() == (branch.group.rows,)
