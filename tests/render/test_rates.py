"""Rates, chance and figures as they are read."""

import re
from dataclasses import replace

import pandas as pd
import pytest
from conftest import SAMPLES, saved
from running import cli

import splitcli
from splitcli.render.display import Display
from splitcli.render.formats import markdown
from splitcli.trees.model import CHANCE_STOP
from splitcli.util.figures import figure_notation, rate_notation

PLANS = pd.DataFrame(
    {
        "plan": ["a"] * 1000 + ["b"] * 1000,
        "noise": ["p", "q", "q", "q"] * 500,
        "y": ["yes"] * 10 + ["no"] * 990 + ["yes"] * 190 + ["no"] * 810,
    }
)


def words(text):
    return " ".join(str(text).split())


def judged(ranking, *verdicts):
    pairs = zip(ranking.features, verdicts, strict=True)
    return replace(ranking, features=[replace(s, chance=0.02, significant=v) for s, v in pairs])


def test_a_ranking_says_which_side_is_higher():
    text = words(splitcli.rank(PLANS, "y"))
    assert "2,000 rows, yes 10.0%" in text and "plan = b 1,000 19.0% 1.0%" in text
    assert "plan = a 1,000 99.0% 81.0%" in words(splitcli.rank(PLANS, "y", positive="no", raw=True))


def test_a_tiny_branch_does_not_speak_for_its_split():
    frame = PLANS.assign(plan=["c", *PLANS["plan"][1:]])
    assert "plan b | c | a 1,000 19.0% 1.0%" in words(splitcli.rank(frame, "y", raw=True))


@pytest.mark.parametrize("format", ["text", "rules", "dot", "mermaid"])
def test_leaves_of_one_class_show_their_own_rates(format):
    out = cli("tree", saved(PLANS), "-t", "y", "--max-depth", 1, "-f", format).out
    assert "yes 19.0% of 1,000" in out and "yes 1.0% of 1,000" in out
    if format in ("dot", "mermaid"):
        root, low, high = (int(blue, 16) for blue in re.findall(r"#\w{4}(\w\w)", out))
        assert low > root > high


def test_markdown_lists_the_leaves_and_the_trivial_guess():
    out = cli("tree", saved(PLANS), "-t", "y", "--max-depth", 1, "-f", "markdown").out
    assert "| plan = b | 1,000 | no | 19.0% | 1.90 | 95% |\n| plan = a |" in out
    assert "accuracy 0.900, against 0.900 for always predicting no" in out


@pytest.mark.parametrize("verdicts", [(True, False), (False, False), (True, True), (None, None)])
def test_a_line_divides_off_what_is_no_better_than_chance(verdicts):
    ranking = judged(splitcli.rank(PLANS, "y"), *verdicts)
    expected = ["plan", "noise"]
    if False in verdicts:
        expected.insert(verdicts.index(False), "no better than chance")
    for text in (str(ranking), "".join(markdown.write(ranking, Display()))):
        assert re.findall("plan|noise|no better than chance", text) == expected
        assert ("No column beats chance" in text) == (verdicts[0] is False)


def test_explain_says_why_a_small_chance_is_not_enough():
    explanation = splitcli.explain(PLANS, "y", "plan")
    text = words(replace(explanation, ranking=judged(explanation.ranking, False), compared=19))
    assert "plan is no better than chance" in text and "2.0% of the time. But 19 columns" in text


def test_a_lone_root_says_that_nothing_beats_chance():
    text = words(replace(splitcli.grow(PLANS, "y", max_depth=0), stopped=(CHANCE_STOP,)))
    assert "No column beats chance" in text and "--raw or --max-depth" in text


def test_a_shrunk_figure_is_not_called_a_mean():
    tree = splitcli.load_tree(SAMPLES.parent / "tests/stored/tree-1.json")
    leaves = [line for line in str(tree).splitlines() if "→" in line]
    assert len(leaves) == len(tree.leaves) and all("→ predicts " in line for line in leaves)


def test_whole_numbers_taken_as_classes_are_pointed_out():
    frame = PLANS.assign(y=[1, 2, 3, 3] * 500)
    assert "--task regression" in words(splitcli.rank(frame, "y"))
    assert "--task regression" in words(splitcli.grow(frame, "y"))
    assert "--task" not in str(splitcli.rank(frame, "y", task="classification"))


@pytest.mark.parametrize("command", ["rank", "tree"])
def test_rates_fit_40_columns(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    out = cli(command, saved(PLANS), "-t", "y").out
    assert max(map(len, out.splitlines())) <= 40 and "19.0%" in out


def test_inspect_names_every_level_that_fits(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert "h (1)\n" in cli("inspect", saved(pd.DataFrame({"x": list("abcdefgh")}))).out


@pytest.mark.parametrize(
    ("notation", "values", "texts"),
    [
        (figure_notation, [0.116, 0.0004], "0.116 0.000"),
        (figure_notation, [0.0012, 0.00031, 0.00029], "0.00120 0.00031 0.00029"),
        (figure_notation, [12251.3, 263.4], "12,251 263"),
        (figure_notation, [3.221e9, 3.224e9, 5e5], "3.221e9 3.224e9 5.000e5"),
        (rate_notation, [0.43, 0.26, 0], "43% 26% 0%"),
        (rate_notation, [0.269, 0.271], "26.9% 27.1%"),
        (rate_notation, [0.0031, 0.0012], "0.31% 0.12%"),
        (rate_notation, [0.99999, 0.00001, 1], ">99.9% <0.1% 100.0%"),
    ],
)
def test_a_column_has_one_notation_and_tells_its_rows_apart(notation, values, texts):
    assert " ".join(map(notation(values), values)) == texts


def test_an_identifier_is_not_said_to_have_been_tested(monkeypatch):
    frame = PLANS.assign(id=[f"u{row}" for row in range(2000)])
    text = words(splitcli.explain(frame, "y", "id"))
    assert "id is an identifier" in text and "of the time" not in text
    monkeypatch.setenv("COLUMNS", "200")
    out = cli("rank", saved(frame), "-t", "y").out
    assert re.search(r"than chance.*\n 2  noise.*\n─── identifiers.*\n 3  id .*%\n", out)


@pytest.mark.parametrize(
    ("values", "bars"),
    [
        ([6, 12], ["###", "######"]),
        ([0.078, 0.077], ["######", "######"]),
        ([-2, -1, 0, 4], ["--", " -", "", "  ####"]),
        ([-6, -3], ["------", "   ---"]),
        ([0, 0], ["", ""]),
    ],
)
def test_bars_start_at_zero(values, bars):
    assert Display(ascii=True).scaled_bars(values, 6) == bars


def test_the_bars_of_leaves_and_of_pruning_are_in_proportion():
    frame = PLANS.assign(y=[49, 51] * 500 + [99, 101] * 500)
    tree = splitcli.grow(frame, "y", task="regression", max_depth=1)
    assert list(map(len, re.findall("█+", str(tree)))) == [5, 10]
    curve = str(splitcli.grow(PLANS, "y", prune="cv")).partition("Brier\n")[2]
    assert min(map(len, re.findall("█+", curve))) > 20


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_constant_node_has_nothing_to_fit(task):
    frame = PLANS.assign(y=[5] * 1000 + [1, 2] * 500)
    tree = splitcli.grow(frame, "y", where="plan = a", task=task)
    assert "always 5 here" in words(tree) and tree.fit == tree.trivial_fit
