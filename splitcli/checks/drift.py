"""The rules that tell two tables apart: a ranking whose target is which table a row is in."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from splitcli.analysis.ranking import rank
from splitcli.checks.baseline.build import make_baseline
from splitcli.checks.baseline.changes import ACCEPT, LARGE_SHIFT, Proportions
from splitcli.checks.baseline.compare import BASELINE_CHECKS, Comparison, kind_change
from splitcli.checks.baseline.model import SLOTS
from splitcli.checks.report import FEWEST_ROWS, Finding, Report, require_rows
from splitcli.checks.tuning import Tuning
from splitcli.dataset.preparing import encode, feature_names
from splitcli.dataset.target import RowFilter
from splitcli.options import SplitMode, SplitOptions, TuningOptions
from splitcli.partitions.base import Partitions, added
from splitcli.results.base import Result
from splitcli.results.split import Split
from splitcli.search.splitter import Splitter
from splitcli.table.columns import Column, Kind
from splitcli.table.rules import Rule
from splitcli.table.summary import MAX_GATHERED_LEVELS, ColumnSummary, summarise_columns
from splitcli.table.table import Columns, Table
from splitcli.table.value_counts import common_levels, level_rows
from splitcli.util.arrays import Array
from splitcli.util.names import matches, unique_names
from splitcli.util.text import counted, listed, quoted

DRIFT_ALPHA = 0.001
CHECKS = (*(c for c in BASELINE_CHECKS if "shift" not in c and "rule" not in c), "drift")


@dataclass(frozen=True)
class Difference:
    feature: str
    rule: Rule | None
    old: int = 0  # the rows that pass the rule
    new: int = 0
    size: float = 0.0  # how far apart those are, as shares of their tables
    chance: float = 1.0  # of so large a difference in any column, by luck
    note: str | None = None
    fails: bool = False  # its column has a finding

    @property
    def significant(self) -> bool:
        return self.fails or self.chance < DRIFT_ALPHA

    @property
    def large(self) -> bool:
        return self.chance < DRIFT_ALPHA and self.size >= LARGE_SHIFT


@dataclass(frozen=True, repr=False)
class Drift(Result):
    old_rows: int
    new_rows: int
    features: tuple[Difference, ...]
    report: Report

    @property
    def passed(self) -> bool:
        return self.report.passed

    def __bool__(self) -> bool:
        return self.passed

    def top(self, count: int | None) -> Drift:
        return replace(self, features=self.features[:count])

    def to_dict(self) -> dict[str, Any]:
        features = [
            {key: value for key, value in vars(one).items() if key != "fails"}
            | {"rule": one.rule and one.rule.text(), "sql": one.rule and one.rule.sql()}
            | {"old_share": one.old / self.old_rows, "new_share": one.new / max(self.new_rows, 1)}
            | {"significant": one.significant}
            for one in self.features
        ]
        sizes = {"old_rows": self.old_rows, "new_rows": self.new_rows}
        return self.report.to_dict() | sizes | {"features": features}

    def to_frame(self) -> pd.DataFrame:
        """One row per column."""
        return pd.DataFrame(self.to_dict()["features"])


@dataclass(frozen=True)
class _Sample:
    """One of the two tables, by the old one's names."""

    parts: Partitions[Columns]
    names: dict[str, str]
    summary: dict[str, ColumnSummary]
    rows: int

    @classmethod
    def of(cls, table: Table, wanted: list[str]) -> _Sample:
        names = {name: table.find(name) for name in wanted if matches(name, table.positions)}
        parts = table.columns(list(names.values()) or table.names[:1])
        summary = summarise_columns(parts)
        rows = next(iter(summary.values())).rows
        return cls(parts, names, {name: summary[own] for name, own in names.items()}, rows)


