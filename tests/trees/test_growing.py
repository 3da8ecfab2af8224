import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES, TENNIS, saved
from running import cli
from tables import random_table

import splitcli


def test_tennis_grows_the_textbook_tree():
    assert cli("tree", TENNIS, "-t", "play", "-f", "rules").out.splitlines() == [
        "outlook = overcast → yes (no 0% of 4)",
        "outlook = rain and wind = strong → no (no 100% of 2)",
        "outlook = rain and wind = weak → yes (no 0% of 3)",
        "outlook = sunny and humidity = high → no (no 100% of 3)",
        "outlook = sunny and humidity = normal → yes (no 0% of 2)",
    ]


def test_any_size_option_lifts_the_default_of_twenty_leaves():
    frame = splitcli.read_table(SAMPLES / "houses.csv")
    default = splitcli.grow(frame, "price")
    assert len(default.leaves) == 20 and "default limit of 20" in default.stopped[0]
    for option in ({"max_depth": 6}, {"min_share": 0.1}, {"ccp_alpha": 1.0}):
        assert len(splitcli.grow(frame, "price", **option).leaves) > 20
    assert len(splitcli.grow(frame, "price", min_leaf=5).leaves) == 20
    assert len(splitcli.grow(frame, "price", min_leaf=5, raw=True).leaves) > 20


@pytest.mark.parametrize("split", ["binary", "multiway"])
@pytest.mark.parametrize("limit", [6, 7, 12, 25])
def test_a_limit_on_leaves_keeps_the_best_splits_first(split, limit):
    frame = random_table(0, 300, "gini")[["few", "more", "ties", "y"]].fillna({"more": "L00"})
    full = splitcli.grow(frame, "y", split=split, max_depth=400)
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


def test_a_very_deep_tree_stops_at_the_stated_limit():
    saved(pd.DataFrame({"x": range(1500), "y": np.arange(1500) % 2}))
    arguments = ("tree", "table.csv", "-t", "y", "--min-leaf", 1, "--raw")
    tree = cli(*arguments, "-f", "json", "--save", "model.json").json
    assert (tree["depth"], tree["stopped"]) == (400, ["the depth limit of 400"])
    assert cli(*arguments).out.count("→") == 401
    assert len(cli("predict", "model.json", "table.csv").out.splitlines()) == 1501


def test_competitors_are_the_runners_up_of_the_ranking():
    frame = splitcli.read_table(SAMPLES / "houses.csv")
    root = splitcli.grow(frame, "price", competitors=2).root
    ranked = splitcli.rank(frame, "price", split="binary", min_leaf=7).features[1:3]
    assert [split.branches for split in root.competitors] == [split.branches for split in ranked]


@pytest.mark.parametrize("size", [{}, {"max_depth": 2}, {"prune": "cv"}, {"ccp_alpha": 0.01}])
@pytest.mark.parametrize("values", [(0, 1), (2.5, 7.5), ("off", "on")])
def test_first_grows_an_interaction_that_gains_nothing_alone(size, values):
    a, b = np.arange(200) % 2, np.arange(200) // 2 % 2
    frame = pd.DataFrame({"a": np.take(values, a), "b": b, "y": a ^ b})
    assert len(splitcli.grow(frame, "y", **size).leaves) == 1
    tree = splitcli.grow(frame, "y", first="A", **size)
    assert (tree.root.feature, tree.root.gain, len(tree.leaves), tree.fit) == ("a", 0, 4, 1)


def test_first_names_a_column_for_each_depth_and_survives_pruning(route):
    frame = random_table(0, 300, "variance")
    tree = splitcli.grow(frame, "y", first=["few", "noise"], split="binary", ccp_alpha=1e18)
    assert [node.feature for node in tree.nodes] == ["few", "noise", "noise", *[None] * 4]
    (best,) = splitcli.rank(frame, "y", include="few", split="binary").features
    assert tree.root.gain == pytest.approx(best.gain)


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("y", "is not a column that"), ("same", "cannot split"), ("z", "no col")],
)
def test_first_refuses_a_column_that_cannot_split(name, complaint):
    frame = pd.DataFrame({"x": range(60), "same": 1, "y": ["a", "b"] * 30})
    with pytest.raises(splitcli.SplitError, match=complaint):
        splitcli.grow(frame, "y", first=name)
