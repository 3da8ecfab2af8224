"""What the user has said of each check: --allow, --warn, --limit and --strict."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from splitcli.checks.report import Finding, Report
from splitcli.errors import SplitError
from splitcli.options import TuningOptions
from splitcli.util.names import find_name, matches, split_names, suggestion
from splitcli.util.structs import struct
from splitcli.util.text import listed, quoted

# The checks that take a limit, and then those that have none or an option of their own.
LIMITED = (
    *("leak", "overlap", "new-missing", "stray-words", "out-of-range", "collapsed"),
    *("unseen-levels", "shift", "target-shift", "repeated-rows", "row-count", "drift"),
)
CHECK_NAMES = (
    *LIMITED,
    *("column-gone", "kind-changed", "rule-weakened", "rule-reversed"),
    *("require", "max-missing", "expect-share", "expect-top"),
)

Scope = tuple[str, str | None]  # a check, on one column or on all


@struct
class Tuning:
    allowed: frozenset[Scope]
    warned: frozenset[Scope]
    limits: dict[Scope, float]
    strict: bool

    @classmethod
    def of(cls, options: TuningOptions, columns: Collection[str], source: str) -> Tuning:
        def scopes(flag: str, entries: Sequence[str]) -> frozenset[Scope]:
            return frozenset(_scopes(flag, entries, columns, source))

        limits: dict[Scope, float] = {}
        for entry in options.limit:
            scope, limit = _limit(entry)
            limits |= dict.fromkeys(scopes("--limit", [scope]), limit)
        allowed, warned = scopes("--allow", options.allow), scopes("--warn", options.warn)
        return cls(allowed, warned, limits, options.strict)

    def limit(self, check: str, column: str | None = None) -> float | None:
        """The user's, if there is one. It replaces the check's own exactly."""
        return self.limits.get((check, column), self.limits.get((check, None)))

    def applied(self, report: Report) -> Report:
        """With its findings sorted into those that fail, warn and are allowed."""

        def having(verdict: str) -> tuple[Finding, ...]:
            return tuple(one for one in report.findings if self._verdict(one) == verdict)

        return replace(
            report, findings=having("fail"), warnings=having("warn"), allowed=having("allow")
        )

    def fails(self, finding: Finding) -> bool:
        return self._verdict(finding) == "fail"

    def _verdict(self, finding: Finding) -> str:
        """What is said of its column counts before what is said of the whole check."""
        warned = "fail" if self.strict else "warn"
        for columns in (finding.features, [None]):
            scopes = {(finding.check, column) for column in columns}
            if scopes & self.allowed:
                return "allow"
            if scopes & self.warned:
                return warned
        return warned if finding.warning else "fail"


def _scopes(
    flag: str, entries: Sequence[str], columns: Collection[str], source: str
) -> Iterable[Scope]:
    def is_whole(entry: str) -> bool:
        return bool(matches(entry.partition(":")[2], columns))

    for written in entries:
        for entry in [written] if is_whole(written) else split_names([written], columns):
            check, colon, column = entry.strip().partition(":")
            # A bare column is a leak to allow, even if a check has the same name.
            if flag == "--allow" and (matches(entry, columns) or check not in CHECK_NAMES):
                if not matches(entry, columns):
                    hint = suggestion(check, [*CHECK_NAMES] if colon else [*columns, *CHECK_NAMES])
                    raise SplitError(f"--allow: no column or check {quoted(check)}. {hint}")
                yield "leak", find_name(entry, columns, source)
            elif check not in CHECK_NAMES:
                hint = suggestion(check, CHECK_NAMES)
                if matches(entry, columns):
                    hint = f"Name the check too, as in {quoted('leak:' + entry)}."
                raise SplitError(f"{flag}: no check {quoted(check)}. {hint}")
            elif flag == "--limit" and check not in LIMITED:
                raise SplitError(f"{check} takes no --limit. These do: {listed(LIMITED, 99)}.")
            else:
                yield check, find_name(column, columns, source) if colon else None


def _limit(entry: str) -> tuple[str, float]:
    scope, _, text = entry.rpartition("=")
    try:
        limit = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        limit = math.nan
    if not (scope and 0 <= limit < math.inf):
        raise SplitError(
            f"cannot read --limit {quoted(entry)}. Write it like new-missing:age=0.2, "
            "with a share from 0 to 1."
        )
    if limit > 1:
        hint = (
            f"{limit:g}% or {limit / 100:g}" if limit <= 100 and "%" not in text else "20% or 0.2"
        )
        raise SplitError(f"--limit {quoted(entry)} is a share over 1. Write it like {hint}.")
    return scope, limit
