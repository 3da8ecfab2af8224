"""Pairs are found where they are real, and their figures are those of their rules."""

import shlex

import numpy as np
import pandas as pd
import pytest
from conftest import SHARED, assert_close, needs_shared, saved
from running import cli, refused
from tables import days_on, random_table

import splitcli
from splitcli.pairs import finder
from splitcli.table import table


def pairs_of(frame, **options):
    return splitcli.rank(frame, "y", pairs=True, **options).pairs


def names_of(frame, **options):
    return [set(pair.features) for pair in pairs_of(frame, **options).found]


def board(kind, squares=2, rows=2000, seed=0):
    """A checkerboard of `a` and `b`, beside noise."""
    rng = np.random.default_rng(seed)
    a, b, noise = rng.uniform(0, squares, (3, rows))
    y = (a.astype(int) + b.astype(int)) % 2
    written = {
        "numbers": a,
        "levels": [f"L{int(value)}" for value in a],
        "many": [f"L{int(value * 12)}" for value in a],
        "dates": days_on(a * 400),
        "gaps": np.where(a < 1, np.nan, a),
    }
    b = [f"M{int(value)}" for value in b] if kind == "levels" else b
    return pd.DataFrame({"a": written[kind], "b": b, "noise": noise, "y": y})


KINDS = ["numbers", "levels", "many", "dates", "gaps"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("squares", [2, 4])
def test_a_checkerboard_is_found_whole(kind, squares):
    (pair,) = pairs_of(board(kind, squares)).found
    assert set(pair.features) == {"a", "b"} and pair.significant
    assert pair.share == pytest.approx(1) and pair.synergy > 0.97 * pair.gain


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("first", ["ab", "ba"])
@pytest.mark.parametrize("size", [{}, {"max_depth": 2}, {"prune": "cv"}], ids=str)
def test_first_grows_an_exclusive_or(kind, first, size):
    tree = splitcli.grow(board(kind), "y", first=list(first), **size)
    assert (tree.root.feature, len(tree.leaves)) == (first[0], 4)
    assert tree.fit > 0.995


@pytest.mark.parametrize("kind", ["numbers", "levels"])
def test_first_grows_a_checkerboard(kind):
    assert splitcli.grow(board(kind, 4), "y", first=["a", "b"]).fit > 0.99


def test_first_keeps_the_best_split_of_a_column_that_needs_no_partner():
    frame = board("numbers")
    one, two = (splitcli.grow(frame, "y", first=names) for names in (["a"], ["a", "noise"]))
    assert one.nodes[1].rule == two.nodes[1].rule


def test_a_tree_that_finds_nothing_leads_to_one_that_does():
    path = saved(board("numbers").rename(columns={"a": "it's [a]"}))
    assert "rank --pairs" in cli("tree", path, "-t", "y").out
    flags = cli("rank", path, "-t", "y", "--pairs").out.split("splitcli tree ... ")[1]
    grown = cli("tree", path, "-t", "y", *shlex.split(flags.splitlines()[0]))
    assert "every leaf is pure" in grown.out


def interacting(criterion, weighted, seed=1):
    """Columns of every kind, of which several interact."""
    frame, rng = random_table(seed, 3000, criterion, weighted), np.random.default_rng(seed)
    frame["many"] = [f"m{code}" for code in rng.zipf(1.5, len(frame))]
    frame["id"] = [f"u{row}" for row in range(len(frame))]
    shift = 2.0 * ((frame["noise"] > 0.4) ^ frame["gappy"].isna())
    shift += 2 * (frame["many"].eq("m1") ^ frame["more"].isin(["L00", "L03", "L04"]))
    shift += 2 * (
        frame["huge"].isna() | (frame["huge"] > 2**62 + 150) ^ (frame["when"] > "2024-04-01")
    ).astype(int)
    latent = shift + rng.normal(size=len(frame))
    targets = {"variance": latent, "poisson": rng.poisson(np.exp(latent / 2)) * 1.0}
    frame["y"] = targets.get(criterion, np.array(list("abc"))[np.digitize(latent, [2, 4])])
    return frame


def impurity(frame, criterion, factors):
    y, weight = frame["y"], frame["w"] * frame["y"].map(lambda label: factors.get(label, 1))
    if criterion in ("gini", "entropy"):
        rates = weight.groupby(y).sum() / weight.sum()
        terms = rates * (1 - rates) if criterion == "gini" else -rates * np.log2(rates)
        return terms.sum() * weight.sum(), weight.sum()
    mean = np.average(y, weights=weight)
    terms = (y - mean) ** 2 if criterion == "variance" else y * np.log(y.clip(1e-99) / mean)
    return (terms * weight).sum(), weight.sum()


@pytest.mark.parametrize(
    ("criterion", "options"),
    [
        ("gini", {}),
        ("gini", {"class_weight": "a=5", "weight": "w"}),
        ("entropy", {"where": "smooth > -1", "min_leaf": 60}),
        ("variance", {"weight": "w"}),
        ("poisson", {"weight": "w"}),
    ],
    ids=str,
)
def test_the_figures_are_those_of_the_rules(criterion, options, database):
    frame = interacting(criterion, "weight" in options)
    found = splitcli.rank(frame, "y", criterion=criterion, pairs=True, **options).to_dict()["pairs"]
    assert {"gappy", "noise"} in [set(pair["features"]) for pair in found] and len(found) >= 2
    assert all("id" not in pair["features"] for pair in found)
    frame = frame.assign(w=frame.get("w", 1)).query(options.get("where", "w > 0"))
    frame.to_sql("t", database)
    factors = {"a": 5} if "class_weight" in options else {}
    before, weight = impurity(frame, criterion, factors)
    for pair in found:
        branches = pair["branches"]
        cells = [
            pd.read_sql(f"SELECT y, w FROM t WHERE {one['sql']}", database) for one in branches
        ]
        assert [len(cell) for cell in cells] == [branch["rows"] for branch in branches]
        assert sum(map(len, cells)) == len(frame)
        assert min(map(len, cells)) >= options.get("min_leaf", 1)
        after = sum(impurity(cell, criterion, factors)[0] for cell in cells)
        assert pair["gain"] == pytest.approx((before - after) / weight, rel=1e-9)
        if "counts" in branches[0]:
            assert branches[0]["counts"]["a"] == pytest.approx(
                cells[0].query("y == 'a'")["w"].sum()
            )


@pytest.mark.parametrize("criterion", ["gini", "variance", "poisson"])
@pytest.mark.parametrize("weight", [None, "w"])
def test_order_and_partitions_change_nothing(criterion, weight, monkeypatch):
    frame = interacting(criterion, bool(weight), seed=2 if criterion == "gini" else 3)
    options = {"criterion": criterion, "weight": weight, "pairs": True}
    expected = splitcli.rank(frame, "y", **options).to_dict()
    monkeypatch.setattr(table, "PARTITION_ROWS", 700)
    shuffled = frame.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    assert expected["pairs"]
    assert_close(splitcli.rank(shuffled, "y", **options).to_dict(), expected)


@pytest.mark.parametrize("correlation", [0, 0.9])
@pytest.mark.parametrize("kind", ["number", "outliers", "logit", "rare", "probability", "poisson"])
def test_columns_that_only_add_up_are_no_pair(kind, correlation):
    rng = np.random.default_rng(0)
    a, own, blur, noise = rng.normal(size=(4, 40_000))
    b = correlation * a + (1 - correlation**2) ** 0.5 * own
    total = 3 * (a > 0.4) + 2 * np.tanh(b)
    y = {
        "number": total + noise / 10,
        "outliers": total + np.exp(2 * noise),
        "logit": total + rng.logistic(size=len(a)) > 1,
        "rare": total + rng.logistic(size=len(a)) > 8,
        "probability": rng.uniform(-2, 5, len(a)) < total,
        "poisson": rng.poisson(np.exp(total / 2)),
    }[kind]
    frame = pd.DataFrame({"a": a, "b": b, "copy": a + blur / 2, "y": y})
    assert names_of(frame, criterion="poisson" if kind == "poisson" else None) == []


def test_small_levels_with_effects_of_their_own_make_no_pair():
    rng = np.random.default_rng(0)
    level = rng.zipf(1.3, 20_000) % 3000
    effect = rng.normal(size=3000)[level]
    x, y = effect + rng.normal(size=(2, len(level)))
    assert names_of(pd.DataFrame({"zip": level.astype(str), "x": x, "y": y})) == []


def test_alike_columns_are_listed_and_make_one_pair():
    frame = board("numbers").assign(c=lambda f: 3 - f["a"], y=lambda f: 2.0 * f["y"] + f["a"] ** 3)
    pairs = pairs_of(frame)
    assert [(set(one.features), one.agreement) for one in pairs.alike] == [({"a", "c"}, 1)]
    assert len(pairs.found) == 1


def test_lopsided_splits_are_not_alike():
    a, b = np.random.default_rng(0).random((2, 3000)) < 0.03
    assert pairs_of(pd.DataFrame({"a": a, "b": b, "y": a | b})).alike == ()


def test_a_limit_on_the_pairs_is_stated(monkeypatch):
    monkeypatch.setattr(finder, "MOST_PAIRS", 2)
    assert "Only 2 of 3 pairs were tried" in repr(splitcli.rank(board("numbers"), "y", pairs=True))


def test_a_table_too_small_to_judge_gets_no_verdict():
    frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": list("xyyx")})
    (pair,) = pairs_of(frame).found
    assert (pair.gain, pair.significant) == (0.5, None)


@pytest.mark.parametrize("where", ["y = 1", "a is missing", "noise < 0.002"])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_node_with_nothing_to_pair(where, task):
    frame = board("gaps").assign(y_copy=lambda f: f["y"], constant=1, empty=np.nan)
    assert (
        names_of(
            frame,
            where=where.replace("y =", "y_copy ="),
            task=task,
            include="a,noise,constant,empty",
        )
        == []
    )


@pytest.mark.parametrize("classes", [2, 30])
def test_the_formats(classes):
    frame = board("many", 4)
    frame["y"] += 2 * ((frame["noise"] / 4) ** 4 * classes / 2).astype(int)
    frame["y"] = "a rather long class name " + frame["y"].astype(str)
    arguments = ("rank", saved(frame), "-t", "y", "--pairs")
    text = cli(*arguments, "--ascii").out
    assert "matter together" in text and text.isascii() and max(map(len, text.splitlines())) <= 80
    assert "|---|---:|---:|" in cli(*arguments, "-f", "markdown").out.split("matter together")[1]
    assert "pairs" not in cli(*arguments[:-1], "-f", "json").json
    assert refused(cli(*arguments, "-f", "csv"), "--pairs", "json")


@needs_shared
def test_on_the_titanic_class_mattered_more_for_women():
    frame = splitcli.read_table(SHARED / "tables" / "titanic.csv").rename(columns={"Survived": "y"})
    assert names_of(frame)[0] == {"Sex", "Pclass"}
