"""The table of checks, and the loop that runs those that apply."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from splitcli.checks.assertions import expect_share, expect_top, max_missing, require
from splitcli.checks.baseline.compare import BASELINE_CHECKS, compare
from splitcli.checks.context import Context
from splitcli.checks.leakage.leaks import find_leaks
from splitcli.checks.overlap import find_overlap
from splitcli.checks.report import Finding, Remark, Report, require_rows
from splitcli.dataset.dataset import Dataset
from splitcli.errors import SplitError
from splitcli.util.text import counted, listed, quoted


@dataclass(frozen=True)
class Check:
    names: tuple[str, ...]  # that its findings may have
    applies: Callable[[Context], bool]
    run: Callable[[Context], Iterable[Finding | Remark]]
    # These run first, and so give their verdict even if the rows or the target are lost.
    first: bool = False


# In the order of the report.
CHECKS = [
    Check(("leak",), lambda c: c.has_target, find_leaks),
    Check(("overlap",), lambda c: c.test is not None, find_overlap),
    Check(("require",), lambda c: bool(c.asked.require), require, first=True),
    Check(BASELINE_CHECKS, lambda c: c.baseline is not None, compare, first=True),
    Check(("max-missing",), lambda c: c.asked.max_missing is not None, max_missing),
    Check(("expect-share",), lambda c: c.asked.expect_share is not None, expect_share),
    Check(("expect-top",), lambda c: c.asked.expect_top is not None, expect_top),
]


def run_checks(context: Context) -> Report:
    table, tuning = context.table, context.tuning
    checks = [check for check in CHECKS if check.applies(context)]
    results = {check: list(check.run(context)) for check in checks if check.first}
    dataset, closing = None, ["Leaks were not checked: they need a --target."]
    try:
        # With nothing else to check, a target is needed, and the dataset asks for one.
        prepared = context.dataset if context.has_target or not checks else None
        require_rows(table.source, prepared.rows if prepared else table.rows)
    except SplitError as error:
        if not any(_explains_error(context, one) for some in results.values() for one in some):
            raise
        if context.has_target:
            closing = [f"Leaks were not checked: {error}"]
    else:
        results = {c: results[c] if c.first else list(c.run(context)) for c in checks}
        if dataset := prepared:
            closing = _remarks(dataset)
    found = [one for some in results.values() for one in some]
    report = Report(
        source=table.source,
        target=dataset.target.name if dataset else context.options.target,
        rows=dataset.rows if dataset else table.rows,
        checks=tuple(name for check in results for name in check.names),
        columns=tuple([one.name for one in dataset.all_features] if dataset else table.names),
        findings=tuple(one for one in found if isinstance(one, Finding)),
        remarks=(*(one for one in found if isinstance(one, Remark)), *closing),
        notes=tuple(note for one in (table, context.test, dataset) if one for note in one.notes),
    )
    return tuning.applied(report)


def _explains_error(context: Context, found: Finding | Remark) -> bool:
    """Against a baseline, lost rows or a broken target are a verdict, and no error."""
    if context.baseline is None or not isinstance(found, Finding):
        return False
    return found.check == "row-count" or context.options.target in found.features


def _remarks(dataset: Dataset) -> list[str]:
    constant = [f.name for f in dataset.features if f.constant]
    groups = {"Constant": constant, "Empty": [feature.name for feature in dataset.empty]}
    remarks = [
        f"{adjective}: {listed(list(map(quoted, names)))}."
        for adjective, names in groups.items()
        if names
    ]
    if dataset.rows_without_target:
        remarks.append(f"{counted(dataset.rows_without_target, 'row')} without a target left out.")
    return remarks
