"""The table of formats is all that the commands know of them."""

from pathlib import Path

import pytest
from conftest import TENNIS
from running import cli, refused

from splitcli.render.formats import FORMATS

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
