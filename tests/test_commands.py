"""What every command owes its user: clear refusals, safe files, and text that stays text."""

import csv
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from conftest import SAMPLES, TENNIS, saved
from markdown_it import MarkdownIt
from running import cli, process, refused

import splitcli
from splitcli.cli.main import COMMANDS
from splitcli.util.files import write_text

TABLE = "x,c,one,when,w,y\n1,a,k,2024-01-01,1,p\n2,b,k,2024-01-02,-1,q\n3,a,k,2024-01-03,1,q\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("rank absent.csv -t y", ["no file absent.csv"]),
        ("rank . -t y", ["folder"]),
        ("rank table.csv", ["--target"]),
        ("rank table.csv -t whn", ['Did you mean "when"?']),
        ("rank table.csv -t one", ['always "k"']),
        ("rank table.csv -t when", ["dates"]),
        ("rank table.csv -t y -c variance", ["numeric target"]),
        ("rank table.csv -t x -c gini,variance", ["mixes"]),
        ("rank table.csv -t x -c gini --task regression", ["Drop one"]),
        ("rank table.csv -t y --weight w", ["-1", "0 or more"]),
        ("rank table.csv -t y --weight c", ["numbers"]),
        ("rank table.csv -t y --include x --exclude x", ["both"]),
        ("rank table.csv -t y --min-leaf 0", ["--min-leaf"]),
        ("rank table.csv -t y --top 0", ["--top"]),
        ("rank table.csv -t y --format xml", ["xml"]),
        ("rank table.csv -t y --nonsense", ["--nonsense", "--help"]),
        ("rank table.csv -t y --where c=z", ['no level "z"']),
        ("rank table.csv -t y --where x>9", ["no row"]),
        ("rank table.csv -t y --where __import__('os')", ["cannot read the condition"]),
        ("rank table.csv -t y --output table.csv", ["already an input"]),
        ("rank table.csv -t y --output absent/out.txt", ["folder does not exist"]),
        ("rank table.csv -t y --memory-limit lots", ["600MB"]),
        ("tree table.csv -t y --save ./table.csv", ["already an input"]),
        ("tree table.csv -t y --prune cv --ccp-alpha 1", ["Drop one"]),
        ("tree table.csv -t y --max-depth 5000", ["400"]),
        ("explain table.csv -t y --feature x --level a", ["use --at"]),
        ("explain table.csv -t y --feature x --at 9", ["one side"]),
        ("impurity 3 -1", ["0 or more"]),
        ("predict table.csv table.csv", ["not a saved splitcli tree"]),
    ],
)
def test_refusals(arguments, words):
    saved(TABLE)
    assert refused(cli(*arguments.split()), *words)
    assert Path("table.csv").read_text() == TABLE and os.listdir() == ["table.csv"]


def test_too_many_classes_are_refused():
    saved(pd.DataFrame({"x": range(1001), "y": [f"c{n}" for n in range(1001)]}))
    assert refused(cli("rank", "table.csv", "-t", "y"), "1,000 classes")


def test_a_failed_write_keeps_the_old_file():
    def failing():
        yield "new"
        raise OSError(28, "No space left on device")

    with pytest.raises(splitcli.SplitError, match="No space left"):
        write_text(saved("old", "report.txt"), failing())
    assert (Path("report.txt").read_text(), os.listdir()) == ("old", ["report.txt"])


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command):
    outcome = cli(command, "-h")
    assert outcome.status == 0 and f"splitcli {command} " in outcome.out.split("Examples")[1]


@pytest.mark.parametrize(
    ("arguments", "library"),
    [
        (["--help"], "pandas"),
        (["--version"], "pandas"),
        (["impurity", "3", "1"], "pandas"),
        (["tree", "a.csv", "--max-depth", "-1"], "pandas"),
        (["rank", "a.csv"], "pandas"),
        (["check", str(TENNIS), "-t", "play"], "dask"),
    ],
)
def test_slow_libraries_load_only_when_needed(arguments, library):
    code = f"import sys; from splitcli.cli.main import run; run({arguments})\n"
    code += f"print({library!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("False\n")


def test_the_shell_can_complete_commands():
    asking = {"_SPLITCLI_COMPLETE": "complete_bash", "COMP_WORDS": "splitcli ra", "COMP_CWORD": "1"}
    assert process(environment=asking).out == "rank\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "rank -t price",
        "tree -t price --importance",
        "explain -t price --feature sold",
        "inspect",
        "explain -t garden --feature district -c gain-ratio",
    ],
)
def test_output_fits_80_columns_and_falls_back_to_ascii(arguments):
    words = [*arguments.split(), SAMPLES / "houses.csv"]
    assert max(map(len, cli(*words).out.splitlines())) <= 80
    plain = cli(*words, "--ascii").out
    assert plain.isascii() and plain == cli(*words, encoding="latin-1").out


def test_a_long_name_folds_and_its_figures_stay_in_line():
    out = cli("rank", saved("x" * 90 + ",y\n1.000000125,a\n1.00000025,b\n"), "-t", "y").out
    assert max(map(len, out.splitlines())) <= 80 and "<= 1.0000001875" in out


def test_results_print_in_python_as_the_commands_do():
    frame = splitcli.read_table(TENNIS)
    for command, function in {
        "rank": splitcli.rank,
        "tree": splitcli.grow,
        "check": splitcli.check,
    }.items():
        assert f"{function(frame, 'play')}\n" == cli(command, TENNIS, "-t", "play").out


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
    assert "\x1b[1m" in out and "[bold]<b>" in out and "\x1b[31m" not in out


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
        assert re.fullmatch(r'  n\d+(\(?\["[^"<]*<br/>[^"<]*"\]\)?| -->\|"[^"<|]*"\| n\d+)', line)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is absent")
def test_graphviz_draws_the_text_as_written(hostile):
    svg = subprocess.check_output(
        ["dot", "-Tsvg"], input=cli("tree", *hostile, "-f", "dot").out.encode()
    )
    texts = [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]
    assert "<i>b</i>" in texts and any("<script>&amp;" in text for text in texts)
