"""The table of formats is all that the commands know of them."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES, TENNIS
from running import cli, refused

from splitcli.render.formats import FORMATS
from splitcli.render.formats.csv import prediction_csv

ARGUMENTS = {
    "rank": [TENNIS, "-t", "play"],
    "tree": [TENNIS, "-t", "play"],
    "explain": [TENNIS, "-t", "play", "--feature", "outlook"],
    "impurity": [3, 1],
    "inspect": [TENNIS],
    "check": [TENNIS, "-t", "play"],
    "drift": [TENNIS, TENNIS],
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("command", ARGUMENTS)
def test_a_command_writes_its_formats_and_refuses_the_others(command, name):
    arguments = (command, *ARGUMENTS[command], "--format", name)
    outcome = cli(*arguments)
    if command in FORMATS[name].commands:
        assert outcome.status == 0 and outcome.out.endswith("\n")
        cli(*arguments, "--output", "out")
        assert Path("out").read_text("utf-8") == outcome.out
    else:
        assert refused(outcome, "--format")


def test_help_lists_the_formats():
    assert "table, json, csv or markdown" in cli("rank", "--help").out


def test_mermaid_gets_only_what_it_will_draw():
    arguments = ("tree", SAMPLES / "houses.csv", "-t", "price", "--max-depth", 30)
    graph = cli(*arguments, "-f", "mermaid").out
    assert 200 < graph.count("-->") <= 500 and len(graph) <= 50_000
    hidden = sum(map(int, re.findall(r"(\d+) leaves not drawn", graph)))
    assert hidden + graph.count('(["') == cli(*arguments, "-f", "json").json["leaves"]


@pytest.mark.parametrize(
    ("cell", "guarded"),
    [
        *((cell, False) for cell in ("+ve", "-ve result", "@home", "+/-", "-1.5e3", "-", "\tx")),
        *((cell, False) for cell in ("+353 1 234 5678", "+1 (555) 010-0199", "+1-555-0100 x12")),
        *((cell, True) for cell in ("=a", "=1+1", "+1+1", "@SUM(A1)", "+A1", "\t=1", "-2+3")),
        *((cell, True) for cell in ("+cmd|' /C calc'!A0", "-sum(a)", "+1\n=2", "-[x]y")),
    ],
)
def test_csv_guards_only_what_a_spreadsheet_could_run(cell, guarded):
    outcomes = pd.DataFrame({"prediction": [cell]})
    text = "".join(prediction_csv(["kept", "said"], outcomes, [(np.zeros(1, int), outcomes)]))
    assert list(csv.reader(io.StringIO(text)))[1] == ["'" * guarded + cell] * 2
