import numpy as np
import pandas as pd
import pytest
from conftest import SHARED, needs_shared
from findings import named
from running import cli

import splitcli


def leave_one_out(x, y, reach):
    """Row by row, from the definition."""
    values, error = sorted(set(x.dropna())), 0
    for row in range(len(x)):
        others = x.isna() if pd.isna(x[row]) else x == x[row]
        if x.dtype == float and not pd.isna(x[row]) and others.sum() <= reach:
            at = values.index(x[row])
            others = x.isin(values[max(at - reach, 0) : at + reach + 1])
        others = others & (x.index != row)
        error += ((y[row] - (y[others] if others.any() else y).mean(axis=0)) ** 2).sum()
    return 1 - error / ((y - y.mean(axis=0)) ** 2).sum()


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize(
    ("as_text", "route"),
    [
        (False, "sort"),
        (False, "histogram"),
        (False, "subdivided"),
        (True, "sort"),
        (True, "histogram"),
    ],
    indirect=["route"],
)
def test_the_leak_score_is_the_leave_one_out_share(classes, as_text, route, monkeypatch):
    if route == "histogram":
        monkeypatch.setattr("splitcli.checks.leakage.leave_one_out._CHUNK", 5)
    rng = np.random.default_rng(classes)
    y = rng.integers(0, classes, 150) if classes else rng.normal(size=150)
    x = (
        pd.Series(y + rng.normal(size=150) * 0.2)
        .round(1 if as_text else 2)
        .mask(rng.random(150) < 0.03)
    )
    x = x.astype("str") if as_text else x
    frame = pd.DataFrame({"x": x, "other": rng.random(150), "y": y})
    (found,) = splitcli.check(frame, "y", max_leak=0.3).findings
    points = np.eye(classes)[y] if classes else y[:, None]
    assert found.value == pytest.approx(max(leave_one_out(x, points, reach) for reach in (1, 6)))


def test_each_kind_of_leak_is_named_and_decoys_are_not(clean):
    rng, churned = np.random.default_rng(0), (clean["churned"] == "yes").to_numpy()
    chance = rng.random(len(clean))
    leaks = {
        "flipped": np.where(churned ^ (chance < 0.05), "p", "q"),
        "banded": churned + chance + 2 * rng.integers(0, 4, len(clean)),
        "blank": np.where(churned, np.nan, chance),
        "sparse": np.where(churned & (chance < 0.1), "z", None),
    }
    decoys = {
        "many": rng.integers(0, 200, len(clean)).astype(str),
        "rare": np.where(chance < 0.03, chance, np.nan),
    }
    frame = clean.assign(**leaks, **decoys, constant=1, empty=None)
    for table in (
        frame,
        pd.concat([frame, frame]),
        pd.concat([frame, frame[:1400]]).sample(frac=1, random_state=0),
    ):
        report = splitcli.check(table, "churned")
        assert named(report) == {("leak", name) for name in leaks} and not report
        assert report.remarks == ('Constant: "constant".', 'Empty: "empty".')


def test_a_copy_is_a_leak_even_where_every_row_repeats():
    frame = pd.DataFrame({"code": [1, 2, 3] * 50, "y": list("abc") * 50})
    assert named(splitcli.check(frame, "y")) == {("leak", "code")}


@needs_shared
@pytest.mark.parametrize(
    ("table", "target", "leaks"),
    [
        ("titanic3", "survived", ["boat", "body"]),
        ("bike_day", "cnt", ["registered"]),
        ("titanic", "Survived", []),
        ("telco_churn", "Churn", []),
    ],
)
def test_known_leaks_in_public_tables(table, target, leaks):
    outcome = cli("check", SHARED / f"tables/{table}.csv", "-t", target, "-f", "json")
    assert (outcome.status, [f["feature"] for f in outcome.json["findings"]]) == (
        bool(leaks),
        leaks,
    )
