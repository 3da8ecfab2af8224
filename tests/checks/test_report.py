from xml.etree import ElementTree

from conftest import CUSTOMERS, TENNIS, saved
from running import cli, refused

from splitcli.checks import registry
from splitcli.checks.report import Finding


def test_an_allowed_column_passes_and_stays_visible():
    outcome = cli("check", CUSTOMERS, "-t", "churned", "--allow", "exit_survey")
    assert outcome.status == 0 and "ALLOW leak  exit_survey" in outcome.out


def test_a_report_goes_to_its_file_and_a_summary_is_still_printed():
    outcome = cli("check", CUSTOMERS, "-t", "churned", "-f", "junit", "-o", "report.xml")
    report = ElementTree.parse("report.xml").getroot()
    assert (outcome.status, report.get("failures")) == (1, "1") and "FAIL: 1 finding" in outcome.out
    assert "--allow exit_survey" in report.find(".//failure").text


def test_a_gate_never_passes_by_accident(monkeypatch):
    assert refused(cli("check", saved("x,y\n" + "1,a\n2,b\n" * 4), "-t", "y"), "8 usable rows")
    assert refused(cli("check", TENNIS, "--baseline", saved("{", "baseline.json")), "damaged")
    assert refused(cli("check", TENNIS, "-t", "play", "--allow", "wnd"), '"wind"')
    monkeypatch.setattr(
        "splitcli.checks.leakage.leave_one_out.ColumnScores.score", lambda *_: float("nan")
    )
    assert refused(cli("check", TENNIS, "-t", "play"), "could not score")
    monkeypatch.setattr(
        "splitcli.checks.leakage.leave_one_out.ColumnScores.score", lambda *_: 1 / 0
    )
    assert cli("check", TENNIS, "-t", "play").status == 2


def test_a_level_with_a_semicolon_stays_on_its_line():
    table = saved("x,y\n" + "late; unpaid,a\nok,b\n" * 30)
    lines = [line.strip() for line in cli("check", table, "-t", "y").out.splitlines()]
    assert lines[1:3] == ["x = late; unpaid: y = a in 30 of 30", "x = ok: y = b in 30 of 30"]


def test_a_new_check_is_one_entry_in_the_table(monkeypatch):
    def too_short(context):
        yield Finding("too-short", "wind", f"has {context.dataset.rows} rows", (), "Add some")
        yield "Counted the rows."

    entry = registry.Check(("too-short",), lambda context: True, too_short)
    monkeypatch.setattr(registry, "CHECKS", [*registry.CHECKS, entry])
    report = cli("check", TENNIS, "-t", "play", "--allow", "wind", "-f", "json").json
    assert report["checks"] == ["leak", "too-short"] and report["notes"] == ["Counted the rows."]
    assert [finding["message"] for finding in report["findings"]] == ["has 14 rows"]
