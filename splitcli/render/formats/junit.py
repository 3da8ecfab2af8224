"""A report as JUnit XML."""

from collections.abc import Iterator
from xml.etree import ElementTree

from splitcli.checks.drift import Drift
from splitcli.checks.report import Report
from splitcli.render.display import Display
from splitcli.render.views.report import details, report_of, verdicts_of
from splitcli.util.text import printable


def write(result: Report | Drift, display: Display) -> Iterator[str]:
    """A test case for each finding, and one for each check that found nothing."""
    report = report_of(result)
    verdicts = verdicts_of(report)
    clean = [check for check in report.checks if check not in {f.check for _, f in verdicts}]
    counts = {"tests": len(verdicts) + len(clean), "failures": len(report.findings), "errors": 0}
    totals = {key: str(count) for key, count in (counts | {"skipped": len(report.allowed)}).items()}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(
        root, "testsuite", totals, name=printable(f"splitcli {report.source}")
    )
    for verdict, finding in verdicts:
        name = printable(f"{finding.check}: {finding.subject}")
        case = ElementTree.SubElement(suite, "testcase", classname="splitcli", name=name)
        tag = "failure" if verdict == "FAIL" else "skipped"
        outcome = ElementTree.SubElement(case, tag, message=printable(finding.message))
        outcome.text = details(finding)
    for check in clean:
        ElementTree.SubElement(suite, "testcase", classname="splitcli", name=check)
    ElementTree.SubElement(suite, "system-out").text = "\n".join(map(printable, report.remarks))
    ElementTree.indent(root)
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
