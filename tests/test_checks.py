import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, SAMPLES, SHARED, TENNIS, needs_shared, saved
from running import COMMAND, cli, refused

import splitcli

CUSTOMERS, LATER = SAMPLES / "customers.csv", SAMPLES / "customers_later.csv"


@pytest.fixture
def clean():
    return splitcli.read_table(CUSTOMERS).drop(columns="exit_survey")


def named(report):
    return {(finding.check, finding.feature) for finding in report.findings}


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
@pytest.mark.parametrize("as_text", [False, True])
def test_the_leak_score_is_the_leave_one_out_share(classes, as_text, route):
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


def test_an_allowed_column_passes_and_stays_visible():
    outcome = cli("check", CUSTOMERS, "-t", "churned", "--allow", "exit_survey")
    assert outcome.status == 0 and "ALLOW leak  exit_survey" in outcome.out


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


SWAP = {"yes": "no", "no": "yes"}
CHANGES = {
    ("column-gone", "age"): lambda f: f.drop(columns="age"),
    ("column-gone", "churned"): lambda f: f.drop(columns="churned"),
    ("kind-changed", "months"): lambda f: f.assign(months="m" + f["months"].astype(str)),
    ("new-missing", "region"): lambda f: f.assign(region=f["region"].mask(f.index % 3 == 0)),
    ("new-missing", "age"): lambda f: f.assign(age=None),
    ("unseen-levels", "contract"): lambda f: f.assign(
        contract=f["contract"].astype(str).str.upper()
    ),
    ("shift", "monthly_fee"): lambda f: f.assign(monthly_fee=f["monthly_fee"] * 100),
    ("target-shift", "churned"): lambda f: f.assign(churned="no"),
    ("rule-weakened", "contract"): lambda f: f.assign(contract=f["contract"].to_numpy()[::-1]),
    ("rule-reversed", "churned"): lambda f: f.assign(churned=f["churned"].map(SWAP)),
}


@pytest.mark.parametrize("expected", CHANGES, ids="-".join)
def test_a_baseline_catches_each_kind_of_change(expected, clean):
    baseline = splitcli.baseline(clean[:750], "churned")
    assert expected in named(splitcli.check(CHANGES[expected](clean[750:]), baseline=baseline))


def test_counters_and_dates_may_move_on_but_not_change_unit(clean):
    serial = np.arange(len(clean))
    frame = clean.assign(
        row=serial, day=np.datetime64("2020-01-01") + serial // 3, epoch=1.7e9 + serial * 999.5
    )
    old, new = frame[:750], frame[750:].assign(extra=1)
    baseline = splitcli.baseline(old, "churned")
    report = splitcli.check(new, baseline=baseline)
    assert report.passed and "extra" in report.remarks[0] and splitcli.drift(old, new).passed
    stretched = new.assign(row=new["row"] * 100)
    assert named(splitcli.check(stretched, baseline=baseline)) == {("shift", "row")}
    assert named(splitcli.drift(old, stretched).report) == {("drift", "row")}


