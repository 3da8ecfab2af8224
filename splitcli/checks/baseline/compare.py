"""Compare a table with a baseline."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import chain

import numpy as np
import pandas as pd

from splitcli.checks.baseline.changes import (
    ACCEPT_COLUMN,
    LARGE_SHIFT,
    Change,
    Limits,
    Proportions,
    Verdict,
    judge,
)
from splitcli.checks.baseline.count import Tally, tally, with_counts
from splitcli.checks.baseline.measures import cell_changes, moved_share, stray_words, value_changes
from splitcli.checks.baseline.model import Baseline, ColumnBaseline, markers_in
from splitcli.checks.baseline.ranges import period_changes
from splitcli.checks.baseline.repeats import Repeats, every_row_copied, more_repeats, too_few_rows
from splitcli.checks.baseline.weakening import broken_rules
from splitcli.checks.context import Context
from splitcli.checks.report import FEWEST_ROWS, Finding, Remark
from splitcli.checks.serials import next_period, simply_moved
from splitcli.criteria.base import Task
from splitcli.partitions.threads import stage
from splitcli.table.columns import Kind
from splitcli.table.conventions import NOTHING_MENDED, MendedCells
from splitcli.table.summary import summarise_columns
from splitcli.table.table import Columns, Table
from splitcli.util.names import matches
from splitcli.util.text import counted, listed, quoted

BASELINE_CHECKS = (
    *("column-gone", "kind-changed", "row-count", "repeated-rows", "new-missing", "stray-words"),
    *("out-of-range", "collapsed", "unseen-levels", "shift", "target-shift"),
    *("rule-weakened", "rule-reversed"),
)
# The chance that an unchanged table fails by any one measure, in any column.
ALPHA = 0.002
_OF_EMPTY_CELLS = ("new-missing", "stray-words")
_BLURRING = ("collapsed", "new-missing", "stray-words", "out-of-range", "unseen-levels")
OUTDATED = (
    "This baseline is from format 1. Write a new one for out-of-range, collapsed, repeated-rows, "
    "stray-words, and unseen-levels among rare levels and spellings."
)


def compare(context: Context) -> Iterator[Finding | Remark]:
    stage("Comparing with the baseline")
    table, baseline, included = context.table, context.baseline, context.included
    assert baseline is not None
    excluded = context.excluded | {
        c.name for c in baseline.columns if included and c.name not in included
    }
    known = {*(column.name for column in baseline.all_columns), *excluded}
    if new := [quoted(name) for name in table.names if not matches(name, known)]:
        yield f"{counted(len(new), 'new column')} since the baseline: {listed(new)}."
    if ignored := [quoted(n) for n in baseline.ignored if n in known and n in table.positions]:
        yield f"Not checked, as the baseline leaves them out: {listed(ignored)}."
    if baseline.repeats is None:
        yield OUTDATED
    comparison = Comparison(baseline, table, context.tuning.limit, context.tuning.fails, excluded)
    yield from comparison.findings
    yield from comparison.remarks


class Comparison:
    """Columns go by the baseline's names."""

    def __init__(
        self,
        baseline: Baseline,
        table: Table,
        limits: Limits,
        fails: Callable[[Finding], bool],
        excluded: Collection[str] = (),
    ) -> None:
        self.baseline, self.table, self.limits, self._fails = baseline, table, limits, fails
        every = baseline.all_columns
        self.names = {c.name: table.find(c.name) for c in every if matches(c.name, table.positions)}
        own = table.columns(list(self.names.values()) or table.names[:1])
        self.parts = own.view(partial(_renamed, self.names))
        self.summary = summarise_columns(self.parts)
        self.rows = next(iter(self.summary.values())).rows if self.summary else table.rows
        self.remarks: list[Remark] = []
        self.chances: dict[str | None, float] = {}  # of each column's finding, by luck
        self.moving: set[str] = set()
        self._columns = [c for c in every if c is baseline.target or c.name not in excluded]
        self.findings = list(self._findings())

    def _findings(self) -> Iterator[Finding]:
        if few := too_few_rows(self.baseline, self.rows, self.limits):
            yield few
        yield from (column_gone(c.name, c.kind) for c in self._columns if c.name not in self.names)
        if self.rows < FEWEST_ROWS or not self.names:
            return
        comparable = []
        for old in (column for column in self._columns if column.name in self.names):
            now = self.summary[old.name]
            if change := kind_change(old.name, old.kind, now.kind):
                strays = self._words_among_numbers(old)
                yield from [change] if strays is None else strays
            elif old.kind is Kind.EMPTY and now.present:
                self.remarks.append(f"{quoted(old.name)} was empty before, and now has values.")
            else:
                comparable.append(old)
        if comparable:
            yield from self._changes(comparable, is_cut=few is not None)

    def _changes(self, columns: list[ColumnBaseline], is_cut: bool) -> Iterator[Finding]:
        baseline = self.baseline
        target = baseline.target if columns[0] is baseline.target else None
        tallies = tally(self.parts, columns, baseline.task if target else None)
        repeated, copies = self._repeated_rows()
        strength = sum(old.share**2 for old in columns)
        found: dict[str, Finding] = {}
        changed: list[Finding] = []
        for old, new in zip(columns, tallies, strict=True):
            # The target and the strong columns matter most, so they get more of the alpha.
            weight = 0.25 if old is target else old.share**2 / (strength or 1) / 2
            log_alpha = math.log(ALPHA * (1 / len(columns) + weight)) * copies
            changes = self._column_changes(old, new, keys=repeated is None)
            accepted = 0.0
            while verdict := judge(
                changes, old.name, old.movement, self.limits, log_alpha, accepted
            ):
                one = verdict.finding
                if one.warning or self._fails(one):
                    found[old.name], self.chances[old.name] = one, verdict.chance
                    break
                yield one
                # To accept empty cells says nothing of the filled ones.
                if one.check not in _OF_EMPTY_CELLS:
                    accepted = min(accepted + (one.value or 0), 1)
                    changed.append(one)
                    self.chances[old.name] = verdict.chance
        has_classes = target and baseline.task is Task.CLASSIFICATION
        if has_classes and not is_cut and (last := _one_class_left(columns[0].name, tallies[0])):
            earlier = found.get(last.subject)
            found[last.subject] = earlier if earlier and not earlier.warning else last
        changed += [finding for finding in found.values() if not finding.warning]
        failed = {finding.subject for finding in changed}
        # Rows become alike when a column stops telling them apart.
        blurred = any(one.check in _BLURRING and (one.value or 0) > LARGE_SHIFT for one in changed)
        if repeated and not blurred:
            yield repeated.finding
        if target:
            pairs = [
                (old, with_counts(old, new))
                for old, new in zip(columns, tallies, strict=True)
                if old.branches and old.name not in failed and self._is_in_place(old, new)
            ]
            for finding in broken_rules(pairs, target):
                if finding.feature == target.name or target.name not in failed:
                    found[finding.subject] = finding
        yield from found.values()

    def _is_in_place(self, old: ColumnBaseline, new: Tally) -> bool:
        """A rule says little of values that have rightly moved elsewhere."""
        may_move = old.name in self.moving or old.movement
        return not may_move or moved_share(np.array(old.counts), new.buckets) < 2 * LARGE_SHIFT

    def _repeated_rows(self) -> tuple[Verdict | None, float]:
        """Also how many times over the rows are there, as copies are no further evidence."""
        baseline = self.baseline
        if baseline.repeats is None or len(self.names) < len(baseline.all_columns):
            return None, 1
        new = Repeats.of(self.parts, self.summary)
        more = more_repeats(baseline.repeats, baseline.rows, baseline.periods, new, "row")
        changes = [every_row_copied(baseline, new), more]
        verdict = judge(changes, None, baseline.movement, self.limits, math.log(ALPHA / 2))
        return verdict, max(new.copies / baseline.copies, 1 + more.value, 1) if verdict else 1

    def _column_changes(self, old: ColumnBaseline, new: Tally, keys: bool) -> Iterator[Change]:
        table, own, profile = self.table, self.names[old.name], old.profile
        mended = table.mended_cells(self.rows).get(own, NOTHING_MENDED)
        mended = mended if profile else NOTHING_MENDED
        markers = [m for m in markers_in(table, own) if profile and m not in profile.markers]
        if moving := self._has_moved_on(old):
            self.moving.add(old.name)
        task = self.baseline.task if old is self.baseline.target else None
        values = value_changes(old, new, moving and not task, task)
        if self.baseline.period and self.baseline.period.column == old.name:
            values = chain(period_changes(old, new), values)
        for change in chain(cell_changes(old, new, mended, markers), values):
            yield change
            if change.doubtful and change.value > 0:
                return
        if keys and profile and profile.repeats is not None and new.filled:
            repeats = Repeats.of(self.parts, {old.name: self.summary[old.name]}, old.name)
            more = more_repeats(
                profile.repeats, old.filled, self.baseline.periods, repeats, "value"
            )
            yield replace(more, message=f"is no longer unique: it {more.message}")

    def _has_moved_on(self, old: ColumnBaseline) -> bool:
        """An identifier has no stored levels to move from, so its other checks can stay."""
        now, known = self.summary[old.name], old.profile and old.profile.range
        if old.has_levels:
            return False
        if old.kind is Kind.NUMERIC and known and known[0] == known[1]:
            return next_period(known[0], now)
        if not (old.moves_on and old.cuts) or (known and old.kind is Kind.DATETIME):
            return old.moves_on
        return simply_moved(old.cuts[0], old.cuts[-1], max(sum(old.counts[1:-1]), 1), now)

    def _words_among_numbers(self, old: ColumnBaseline) -> list[Finding] | None:
        """A frame that was read without the baseline holds such a column as text."""
        if (old.kind, self.summary[old.name].kind) != (Kind.NUMERIC, Kind.CATEGORICAL):
            return None
        words = self.parts.fold(partial(_words, old.name), partial(reduce, MendedCells.plus))
        if not 0 < 2 * words.rows <= self.summary[old.name].present:
            return None
        change = stray_words(old, Proportions(0, old.rows, words.rows, self.rows), words.examples)
        verdict = judge([change], old.name, {}, self.limits, math.inf)
        return [verdict.finding] if verdict else []


