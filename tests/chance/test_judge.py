"""Chance, as `rank` and the default tree use it."""

import numpy as np
import pandas as pd
import pytest
from conftest import TENNIS, assert_close, saved
from running import cli
from scipy.stats import chi2_contingency
from tables import random_table

import splitcli
from splitcli.chance import judge, quantiles
from splitcli.table import table

TARGETS = {
    "rare": lambda rng, rows: rng.permutation(rows) < rows * 0.04,
    "classes": lambda rng, rows: rng.zipf(1.6, rows).clip(max=50).astype(str),
    "heavy": lambda rng, rows: rng.standard_cauchy(rows),
}


def noise(rng, rows, copies=1):
    kinds = {
        "normal": lambda: rng.normal(size=rows),
        "flag": lambda: (rng.random(rows) < 0.03) * 1,
        "gappy": lambda: np.where(rng.random(rows) < 0.9, np.nan, rng.random(rows)),
        "levels": lambda: pd.Categorical(rng.zipf(1.3, rows) % 80),
    }
    return pd.DataFrame(
        {f"{name}{n}": make() for name, make in kinds.items() for n in range(copies)}
    )


def chances(frame, **options):
    return {one.feature: one.chance for one in splitcli.rank(frame, "y", **options).features}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("weight", [None, "w"])
def test_unrelated_columns_get_small_chances_no_more_often_than_they_should(target, weight):
    rng = np.random.default_rng(0)
    frame = noise(rng, 500, 250).assign(y=TARGETS[target](rng, 500), w=rng.lognormal(0, 1, 500))
    found = np.array(list(chances(frame, weight=weight).values()))
    assert (found < 0.1).mean() < 0.11 and (found < 0.005).mean() < 0.009
    assert (found < 0.5).mean() > (0.02 if weight else 0.1)


def test_two_levels_get_the_chance_of_a_chi_square_test():
    counts = np.array([[300, 200], [260, 240]])
    x, y = np.divmod(np.arange(4).repeat(counts.ravel()), 2)
    expected = chi2_contingency(counts, correction=False).pvalue
    found = chances(pd.DataFrame({"number": x, "word": x.astype(str), "y": y}))
    assert list(found.values()) == pytest.approx([expected] * 2, rel=0.01)


@pytest.mark.parametrize("shape", ["slope", "valley", "blanks", "groups", "one of many"])
@pytest.mark.parametrize("skewed", [False, True])
def test_a_planted_driver_comes_first_and_alone_makes_the_tree(shape, skewed):
    rng, rows = np.random.default_rng(1), 2000
    x, level = rng.normal(size=rows), rng.zipf(1.2, rows) % 300
    column, effect = {
        "slope": (x, x / 2),
        "valley": (x, abs(x) > 1),
        "blanks": (np.where(level % 2, np.nan, x), level % 2),
        "groups": ((level % 12).astype(str), level % 3 == 0),
        "one of many": (level.astype(str), (level == 2) * 2),
    }[shape]
    latent = rng.normal(size=rows) + 0.5 * effect
    frame = noise(rng, rows).assign(driver=column, y=np.exp(latent) if skewed else latent > 1.3)
    first, *rest = splitcli.rank(frame, "y").features
    assert (first.feature, first.significant) == ("driver", True)
    assert not any(one.significant for one in rest)
    assert [one.chance for one in rest] == sorted(one.chance for one in rest)
    tree = splitcli.grow(frame, "y")
    assert list(tree.kinds) == ["driver"] and min(leaf.group.rows for leaf in tree.leaves) >= 7


@pytest.mark.parametrize("criterion", ["gini", "variance"])
@pytest.mark.parametrize("weight", [None, "w"])
def test_chance_depends_on_neither_order_nor_partitions_nor_batches(monkeypatch, criterion, weight):
    frame = random_table(2, 900, criterion, weighted=True)

    def answers(frame):
        tree = splitcli.grow(frame, "y", weight=weight, competitors=1)
        return [chances(frame, weight=weight), tree.to_dict()]

    expected = answers(frame)
    monkeypatch.setattr(table, "PARTITION_ROWS", 200)
    monkeypatch.setattr(quantiles, "SORTED_ROWS", 0)
    monkeypatch.setattr(judge, "MOST_CELLS", 400)
    monkeypatch.setattr(judge, "WORK_CELLS", 1)
    assert_close(expected, answers(frame.sample(frac=1, random_state=0).iloc[:, ::-1]))