@pytest.mark.parametrize("target", ["churned", "monthly_fee"])
def test_a_baseline_is_the_same_bytes_in_any_order_and_names_no_one(target, clean, route):
    frame = clean.assign(job=["astronaut"] * 3 + [f"job {n % 7}" for n in range(len(clean) - 3)])
    text = splitcli.baseline(frame, target).text()
    assert (
        text == splitcli.baseline(frame.sample(frac=1, random_state=3).iloc[:, ::-1], target).text()
    )
    assert "astronaut" not in text and not any(one in text for one in frame["customer_id"])
    assert splitcli.load_baseline(saved(text, "baseline.json")).text() == text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (lambda n: (n % 1500).astype(str), lambda n: np.where(n % 5 < 2, "UNKNOWN", n % 1500)),
        (lambda n: n.astype(str), lambda n: "X"),
        (lambda n: (n % 5 == 0) * n * 0.01, lambda n: (n % 5 == 0) * n * 1.0),
        (lambda n: n % 2 + 1, lambda n: n % 2 * 2),
        (lambda n: 1, lambda n: 0),
        (lambda n: np.datetime64("2024-01-01") + n // 9, lambda n: np.datetime64("1970-01-01")),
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
    days = pd.Series(np.datetime64("2024-01-01") + n // 30).dt.strftime("%Y%m%d").astype(int)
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


def test_copies_of_a_row_do_not_make_it_a_crowd(clean):
    text = splitcli.baseline(pd.concat([clean[:30]] * 10), "churned").text()
    assert not any(one in text for one in clean["customer_id"][:30])


def test_a_later_file_keeps_the_order_of_day_and_month():
    old, new = (
        "when,y\n" + "".join(f"02/{d:02}/2024,{d % 2}\n" for d in range(1, n)) for n in (29, 12)
    )
    cli("baseline", saved(old, "old.csv"), "-t", "y", "-o", "baseline.json")
    assert cli("check", saved(new), "--baseline", "baseline.json").status == 0
    assert cli("drift", "old.csv", "table.csv", "--check").status == 0


def test_a_baseline_saved_in_format_1_still_opens():
    baseline, table = ROOT / "tests/stored/baseline-1.json", ROOT / "tests/stored/table.csv"
    assert splitcli.load_baseline(baseline).to_dict() == json.loads(baseline.read_text("utf-8"))
    assert cli("check", table, "--baseline", baseline).status == 0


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


def test_a_report_goes_to_its_file_and_a_summary_is_still_printed():
    outcome = cli("check", CUSTOMERS, "-t", "churned", "-f", "junit", "-o", "report.xml")
    report = ElementTree.parse("report.xml").getroot()
    assert (outcome.status, report.get("failures")) == (1, "1") and "FAIL: 1 finding" in outcome.out
    assert "--allow exit_survey" in report.find(".//failure").text


def test_a_gate_never_passes_by_accident(monkeypatch):
    assert refused(cli("check", saved("x,y\n" + "1,a\n2,b\n" * 4), "-t", "y"), "8 usable rows")
    assert refused(cli("check", TENNIS, "--baseline", saved("{", "baseline.json")), "damaged")
    assert refused(cli("check", TENNIS, "-t", "play", "--allow", "wnd"), '"wind"')
    monkeypatch.setattr(
        "splitcli.checks.leakage.leave_one_out.LeaveOneOut.score", lambda *_: float("nan")
    )
    assert refused(cli("check", TENNIS, "-t", "play"), "could not score")
    monkeypatch.setattr("splitcli.checks.leakage.leave_one_out.LeaveOneOut.score", lambda *_: 1 / 0)
    assert cli("check", TENNIS, "-t", "play").status == 2


@pytest.mark.parametrize(("command", "status"), [("check", 1), ("rank", 0)])
def test_a_closed_pipe_changes_no_verdict(command, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, command, CUSTOMERS, "-t", "churned"], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


def test_the_nearest_settings_apply_and_flags_win(monkeypatch):
    saved(
        '[tool.splitcli]\ntarget = "churned"\n'
        '[tool.splitcli.check]\nbaseline = "b.json"\nmax-missing = 0.01\n',
        "pyproject.toml",
    )
    assert cli("baseline", LATER, "-o", "b.json").status == 0
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    saved("[tool.other]\n", "pyproject.toml")
    assert (cli("check", LATER).status, cli("check", LATER, "--max-missing", 0.9).status) == (1, 0)
    saved('target = "play"\nexclude = ["outlook"]\nraw = true\n', "splitcli.toml")
    assert cli("rank", TENNIS, "-f", "json").json["features"][0]["feature"] == "humidity"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('targt = "play"', ['"target"']),
        ("[chek]", ['"check"']),
        ("[tree]\nallow = []", ["allow", "[tree]"]),
        ('target = "play"\nraw = "yes"', ["true or false"]),
        ('target = "play"\nexclude = ["x"]', ['no column "x"']),
        ("target =", ["not valid TOML"]),
    ],
)
def test_bad_settings_are_refused(settings, words):
    assert refused(cli("rank", TENNIS, "--config", saved(settings, "my.toml")), *words)
