import io
import json
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, SAMPLES, TENNIS, assert_close, saved
from running import cli, refused
from tables import random_table

import splitcli


def test_tennis_grows_the_textbook_tree():
    assert cli("tree", TENNIS, "-t", "play", "-f", "rules").out.splitlines() == [
        "outlook = overcast → yes (4 of 4)",
        "outlook = rain and wind = strong → no (2 of 2)",
        "outlook = rain and wind = weak → yes (3 of 3)",
        "outlook = sunny and humidity = high → no (3 of 3)",
        "outlook = sunny and humidity = normal → yes (2 of 2)",
    ]


def test_any_size_option_lifts_the_default_of_twenty_leaves():
    frame = splitcli.read_table(SAMPLES / "houses.csv")
    default = splitcli.grow(frame, "price")
    assert len(default.leaves) == 20 and "default limit of 20" in default.stopped[0]
    for option in ({"max_depth": 6}, {"min_leaf": 5}, {"min_share": 0.1}, {"ccp_alpha": 1.0}):
        assert len(splitcli.grow(frame, "price", **option).leaves) > 20


@pytest.mark.parametrize("split", ["binary", "multiway"])
@pytest.mark.parametrize("limit", [6, 7, 12, 25])
def test_a_limit_on_leaves_keeps_the_best_splits_first(split, limit):
    frame = random_table(0, 300, "gini")[["few", "more", "ties", "y"]].fillna({"more": "L00"})
    full = splitcli.grow(frame, "y", split=split, min_leaf=1)
    leaves, waiting = {0}, {(): 0}
    while waiting := {path: at for path, at in waiting.items() if full.nodes[at].children}:
        worth = {
            p: round(full.nodes[at].score * full.nodes[at].group.weight, 9)
            for p, at in waiting.items()
        }
        path = min(waiting, key=lambda p: (-worth[p], p))
        children = full.nodes[at := waiting.pop(path)].children
        if len(leaves) + len(children) - 1 <= limit:
            leaves = leaves - {at} | set(children)
            waiting |= {(*path, number): child for number, child in enumerate(children)}
    limited = splitcli.grow(frame, "y", split=split, max_leaves=limit)
    assert {(n.rule, n.group) for n in limited.leaves} == {
        (full.nodes[at].rule, full.nodes[at].group) for at in leaves
    }


@pytest.mark.parametrize("alpha", [0.001, 0.004, 0.02, 1])
def test_ccp_alpha_gives_the_subtree_of_least_cost(alpha):
    frame = random_table(1, 300, "gini")
    full = splitcli.grow(frame, "y", min_leaf=1)

    def cost(node):
        return node.group.impurity * node.group.weight / full.root.group.weight + alpha

    def least(node):
        return min(cost(node), sum(least(full.nodes[c]) for c in node.children) or 9)

    pruned = splitcli.grow(frame, "y", ccp_alpha=alpha)
    assert sum(map(cost, pruned.leaves)) == pytest.approx(least(full.root))


def test_cross_validation_finds_the_true_size_in_any_row_order():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((600, 4)).round(2), columns=list("abcd"))
    frame["y"] = ((frame["a"] > 0.5) & (frame["b"] > 0.3)) ^ (rng.random(600) < 0.08)
    tree = splitcli.grow(frame, "y", prune="cv")
    assert (len(tree.leaves), set(tree.kinds)) == (3, {"a", "b"})
    assert tree.pruning.chosen.score == pytest.approx(0.91, abs=0.03)
    shuffled = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert_close(tree.to_dict(), splitcli.grow(shuffled, "y", prune="cv").to_dict())
    assert len(splitcli.grow(frame.assign(y=rng.random(600)), "y", prune="cv").leaves) == 1


def test_a_shrunk_leaf_prints_what_it_predicts():
    frame = splitcli.read_table(SAMPLES / "houses.csv")
    tree = splitcli.grow(frame, "price", prune="cv")
    assert tree.pruning.shrinkage > 0
    assert set(tree.predict(frame)) == set(tree.to_frame()["prediction"])
    assert tree.tested(frame).test.measures["r2"] == pytest.approx(tree.fit)


def test_a_very_deep_tree_stops_at_the_stated_limit():
    saved(pd.DataFrame({"x": range(1500), "y": np.arange(1500) % 2}))
    arguments = ("tree", "table.csv", "-t", "y", "--min-leaf", 1, "--raw")
    tree = cli(*arguments, "-f", "json", "--save", "model.json").json
    assert (tree["depth"], tree["stopped"]) == (400, ["the depth limit of 400"])
    assert cli(*arguments).out.count("→") == 401
    assert len(cli("predict", "model.json", "table.csv").out.splitlines()) == 1501