def test_chance_inside_a_node_is_that_of_its_rows_alone():
    frame = random_table(1, 900, "variance")[["smooth", "noise", "few", "y"]]
    assert chances(frame, where="smooth > 0") == chances(frame[frame["smooth"] > 0])


def test_too_many_levels_are_dealt_into_groups_and_still_seen(monkeypatch):
    monkeypatch.setattr(judge, "MOST_CELLS", 50)
    level = np.arange(3000) % 300
    frame = pd.DataFrame({"x": level.astype(str), "y": np.random.default_rng(0).random(300)[level]})
    assert chances(frame)["x"] < 1e-9


def test_explain_allows_for_as_many_columns_as_rank():
    x, y = np.divmod(np.arange(4).repeat([300, 200, 260, 240]), 2)
    frame = noise(np.random.default_rng(0), 1000, 3).assign(x=x, y=y)
    verdicts = (splitcli.explain(some, "y", "x", at=0).split for some in (frame, frame[["x", "y"]]))
    assert [split.significant for split in verdicts] == [False, True]


def test_a_tree_of_noise_says_so_unless_a_size_or_raw_is_asked_for():
    rng = np.random.default_rng(1)
    arguments = ("tree", saved(noise(rng, 400).assign(y=rng.random(400))), "-t", "y")
    assert "beats chance" in cli(*arguments).out
    asked = ([], ["--min-leaf", 2], ["--raw"], ["--max-leaves", 5])
    assert [cli(*arguments, *some, "-f", "json").json["leaves"] for some in asked] == [1, 1, 20, 5]


@pytest.mark.parametrize("command", ["rank", "tree"])
def test_a_small_table_is_not_judged(command):
    assert "too small" in cli(command, TENNIS, "-t", "play").out
    assert "too small" not in cli(command, TENNIS, "-t", "play", "--raw").out


@pytest.mark.parametrize(("rows", "raw", "verdict"), [(49, 0, None), (50, 0, True), (50, 1, None)])
def test_significance_needs_fifty_rows_and_no_raw(rows, raw, verdict):
    frame = pd.DataFrame({"x": np.arange(rows), "y": np.arange(rows) > 20})
    (split,) = splitcli.rank(frame, "y", raw=bool(raw)).features
    assert split.significant is verdict and split.chance < 1e-6


@pytest.mark.parametrize("prune", [None, "cv"])
def test_small_levels_share_a_branch_with_unseen_ones(prune, database):
    rng = np.random.default_rng(0)
    level = np.where(rng.random(1500) < 0.6, "big", [f"n{n}" for n in rng.integers(0, 300, 1500)])
    frame = pd.DataFrame({"x": level, "y": rng.random(1500) < np.where(level == "big", 0.2, 0.7)})
    tree = splitcli.grow(frame, "y", prune=prune)
    assert sorted(tree.rules().values()) == ["x != big", "x = big"]
    new = pd.DataFrame({"x": ["big", "never seen", None]})
    assert tree.predict(new).tolist() == [False, True, True]
    new.to_sql("t", database)
    sql = cli("tree", saved(frame.astype({"y": int})), "-t", "y", "-f", "sql").out
    assert database.execute(f"SELECT {sql} FROM t").fetchall() == [(0,), (1,), (1,)]


@pytest.mark.parametrize("prune", [None, "cv"])
def test_levels_nested_in_a_real_column_do_not_displace_it(prune):
    rng = np.random.default_rng(0)
    plane = rng.integers(0, 600, 3000)
    frame = pd.DataFrame({"plane": plane, "airline": plane % 4}).astype(str)
    frame["y"] = plane % 4 * 0.4 + rng.normal(size=3000)
    assert list(splitcli.grow(frame, "y", prune=prune).kinds) == ["airline"]
