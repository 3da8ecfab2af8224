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
    assert root.competitors == splitcli.rank(frame, "price").features[1:3]
