import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import splitcli
from splitcli.table.rules import Rule, threshold_between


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
        (0.1234561, 0.1298765, 0.127),
        (0.25, 0.2612345, 0.26),
        (0.25, 0.2512345, 0.25),
        (-0.1234567, 3.0, 0),
        (1_000_001, 2_000_000, 1_500_000),
        (123_456, 123_457, 123_456),
        (float(np.float32(0.2987654)), float(np.float32(0.3)), 0.299),
        (1e308, 1.6e308, 1.3e308),
        (np.datetime64("2024-01-01"), np.datetime64("2024-01-06"), np.datetime64("2024-01-03")),
    ],
)
def test_thresholds_are_midpoints_without_noise(lower, upper, threshold):
    assert threshold_between(lower, upper) == threshold


def test_a_long_threshold_is_the_shortest_number_in_its_gap():
    rng = np.random.default_rng(0)
    numbers = np.arange(1, 100_000)
    digits = np.array([len(str(number).rstrip("0")) for number in numbers])
    for _ in range(200):
        lower = rng.uniform(1, 90_000)
        upper = lower + 10 ** rng.uniform(0, 3.9)
        inside = (lower <= numbers) & (numbers < upper)
        shortest = numbers[inside & (digits == digits[inside].min())]
        nearest = shortest[abs(shortest - (lower + upper) / 2).argmin()]
        assert threshold_between(lower, upper) == nearest


def test_a_flag_is_written_as_0_or_1_and_reads_back():
    frame = pd.DataFrame({"x": [0, 1, 1, None, 0, 0], "z": range(6), "y": list("aababa")})
    one, zero = Rule("x", above=0.5, flag=True), Rule("x", at_most=0.5, missing=True, flag=True)
    assert (one.text(), one.sql(), zero.text()) == ("x = 1", '"x" > 0.5', "x = 0 or missing")
    assert (zero & Rule("x")).text() == (zero & replace(zero, missing=False)).text() == "x = 0"
    assert [splitcli.rank(frame, "y", where=r.text()).node.rows for r in (one, zero)] == [2, 4]


def test_a_shortened_list_has_the_commonest_levels_and_never_one_more():
    rule = Rule("x", levels=tuple("abcde"), commonest=tuple("ecabd"))
    assert rule.text() == "x in {a, b, c, d, e}" and rule.text(2) == "x in {e, c, ... 3 more}"
    assert rule.text(4) == "x in {e, c, a, b, d}"
    assert (rule & Rule("x", levels=("c",), others=True)).text(9) == "x in {e, a, b, d}"


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"])
def test_sql_selects_booleans_and_days_however_they_are_stored(spelling, database):
    days = pd.date_range("2024-01-01", periods=4)
    frame = pd.DataFrame({"flag": [True, True, True, False], "day": days, "y": list("aaab")})
    frame.assign(day=days.strftime(spelling)).to_sql("t", database)
    for split in splitcli.rank(frame, "y").features:
        for branch in split.branches:
            found = database.execute(f"SELECT count(*) FROM t WHERE {branch.rule.sql()}")
            assert found.fetchone() == (branch.group.rows,)
