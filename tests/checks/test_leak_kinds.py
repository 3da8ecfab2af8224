import numpy as np
import pandas as pd
import pytest
from findings import named

import splitcli

ROWS = 1200


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def numbers(rng):
    return pd.DataFrame(rng.lognormal(3, 0.5, (ROWS, 6)), columns=list("abcdef"))


def warned(report):
    return {(one.check, one.feature) for one in report.warnings}


def test_a_copy_of_a_heavy_tailed_target(rng):
    y = rng.lognormal(0, 1, ROWS)
    y[0] = 1e6
    frame = pd.DataFrame({"copy": y, "log": np.log(y), "honest": y * rng.lognormal(0, 1, ROWS)})
    assert named(splitcli.check(frame.assign(y=y), "y")) == {("leak", "copy"), ("leak", "log")}


@pytest.mark.parametrize(("unset", "later"), [(0, 7), ("open", "paid"), (None, "paid")])
def test_a_column_set_after_the_event(unset, later, numbers):
    row = np.arange(ROWS)
    frame = numbers.assign(y=row < 50, x=np.where((row < 30) | (row >= ROWS - 2), later, unset))
    (found,) = splitcli.check(frame, "y").findings
    assert (found.feature, found.value) == ("x", pytest.approx(1 - 2 / (32 * 1150 / ROWS)))
    assert splitcli.check(frame, "y", limit=["leak:x=0.99"]).passed


@pytest.mark.parametrize("formula", ["a + b", "a - b", "a * b", "a / b", "a + b + c - d"])
def test_a_formula_is_one_finding_despite_rounding_blanks_and_exceptions(formula, numbers, rng):
    frame = numbers.assign(y=numbers.eval(formula)).round(2)
    frame.loc[:9, "y"] = 1.0
    frame["a"] = frame["a"].mask(rng.random(ROWS) < 0.1)
    (found,) = splitcli.check(frame, "y").findings
    assert sorted(found.features) == formula.split()[::2]
    printed = found.message.partition(" = ")[2]
    assert np.allclose(numbers.eval(printed), numbers.eval(formula))
    assert splitcli.check(frame[::-1][frame.columns[::-1]], "y").findings == (found,)


def test_a_noisy_sum_is_no_formula(numbers, rng):
    assert splitcli.check(numbers.assign(y=numbers.eval("a + b") + rng.normal(size=ROWS)), "y")


def test_labels_in_texts_and_ordered_ids_warn(rng):
    y = np.sort(rng.choice(["fraud", "not fraud"], ROWS))
    paths = [f"{at}/{label}.png" for at, label in zip(rng.permutation(ROWS), y, strict=True)]
    ids = pd.Series([f"n{at:04}" for at in range(ROWS)])
    frame = pd.DataFrame({"path": paths, "id": ids, "random": rng.permutation(ids), "y": y})
    report = splitcli.check(frame, "y")
    assert report.passed and warned(report) == {("leak", "path"), ("leak", "id")}


def test_time_warns_but_sorting_and_keys_fail(rng):
    row = np.arange(ROWS)
    frame = pd.DataFrame({"x": row, "y": np.sin(row / 20) + rng.normal(0, 0.05, ROWS)})
    (warning,) = splitcli.check(frame, "y").warnings
    assert warning.remedy.startswith("Split by time")
    assert named(splitcli.check(frame.assign(y=np.sort(frame["y"])), "y")) == {("leak", "x")}
    keyed = pd.DataFrame({"x": row // 8, "z": rng.random(ROWS), "y": rng.random(ROWS)[row // 8]})
    (found,) = splitcli.check(keyed, "y").findings
    assert "split by group" in found.remedy


@pytest.mark.parametrize(
    ("y", "columns", "fails"),
    [
        ([0, 1] * 7, 8, True),  # 2 of its 3,432 arrangements fit, and 8 * 2 / 3432 < 0.005
        ([0, 1] * 7, 9, False),
        ([0, 1] * 5, 2, False),
        ([0] * 12 + [1] * 2, 2, False),
        ([0] * 13 + [1], 2, False),
        (list("aaaaaaabbbbbbc"), 20, True),
        (np.arange(14) ** 1.5, 20, True),
    ],
)
def test_a_copy_in_a_small_table_fails_only_beyond_luck(y, columns, fails, rng):
    frame = pd.DataFrame(rng.random((len(y), columns - 1))).add_prefix("x").assign(copy=y, y=y)
    report = splitcli.check(frame, "y")
    assert report.passed != fails
    assert ("leak", "copy") in (named(report) if fails else warned(report))


def test_a_near_miss_warns(numbers, rng):
    frame = numbers.assign(y=numbers["a"] + rng.normal(0, 3, ROWS))
    (found,) = splitcli.check(frame, "y").findings
    report = splitcli.check(frame, "y", limit=[f"leak:a={found.value + 0.04}"])
    assert report.passed and warned(report) == {("leak", "a")}


def test_copied_rows_fail_even_with_new_ids_and_no_target(numbers):
    frame = numbers.assign(id=[f"n{at}" for at in range(ROWS)])
    train, test = frame[:1000], frame[998:].drop(columns="f")
    assert splitcli.check(train, "f", test=test[2:]).passed
    for table in (test, test.assign(id=test["id"] + "b")):
        report = splitcli.check(train, "f", test=table)
        assert [(f.check, f.feature, f.value) for f in report.findings] == [
            ("overlap", None, 2 / 202)
        ]
        assert not report.warnings
        assert splitcli.check(train, "f", test=table, limit=["overlap=0.01"]).passed


def test_rows_that_coincide_anyway_pass_and_shared_entities_warn(rng):
    frame = pd.DataFrame(rng.integers(0, 5, (ROWS, 5)), columns=list("abcdy"))
    report = splitcli.check(frame[:900], "y", test=frame[900:])
    assert report.passed and not report.warnings
    frame["user"] = [f"u{at}" for at in rng.integers(0, 400, ROWS)]
    report = splitcli.check(frame[:900], "y", test=frame[900:])
    assert report.passed and warned(report) == {("overlap", "user")}
