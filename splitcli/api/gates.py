"""Check a table: alone, against a baseline, or beside another."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Unpack

from splitcli.api.keywords import CheckKeywords, DriftKeywords, TargetKeywords, runtime_for
from splitcli.errors import SplitError
from splitcli.options import BaselineOptions, CheckOptions, ListOptions, SplitOptions, TuningOptions
from splitcli.table.table import Table
from splitcli.util.files import PathLike

if TYPE_CHECKING:
    from splitcli.checks.baseline.model import Baseline
    from splitcli.checks.drift import Drift
    from splitcli.checks.report import Report


def baseline(
    data: Any,
    target: str | None = None,
    *,
    period: str | None = None,
    **options: Unpack[TargetKeywords],
) -> Baseline:
    """Record what a table looks like, for `check` to compare later ones with."""
    from splitcli.checks.baseline.build import make_baseline

    runtime, splitting = (
        runtime_for(options, TargetKeywords),
        SplitOptions.of(options, target=target),
    )
    with runtime:
        return make_baseline(Table.of(data), splitting, BaselineOptions(period).period)


def load_baseline(path: PathLike) -> Baseline:
    """Open what `Baseline.save` or `splitcli baseline` wrote."""
    from splitcli.checks.baseline import loading

    return loading.load_baseline(path)


def check(
    data: Any,
    target: str | None = None,
    *,
    baseline: Baseline | PathLike | None = None,
    test: Any = None,
    **options: Unpack[CheckKeywords],
) -> Report:
    """Look for leaks, test the assertions given, and compare with a baseline if there is one."""
    from splitcli.checks.baseline.model import Baseline
    from splitcli.checks.context import Context
    from splitcli.checks.registry import run_checks

    runtime = runtime_for(options, CheckKeywords)
    splitting, checks = SplitOptions.of(options, target=target), CheckOptions.of(options)
    stored = load_baseline(baseline) if isinstance(baseline, str | os.PathLike) else baseline
    if not isinstance(stored, Baseline | None):
        raise SplitError("baseline takes a path, or what splitcli.baseline returns.")
    with runtime:
        other = None if test is None else Table.of(test)
        return run_checks(Context(Table.of(data), splitting, checks, stored, other))


def drift(old: Any, new: Any, *, top: int | None = None, **options: Unpack[DriftKeywords]) -> Drift:
    """The rules that tell two tables apart, largest difference first."""
    from splitcli.checks.drift import find_drift

    runtime, columns = runtime_for(options, DriftKeywords), SplitOptions.of(options)
    listing, tuning = ListOptions(top=top), TuningOptions.of(options)
    with runtime:
        return find_drift(Table.of(old), Table.of(new), columns, tuning).top(listing.top)
