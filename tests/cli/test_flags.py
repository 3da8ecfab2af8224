"""The flags and the Python interface's keywords agree with the option records."""

import subprocess
import sys
from dataclasses import fields
from inspect import signature
from typing import Literal, get_args, get_origin, get_type_hints

import pytest
from conftest import TENNIS

from splitcli import api
from splitcli.api.keywords import ReadKeywords, RunKeywords
from splitcli.cli.app import build
from splitcli.options import CheckOptions, Options

DECLARED = {
    field.name: field.metadata["option"]
    for record in (*Options.__subclasses__(), CheckOptions)
    for field in fields(record)
}
# A DataFrame is already read, and a result is written by its own methods.
FLAGS_ONLY = {"format", "dialect", "output", "ascii", "config", "memory_limit", "scheduler"}
FLAGS_ONLY |= {"save", "importance", "check"}
READING = ReadKeywords.__optional_keys__ - RunKeywords.__optional_keys__


def keywords_of(function):
    return get_type_hints(
        function.__globals__[function.__annotations__["options"][len("Unpack[") : -1]]
    )


@pytest.mark.parametrize(
    "command",
    ["rank", "bins", "tree", "report", "explain", "inspect", "check", "baseline", "drift"],
)
def test_a_function_takes_the_options_of_its_command(command):
    function = api.grow if command == "tree" else getattr(api, command)
    parameters = build([command]).commands[command].params
    flags = {one.name for one in parameters if one.param_type_name == "option"}
    named = signature(function).parameters.keys() - {"data", "old", "new", "options"}
    assert flags > READING
    assert flags - FLAGS_ONLY - READING == named | keywords_of(function).keys()


@pytest.mark.parametrize("function", [api.grow, api.check])
def test_type_checkers_know_every_choice(function):
    """But for the criteria, which are listed only in their own table."""
    keywords = keywords_of(function)
    for name in keywords.keys() - {"criterion"}:
        kind = keywords[name]
        literals = [one for one in (kind, *get_args(kind)) if get_origin(one) is Literal]
        assert [c for one in literals for c in get_args(one)] == list(DECLARED[name].choices), name


def test_a_valid_command_does_not_wait_for_pydantic():
    arguments = ["tree", str(TENNIS), "-t", "play", "--max-depth", "2", "-f", "json", "--na", "x"]
    code = f"import sys; from splitcli.cli.app import run; run({arguments}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pandas" in loaded and "pydantic" not in loaded
