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


@pytest.mark.parametrize("name", ["##[error]x", "::error::x", "a ::error::x", "##vso[task.x]"])
def test_no_name_becomes_a_command_in_a_ci_log(name):
    frame = pd.DataFrame({name: [name, "b"] * 30, "y": ["p", "q"] * 30})
    jobs = ["rank", "rank -f csv", "rank -f json", "tree", "tree -f rules", "check", "rank -t nope"]
    for job in [*jobs, "check -f github", "check -f markdown", "check -f junit"]:
        command, *options = job.split()
        done = cli(command, saved(frame), "-t", "y", *options)
        text = (done.out + done.err).replace("::error file=table.csv,title=", "")
        assert not re.search(r"##(vso)?\[|^\s*::", text, re.MULTILINE), job
    assert cli("rank", "table.csv", "-t", "y", "-f", "json").json["features"][0]["feature"] == name


def test_githubs_ten_annotations_hold_every_finding():
    frame = pd.DataFrame(dict.fromkeys(["y", *(f"copy{n}" for n in range(14))], ("p", "q") * 30))
    out = cli("check", saved(frame), "-t", "y", "-f", "github").out
    assert out.count("::error ") == 10 and len(set(re.findall(r"copy\d+", out))) == 14
