"""A report as annotations for GitHub Actions."""

import re
from collections.abc import Iterator

from splitcli.checks.drift import Drift
from splitcli.checks.report import Report
from splitcli.render.display import Display
from splitcli.render.views.report import details, report_of, verdicts_of
from splitcli.util.text import printable

_LEVELS = {"FAIL": "error", "WARN": "warning", "ALLOW": "notice"}
MOST_ANNOTATIONS = 10  # of each level, in a step; GitHub drops the rest


def write(result: Report | Drift, display: Display) -> Iterator[str]:
    report = report_of(result)
    place = f"file={_escaped(display.file, is_property=True)}," if display.file else ""
    by_level: dict[str, list[tuple[str, str]]] = {level: [] for level in _LEVELS.values()}
    for verdict, finding in verdicts_of(report):
        title = printable(f"splitcli {finding.check}: {finding.subject}")
        by_level[_LEVELS[verdict]].append((title, details(finding)))
    by_level["notice"] += [("splitcli", printable(remark)) for remark in report.remarks]
    for level, annotations in by_level.items():
        for title, message in _within_limit(annotations):
            heading = f"{place}title={_escaped(title, is_property=True)}"
            yield f"::{level} {heading}::{_escaped(message)}\n"
    yield printable(report.summary) + "\n"


def _within_limit(annotations: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """The last that will be shown holds all the rest."""
    if len(annotations) <= MOST_ANNOTATIONS:
        return annotations
    first, rest = annotations[: MOST_ANNOTATIONS - 1], annotations[MOST_ANNOTATIONS - 1 :]
    return [*first, (f"splitcli: {len(rest):,} more", "\n".join(text for _, text in rest))]


def _escaped(text: str, is_property: bool = False) -> str:
    special = "[%:,]" if is_property else "%"
    lines = map(printable, text.split("\n"))
    return "%0A".join(re.sub(special, lambda c: f"%{ord(c[0]):02X}", line) for line in lines)