def find_drift(old: Table, new: Table, options: SplitOptions, asked: TuningOptions) -> Drift:
    tuning = Tuning.of(asked, {*old.names, *new.names}, new.source)
    either = replace(old, names=old.names + [n for n in new.names if not matches(n, old.positions)])
    wanted = feature_names(either, options, [])
    before = _Sample.of(old, wanted)
    now = _Sample.of(new, list(before.names))
    baseline = make_baseline(old, SplitOptions(include=list(before.names)), most_slots=SLOTS)
    comparison = Comparison(
        baseline, new, partial(_limit, tuning), tuning.fails, set(old.names) - set(before.names)
    )
    if not any(finding.check == "row-count" for finding in comparison.findings):
        require_rows(new.source, now.rows)
    shared = [
        name
        for name in sorted(now.names)
        if now.rows >= FEWEST_ROWS
        and not kind_change(name, before.summary[name].kind, now.summary[name].kind)
    ]
    keys = {column.name for column in baseline.columns if column.moves_on and column.has_levels}
    searched = [
        n for n in shared if n not in keys | comparison.moving and _can_list(n, before, now)
    ]
    splits = _best_splits(before, now, searched)
    rules = {name: _difference(name, splits.get(name), before, now, len(shared)) for name in shared}
    findings = [_in_drift(one, rules.get(one.subject), tuning) for one in comparison.findings]
    extra = [quoted(name) for name in wanted if name not in old.positions]
    remarks = (f"{counted(len(extra), 'new column')}: {listed(extra)}.",) if extra else ()
    for finding in findings:
        if finding.feature in rules and not finding.warning:
            one = rules[finding.subject]
            chance = min(one.chance, comparison.chances.get(one.feature, 1) * len(shared))
            note = one.note and "its values have changed"
            rules[one.feature] = replace(one, fails=True, chance=chance, note=note)
    differences = sorted(
        rules.values(), key=lambda d: (not d.significant, -round(d.size, 10), d.feature)
    )
    places = {one.feature: place for place, one in enumerate(differences)}
    findings.sort(key=lambda finding: places.get(finding.feature or "", -1))
    report = Report(
        new.source, None, now.rows, CHECKS, tuple(shared), tuple(findings), remarks=remarks
    )
    report = replace(report, notes=(*old.notes, *new.notes))
    return Drift(before.rows, now.rows, tuple(differences), tuning.applied(report))


def _limit(tuning: Tuning, check: str, column: str | None) -> float | None:
    """The limit of `drift` holds for whatever is found in a column, unless that has its own."""
    own = tuning.limit(check, column)
    return tuning.limit("drift", column) if own is None and column is not None else own


def _in_drift(finding: Finding, rule: Difference | None, tuning: Tuning) -> Finding:
    """A shift, or any change that one rule shows in a tenth of the rows, goes by the name `drift`,
    unless the user has spoken of it by its own."""
    check, remedy = finding.check, finding.remedy.replace(f"{ACCEPT}, or", "If it is intended,")
    spoken = {(check, finding.feature), (check, None)} & (tuning.allowed | tuning.warned)
    if rule and (check == "shift" or rule.large) and not spoken:
        return replace(finding, check="drift", remedy=remedy.replace(f"{check}:", "drift:", 1))
    return replace(finding, remedy=remedy)


def _can_list(name: str, *samples: _Sample) -> bool:
    levels = [s.summary[name].levels for s in samples if s.summary[name].kind is Kind.CATEGORICAL]
    return all(some is not None and 2 * len(some) <= MAX_GATHERED_LEVELS for some in levels)


def _best_splits(before: _Sample, now: _Sample, names: list[str]) -> dict[str, Split]:
    """Each table gets the same total weight, so that the smaller one is not drowned out."""
    if not names:
        return {}
    *_, label, weight = unique_names([*names, "table", "weight"])
    as_levels = {name: before.summary[name].kind is Kind.CATEGORICAL for name in names}
    narrow = [
        s.parts.fold(partial(_wider_than_float32, s.names, names), added) == 0
        for s in (before, now)
    ]
    labelled = partial(_labelled, as_levels, list(compress(names, narrow[0] != narrow[1])))
    old = before.parts.view(partial(labelled, before.names, {label: 0, weight: now.rows}))
    new = now.parts.view(partial(labelled, now.names, {label: 1, weight: before.rows}))
    weighted_by = None if before.rows == now.rows else weight
    options = SplitOptions(label, split=SplitMode.BINARY)
    dataset = encode(old.followed_by(new), names, RowFilter(label, weighted_by), options)
    ranking = rank(Splitter(dataset), options)
    return {split.feature: split for split in ranking.features}