@pytest.mark.parametrize("seed", range(8))
def test_sql_agrees_with_predict_on_missing_cells_unseen_levels_and_quotes(seed):
    criterion, split = (
        ["gini", "variance"][seed % 2],
        ["auto", "multiway", "binary", "one-vs-rest"][seed // 2],
    )
    names = {"few": 'it\'s "few"'}
    old, new = (random_table(seed + n, 300, criterion).rename(columns=names) for n in (0, 30))
    old["more"], new["more"] = (
        "o'" + old["more"],
        ("o'" + new["more"]).mask(new.index % 7 == 0, "new"),
    )
    new = new.mask(np.random.default_rng(0).random(new.shape) < 0.1)
    options = (
        "-t",
        "y",
        "--split",
        split,
        "--min-leaf",
        1,
        "-c",
        criterion,
        "--save",
        "model.json",
    )
    sql = cli("tree", saved(old), *options, "-f", "sql").out
    database = sqlite3.connect(":memory:")
    new.assign(when=new["when"].dt.strftime("%Y-%m-%d")).to_sql("t", database)
    by_sql = [value for (value,) in database.execute(f"SELECT {sql} FROM t")]
    printed = cli("predict", "model.json", saved(new.drop(columns="y"), "new.csv")).out
    assert sql.count("CASE") == 1
    assert by_sql == pytest.approx(list(pd.read_csv(io.StringIO(printed))["prediction"]))
    assert by_sql == pytest.approx(list(splitcli.predict("model.json", new)["prediction"]))


@pytest.mark.parametrize("seed", range(4))
def test_where_takes_every_rule_that_a_tree_prints(seed):
    frame = random_table(seed, 150, "gini").rename(columns={"few": "a and b", "ties": "x <= y"})
    frame["more"] = frame["more"].replace(
        {"L00": "missing", "L01": "p, q", "L02": 'or "so"\n', "L03": "r and s"}
    )
    tree = splitcli.grow(frame, "y", split=["binary", "one-vs-rest"][seed % 2], exclude=["smooth"])
    for place, rule in tree.rules().items():
        assert splitcli.rank(frame, "y", where=rule, split="binary").node == tree.nodes[place].group


def test_a_value_that_a_node_never_saw_follows_its_largest_branch():
    tree = splitcli.grow(pd.DataFrame({"x": list("abbb"), "y": [True, False, False, False]}), "y")
    new = pd.DataFrame({"x": ["a", "z", None]}, index=[7, 8, 7])
    assert tree.predict(new).equals(pd.Series([True, False, False], new.index))


def test_predict_reads_by_the_saved_kinds_and_keeps_every_row():
    cli("tree", saved("code,y\n" + "007,a\n7,b\nx,b\n" * 3), "-t", "y", "--save", "model.json")
    new = saved("id,code\n0012,007\n,\n=1+1,7\n", "new.csv")
    assert cli(
        "predict", "model.json", new, "--keep", "id", "--proba", "--rule"
    ).out.splitlines() == [
        "id,prediction,proba_a,proba_b,rule",
        "0012,a,1.0,0.0,code = 007",
        ",a,1.0,0.0,code = 007",
        "'=1+1,b,0.0,1.0,code = 7",
    ]
    assert refused(cli("predict", "model.json", TENNIS), 'lacks "code"')


def test_predict_matches_other_spellings_and_counts_unseen_levels():
    cli("tree", saved("k,y\n" + "TRUE,a\n1,b\nx,c\nx,c\n" * 2), "-t", "y", "--save", "model.json")
    outcome = cli("predict", "model.json", saved("k\nTrue\n1.0\nnew\n", "new.csv"))
    assert outcome.out.split() == ["prediction", "a", "b", "c"] and '1 row of "k"' in outcome.err


def test_the_test_report_counts_what_predict_gets_right():
    frame = splitcli.read_table(SAMPLES / "crops.csv")
    old, new = frame[:600], frame[600:]
    tree = cli("tree", saved(old), "-t", "crop", "--test", saved(new, "new.csv"), "-f", "json").json
    right = splitcli.grow(old, "crop").predict(new) == new["crop"].astype(str)
    assert tree["test"]["measures"]["accuracy"] == pytest.approx(right.mean())
    assert tree["test"]["trivial"]["accuracy"] == pytest.approx(
        (new["crop"] == tree["root"]["prediction"]).mean()
    )
    assert sum(tree["test"]["confusion"]["rice"].values()) == (new["crop"] == "rice").sum()
    assert sum(tree["importance"].values()) == pytest.approx(1)


def test_competitors_are_the_runners_up_of_the_ranking():
    frame = splitcli.read_table(SAMPLES / "houses.csv")
    root = splitcli.grow(frame, "price", competitors=2).root
    assert root.competitors == splitcli.rank(frame, "price").features[1:3]


def test_a_saved_tree_opens_whole():
    tree = splitcli.grow(
        random_table(0, 200, "variance", True),
        "y",
        weight="w",
        prune="cv",
        where="when > 2024-01-05",
    )
    tree.save("model.json")
    assert splitcli.load_tree("model.json") == tree


def test_a_tree_saved_in_format_1_still_opens():
    model = ROOT / "tests/stored/tree-1.json"
    expected = (ROOT / "tests/stored/tree-1-predictions.csv").read_text("utf-8")
    assert cli("predict", model, ROOT / "tests/stored/table.csv", "--rule").out == expected


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda model: model.update(format_version=2), ["format version 2", "Upgrade"]),
        (lambda model: model["nodes"].pop(), ["damaged"]),
        (lambda model: model["nodes"][0].update(children=[0, 1]), ["damaged"]),
        (lambda model: model.pop("format"), ["not a saved splitcli tree"]),
    ],
)
def test_a_damaged_or_newer_model_is_refused(change, words):
    cli("tree", TENNIS, "-t", "play", "--save", "model.json")
    change(model := json.loads(Path("model.json").read_text()))
    assert refused(cli("predict", saved(json.dumps(model), "model.json"), TENNIS), *words)
