"""The outcome of a gate."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from splitcli.errors import SplitError
from splitcli.options import FORMAT_VERSION
from splitcli.results.base import Result
from splitcli.results.split import Branch, Problem
from splitcli.stats.node_stats import NodeSummary
from splitcli.util.text import amount, counted, figure

FEWEST_ROWS = 10
_FINDING_KEYS = ["check", "feature", "message", "rule", "remedy", "value", "limit", "features"]

Remark = str  # something worth saying that fails nothing


@dataclass(frozen=True)
class Finding:
    check: str
    feature: str | None  # None if it is about the whole table
    message: str
    evidence: tuple[str, ...]  # what was counted, with the counts
    remedy: str
    value: float | None = None
    limit: float | None = None
    others: tuple[str, ...] = ()  # further columns that it involves
    warning: bool = False  # a near miss or a suspicion, which fails only under --strict

    @property
    def features(self) -> list[str]:
        return [] if self.feature is None else [self.feature, *self.others]

    @property
    def subject(self) -> str:
        """What the message is said of."""
        return "the table" if self.feature is None else self.feature

    @property
    def rule(self) -> str:
        return "; ".join(self.evidence)

    def to_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _FINDING_KEYS}


@dataclass(frozen=True, repr=False)
class Report(Result):
    source: str
    target: str | None
    rows: int
    checks: tuple[str, ...]
    columns: tuple[str, ...]
    findings: tuple[Finding, ...]
    warnings: tuple[Finding, ...] = ()
    allowed: tuple[Finding, ...] = ()
    remarks: tuple[Remark, ...] = ()
    notes: tuple[str, ...] = ()  # on how the files were read; a terminal has them on standard error

    @property
    def all_notes(self) -> list[str]:
        return list(dict.fromkeys((*self.remarks, *self.notes)))

    @property
    def passed(self) -> bool:
        return not self.findings

    def __bool__(self) -> bool:
        """So that `assert splitcli.check(...)` cannot pass by accident."""
        return self.passed

    @property
    def summary(self) -> str:
        verdict = "PASS" if self.passed else "FAIL"
        others = f", {counted(len(self.warnings), 'warning')}" if self.warnings else ""
        others += f", {len(self.allowed):,} allowed" if self.allowed else ""
        findings = counted(len(self.findings), "finding") if self.findings else "no findings"
        size = f"{counted(self.rows, 'row')} and {counted(len(self.columns), 'column')}"
        return f"{verdict}: {findings}{others} in {size}"

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "passed": self.passed,
            "target": self.target,
            "rows": self.rows,
            "checks": list(self.checks),
            "findings": list(map(Finding.to_dict, self.findings)),
            "warnings": list(map(Finding.to_dict, self.warnings)),
            "allowed": list(map(Finding.to_dict, self.allowed)),
            "notes": self.all_notes,
        }

    def to_frame(self) -> pd.DataFrame:
        """One row per failure."""
        return pd.DataFrame(map(Finding.to_dict, self.findings), columns=_FINDING_KEYS)


def require_rows(source: str, rows: int) -> None:
    if rows < FEWEST_ROWS:
        raise SplitError(
            f"{source} has {counted(rows, 'usable row')}, and a verdict needs {FEWEST_ROWS}. "
            "Give it more."
        )


def outcome_text(problem: Problem, group: NodeSummary) -> str:
    if group.mean is not None:
        return f"mean {problem.target} {figure(group.mean)} in {counted(group.rows, 'row')}"
    label, count = problem.classes[group.majority], group.counts[group.majority]
    return f"{problem.target} = {label} in {amount(count)} of {amount(group.weight)}"


def branch_evidence(problem: Problem, branches: tuple[Branch, ...]) -> tuple[str, ...]:
    return tuple(f"{b.rule.text(3)}: {outcome_text(problem, b.group)}" for b in branches)
