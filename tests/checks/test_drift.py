import numpy as np
import pandas as pd
import pytest
from conftest import CUSTOMERS, LATER, saved
from findings import named
from running import cli
from tables import days_on

import splitcli


def test_counters_and_dates_may_move_on_but_not_change_unit(clean):
    serial = np.arange(len(clean))
    frame = clean.assign(row=serial, day=days_on(serial // 3), epoch=1.7e9 + serial * 999.5)
    old, new = frame[:750], frame[750:].assign(extra=1)
    baseline = splitcli.baseline(old, "churned")
    report = splitcli.check(new, baseline=baseline)
    assert report.passed and "extra" in report.remarks[0] and splitcli.drift(old, new).passed
    stretched = new.assign(row=new["row"] * 100)
    assert named(splitcli.check(stretched, baseline=baseline)) == {("shift", "row")}
    assert named(splitcli.drift(old, stretched).report) == {("drift", "row")}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (lambda n: (n % 1500).astype(str), lambda n: np.where(n % 5 < 2, "UNKNOWN", n % 1500)),
        (lambda n: n.astype(str), lambda n: "X"),
        (lambda n: (n % 5 == 0) * n * 0.01, lambda n: (n % 5 == 0) * n * 1.0),
        (lambda n: n % 2 + 1, lambda n: n % 2 * 2),
        (lambda n: 1, lambda n: 0),
        (lambda n: days_on(n // 9), lambda n: np.datetime64("1970-01-01")),
    ],
)
def test_both_gates_see_a_collapse_or_a_change_in_a_tail(old, new):
    n = np.arange(3000)
    frame = pd.DataFrame({"noise": n * 37 % 101, "y": np.random.default_rng(0).random(3000) < 0.5})
    before, now = frame.assign(v=old(n)), frame.assign(v=new(n))
    for report in (
        splitcli.check(now, baseline=splitcli.baseline(before, "y")),
        splitcli.drift(before, now).report,
    ):
        assert [finding.feature for finding in report.findings] == ["v"]


def test_keys_that_repeat_and_dates_as_numbers_may_move_on():
    n = np.arange(3000)
    days = pd.Series(days_on(n // 30)).dt.strftime("%Y%m%d").astype(int)
    frame = pd.DataFrame(
        {
            "order": n // 3,
            "code": [f"O{i // 3}" for i in n],
            "retried": n - (n % 50 == 1),
            "day": days,
        }
    )
    frame["y"] = np.random.default_rng(0).random(3000) < 0.5
    assert splitcli.check(frame[1500:], baseline=splitcli.baseline(frame[:1500], "y")).passed
    assert splitcli.drift(frame[:1500], frame[1500:]).passed


def test_a_later_file_keeps_the_order_of_day_and_month():
    old, new = (
        "when,y\n" + "".join(f"02/{d:02}/2024,{d % 2}\n" for d in range(1, n)) for n in (29, 12)
    )
    cli("baseline", saved(old, "old.csv"), "-t", "y", "-o", "baseline.json")
    assert cli("check", saved(new), "--baseline", "baseline.json").status == 0
    assert cli("drift", "old.csv", "table.csv", "--check").status == 0


def test_drift_states_each_difference_as_a_rule():
    arguments = ("drift", CUSTOMERS, LATER, "--exclude", "exit_survey", "-f", "json")
    outcome = cli(*arguments)
    fee, age = outcome.json["features"][:2]
    assert (fee["feature"], fee["old"], fee["new"], age["rule"]) == (
        "monthly_fee",
        0,
        1000,
        "age is missing",
    )
    assert [finding["feature"] for finding in outcome.json["findings"]] == ["monthly_fee", "age"]
    assert (outcome.status, cli(*arguments, "--check").status) == (0, 1)
    assert cli("drift", CUSTOMERS, CUSTOMERS, "--check").status == 0
