"""Compare a table with a baseline."""

from collections.abc import Iterator
from itertools import chain, islice

from splitcli.checks.baseline.count import recount
from splitcli.checks.baseline.model import Baseline, ColumnBaseline
from splitcli.checks.baseline.shifts import (
    ACCEPT,
    LARGE_SHIFT,
    moved_share,
    moved_values,
    new_missing,
    unseen_levels,
)
from splitcli.checks.baseline.weakening import broken_rules
from splitcli.checks.context import Context
from splitcli.checks.report import Finding, Remark
from splitcli.checks.serials import simply_moved
from splitcli.partitions.base import Partitions
from splitcli.partitions.threads import stage
from splitcli.table.columns import Kind
from splitcli.table.summary import ColumnSummary, summarise_columns
from splitcli.table.table import Columns, Table
from splitcli.table.value_counts import common_levels
from splitcli.util.names import matches
from splitcli.util.text import counted, listed, quoted

BASELINE_CHECKS = (
    *("column-gone", "kind-changed", "new-missing", "unseen-levels", "shift", "target-shift"),
    *("rule-weakened", "rule-reversed"),
)
# The chance that an unchanged table fails on any shift.
SHIFT_ALPHA = 0.002


def compare(context: Context) -> Iterator[Finding | Remark]:
    stage("Comparing with the baseline")
    table, baseline, included = context.table, context.baseline, context.included
    assert baseline is not None
    excluded = context.excluded | {
        c.name for c in baseline.columns if included and c.name not in included
    }
    columns = [baseline.target, *(one for one in baseline.columns if one.name not in excluded)]
    names = {c.name: table.find(c.name) for c in columns if matches(c.name, table.positions)}
    parts = table.columns(list(names.values()))
    summary, comparable = summarise_columns(parts), []
    yield from _other_columns(table, baseline, {*names.values(), *excluded})
    for old in columns:
        if old.name not in names:
            yield column_gone(old.name, old.kind)
        elif change := kind_change(old.name, old.kind, summary[names[old.name]].kind):
            yield change
        elif old.kind is Kind.EMPTY and summary[names[old.name]].present:
            yield f"{quoted(old.name)} was empty in the baseline, and now has values."
        else:
            comparable.append(old)
    if comparable[:1] != [baseline.target]:
        return
    strength, in_place = sum(old.share**2 for old in comparable) or 1.0, []
    for old, new in zip(comparable, recount(parts, comparable, baseline.task, names), strict=True):
        # Half of the alpha goes evenly and half to the strong columns; each has two tests.
        alpha = SHIFT_ALPHA * (1 / len(comparable) + old.share**2 / strength) / 4
        yield from new_missing(old, new, alpha)
        moving = old.moves_on and _simply_moved(old, summary[names[old.name]])
        if old.filled and new.filled and not moving:
            check = "target-shift" if old is baseline.target else "shift"
            yield from _changed_values(check, parts, names[old.name], old, new, alpha)
        if not moving or moved_share(old, new) < 2 * LARGE_SHIFT:
            in_place.append((old, new))
    yield from broken_rules(in_place, baseline.target)


def _other_columns(table: Table, baseline: Baseline, known: set[str]) -> Iterator[Remark]:
    if new := [quoted(name) for name in table.names if not matches(name, known)]:
        yield f"{counted(len(new), 'new column')} since the baseline: {listed(new)}."
    if ignored := [quoted(n) for n in baseline.ignored if n in known and n in table.positions]:
        yield f"Not checked, as the baseline leaves them out: {listed(ignored)}."


def _changed_values(
    check: str,
    parts: Partitions[Columns],
    name: str,
    old: ColumnBaseline,
    new: ColumnBaseline,
    alpha: float,
) -> list[Finding]:
    """The first of the findings that would say the same thing."""
    found = moved_values(check, old, new, alpha)
    if old.kind is Kind.CATEGORICAL:
        found = chain(
            unseen_levels(old, new, common_levels(parts, name, LARGE_SHIFT), alpha), found
        )
    return list(islice(found, 1))


def _simply_moved(old: ColumnBaseline, now: ColumnSummary) -> bool:
    """An identifier has no stored levels to move from, so its other checks can stay."""
    if not old.cuts:
        return old.kind is not Kind.CATEGORICAL
    return simply_moved(old.cuts[0], old.cuts[-1], max(sum(old.counts[1:-1]), 1), now)


def column_gone(name: str, kind: Kind) -> Finding:
    rule = f"it was {kind} before"
    return Finding(
        "column-gone", name, "is no longer in the table", (rule,), f"Restore it. {ACCEPT}"
    )


def kind_change(name: str, old: Kind, new: Kind) -> Finding | None:
    """Numbers may be categories' names, and an empty column fits any kind."""
    if old is new or Kind.EMPTY in (old, new) or (old, new) == (Kind.CATEGORICAL, Kind.NUMERIC):
        return None
    remedy = f"See how it is read with 'splitcli inspect'. {ACCEPT}"
    return Finding("kind-changed", name, f"is now {new}", (f"it was {old} before",), remedy)
