"""A report as annotations for GitHub Actions."""

import re
from collections.abc import Iterator

from splitcli.checks.drift import Drift
from splitcli.checks.report import Report
from splitcli.render.display import Display
from splitcli.render.views.report import details, report_of, verdicts_of
from splitcli.util.text import printable


def write(result: Report | Drift, display: Display) -> Iterator[str]:
    report = report_of(result)
    place = f"file={_escaped(display.file, is_property=True)}," if display.file else ""
    for verdict, finding in verdicts_of(report):
        title = _escaped(
            printable(f"splitcli {finding.check}: {finding.feature}"), is_property=True
        )
        level = "error" if verdict == "FAIL" else "notice"
        yield f"::{level} {place}title={title}::{_escaped(details(finding))}\n"
    for remark in report.remarks:
        yield f"::notice {place}title=splitcli::{_escaped(printable(remark))}\n"
    yield report.summary + "\n"


def _escaped(text: str, is_property: bool = False) -> str:
    special = "[%:,]" if is_property else "%|#(?=#\\[)"
    lines = map(printable, text.split("\n"))
    return "%0A".join(re.sub(special, lambda c: f"%{ord(c[0]):02X}", line) for line in lines)
