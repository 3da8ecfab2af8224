"""--allow, --warn, --limit and --strict, as flags, keywords and settings."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import saved
from running import cli, refused

import splitcli
from splitcli.checks.registry import CHECKS
from splitcli.checks.tuning import CHECK_NAMES, Tuning
from splitcli.options import TuningOptions

CLASSES = ["p", "q"] * 30
LEAKY = pd.DataFrame({"copy": CLASSES, "a:b, c": CLASSES, "shift": CLASSES, "y": CLASSES})


def verdicts(*options, table="table.csv"):
    done = cli("check", table, "-t", "y", "-f", "json", *options)
    return done.status, *(len(done.json[key]) for key in ("findings", "warnings", "allowed"))


def test_every_check_can_be_named():
    assert {"drift", *(name for check in CHECKS for name in check.names)} == set(CHECK_NAMES)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], (1, 3, 0, 0)),
        (["--allow", "leak"], (0, 0, 0, 3)),
        (["--allow", "COPY,shift"], (1, 1, 0, 2)),
        (["--allow", "leak:a:b, c"], (1, 2, 0, 1)),
        (["--allow", "a:b, c", "--allow", "row-count"], (1, 2, 0, 1)),
        (["--warn", "leak"], (0, 0, 3, 0)),
        (["--warn", "leak", "--strict"], (1, 3, 0, 0)),
        (["--allow", "leak", "--warn", "leak:copy"], (0, 0, 1, 2)),
    ],
)
def test_findings_fail_warn_or_are_allowed(options, expected):
    saved(LEAKY)
    assert verdicts(*options) == expected


@pytest.mark.parametrize(
    "limit", [["shift=0.3", "shift:A=b=20%"], {"shift": 0.3, "shift:a=b": 0.2}]
)
def test_a_columns_limit_counts_before_its_checks(limit):
    tuning = Tuning.of(TuningOptions(limit=limit), ["a=b", "c"], "table")
    asked = [("shift", "a=b"), ("shift", "c"), ("leak", "c")]
    assert [tuning.limit(*scope) for scope in asked] == [0.2, 0.3, None]


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--allow", "cpy", 'Did you mean "copy"'),
        ("--allow", "leek:copy", 'Did you mean "leak"'),
        ("--warn", "copy", '"leak:copy"'),
        ("--warn", "leak:nope", 'no column "nope"'),
        ("--limit", "leak", "Write it like"),
        ("--limit", "leak=nan", "Write it like"),
        ("--limit", "new-missing=20", "20% or 0.2"),
        ("--limit", "shift:copy=5", "5% or 0.05"),
        ("--limit", "leak=150%", "20% or 0.2"),
        ("--limit", "require=1", "takes no --limit"),
    ],
)
def test_a_mistake_is_refused(option, value, words):
    assert refused(cli("check", saved(LEAKY), "-t", "y", option, value), words)


def test_a_warning_shows_in_every_format_and_fails_none():
    def shown(format):
        done = cli("check", saved(LEAKY), "-t", "y", "--warn", "leak", "-f", format)
        assert done.status == 0
        return done.out

    assert [shown(format).count("WARN") for format in ("text", "markdown")] == [3, 3]
    assert shown("github").count("::warning ") == 3
    suite = ElementTree.fromstring(shown("junit"))
    assert (suite.get("failures"), len(suite.findall(".//system-err"))) == ("0", 3)
    assert len(splitcli.check(LEAKY, "y", warn="leak").warnings) == 3


def test_each_dataset_has_its_own_settings():
    Path("parts/day").mkdir(parents=True)
    tables = [saved(LEAKY, name) for name in ("a.csv", "b1.csv", "parts/day/c.csv", "d.csv")]
    saved(
        """allow = ["copy"]
        [datasets."a.csv"]
        allow = ["leak"]
        [datasets."b*.csv".check]
        warn = ["leak"]
        limit = { "shift:copy" = 0.5 }
        [datasets.parts]
        warn = ["leak"]
        strict = true""",
        "splitcli.toml",
    )
    expected = [(0, 0, 0, 3), (0, 0, 2, 1), (1, 2, 0, 1), (1, 2, 0, 1)]
    assert [verdicts(table=table) for table in tables] == expected
    assert verdicts("--allow", "shift", table="./parts/../a.csv") == (1, 2, 0, 1)
    assert refused(cli("check", *tables[:2], "-t", "y"), "different datasets")


@pytest.mark.parametrize(
    ("settings", "flags", "expected"),
    [
        ('allow = ["leak"]', ["--warn", "leak"], (0, 0, 3, 0)),
        ('allow = ["leak:copy"]', ["--warn", "leak:COPY"], (1, 2, 1, 0)),
        ('allow = ["copy,shift", "a:b, c"]', ["--warn", "leak:copy"], (0, 0, 1, 2)),
        ('allow = ["a:b, c"]', ["--warn", "leak:a:b, c"], (1, 2, 1, 0)),
        ('allow = ["copy"]', ["--warn", "shift:copy"], (1, 2, 0, 1)),
        ('warn = ["leak:copy"]', ["--allow", "copy"], (1, 2, 0, 1)),
        ('allow = ["leak"]\n[datasets."table.csv"]\nwarn = ["leak"]', [], (0, 0, 3, 0)),
    ],
)
def test_the_stronger_source_decides_between_allow_and_warn(settings, flags, expected):
    saved(LEAKY), saved(settings, "splitcli.toml")
    assert verdicts(*flags) == expected


def test_a_mistake_in_any_datasets_settings_is_refused():
    for text, words in (
        ('"x.csv"]\nalow = []', '"alow" in [datasets."x.csv"]'),
        ("x.csv]", "quotes"),
    ):
        saved(f"[datasets.{text}", "splitcli.toml")
        assert refused(cli("check", saved(LEAKY), "-t", "y"), words)


@pytest.mark.parametrize("format", ["json", "junit", "markdown"])
@pytest.mark.parametrize("command", [("check", "-t", "y"), ("drift", "table.csv")])
def test_the_readers_notes_reach_the_report(command, format):
    table = saved("Quarterly figures\n\n" + LEAKY.to_csv(index=False))
    assert "Quarterly figures" in cli(*command, table, "-f", format).out


@pytest.mark.parametrize(
    "arguments",
    [
        ("check", "absent.csv", "-t", "y"),
        ("check", "table.csv", "-t", "y", "--max-leak", "high"),
        ("drift", "table.csv", "absent.csv"),
    ],
)
def test_junit_is_written_when_the_gate_cannot_run(arguments):
    saved(LEAKY), saved("an earlier report", "report.xml")
    assert cli(*arguments, "-f", "junit", "-o", "report.xml").status == 2
    assert ElementTree.parse("report.xml").getroot().get("errors") == "1"


def test_that_report_never_replaces_an_input():
    before = Path(saved(LEAKY)).read_bytes()
    for mistake in ([], ["--max-leak", "high"]):
        assert cli("check", ".", "-t", "y", "-f", "junit", "-o", "table.csv", *mistake).status == 2
    assert Path("table.csv").read_bytes() == before


@pytest.mark.parametrize("option", ["allow", "warn"])
def test_accepted_blanks_do_not_hide_a_break_in_the_filled_cells(option):
    rng = np.random.default_rng(0)
    old, new = (
        pd.DataFrame(rng.uniform(10, 90, (2000, 2)), columns=["fee", "age"]) for _ in range(2)
    )
    new.loc[:200, "fee"] = np.nan
    asked = {"baseline": splitcli.baseline(old), option: "new-missing:fee"}
    assert splitcli.check(new, **asked).passed
    new.loc[1900:, "fee"] = -999
    report = splitcli.check(new, **asked)
    assert [one.check for one in report.findings] == ["out-of-range"]
    assert [one.check for one in (*report.allowed, *report.warnings)] == ["new-missing"]


@pytest.mark.parametrize("positives", [2, 7, 10, 100])
@pytest.mark.parametrize("classes", [(0, 1), ("no", "yes")])
def test_a_target_with_one_class_left_fails_however_rare_the_other_was(positives, classes):
    rng = np.random.default_rng(0)
    old = pd.DataFrame({"x": rng.random(1000), "y": np.take(classes, np.arange(1000) < positives)})
    report = splitcli.check(old.assign(y=classes[0]), baseline=splitcli.baseline(old, "y"))
    assert [one.feature for one in report.findings] == ["y"]