def _one_class_left(name: str, new: Tally) -> Finding | None:
    """However rare the lost class was, nothing can be learnt from such a table."""
    if not new.filled or new.top < new.filled:
        return None
    evidence = f"all {new.filled:,} rows with a target have the same class"
    remedy = "Check its source, or give more rows"
    return Finding("unseen-levels", name, "has only one class left", (evidence,), remedy)


def _renamed(names: dict[str, str], columns: Columns) -> Columns:
    return {name: columns[own] for name, own in names.items()}


def _words(name: str, columns: Columns) -> MendedCells:
    column = columns[name].as_levels()
    levels = pd.Series(column.level_names, dtype=object)
    rows = np.bincount(column.present, minlength=len(levels))
    rows *= pd.to_numeric(levels, errors="coerce").isna().to_numpy()
    return MendedCells(int(rows.sum()), tuple(sorted(levels[rows > 0])[:3]))


def column_gone(name: str, kind: Kind) -> Finding:
    rule = f"it was {kind} before"
    remedy = f"Restore it. {ACCEPT_COLUMN}"
    return Finding("column-gone", name, "is no longer in the table", (rule,), remedy)


def kind_change(name: str, old: Kind, new: Kind) -> Finding | None:
    """Numbers may be categories' names, and an empty column fits any kind."""
    if old is new or Kind.EMPTY in (old, new) or (old, new) == (Kind.CATEGORICAL, Kind.NUMERIC):
        return None
    remedy = f"See how it is read with 'splitcli inspect'. {ACCEPT_COLUMN}"
    return Finding("kind-changed", name, f"is now {new}", (f"it was {old} before",), remedy)
