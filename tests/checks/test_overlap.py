"""Copies that went through float32."""

import numpy as np
import pandas as pd
import pytest
from conftest import saved
from running import cli

import splitcli


def overlap(train, test):
    done = cli("check", saved(train, "train.csv"), "--test", saved(test, "test.csv"), "-f", "json")
    return [one["value"] for one in done.json["findings"]], done.json["warnings"]


@pytest.mark.parametrize("written", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("scale", "digits"), [(1e-6, 20), (1, 20), (100, 2), (2e7, 2), (1e10, 0), (1e25, 0)]
)
def test_copies_fail_whichever_table_went_through_float32(written, scale, digits):
    values = np.random.default_rng(0).normal(0, scale, (600, 3)).round(digits)
    values[::7, 0] = np.nan
    exact = pd.DataFrame(values, columns=list("abc"))
    single = exact.astype(np.float32).astype(written)
    assert overlap(exact[:500], single[475:]) == ([0.2], [])
    assert overlap(single[:500], exact[475:]) == ([0.2], [])
    assert overlap(exact[:500], single[500:]) == ([], [])


@pytest.mark.parametrize("written", [np.float32, np.float64])
def test_whole_numbers_that_float32_rounded_are_copies_too(written):
    exact = pd.DataFrame(np.random.default_rng(0).integers(0, 10**10, (600, 3))).add_prefix("x")
    assert overlap(exact[:500], exact[475:].astype(np.float32).astype(written)) == ([0.2], [])


def test_a_few_float32_copies_among_exact_rows_fail():
    exact = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 3))).add_prefix("x")
    test = pd.concat([exact[:2].astype(np.float32), exact[502:]])
    assert overlap(exact[:500], test) == ([0.02], [])


@pytest.mark.parametrize("dtype", [int, float])
@pytest.mark.parametrize("start", [2**24, 10**9, 10**15])
def test_neighbouring_long_ids_stay_apart(start, dtype):
    ids = start + np.random.default_rng(0).choice(10**6, 500, replace=False) * 3
    train = pd.DataFrame({"id": ids.astype(dtype), "x": 1})
    report = splitcli.check(train, test=train.assign(id=train["id"] + 1))
    assert report.passed and not report.warnings


def test_integers_that_happen_to_fit_float32_stay_apart():
    train = pd.DataFrame({"id": 2**24 + 4 * np.arange(500), "x": 1})
    assert overlap(train, train.assign(id=train["id"] + 1)) == ([], [])
