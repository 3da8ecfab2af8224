"""A gate's report for people, job summaries, JUnit readers and GitHub annotations."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from splitcli.checks.baseline.model import Baseline
from splitcli.checks.report import Finding, Report
from splitcli.render.blocks import (
    Block,
    Drawing,
    Field,
    Grid,
    Line,
    Paragraph,
    Screen,
    Together,
    footnotes,
    width_of,
    wrapped,
)
from splitcli.render.escapes import annotation
from splitcli.render.phrases import fitted_rule
from splitcli.util.text import counted, percent, printable

if TYPE_CHECKING:
    from splitcli.checks.drift import Drift

DEEPEST_INDENT = 24


def _verdicts(report: Report) -> list[tuple[str, Finding]]:
    return [("FAIL", f) for f in report.findings] + [("ALLOW", f) for f in report.allowed]


def _summary(report: Report) -> Block:
    summary = Paragraph(report.summary + ".", "bold green" if report.passed else "bold red")
    return Together([*footnotes(report.remarks), summary])


def report_blocks(report: Report, screen: Screen) -> list[Block]:
    drawn = [Drawing(list(_finding_lines(*pair, screen))) for pair in _verdicts(report)]
    return [*drawn, _summary(report)]


def _finding_lines(verdict: str, finding: Finding, screen: Screen) -> Iterator[Line]:
    name = printable(finding.feature)
    lead = [
        (verdict, "bold red" if verdict == "FAIL" else "yellow"),
        (f" {finding.check}  ", ""),
        (f"{name}  ", "bold"),
    ]
    indent = sum(width_of(text) for text, _ in lead)
    if indent > DEEPEST_INDENT:
        yield [*lead[:2], (name, "bold")]
        indent = len(verdict) + 1
        lead = [(" " * indent, "")]
    texts = [(finding.message, ""), *((part, "") for part in finding.evidence)]
    for text, style in texts + [(finding.remedy, "dim")] * (verdict == "FAIL"):
        for line in wrapped(printable(text), screen.width - indent):
            yield [*lead, (line, style)]
            lead = [(" " * indent, "")]


def report_table(report: Report) -> list[Block]:
    """For Markdown, where a table reads better than indented lines."""
    blocks: list[Block] = [Paragraph("", lead=f"{report.source}: {report.summary}")]
    if verdicts := _verdicts(report):
        fields = [Field("result", [verdict for verdict, _ in verdicts])]
        titles = {
            "check": "check",
            "feature": "column",
            "message": "finding",
            "rule": "rule",
            "remedy": "what to do",
        }
        fields += [
            Field(title, [getattr(f, key) for _, f in verdicts]) for key, title in titles.items()
        ]
        blocks.append(Grid(fields))
    return blocks + footnotes(report.remarks)


def _details(finding: Finding) -> str:
    lines = (f"{finding.feature} {finding.message}", finding.rule, finding.remedy)
    return "\n".join(map(printable, lines))


def junit_text(report: Report) -> str:
    """A test case for each finding, and one for each check that found nothing."""
    verdicts = _verdicts(report)
    clean = [check for check in report.checks if check not in {f.check for _, f in verdicts}]
    counts = {"tests": len(verdicts) + len(clean), "failures": len(report.findings), "errors": 0}
    totals = {key: str(count) for key, count in (counts | {"skipped": len(report.allowed)}).items()}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(
        root, "testsuite", totals, name=printable(f"splitcli {report.source}")
    )
    for verdict, finding in verdicts:
        name = printable(f"{finding.check}: {finding.feature}")
        case = ElementTree.SubElement(suite, "testcase", classname="splitcli", name=name)
        tag = "failure" if verdict == "FAIL" else "skipped"
        ElementTree.SubElement(case, tag, message=printable(finding.message)).text = _details(
            finding
        )
    for check in clean:
        ElementTree.SubElement(suite, "testcase", classname="splitcli", name=check)
    ElementTree.SubElement(suite, "system-out").text = "\n".join(map(printable, report.remarks))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def github_lines(report: Report, file: str | None) -> Iterator[str]:
    place = f"file={annotation(file, True)}," if file else ""
    for verdict, finding in _verdicts(report):
        title = annotation(printable(f"splitcli {finding.check}: {finding.feature}"), True)
        level = "error" if verdict == "FAIL" else "notice"
        yield f"::{level} {place}title={title}::{annotation(_details(finding))}\n"
    for remark in report.remarks:
        yield f"::notice {place}title=splitcli::{annotation(printable(remark))}\n"
    yield report.summary + "\n"


def drift_blocks(drift: Drift, screen: Screen, gating: bool = False) -> list[Block]:
    rows = drift.features
    befores = [percent(row.old / drift.old_rows) if row.rule else "" for row in rows]
    nows = [percent(row.new / drift.new_rows) if row.rule else "" for row in rows]
    rules = [
        fitted_rule(r.rule, screen.width - 38) if r.rule else f"{r.feature} ({r.note})"
        for r in rows
    ]
    verdicts = [
        "drifted" if r.fails else "small" if r.significant else "chance" if r.rule else ""
        for r in rows
    ]
    fields = [
        Field(" #", [str(place) for place in range(1, len(rows) + 1)], True, "dim"),
        Field("rule", rules),
        Field("before", befores, True),
        Field("now", nows, True),
        Field("verdict", verdicts),
        Field("", [screen.bar(row.size, 8) for row in rows], style="cyan", gap=" "),
    ]
    sizes = Paragraph(f"{counted(drift.old_rows, 'row')} before, {drift.new_rows:,} now")
    others = [
        f"{f.feature} {f.message}: {f.rule}." for f in drift.report.findings if f.check != "drift"
    ]
    blocks: list[Block] = [sizes, Grid(fields)]
    if not gating:
        return blocks + footnotes([*others, *drift.report.remarks])
    remedies = dict.fromkeys(f"{finding.remedy}." for finding in drift.report.findings)
    limit = "A column has drifted if its rule moves 10% of the rows, beyond what chance would."
    return [*blocks, *footnotes([*others, limit, *remedies]), _summary(drift.report)]


def baseline_blocks(baseline: Baseline) -> list[Block]:
    rules = sum(bool(column.sides) for column in baseline.columns)
    size = f"{counted(baseline.rows, 'row')}, {counted(len(baseline.columns), 'column')}"
    return [
        Paragraph(
            f": {baseline.task} baseline of {size} and {counted(rules, 'rule')}.",
            lead=baseline.target.name,
        )
    ]
