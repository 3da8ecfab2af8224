"""Bins against a brute force, and what every result must satisfy."""

import math
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from conftest import assert_close
from tables import by_name, random_table

import splitcli
from splitcli.binning import cells
from splitcli.chance import quantiles
from splitcli.table import table

# By name: the criterion and the classes.
TARGETS = {
    "two": ("gini", 2),
    "gini": ("gini", 3),
    "entropy": ("entropy", 4),
    "variance": ("variance", 0),
    "poisson": ("poisson", 0),
}


def small_table(seed, target, values, rows=60):
    rng, (_, classes) = np.random.default_rng(seed), TARGETS[target]
    x = rng.integers(0, values, rows)
    signal = rng.normal(size=values)[x] + rng.normal(size=rows)
    y = rng.poisson(np.exp(signal - 1)).astype(float)
    if classes:
        y = np.array(list("abcd"))[signal.argsort().argsort() * classes // rows]
    weight = rng.uniform(0.2, 3, rows) if seed % 2 else np.ones(rows)
    x = np.where(rng.random(rows) < 0.1 * (seed % 3), np.nan, x)
    return pd.DataFrame({"x": x, "y": y, "w": weight})


class Oracle:
    def __init__(self, frame, target, least):
        self.target, self.least = target, least
        self.y, self.w = frame["y"].to_numpy(), frame["w"].to_numpy()
        self.classes = sorted(set(self.y)) if TARGETS[target][1] else []

    def shares(self, rows):
        return np.array([self.w[rows & (self.y == one)].sum() for one in self.classes])

    def rate(self, rows):
        return np.average((self.y == "b" if self.classes else self.y)[rows], weights=self.w[rows])

    def loss(self, rows):
        y, w = self.y[rows], self.w[rows]
        if self.classes:
            p = [one / w.sum() for one in self.shares(rows) if one]
            return w.sum() * sum(q * (1 - q if self.target == "gini" else -math.log2(q)) for q in p)
        mean = self.rate(rows)
        if self.target == "variance":
            return w @ (y - mean) ** 2
        return w[y > 0] @ (y[y > 0] * np.log(y[y > 0] / mean))

    def value(self, bins):
        every = self.w > 0
        if self.target != "two":
            return (self.loss(every) - sum(map(self.loss, bins))) / self.w.sum()
        shares = (self.shares(rows) / self.shares(every) for rows in bins)
        return sum((p - q) * math.log(p / q) for p, q in shares if p and q)

    def allows(self, bins, monotone=False):
        steps = np.diff([self.rate(rows) for rows in bins]).round(12)
        return len(bins) == 1 or (
            all(rows.sum() >= self.least for rows in bins)
            and (self.target != "two" or all(self.shares(rows).all() for rows in bins))
            and (self.target != "poisson" or all(self.y[rows].any() for rows in bins))
            and (not monotone or (steps >= 0).all() or (steps <= 0).all())
        )


def binned(frame, target, **options):
    criterion, classes = TARGETS[target]
    options |= {"positive": "b"} if classes else {}
    (column,) = splitcli.bins(frame, "y", criterion=criterion, weight="w", **options).features
    return column, column.iv if target == "two" else column.gain


def assert_best(column, value, scored):
    best = max(score for score, _ in scored)
    assert column.exact and value == pytest.approx(best, abs=1e-9)
    assert len(column.bins) == min(count for score, count in scored if score > best - 1e-11)


@pytest.mark.parametrize("monotone", [False, True])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", range(8))
def test_intervals_equal_a_brute_force(seed, target, monotone):
    frame, most, least = small_table(seed, target, 9), 2 + seed % 5, [1, 3, 9][seed // 3]
    frame["x"] *= 0.5 if seed % 4 else 1
    oracle, x = Oracle(frame, target, least), frame["x"].to_numpy()
    missing = [np.isnan(x)] * bool(np.isnan(x).any())
    places = np.unique(x[~np.isnan(x)])[:-1]
    every = (
        [(x > low) & (x <= high) for low, high in pairwise([-1, *cuts, 99])]
        for count in range(most)
        for cuts in combinations(places, count)
    )
    allowed = [bins + missing for bins in every if oracle.allows(bins, monotone)]
    found = binned(frame, target, max_bins=most, min_bin=least / 60, monotone=monotone)
    assert_best(*found, [(oracle.value(bins), len(bins)) for bins in allowed])


def groupings(levels):
    if not levels:
        yield []
        return
    for rest in groupings(levels[1:]):
        yield [levels[0], *rest]
        yield from ([*rest[:at], one | levels[0], *rest[at + 1 :]] for at, one in enumerate(rest))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", range(6))
def test_groups_equal_a_brute_force(seed, target):
    frame, most, least = small_table(seed, target, 5), 2 + seed % 4, [1, 10, 16][seed // 2]
    oracle, x = Oracle(frame, target, least), frame["x"].fillna(-1).to_numpy()
    frame["x"] = frame["x"].map("L{}".format, na_action="ignore")
    every = groupings([x == level for level in np.unique(x)])
    allowed = [bins for bins in every if len(bins) <= most and oracle.allows(bins)]
    found = binned(frame, target, max_bins=most, min_bin=least / 60)
    assert_best(*found, [(oracle.value(bins), len(bins)) for bins in allowed])


@pytest.mark.parametrize("target", TARGETS)
def test_many_levels_are_exact_only_if_no_grouping_is_better(target, monkeypatch):
    marks = set()
    for seed in range(8):
        frame = small_table(seed, target, 10, 400).astype({"x": str})
        options = {"max_bins": 4, "min_bin": 0.22 * (seed > 3)}
        _, best = binned(frame, target, **options)
        with monkeypatch.context() as patch:
            patch.setattr("splitcli.binning.groups.EXHAUSTIVE_LEVELS", 0)
            column, value = binned(frame, target, **options)
        assert (best - 1e-9 if column.exact else 0.75 * best) <= value <= best + 1e-9
        assert min(one.group.rows for one in column.bins) >= 400 * options["min_bin"]
        marks.add(column.exact)
    assert marks == {False, TARGETS[target][1] <= 2}


@pytest.mark.parametrize("monotone", [False, True])
@pytest.mark.parametrize("opened", [4, cells.OPENED_CELLS])
def test_cuts_among_many_values_are_settled_exactly(monotone, opened, monkeypatch):
    monkeypatch.setattr(cells, "OPENED_CELLS", opened)
    x = np.random.default_rng(0).normal(size=20_000) ** 3
    ends = np.sort(x)[[3_333, 9_871, 17_003]]
    frame = pd.DataFrame({"x": x, "y": ends.searchsorted(x) + 0.5})
    (column,) = splitcli.bins(frame, "y", monotone=monotone).features
    assert [one.group.rows for one in column.bins] == [3_334, 6_538, 7_132, 2_996]
    assert not column.exact


@pytest.mark.parametrize(("values", "exact"), [(1000, True), (1001, False)])
def test_a_thousand_values_are_exact_besides_the_missing(values, exact):
    x = np.r_[np.arange(3000) % values / 7, np.nan]
    frame = pd.DataFrame({"x": x, "y": np.random.default_rng(0).random(len(x)) < 0.3})
    assert splitcli.bins(frame, "y").features[0].exact is exact


@pytest.mark.parametrize("criterion", ["gini", "variance", "poisson"])
@pytest.mark.parametrize("seed", range(3))
def test_row_order_and_partitions_change_nothing(seed, criterion, monkeypatch):
    frame = random_table(seed, 2500, criterion, weighted=True)
    options = {"criterion": criterion, "weight": "w", "where": ["noise > 0.1"] * (seed == 1)}
    options |= {"monotone": True} if seed == 0 else {}
    expected = splitcli.bins(frame, "y", **options).to_dict()
    assert not all(column["exact"] for column in expected["features"])
    monkeypatch.setattr(table, "PARTITION_ROWS", 400)
    monkeypatch.setattr(quantiles, "SORTED_ROWS", 0)
    shuffled = frame.sort_values("noise")
    assert_close(splitcli.bins(shuffled, "y", **options).to_dict(), expected)


@pytest.mark.parametrize("seed", range(3))
def test_rules_select_their_rows_and_marks_are_the_rankings(seed):
    frame = random_table(seed, 1300, "gini").assign(id=[f"n{n}" for n in range(1300)], none=None)
    frame["flag"] = (frame["ties"] > 0).astype(int)
    binning, ranked = splitcli.bins(frame, "y"), by_name(splitcli.rank(frame, "y"))
    assert {column.feature for column in binning.features} == set(ranked)
    for column in binning.features:
        split = ranked[column.feature]
        assert (column.chance, column.significant) == (split.chance, split.significant)
        rows = 0 if column.feature in ("id", "none") else binning.node.rows
        assert sum(one.group.rows for one in column.bins) == rows
        for one in column.bins:
            inside = splitcli.rank(frame, "y", include="flag", raw=True, where=one.rule.text())
            assert inside.node.counts == one.group.counts


def test_weight_of_evidence_and_a_missing_bin_of_one_class():
    x = [1] * 40 + [2] * 58 + [None] * 2
    y = ["bad"] * 20 + ["good"] * 20 + ["bad"] * 8 + ["good"] * 50 + ["bad"] * 2
    frame, woes = pd.DataFrame({"x": x, "y": y}), np.log([20 / 70 / (20 / 30), 50 / 70 / (8 / 30)])
    for options, sign in (({}, 1), ({"positive": "good"}, -1), ({"class_weight": "bad=5"}, 1)):
        (column,) = splitcli.bins(frame, "y", **options).features
        assert [one.woe for one in column.bins] == pytest.approx([*sign * woes, None])
        assert column.iv == pytest.approx(woes @ [20 / 70 - 20 / 30, 50 / 70 - 8 / 30])
        assert [one.group.counts for one in column.bins] == [(20, 20), (8, 50), (2, 0)]


@pytest.mark.parametrize("seed", range(4))
def test_monotone_follows_the_true_rate_of_a_class(seed):
    frame = small_table(seed, "entropy", 1500, 3000).drop(columns="w")
    frame = frame.assign(z=frame["y"] != "a")
    options = {"positive": "c", "class_weight": "b=30", "where": "z = True", "exclude": "z"}
    binning = splitcli.bins(frame, "y", monotone=True, **options)
    assert binning.features[0].trend(binning.problem) in ("rising", "falling")
    with pytest.raises(splitcli.SplitError, match="--positive"):
        splitcli.bins(frame, "y", monotone=True)


def test_columns_that_cannot_be_cut_say_why():
    frame = pd.DataFrame({"rare": [1] + [0] * 99, "same": 3, "y": ["a", "b"] * 50})
    notes = {column.feature: column.note for column in splitcli.bins(frame, "y").features}
    assert notes == {"rare": "no bins within the limits", "same": "only one value"}
    pure = splitcli.bins(frame, "y", where="rare = 1", include="rare")
    assert "the target has one value here" in repr(pure)


@pytest.mark.parametrize("criterion", ["gini", "gain-ratio"])
def test_only_many_small_levels_are_called_flattering(criterion):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"many": rng.integers(0, 150, 600).astype(str), "x": rng.random(600)})
    frame = frame.assign(y=rng.random(600) < 0.35 + frame["x"] / 3)
    notes = {c.feature: c.note for c in splitcli.bins(frame, "y", criterion=criterion).features}
    assert notes == {
        "many": "placed lower, as luck among its many levels explains much of its gain",
        "x": None,
    }
