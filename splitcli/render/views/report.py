"""What the gates found."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.cells import cell_len

from splitcli.checks.report import Finding, Report
from splitcli.render.blocks import (
    Block,
    Drawing,
    Field,
    Grid,
    Line,
    Paragraph,
    Together,
    figures,
    footnotes,
    plain,
)
from splitcli.render.display import Display
from splitcli.render.phrases import fitted_rule
from splitcli.util.text import counted, percent, printable

if TYPE_CHECKING:
    from splitcli.checks.baseline.model import Baseline
    from splitcli.checks.drift import Drift

LONGEST_HEADING = 22


def report_of(result: Report | Drift) -> Report:
    return result if isinstance(result, Report) else result.report


def verdicts_of(report: Report) -> list[tuple[str, Finding]]:
    groups = {"FAIL": report.findings, "WARN": report.warnings, "ALLOW": report.allowed}
    return [(verdict, finding) for verdict, some in groups.items() for finding in some]


def _summary(report: Report) -> Block:
    summary = Paragraph(report.summary + ".", "bold green" if report.passed else "bold red")
    return Together([*footnotes(report.remarks), summary])


def report_blocks(report: Report, display: Display) -> list[Block]:
    findings = [_finding(verdict, finding) for verdict, finding in verdicts_of(report)]
    return [*findings, _summary(report)]


def _finding(verdict: str, finding: Finding) -> Block:
    """Its lines hang beside its heading, or below one that is long."""
    heading = [
        (verdict, {"FAIL": "bold red", "WARN": "bold yellow"}.get(verdict, "dim")),
        (f" {finding.check}  ", ""),
        (finding.subject, "bold"),
    ]
    lines: list[str | Line] = [finding.message, *finding.evidence]
    lines += [[(finding.remedy, "dim")]] * (verdict != "ALLOW")
    blanks = [""] * (len(lines) - 1)
    if cell_len(plain(heading)) <= LONGEST_HEADING:
        return Grid(
            [Field("", [heading, *blanks], least=cell_len(plain(heading))), Field("", lines)]
        )
    indent = Field("", [" " * len(verdict), *blanks])
    return Together([Drawing([heading]), Grid([indent, Field("", lines, gap=1)])])


def report_table(report: Report, display: Display) -> list[Block]:
    """For Markdown, where a table reads better than indented lines."""
    blocks: list[Block] = [Paragraph("", lead=f"{report.source}: {report.summary}")]
    if verdicts := verdicts_of(report):
        titles = ("result", "check", "column", "finding", "rule", "what to do")
        rows = [(word, f.check, f.subject, f.message, f.rule, f.remedy) for word, f in verdicts]
        blocks.append(
            Grid([Field(title, cells) for title, *cells in zip(titles, *rows, strict=True)])
        )
    return blocks + footnotes(report.all_notes)


def details(finding: Finding) -> str:
    lines = (f"{finding.subject} {finding.message}", finding.rule, finding.remedy)
    return "\n".join(map(printable, lines))


def drift_blocks(drift: Drift, display: Display) -> list[Block]:
    count, unlisted = display.first_rows(len(drift.features))
    rows = drift.features[:count]
    befores = [percent(row.old / drift.old_rows) if row.rule else "" for row in rows]
    nows = [percent(row.new / drift.new_rows) if row.rule else "" for row in rows]
    verdicts = [
        "drifted" if r.fails else "small" if r.significant else "chance" if r.rule else ""
        for r in rows
    ]
    places = Field(" #", [str(place + 1) for place in range(count)], right=True, style="dim")
    fields = [
        figures("before", befores),
        figures("now", nows),
        Field("verdict", verdicts),
        display.bars((row.size for row in rows), 8),
    ]
    room = display.room_beside([places, *fields], 18)
    rules = [fitted_rule(r.rule, room) if r.rule else f"{r.feature} ({r.note})" for r in rows]
    sizes = Paragraph(f"{counted(drift.old_rows, 'row')} before, {drift.new_rows:,} now")
    others = unlisted + [f"{f.subject} {f.message}: {f.rule}." for f in drift.report.findings]
    blocks: list[Block] = [sizes, Grid([places, Field("rule", rules), *fields])]
    if not display.gating:
        return blocks + footnotes([*others, *drift.report.remarks])
    return [*blocks, *footnotes(unlisted), *report_blocks(drift.report, display)]


def drift_page(drift: Drift, display: Display) -> list[Block]:
    """For Markdown, which has no standard error beside it."""
    return drift_blocks(drift, display) + footnotes(drift.report.notes)


def baseline_blocks(baseline: Baseline, display: Display) -> list[Block]:
    rules = sum(bool(column.branches) for column in baseline.columns)
    size = f"{counted(baseline.rows, 'row')}, {counted(len(baseline.columns), 'column')}"
    periods = f" Its limits are from {counted(baseline.periods, 'period')}." * (
        baseline.periods > 1
    )
    if baseline.target is None:
        return [Paragraph(f"A baseline of {size.replace(', ', ' and ')}.{periods}")]
    text = f": {baseline.task} baseline of {size} and {counted(rules, 'rule')}.{periods}"
    return [Paragraph(text, lead=baseline.target.name)]
