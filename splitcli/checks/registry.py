"""The table of checks, and the loop that runs those that apply."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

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
    # The others run first, and so give their verdict even if the target cannot be searched.
    needs_dataset: bool = True


# In the order of the report.
CHECKS = [
    Check(("leak",), lambda c: c.baseline is None or c.options.target is not None, find_leaks),
    Check(("overlap",), lambda c: c.test is not None, find_overlap),
    Check(("require",), lambda c: bool(c.asked.require), require, needs_dataset=False),
    Check(BASELINE_CHECKS, lambda c: c.baseline is not None, compare, needs_dataset=False),
    Check(("max-missing",), lambda c: c.asked.max_missing is not None, max_missing),
    Check(("expect-share",), lambda c: c.asked.expect_share is not None, expect_share),
    Check(("expect-top",), lambda c: c.asked.expect_top is not None, expect_top),
]


def run_checks(context: Context) -> Report:
    table, baseline = context.table, context.baseline
    tuning, target = context.tuning, context.options.target
    checks = [check for check in CHECKS if check.applies(context)]
    results = {check: list(check.run(context)) for check in checks if not check.needs_dataset}
    failed = {one.feature for one in chain(*results.values()) if isinstance(one, Finding)}
    is_cut = any(
        isinstance(f, Finding) and f.check == "row-count" for f in chain(*results.values())
    )
    dataset, closing = None, []
    try:
        if any(check.needs_dataset for check in checks):
            require_rows(table.source, context.dataset.rows)
            dataset = context.dataset
        elif not is_cut:
            require_rows(table.source, table.rows)
    except SplitError as error:
        # A lost target or too few rows cannot be searched, but the verdict is already in.
        if baseline is None or not (is_cut or (target is not None and target in failed)):
            raise
        closing = [f"Leaks were not checked: {error}"]
    rows = dataset.rows if dataset else table.rows
    if dataset:
        results |= {check: list(check.run(context)) for check in checks if check.needs_dataset}
        closing = _remarks(dataset)
    ran = [check for check in checks if check in results]
    found = [one for check in ran for one in results[check]]
    remarks = [one for one in found if isinstance(one, Remark)]
    report = Report(
        source=table.source,
        target=dataset.target.name if dataset else target,
        rows=rows,
        checks=tuple(name for check in ran for name in check.names),
        columns=tuple([one.name for one in dataset.all_features] if dataset else table.names),
        findings=tuple(one for one in found if isinstance(one, Finding)),
        remarks=tuple(remarks + closing),
        notes=tuple(note for one in (table, context.test, dataset) if one for note in one.notes),
    )
    return tuning.applied(report)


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
