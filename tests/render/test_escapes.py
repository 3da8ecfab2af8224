"""A user's text stays text in every format."""

import csv
import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest
from conftest import saved
from markdown_it import MarkdownIt
from running import cli

NAME = '[bold]<b>*x*|"\x1b[31m\n::error::'
LEVELS = ["=cmd()", '"];\\ <script>&amp;`\x1b]0;t\x07']


@pytest.fixture
def hostile():
    frame = pd.DataFrame({NAME: LEVELS * 20, "noise": range(40), "y": ["@a\x1b", "<i>b</i>"] * 20})
    return saved(frame), "-t", "y"


@pytest.mark.parametrize(
    "arguments",
    [
        "rank",
        "rank -f csv",
        "rank -f json",
        "tree --competitors 1 --importance",
        "tree -f rules",
        "tree -f dot",
        "tree -f mermaid",
        "check",
        "check -f github",
        "check -f junit",
        "check -f markdown",
    ],
)
def test_control_codes_never_reach_the_output(arguments, hostile):
    out = cli(*arguments.split(), *hostile).out
    assert out and not re.search(r"[\x00-\x09\x0b-\x1f]", out) and "\n::error::" not in out


def test_markup_is_shown_not_obeyed(hostile, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    out = cli("rank", *hostile).out
    assert "\x1b[1m" in out and "[bold]<b>" in out and r'"\u001b[31m' in out


@pytest.mark.parametrize("arguments", [["rank"], ["check"], ["explain", "--feature", NAME]])
def test_markdown_keeps_text_as_text(arguments, hostile):
    html = MarkdownIt().enable("table").render(cli(*arguments, *hostile, "-f", "markdown").out)
    assert "<table>" in html and "[bold]&lt;b&gt;*x*|" in html
    assert not re.search("<(b|i|em|script|code|a)[ >]", html)


def test_spreadsheets_get_no_formulas(hostile):
    cli("tree", *hostile, "--save", "model.json")
    out = cli("predict", "model.json", "table.csv", "--keep", NAME).out
    assert list(csv.reader(io.StringIO(out)))[1] == ["'=cmd()", "'@a\x1b"]


def test_junit_and_mermaid_stay_well_formed(hostile):
    case = ElementTree.fromstring(cli("check", *hostile, "-f", "junit").out.encode()).find(
        ".//testcase"
    )
    assert case.get("name").startswith('leak: [bold]<b>*x*|"')
    for line in cli("tree", *hostile, "-f", "mermaid").out.splitlines()[1:]:
        if re.fullmatch(r"  style n\d+ fill:#[0-9a-f]{6},color:#000", line):
            continue
        assert re.fullmatch(r'  n\d+(\(?\["[^"<]*<br/>[^"<]*"\]\)?| -->\|"[^"<|]*"\| n\d+)', line)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is absent")
def test_graphviz_draws_the_text_as_written(hostile):
    svg = subprocess.check_output(
        ["dot", "-Tsvg"], input=cli("tree", *hostile, "-f", "dot").out.encode()
    )
    texts = [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]
    assert "predicts <i>b</i>" in texts and any("<script>&amp;" in text for text in texts)