def _wider_than_float32(own: dict[str, str], names: list[str], columns: Columns) -> Array:
    """By column. There are none if it has been through float32, which changes no value."""
    found = (columns[own[name]] for name in names)
    return np.array([np.count_nonzero(_narrowed(one).present != one.present) for one in found])


def _narrowed(column: Column) -> Column:
    if column.values.dtype.kind != "f":
        return column
    with np.errstate(over="ignore"):
        return replace(column, values=column.values.astype(np.float32).astype(float))


def _labelled(
    as_levels: dict[str, bool],
    narrow: list[str],
    names: dict[str, str],
    constants: dict[str, int],
    columns: Columns,
) -> Columns:
    own = {name: columns[names[name]] for name in as_levels}
    own |= {name: own[name].as_levels() for name, wanted in as_levels.items() if wanted}
    own |= {name: _narrowed(own[name]) for name in narrow if not as_levels[name]}
    size = len(next(iter(own.values())))
    for label, value in constants.items():
        own[label] = Column(Kind.NUMERIC, np.full(size, value), np.zeros(size, bool))
    return own


def _difference(
    name: str, split: Split | None, before: _Sample, now: _Sample, columns: int
) -> Difference:
    """The plainer of the best rule and "is missing", unless the best says much more."""

    def measured(one: _Candidate) -> Difference:
        rows = Proportions(old=one.old, old_rows=before.rows, new=one.new, new_rows=now.rows)
        chance = math.exp(rows.log_p()) * one.tries if one.chance is None else one.chance
        return Difference(
            name, one.rule, one.old, one.new, abs(rows.rise), min(chance * columns, 1)
        )

    old, new = before.summary[name].missing, now.summary[name].missing
    gaps = measured(_Candidate(Rule(name, levels=(), missing=True), old, new, tries=4))
    found = _commonest_level(name, before, now) if split is None else _grown(split, before, now)
    if found is None:
        note = "its values move on" if split is None else "the same in both"
        return gaps if gaps.size else Difference(name, None, note=note)
    best = measured(found)
    plainer = gaps.size >= 0.9 * best.size and gaps.large >= best.large
    return gaps if plainer or gaps.large > best.large else best


class _Candidate(NamedTuple):
    rule: Rule
    old: int  # the rows that pass it
    new: int
    chance: float | None = None  # its column's, if that was searched
    tries: int = 1  # if not, of how many one-sided tests it is the best


def _grown(split: Split, before: _Sample, now: _Sample) -> _Candidate | None:
    """The branch that grew is the one that says what is new."""
    if not split.branches:
        return None
    branch = max(split.branches, key=lambda one: one.group.counts[1] - one.group.counts[0])
    old_weight, new_weight = (1, 1) if before.rows == now.rows else (now.rows, before.rows)
    old, new = map(round, np.divide(branch.group.counts, (old_weight, new_weight)).tolist())
    return _Candidate(branch.rule, old, new, split.chance)


def _commonest_level(name: str, before: _Sample, now: _Sample) -> _Candidate | None:
    """Even among ever-new levels, one that takes over, or ceases to, is a change."""
    if before.summary[name].kind is not Kind.CATEGORICAL:
        return None
    samples = (before, now)
    common = (common_levels(s.parts, s.names[name], LARGE_SHIFT) for s in samples)
    if not (levels := sorted(set().union(*common))):
        return None
    old, new = (np.array(level_rows(s.parts, s.names[name], levels)[:-1]) for s in samples)
    at = int(np.abs(old / before.rows - new / now.rows).argmax())
    rule = Rule(name, levels=(levels[at],))
    return _Candidate(rule, int(old[at]), int(new[at]), tries=round(4 / LARGE_SHIFT))
