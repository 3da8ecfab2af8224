import json

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, saved
from findings import named
from running import cli

import splitcli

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
    ("unseen-levels", "churned"): lambda f: f.assign(churned="no"),
    ("target-shift", "churned"): lambda f: f.assign(
        churned=f["churned"].mask(f.index % 3 == 0, "yes")
    ),
    ("rule-weakened", "contract"): lambda f: f.assign(contract=f["contract"].to_numpy()[::-1]),
    ("rule-reversed", "churned"): lambda f: f.assign(churned=f["churned"].map(SWAP)),
}


@pytest.mark.parametrize("expected", CHANGES, ids="-".join)
def test_a_baseline_catches_each_kind_of_change(expected, clean):
    baseline = splitcli.baseline(clean[:750], "churned")
    assert expected in named(splitcli.check(CHANGES[expected](clean[750:]), baseline=baseline))


@pytest.mark.parametrize("target", ["churned", "monthly_fee"])
def test_a_baseline_is_the_same_bytes_in_any_order_and_names_no_one(target, clean, route):
    frame = clean.assign(job=["astronaut"] * 3 + [f"job {n % 7}" for n in range(len(clean) - 3)])
    frame["spend"] = np.random.default_rng(0).exponential(size=len(frame))
    text = splitcli.baseline(frame, target).text()
    assert (
        text == splitcli.baseline(frame.sample(frac=1, random_state=3).iloc[:, ::-1], target).text()
    )
    assert "astronaut" not in text and not any(one in text for one in frame["customer_id"])
    assert splitcli.load_baseline(saved(text, "baseline.json")).text() == text


def test_copies_of_a_row_do_not_make_it_a_group(clean):
    text = splitcli.baseline(pd.concat([clean[:30]] * 10), "churned").text()
    assert not any(one in text for one in clean["customer_id"][:30])


def test_a_baseline_saved_in_format_1_still_opens():
    baseline, table = ROOT / "tests/stored/baseline-1.json", ROOT / "tests/stored/table.csv"
    stored, opened = json.loads(baseline.read_text("utf-8")), splitcli.load_baseline(baseline)
    assert opened.to_dict().items() >= (stored | {"format_version": 2}).items()
    assert splitcli.load_baseline(saved(opened.text(), "again.json")) == opened
    outcome = cli("check", table, "--baseline", baseline, "-f", "json")
    assert outcome.status == 0 and "new one for out-of-range" in outcome.json["notes"][0]
    frame = splitcli.read_table(table)
    changed = frame.assign(area=frame["area"] * 100, rooms=frame["rooms"].mask(frame.index < 30))
    assert named(splitcli.check(changed, baseline=opened)) == {
        ("shift", "area"),
        ("new-missing", "rooms"),
    }
    assert named(splitcli.check(frame[:12], baseline=opened)) >= {("row-count", None)}


def test_a_baseline_saved_in_format_2_still_opens():
    baseline, table = ROOT / "tests/stored/baseline-2.json", ROOT / "tests/stored/table.csv"
    assert splitcli.load_baseline(baseline).to_dict() == json.loads(baseline.read_text("utf-8"))
    assert cli("check", table, "--baseline", baseline).status == 0


@pytest.mark.parametrize("criterion", ["entropy", "gain-ratio"])
def test_a_baseline_stores_the_share_that_rank_reports(criterion):
    frame = pd.DataFrame({"x": ["rare"] * 20 + ["usual"] * 180, "y": list("a" * 20 + "abbb" * 45)})
    (ranked,) = splitcli.rank(frame, "y", criterion=criterion).features
    (stored,) = splitcli.baseline(frame, "y", criterion=criterion).to_dict()["columns"]
    assert stored["share"] == round(ranked.share, 4) == 0.1974
