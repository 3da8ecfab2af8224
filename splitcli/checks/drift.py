"""The rules that tell two tables apart: a ranking whose target is which table a row is in."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from splitcli.checks.comparison import LARGE_SHIFT, before_and_now, column_gone, kind_change
from splitcli.checks.report import Finding, Report
from splitcli.checks.serials import moves_on, simply_moved
from splitcli.checks.significance import log_chance_of_shares
from splitcli.checks.snapshot import require_rows
from splitcli.columns import Column, Kind
from splitcli.engine.dataset import Dataset, feature_names, prepare
from splitcli.engine.features import Feature
from splitcli.engine.inspection import filled_keys, for_each
from splitcli.engine.ranking import rank
from splitcli.engine.records import Result, Split
from splitcli.engine.rules import Rule
from splitcli.engine.search import Searcher
from splitcli.engine.survey import Facts, survey
from splitcli.engine.values import Ordered
from splitcli.options import SplitMode, SplitOptions, Task
from splitcli.partitions.base import Partitions
from splitcli.table import Columns, Table
from splitcli.words import counted, listed, matches, quoted, unique_names

DRIFT_ALARMS = 0.001
# The best of a number's many overlapping cuts is about as lucky as the best of this many.
INDEPENDENT_CUTS = 100
ACCEPT = "If the change is intended, leave the column out with --exclude"


@dataclass(frozen=True)
class Difference:
    feature: str
    rule: Rule | None
    old: int = 0  # the rows that pass the rule
    new: int = 0
    size: float = 0.0  # how far apart those are, as shares of their tables
    chance: float = 1.0  # of so large a difference in any column, by luck
    note: str | None = None

    @property
    def significant(self) -> bool:
        return self.chance < DRIFT_ALARMS

    @property
    def fails(self) -> bool:
        return self.significant and self.size >= LARGE_SHIFT - 1e-12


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
            asdict(replace(one, rule=None))
            | {"rule": one.rule and one.rule.text(), "sql": one.rule and one.rule.sql()}
            | {"old_share": one.old / self.old_rows, "new_share": one.new / self.new_rows}
            | {"significant": one.significant}
            for one in self.features
        ]
        sizes = {"old_rows": self.old_rows, "new_rows": self.new_rows}
        return self.report.to_dict() | sizes | {"features": features}

    def to_frame(self) -> pd.DataFrame:
        """One row per column."""
        return pd.DataFrame(self.to_dict()["features"])


def find_drift(old: Table, new: Table, options: SplitOptions) -> Drift:
    either = replace(old, names=old.names + [n for n in new.names if not matches(n, old.positions)])
    wanted = feature_names(either, options, [])
    names = {n: new.find(n) for n in wanted if n in old.positions and matches(n, new.positions)}
    before = old.columns([name for name in wanted if name in old.positions] or old.names[:1])
    now = new.columns(list(names.values()) or new.names[:1])
    old_facts, new_facts = survey(before), survey(now)
    rows = (next(iter(old_facts.values())).rows, next(iter(new_facts.values())).rows)
    require_rows(old.source, rows[0])
    require_rows(new.source, rows[1])
    findings = [
        column_gone(n, old_facts[n].kind) for n in wanted if n in old_facts and n not in names
    ]
    findings += filter(
        None, (kind_change(n, old_facts[n].kind, new_facts[names[n]].kind) for n in names)
    )
    findings = [replace(finding, remedy=ACCEPT) for finding in findings]
    shared = sorted(set(names) - {finding.feature for finding in findings})
    features = [Feature.of(name, old_facts[name]) for name in shared]
    now_facts = {name: new_facts[names[name]] for name in shared}
    moving = dict(
        zip(shared, for_each(before, partial(_moves_on, before, now_facts), features), strict=True)
    )
    steady = {name: old_facts[name].kind for name in shared if not moving[name]}
    splits, dataset = _best_splits(before, now, steady, names, rows)
    differences = [
        _difference(
            name, splits.get(name), dataset, (old_facts[name], new_facts[names[name]]), len(shared)
        )
        for name in shared
    ]
    differences.sort(key=lambda one: (not one.significant, -round(one.size, 10), one.feature))
    findings += [_finding(one, rows) for one in differences if one.fails]
    added = [quoted(name) for name in wanted if name not in old.positions]
    remarks = [f"{counted(len(added), 'new column')}: {listed(added)}."] * bool(added)
    checks = ("column-gone", "kind-changed", "drift")
    report = Report(
        new.source, None, rows[1], checks, tuple(shared), tuple(findings), (), tuple(remarks)
    )
    return Drift(*rows, tuple(differences), report)


def _moves_on(parts: Partitions[Columns], now: dict[str, Facts], feature: Feature) -> bool:
    if feature.kind is Kind.EMPTY or feature.hashed:
        return feature.hashed
    if not moves_on(feature, Ordered.of(parts, partial(filled_keys, feature), None).distinct):
        return False
    if feature.kind is not Kind.NUMERIC or (extremes := feature.facts.extremes) is None:
        return True
    return simply_moved(
        extremes[0].item(), extremes[1].item(), feature.facts.present, now[feature.name]
    )


def _best_splits(
    before: Partitions[Columns],
    now: Partitions[Columns],
    kinds: dict[str, Kind],
    names: dict[str, str],
    rows: tuple[int, int],
) -> tuple[dict[str, Split], Dataset | None]:
    """Each table gets the same total weight, so that the smaller one is not drowned out."""
    if not kinds:
        return {}, None
    every = unique_names([*kinds, "table", "weight"])
    same = {name: name for name in kinds}
    sides = [
        parts.view(partial(_labelled, kinds, own, every[-2:], is_new, rows[1 - is_new]))
        for is_new, (parts, own) in enumerate([(before, same), (now, names)])
    ]
    weight = None if rows[0] == rows[1] else every[-1]
    options = SplitOptions(
        every[-2], Task.CLASSIFICATION, split=SplitMode.BINARY, weight=weight, include=list(kinds)
    )
    dataset = prepare(_Stacked(every, sides[0].followed_by(sides[1])), options)
    ranking = rank(Searcher(replace(dataset, hashed=[])), options)
    return {split.feature: split for split in ranking.features}, dataset


class _Stacked(Table):
    """Its partitions are typed columns already."""

    def columns(self, names: Any) -> Partitions[Columns]:
        return self.frames


def _labelled(
    kinds: dict[str, Kind],
    names: dict[str, str],
    labels: list[str],
    is_new: int,
    weight: int,
    columns: Columns,
) -> Columns:
    own = {name: columns[names[name]] for name in kinds}
    own |= {name: own[name].as_levels() for name, kind in kinds.items() if kind is Kind.CATEGORICAL}
    size = len(next(iter(own.values())))
    for label, value in zip(labels, (is_new, weight), strict=True):
        own[label] = Column(Kind.NUMERIC, np.full(size, value), np.zeros(size, bool))
    return own


def _difference(
    name: str,
    split: Split | None,
    dataset: Dataset | None,
    facts: tuple[Facts, Facts],
    columns: int,
) -> Difference:
    """The plainer of the best rule and "is missing", unless the best says much more."""
    rows = facts[0].rows, facts[1].rows

    def measured(rule: Rule, old: int, new: int, log_tries: float) -> Difference:
        log_chance = log_chance_of_shares(old, rows[0], new, rows[1]) + log_tries
        chance = math.exp(min(log_chance + math.log(4 * columns), 0))
        return Difference(name, rule, old, new, abs(old / rows[0] - new / rows[1]), chance)

    gaps = measured(Rule(name, levels=(), missing=True), facts[0].missing, facts[1].missing, 0)
    if split is None or dataset is None or not split.branches:
        note = "its values move on" if split is None else "the same in both"
        return gaps if gaps.size else Difference(name, None, note=note)
    feature = dataset.features[dataset.positions[name]]
    log_tries = (
        math.log(INDEPENDENT_CUTS) if feature.ordered else (feature.level_count - 2) * math.log(2)
    )
    weights = (rows[1], rows[0]) if dataset.weighted else (1, 1)
    # The branch that grew is the one that says what is new.
    branch = max(split.branches, key=lambda b: b.group.counts[1] - b.group.counts[0])
    old, new = (
        round(count / weight) for count, weight in zip(branch.group.counts, weights, strict=True)
    )
    best = measured(branch.rule, old, new, log_tries)
    plainer = gaps.size >= 0.9 * best.size and gaps.fails >= best.fails
    return gaps if plainer or gaps.fails > best.fails else best


def _finding(one: Difference, rows: tuple[int, int]) -> Finding:
    assert one.rule is not None
    message = f"has shifted ({one.size:.2f} of the rows moved; limit {LARGE_SHIFT})"
    rule = before_and_now(one.rule.text(3), one.old, rows[0], one.new, rows[1])
    remedy = f"Check its units and its source. {ACCEPT}"
    return Finding("drift", one.feature, message, rule, remedy, one.size, LARGE_SHIFT)
