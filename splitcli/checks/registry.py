"""Run the checks that were asked for on one table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from splitcli.analysis.ranking import rank
from splitcli.checks.assertions import expect_share, expect_top, max_missing, required
from splitcli.checks.baseline.compare import BASELINE_CHECKS, compare
from splitcli.checks.baseline.model import Baseline
from splitcli.checks.leakage.leaks import find_leaks
from splitcli.checks.report import Finding, Report, require_rows
from splitcli.dataset.dataset import Dataset, prepare
from splitcli.errors import SplitError
from splitcli.options import CheckOptions, SplitOptions
from splitcli.partitions.threads import stage
from splitcli.search.splitter import Splitter
from splitcli.table.table import Table
from splitcli.util.names import find_names, matches
from splitcli.util.text import counted, listed, quoted


def run_checks(
    table: Table, options: SplitOptions, checks: CheckOptions, baseline: Baseline | None
) -> Report:
    findings, remarks, names = list[Finding](), list[str](), ["leak"]
    known = set(table.names)
    if baseline is not None:
        known |= {*(column.name for column in baseline.columns), *baseline.ignored}
    allowed = set(find_names(checks.allow, known, table.source))
    if checks.require:
        names.append("require")
        findings += required(table, checks)
    if baseline is not None:
        stage("Comparing with the baseline")
        options, skipped = _with_baseline(table, options, baseline, known)
        changes, remarks = compare(table, baseline, skipped)
        findings, names = findings + changes, names + list(BASELINE_CHECKS)
    try:
        dataset = prepare(table, options)
    except SplitError as error:
        # A target that is gone or constant cannot be searched, but the verdict is already in.
        if baseline is None or baseline.target.name not in {f.feature for f in findings}:
            raise
        remarks.append(f"Leaks were not checked: {error}")
        rows, names = table.rows, names[1:]
        require_rows(table.source, rows)
        about = (table.source, baseline.target.name, rows, tuple(names), tuple(table.names))
        return Report(*about, tuple(findings), (), tuple(remarks))
    require_rows(table.source, dataset.rows)
    leaks = find_leaks(dataset, options, checks.max_leak)
    asked = [
        name
        for name in ("max_missing", "expect_share", "expect_top")
        if getattr(checks, name) is not None
    ]
    names += [name.replace("_", "-") for name in asked]
    findings += _assertions(table, dataset, options, checks)
    return Report(
        table.source,
        dataset.target.name,
        dataset.rows,
        tuple(names),
        tuple(feature.name for feature in dataset.all_features),
        tuple([leak for leak in leaks if leak.feature not in allowed] + findings),
        tuple(leak for leak in leaks if leak.feature in allowed),
        tuple(remarks + _remarks(dataset)),
        tuple(dataset.notes),
    )


def _assertions(
    table: Table, dataset: Dataset, options: SplitOptions, checks: CheckOptions
) -> Iterator[Finding]:
    yield from max_missing(dataset, checks.max_missing)
    if checks.expect_share is None and checks.expect_top is None:
        return
    ranking = rank(Splitter(dataset), options)
    if checks.expect_share is not None:
        yield from expect_share(ranking, checks.expect_share)
    if checks.expect_top is not None:
        yield from expect_top(ranking, table.find(checks.expect_top))


def _with_baseline(
    table: Table, options: SplitOptions, baseline: Baseline, known: set[str]
) -> tuple[SplitOptions, set[str]]:
    """The options for this table, and the baseline's columns that they leave out."""
    target = baseline.target.name
    if options.target is not None and not matches(str(options.target), [target]):
        raise SplitError(f"the baseline's target is {quoted(target)}. Drop --target.")
    if (options.task or baseline.task) is not baseline.task:
        raise SplitError(f"the baseline's task is {baseline.task}. Drop --task.")
    included, excluded = (
        find_names(n, known, table.source) for n in (options.include, options.exclude)
    )
    skipped = {one.name for one in baseline.columns if included and one.name not in included}
    excluded += [name for name in baseline.ignored if name not in included]
    present = [
        [name for name in some if matches(name, table.positions)] for some in (included, excluded)
    ]
    options = replace(
        options, target=target, task=baseline.task, include=present[0], exclude=present[1]
    )
    return options, skipped | set(excluded)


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
