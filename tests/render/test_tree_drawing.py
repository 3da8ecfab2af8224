"""The drawn tree keeps every node, however deep."""

import re

import pandas as pd
from conftest import TENNIS, saved
from running import cli


def test_every_node_of_the_deepest_tree_is_drawn_whole(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    table = saved(pd.DataFrame({"x": range(401), "y": ["a", "b"] * 200 + ["a"]}))
    out = cli("tree", table, "-t", "y", "--max-depth", 400, "--raw").out
    nodes = [line for line in out.splitlines() if "── " in line]
    assert len(nodes) == 800 and max(line.index("── ") for line in nodes) == 399 * 4 + 1
    whole = r"── x (?:<=|>) \d+\.5\W+b [\d.]+% of \d+$"
    assert len(re.findall(whole, out, re.MULTILINE)) == 800


def test_runners_up_hang_on_their_node_in_ascii():
    out = cli("tree", TENNIS, "-t", "play", "--competitors", 1, "--ascii").out
    lines = out.splitlines()
    assert out.isascii() and lines[1].startswith("|   outlook scores")
    rain = lines.index("+-- outlook = rain: no 40% of 5")
    assert lines[rain + 1].startswith("|   |   wind")


def test_colour_changes_no_text_and_no_color_wins(monkeypatch):
    arguments = ("tree", TENNIS, "-t", "play", "--importance")
    plain = cli(*arguments).out
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)
    coloured = cli(*arguments).out
    assert "31mno 100%" in coloured and "34mno 0%" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain
    monkeypatch.setenv("NO_COLOR", "1")
    assert cli(*arguments).out == plain
