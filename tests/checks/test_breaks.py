"""What fails against a baseline, what may move, and what history allows."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
from conftest import saved
from findings import named
from running import cli, refused
from tables import days_on

import splitcli
from splitcli.checks.significance import excess_variation

ROWS = 5000


def month(number, rows=ROWS):
    rng = np.random.default_rng(number)
    serial = number * rows + np.arange(rows)
    return pd.DataFrame(
        {
            "month": number,
            "day": days_on(number * 30 + np.arange(rows) * 30 // rows),
            "id": [f"u{n}" for n in serial],
            "row": serial,
            "age": rng.integers(18, 90, rows),
            "fee": rng.lognormal(3, 0.4, rows).round(2),
            "rate": rng.choice([0.1, 0.2, 0.7], rows),
            "refund": (rng.random(rows) < 0.04) * rng.uniform(100, 900, rows).round(2),
            "plan": rng.choice(["basic", "plus", "gold"], rows, p=[0.7, 0.27, 0.03]),
            "shop": [f"shop {n}" for n in rng.integers(0, 200, rows)],
            "fraud": (rng.random(rows) < 0.01).astype(int),
        }
    )


def cells(name, percent, value):
    return lambda f: f.assign(**{name: f[name].mask(f.index % 100 < percent, value)})


def whole(name, change):
    return lambda f: f.assign(**{name: change(f[name])})


BREAKS = [
    ("new-missing", "age", "missing cells in 5%", cells("age", 5, np.nan)),
    ("out-of-range", "age", "-999 in 3%", cells("age", 3, -999)),
    ("out-of-range", "age", "has 0 in 3%", cells("age", 3, 0)),
    (
        "out-of-range",
        "fee",
        "far out of range in 2%",
        whole("fee", lambda c: c.mask(c.index % 50 == 0, c * 100)),
    ),
    ("out-of-range", "day", "1970-01-01", cells("day", 2, np.datetime64("1970-01-01"))),
    ("out-of-range", "day", "9999-12-31", cells("day", 2, np.datetime64("9999-12-31"))),
    ("out-of-range", "day", "goes back", whole("day", lambda c: c - pd.Timedelta(days=45))),
    ("collapsed", "day", "in 100%", whole("day", lambda c: c.max())),
    ("shift", "age", "about 7 times larger", whole("age", lambda c: c * 7)),
    ("collapsed", "age", "40 in 100%", cells("age", 100, 40)),
    ("collapsed", "refund", "0 in 100%", cells("refund", 100, 0)),
    ("collapsed", "fee", "decimals", whole("fee", np.floor)),
    ("collapsed", "refund", "decimals", whole("refund", np.floor)),
    ("shift", "refund", "100 times smaller", whole("refund", lambda c: c / 100)),
    ("shift", "fee", "has 20 in 5%", cells("fee", 5, 20)),
    ("unseen-levels", "plan", '"trial"', cells("plan", 1, "trial")),
    ("unseen-levels", "plan", '"gold"', whole("plan", lambda c: c.replace("gold", "plus"))),
    ("unseen-levels", "shop", "new levels", whole("shop", lambda c: c.str.replace("p 19", "p x"))),
    ("unseen-levels", "shop", "lost levels", lambda f: f[~f["shop"].str.contains("p 19")]),
    ("unseen-levels", "fraud", '"1"', cells("fraud", 100, 0)),
    ("unseen-levels", "fraud", '"2"', cells("fraud", 1, 2)),
    ("target-shift", "fraud", "to 8.08%", cells("fraud", 7, 1)),
    ("repeated-rows", None, "every row 2 times", lambda f: pd.concat([f, f])),
    ("repeated-rows", None, "in 2%", lambda f: pd.concat([f, f[:100]])),
    (
        "repeated-rows",
        "id",
        "no longer unique",
        whole("id", lambda c: c.mask(c.index % 50 == 1, c.shift())),
    ),
    *(("row-count", None, f"only {n} rows", lambda f, n=n: f[:n]) for n in (800, 10, 3, 0)),
]


@pytest.fixture(scope="module")
def baseline():
    return splitcli.baseline(month(1), "fraud")


@pytest.mark.parametrize(("check", "column", "words", "change"), BREAKS)
def test_one_break_gives_one_finding_that_names_it(check, column, words, change, baseline):
    later = month(2)
    # The first rows of a month would also be its first days.
    later = later.sample(frac=1, random_state=0).reset_index(drop=True)
    (finding,) = splitcli.check(change(later), baseline=baseline).findings
    assert (finding.check, finding.feature) == (check, column) and words in finding.message
    limit = f"{check}={0 if check == 'row-count' else 1}"
    if len(change(later)) > 10 and check != "unseen-levels":
        loosened = splitcli.check(change(later), baseline=baseline, limit=limit)
        assert (check, column) not in named(loosened)


def test_drift_finds_the_same_breaks():
    old, new = month(1), month(2)
    for _, column, words, change in BREAKS:
        if column != "fraud":
            (finding,) = splitcli.drift(old, change(new)).report.findings
            assert finding.feature == column and words in finding.message


def test_the_next_period_passes_even_in_float32(baseline):
    later = month(2).astype(dict.fromkeys(["age", "fee", "rate", "refund", "fraud"], "float32"))
    for report in (
        splitcli.check(later, baseline=baseline),
        splitcli.drift(month(1), later).report,
    ):
        assert report.findings == report.warnings == ()
    assert not any(one.significant for one in splitcli.drift(month(1), later).features)


def test_a_limit_is_compared_with_the_value_and_a_near_miss_warns(baseline):
    later = cells("age", 5, np.nan)(month(2))
    reports = [
        splitcli.check(later, baseline=baseline, limit=f"new-missing:age={x}")
        for x in (0.049, 0.05, 0.1)
    ]
    assert [(len(r.findings), len(r.warnings)) for r in reports] == [(1, 0), (0, 1), (0, 0)]
    assert (reports[0].findings[0].value, reports[0].findings[0].limit) == (0.05, 0.049)


@pytest.mark.filterwarnings("ignore::splitcli.ReadingNote")
@pytest.mark.parametrize(
    ("check", "column", "word"),
    [
        ("stray-words", "age", "ERROR"),
        ("stray-words", "age", "N/A"),
        ("unseen-levels", "plan", "BASIC"),
        ("unseen-levels", "plan", "basic "),
    ],
)
def test_what_the_reader_mended_is_named(check, column, word):
    cli("baseline", saved(month(1), "old.csv"), "-o", "baseline.json")
    later = saved(cells(column, 5, word)(month(2).astype({column: str})))
    frame = splitcli.read_table(later)
    for report in (
        cli("check", later, "--baseline", "baseline.json", "-f", "json").json,
        splitcli.check(frame, baseline="baseline.json").to_dict(),
    ):
        (finding,) = report["findings"]
        assert (finding["check"], finding["feature"]) == (check, column)
        assert word in finding["message"] and "5%" in finding["message"]
        assert "leak" not in report["checks"]


@pytest.mark.parametrize("rows", [10, 3, 0])
@pytest.mark.parametrize("target", [[], ["-t", "fraud"]])
def test_a_file_cut_short_is_a_finding(rows, target):
    cli("baseline", saved(month(1), "old.csv"), *target, "-o", "baseline.json")
    later = saved(month(2)[:rows])
    for arguments in (
        ("check", later, "--baseline", "baseline.json"),
        ("drift", "old.csv", later, "--check"),
    ):
        outcome = cli(*arguments)
        assert outcome.status == 1 and "row-count" in outcome.out


def seasonal(number):
    frame = month(number, 600)
    heat = np.random.default_rng(number + 99).normal(15 + 6 * math.sin(number), 5, len(frame))
    return frame.assign(heat=heat.round(1))


@pytest.mark.parametrize(
    "label", [int, "{:02}th".format, lambda n: np.datetime64("2020-01") + np.timedelta64(n, "M")]
)
def test_history_allows_each_column_the_movement_that_it_has_shown(label):
    *months, later = (seasonal(n).assign(month=label(n)) for n in range(1, 9))
    history = pd.concat(months)
    learnt = splitcli.baseline(history, period="month")
    assert splitcli.check(later, baseline=learnt).passed
    assert ("shift", "heat") in named(splitcli.check(later, baseline=splitcli.baseline(history)))
    older = later.assign(age=later["age"].clip(50) + later.index % 9)
    assert named(splitcli.check(older, baseline=learnt)) == {("shift", "age")}
    assert named(splitcli.check(months[2], baseline=learnt)) >= {("out-of-range", "day")}
    text = learnt.text()
    assert text == splitcli.baseline(history.sample(frac=1, random_state=0), period="month").text()
    assert splitcli.load_baseline(saved(text, "baseline.json")).text() == text
    assert "shop 1" not in text and "u600" not in text


@pytest.mark.parametrize(
    ("first", "rightly", "wrongly"),
    [
        (2010, [2016, 2030], [0, 2012, 9999]),
        (202_407, [202_501], [0, 202_409]),
        (7, [13, 1], [0, 99]),
    ],
)
def test_a_period_may_only_move_on(first, rightly, wrongly):
    *periods, later = (month(n, 600).assign(month=first + n) for n in range(7))
    learnt = splitcli.baseline(pd.concat(periods), period="month")
    for number in rightly:
        assert splitcli.check(later.assign(month=number), baseline=learnt).passed
    for change in (*(cells("month", 100, n) for n in wrongly), cells("month", 5, 9999)):
        assert named(splitcli.check(change(later), baseline=learnt)) == {("out-of-range", "month")}


@pytest.mark.parametrize("values", [(0, 1), (1, 0), ("no", "yes"), ("yes", "no"), (False, True)])
def test_a_rare_flag_is_watched_without_a_target(values):
    def flagged(frame):
        return frame.assign(fraud=np.array(values)[frame["fraud"]])

    learnt = splitcli.baseline(flagged(month(1)))
    assert splitcli.check(flagged(month(2)), baseline=learnt).passed
    (finding,) = splitcli.check(flagged(cells("fraud", 7, 1)(month(2))), baseline=learnt).findings
    assert (finding.check, finding.feature) == ("shift", "fraud") and "to 8.04%" in finding.message


def test_a_short_list_of_rare_levels_is_no_key():
    old, new = month(1, 800), month(2, 800)
    replaced = new.assign(shop=new["shop"].str.replace("shop", "store"))
    assert splitcli.drift(old, new).passed
    found = splitcli.check(replaced, baseline=splitcli.baseline(old))
    assert named(found) == {("unseen-levels", "shop")}


def test_an_allowed_change_hides_only_what_follows_from_it(baseline):
    later, allow = month(2), "out-of-range:age"
    report = splitcli.check(cells("age", 3, -999)(later), baseline=baseline, allow=allow)
    assert (report.findings, report.warnings, len(report.allowed)) == ((), (), 1)
    older = cells("age", 3, -999)(later.assign(age=later["age"] // 2 + 45))
    assert named(splitcli.check(older, baseline=baseline, allow=allow)) == {("shift", "age")}


def test_a_period_must_have_rows():
    table = saved(month(1, 100))
    assert refused(cli("baseline", table, "--period", "id"), "coarser")
    assert refused(cli("baseline", table, "--period", "mnth"), '"month"')
    assert refused(cli("baseline", table, "--period", "plan", "-t", "plan"), "same column")
    assert "one period" in cli("baseline", table, "--period", "month").err


@pytest.mark.parametrize("rows", [10_000, 40_000])
def test_a_change_among_thousands_of_levels_is_no_chance(rows):
    rng = np.random.default_rng(0)

    def table(weights):
        codes = rng.choice(3000, rows, p=weights / weights.sum())
        return pd.DataFrame({"sku": [f"s{n}" for n in codes], "x": rng.random(rows)})

    old, same, new = table(np.ones(3000)), table(np.ones(3000)), table(1 + np.arange(3000) % 2 * 6)
    assert splitcli.drift(old, same).passed
    drift = splitcli.drift(old, new)
    assert named(drift.report) == {("drift", "sku")} and drift.features[0].chance < 1e-6
    (finding,) = splitcli.check(new, baseline=splitcli.baseline(old)).findings
    assert finding.feature == "sku"


def test_the_variation_by_luck_is_that_of_every_deal():
    sizes, share = np.array([1, 2, 5]), 0.25
    deals = np.array(list(product(*(range(size + 1) for size in sizes))))
    ways = np.array([math.prod(map(math.comb, sizes, deal)) for deal in deals])
    chances = ways * share ** deals.sum(axis=1) * (1 - share) ** (8 - deals.sum(axis=1))
    moved = np.abs(deals - sizes * share).sum(axis=1) / (2 * 8 * share * (1 - share))
    mean = chances @ moved
    expected = 5 / 6, mean, math.sqrt(chances @ (moved - mean) ** 2)
    assert excess_variation(np.array([0, 1, 5]), np.array([1, 1, 0])) == pytest.approx(expected)


def test_unchanged_noise_passes():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        old, new = (
            pd.DataFrame(rng.normal(size=(250, 20))).assign(y=rng.random(250) < 0.5) for _ in "ab"
        )
        assert splitcli.check(new, baseline=splitcli.baseline(old, "y")).passed
