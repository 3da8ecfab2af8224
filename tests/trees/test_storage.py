import json
from pathlib import Path

import pytest
from conftest import ROOT, TENNIS, saved
from running import cli, refused
from tables import random_table

import splitcli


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
    splitcli.load_tree("model.json").save("again.json")
    assert Path("again.json").read_bytes() == Path("model.json").read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_tree_opens_after_an_editor_changes_its_encoding(encoding):
    model = ROOT / "tests/stored/tree-1.json"
    copy = saved(model.read_text("utf-8").encode(encoding), "model.json")
    assert splitcli.load_tree(copy) == splitcli.load_tree(model)


def test_a_tree_saved_in_format_1_still_opens():
    model = ROOT / "tests/stored/tree-1.json"
    expected = (ROOT / "tests/stored/tree-1-predictions.csv").read_text("utf-8")
    assert cli("predict", model, ROOT / "tests/stored/table.csv", "--rule").out == expected


def test_format_1_takes_the_rarer_class_as_positive():
    tree = splitcli.load_tree(ROOT / "tests/stored/tree-1-classes.json")
    assert tree.problem.positive == "yes" and not tree.problem.too_small
    tree.save("model.json")
    assert splitcli.load_tree("model.json") == tree


def test_a_tree_saved_in_format_2_opens_whole():
    model = ROOT / "tests/stored/tree-2.json"
    tree = splitcli.load_tree(model)
    assert tree.problem.positive == "no" and tree.pruning.chosen.brier > 0
    assert "called = 1" in str(tree) and "{two years, one year}" in str(tree)
    tree.save("again.json")
    assert Path("again.json").read_bytes() == model.read_bytes()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda model: model.update(format_version=3), ["format version 3", "Upgrade"]),
        (lambda model: model.update(positive="maybe"), ["damaged", "positive class"]),
        (lambda model: model["nodes"].pop(), ["damaged"]),
        (lambda model: model["nodes"][0].update(children=[0, 1]), ["damaged"]),
        (lambda model: model["nodes"][1].update(rows="5"), ["model.json", "nodes[1].rows"]),
        (lambda model: model["nodes"][1]["rule"].update(below=1), ["unknown", "below"]),
        (lambda model: model["nodes"][0].pop("gain"), ["node 0", "part of a split"]),
        (lambda model: model["conventions"].pop("day_first"), ["missing", "day_first"]),
        (lambda model: model.pop("format"), ["not a saved splitcli tree"]),
    ],
)
def test_a_damaged_or_newer_model_is_refused(change, words):
    cli("tree", TENNIS, "-t", "play", "--save", "model.json")
    change(model := json.loads(Path("model.json").read_text()))
    assert refused(cli("predict", saved(json.dumps(model), "model.json"), TENNIS), *words)
