"""Tables keep every digit and word at any width, and use the room that there is."""

import re
from collections import Counter

import pandas as pd
import pytest
from conftest import SAMPLES, saved
from running import cli

HOUSES = SAMPLES / "houses.csv"
NUMBER = re.compile(r"\d[\d,.e-]*%?")


def at_width(monkeypatch, columns, *arguments):
    monkeypatch.setenv("COLUMNS", str(columns))
    outcome = cli(*arguments)
    assert outcome.status in (0, 1) and not re.search(" $", outcome.out, re.MULTILINE)
    return outcome.out


@pytest.mark.parametrize(
    "arguments",
    [
        "rank -t price --exclude district",
        "tree -t price --exclude district --prune cv --importance",
        "explain -t price --feature area",
        "check -t price --expect-top built",
    ],
)
def test_a_narrow_terminal_keeps_every_number(arguments, monkeypatch):
    narrow, wide = (at_width(monkeypatch, n, *arguments.split(), HOUSES) for n in (40, 200))
    assert narrow != wide and "…" not in narrow
    kept, every = Counter(NUMBER.findall(narrow)), Counter(NUMBER.findall(wide))
    # Only a wide ranking has the chance and the impurity.
    assert kept <= every if arguments.startswith("rank") else kept == every


def test_a_name_without_spaces_makes_the_line_longer(monkeypatch):
    name = "x" * 90
    table = saved(f"{name},{name}y\n1.000000125,a\n1.00000025,b\n")
    out = at_width(monkeypatch, 40, "rank", table, "-t", name + "y")
    assert f" {name} " in out and f"{name}y:" in out and " 1.0000002\n" in out


def test_other_columns_wrap_to_make_room_for_a_long_word(monkeypatch):
    names = ["a_name_of_thirty_letters_in_all", "another name that has even more letters in it"]
    frame = pd.DataFrame({name: [1, 2, None, 4] for name in names} | {"y": list("abab")})
    out = at_width(monkeypatch, 80, "rank", saved(frame), "-t", "y")
    assert max(map(len, out.splitlines())) <= 80
    assert set(" ".join(names).split()) <= set(out.split())


def test_wide_letters_keep_the_figures_in_line(monkeypatch):
    out = at_width(monkeypatch, 80, "inspect", saved("地区,abcd\n1,2\n3,4\n"))
    assert "地区    numeric" in out and "abcd    numeric" in out


@pytest.mark.parametrize(
    "arguments", ["rank -t y", "tree -t y", "explain -t y --feature x", "inspect"]
)
def test_names_use_the_room_of_a_wide_terminal(arguments, monkeypatch):
    levels = [f"{word} of a survey whose answers are all far too long" for word in ("top", "end")]
    table = saved(pd.DataFrame({"x": levels * 10, "y": ["a" * 35, "b" * 35] * 10}))
    out = at_width(monkeypatch, 200, *arguments.split(), table)
    named = levels[1:] if arguments.startswith("rank") else levels
    assert "..." not in out and all(level in out for level in named)


def test_level_lists_use_the_room_of_a_wide_terminal(monkeypatch):
    levels = [f"L{number}" for number in range(30)]
    table = saved(pd.DataFrame({"x": levels * 10, "y": ["a", "b"] * 150}))
    for command in ("rank", "tree"):
        narrow, wide = (at_width(monkeypatch, n, command, table, "-t", "y") for n in (60, 220))
        assert set(re.findall(r"L\d+", narrow)) < set(re.findall(r"L\d+", wide)) == set(levels)


def listed(*arguments):
    out = cli(*arguments).out
    return len(set(re.findall(r"\bc\d+\b", out))), out


def wide_table(columns):
    return saved(pd.DataFrame({f"c{n}": [0, 1] * 6 for n in range(columns)} | {"y": [0, 1] * 6}))


def test_a_long_ranking_shows_100_columns_and_how_to_see_the_rest():
    rank = ("rank", wide_table(120), "-t", "y")
    count, out = listed(*rank)
    assert count == 100 and "20 more columns not shown; --top 120" in out
    assert listed(*rank, "--top", 110)[0] == 110
    for format in ("json", "csv", "markdown"):
        count, out = listed(*rank, "-f", format)
        assert count == 120 and "not shown" not in out


def test_drift_and_inspect_show_their_first_columns(monkeypatch):
    monkeypatch.setattr("splitcli.render.views.inspection.MOST_COLUMNS", 50)
    table = wide_table(120)
    for arguments, shown in [
        (("drift", table, table, "--exclude", "y"), 100),
        (("inspect", table), 50),
    ]:
        count, out = listed(*arguments)
        assert count == shown and "more columns not shown" in out
        assert listed(*arguments, "-f", "markdown")[0] == 120


def wordy_table():
    ways = ["Electronic check", "Mailed check", "Bank transfer (automatic)", "Card (automatic)"]
    rows = range(800)
    frame = pd.DataFrame({"PaymentMethod": [ways[row % 4] for row in rows], "n": rows})
    return saved(frame.assign(y=["abc"[(row % 4 == 0) + (row > 600)] for row in rows]))


@pytest.mark.parametrize("columns", range(44, 130, 7))
def test_a_split_counts_the_branches_that_it_leaves_out(columns, monkeypatch):
    out = at_width(monkeypatch, columns, "rank", wordy_table(), "-t", "y")
    line = next(line for line in out.splitlines() if "PaymentMethod" in line)
    more = re.search(r"\| \+(\d)", line)
    assert line.count("|") + (int(more[1]) if more else 1) == 4


def test_a_ranking_on_two_lines_keeps_its_columns(monkeypatch):
    out = at_width(monkeypatch, 60, "rank", wordy_table(), "-t", "y").splitlines()
    start = out[2].index("best split")
    assert out[3].index("rows") == start and all(line[start - 1] == " " for line in out[2:8])
    assert out[4][start] != " " and out[6][start] != " "


@pytest.mark.parametrize("columns", range(46, 100, 7))
def test_a_tree_fits_and_no_bar_stands_alone(columns, monkeypatch):
    out = at_width(monkeypatch, columns, "tree", wordy_table(), "-t", "y", "--positive", "b")
    assert max(map(len, out.splitlines())) <= columns
    assert all("→" in line for line in out.splitlines() if "█" in line)
