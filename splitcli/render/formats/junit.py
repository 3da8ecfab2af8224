"""A report as JUnit XML."""

from collections import Counter
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from splitcli.checks.drift import Drift
from splitcli.checks.report import Report
from splitcli.render.display import Display
from splitcli.render.views.report import details, report_of, verdicts_of
from splitcli.util.text import printable

_TAGS = {"FAIL": "failure", "WARN": "system-err", "ALLOW": "skipped"}


def write(result: Report | Drift, display: Display) -> Iterator[str]:
    """A test case for each finding, and one for each check that found nothing. A warning passes."""
    report = report_of(result)
    verdicts = verdicts_of(report)
    cases = [
        _case(f"{one.check}: {one.subject}", _TAGS[verdict], one.message, details(one))
        for verdict, one in verdicts
    ]
    cases += [_case(c) for c in report.checks if c not in {one.check for _, one in verdicts}]
    yield _document(f"splitcli {report.source}", cases, report.all_notes)


def error_report(message: str) -> str:
    return _document("splitcli", [_case("could not run", "error", message, printable(message))], ())


def _case(name: str, tag: str | None = None, message: str = "", text: str = "") -> Element:
    case = Element("testcase", classname="splitcli", name=printable(name))
    if tag:
        attributes = {} if tag == _TAGS["WARN"] else {"message": printable(message)}
        SubElement(case, tag, attributes).text = text
    return case


def _document(name: str, cases: list[Element], notes: Sequence[str]) -> str:
    tags = Counter(outcome.tag for case in cases for outcome in case)
    counts = {"tests": len(cases), "failures": tags["failure"], "errors": tags["error"]}
    totals = {key: str(count) for key, count in (counts | {"skipped": tags["skipped"]}).items()}
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, name=printable(name))
    suite.extend(cases)
    SubElement(suite, "system-out").text = "\n".join(map(printable, notes))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
