"""What a table looked like, in counts that identify no one. docs/formats.md has its form."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from splitcli.criteria.base import Task
from splitcli.results.base import Result
from splitcli.results.saved import (
    checked,
    field,
    items,
    load_conventions,
    load_rule,
    load_stored,
    load_threshold,
    require,
    stored_text,
)
from splitcli.table.columns import Kind
from splitcli.table.conventions import NO_CONVENTIONS, Conventions
from splitcli.table.rules import Rule, Threshold, threshold_text
from splitcli.util.files import PathLike, write_text

BASELINE_VERSION = 1
# A level is listed if it has this share of the filled cells, and enough rows.
COMMON_SHARE = 0.01
# Nothing is stored of a level, a tail or a branch with fewer distinct rows than this.
MIN_GROUP_ROWS = 10


@dataclass(frozen=True)
class BranchStats:
    """The target in one branch of a rule: rows by its buckets, or rows, mean and variance."""

    rule: Rule
    rows: int
    counts: tuple[int, ...] = ()
    mean: float | None = None
    variance: float | None = None


@dataclass(frozen=True)
class ColumnBaseline:
    """One column. Its filled cells fall in *buckets*: between `cuts`, or each of `levels` and
    then one for all other levels."""

    name: str
    kind: Kind
    # Dates, serial numbers and identifiers are expected to be new in every table.
    moves_on: bool = False
    cuts: tuple[Threshold, ...] = ()
    levels: tuple[str, ...] = ()
    missing: int = 0
    counts: tuple[int, ...] = ()
    share: float = 0.0
    sides: tuple[BranchStats, ...] = ()

    @property
    def filled(self) -> int:
        return sum(self.counts)

    @property
    def most_of_an_unlisted_level(self) -> int:
        """An upper bound on its rows."""
        return min(self.counts[-1], max(round(COMMON_SHARE * self.filled), MIN_GROUP_ROWS))

    @property
    def buckets(self) -> list[Rule]:
        name = self.name
        if self.cuts:
            limits = [None, *self.cuts, None]
            return [Rule(name, above, at_most) for above, at_most in pairwise(limits)]
        listed = [Rule(name, levels=(level,)) for level in self.levels]
        return [*listed, Rule(name, levels=self.levels, others=True)]


@dataclass(frozen=True, repr=False)
class Baseline(Result):
    target: ColumnBaseline
    task: Task
    rows: int
    columns: tuple[ColumnBaseline, ...]
    ignored: tuple[str, ...] = ()
    conventions: Conventions = NO_CONVENTIONS
    notes: tuple[str, ...] = ()

    @property
    def kinds(self) -> dict[str, Kind]:
        portraits = (self.target, *self.columns)
        return {one.name: one.kind for one in portraits if one.kind is not Kind.EMPTY}

    @property
    def levels(self) -> set[str]:
        return {level for one in (self.target, *self.columns) for level in one.levels}

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": "splitcli baseline",
            "format_version": BASELINE_VERSION,
            "task": self.task.value,
            "rows": self.rows,
            "conventions": self.conventions.to_dict(),
            "ignored": list(self.ignored),
            "target": _record(self.target),
            "columns": list(map(_record, self.columns)),
        }

    def to_frame(self) -> pd.DataFrame:
        """One row per column."""
        return (
            pd.DataFrame(
                [
                    (
                        one.name,
                        one.kind.value,
                        one.missing,
                        one.share,
                        *(s.rule.text() for s in one.sides[:1]),
                    )
                    for one in self.columns
                ]
            )
            .reindex(columns=range(5))
            .set_axis(["name", "kind", "missing", "share", "rule"], axis=1)
        )

    def text(self) -> str:
        return stored_text(self.to_dict(), open_depth=4)

    def save(self, path: PathLike) -> None:
        write_text(path, [self.text()])


def _record(portrait: ColumnBaseline) -> dict[str, Any]:
    record: dict[str, Any] = {"name": portrait.name, "kind": portrait.kind.value}
    record |= {"moves_on": portrait.moves_on, "missing": portrait.missing}
    if portrait.cuts:
        record["cuts"] = [
            threshold_text(c) if isinstance(c, np.datetime64) else c for c in portrait.cuts
        ]
    if portrait.levels:
        record["levels"] = list(portrait.levels)
    record["counts"] = list(portrait.counts)
    if portrait.sides:
        record["share"] = portrait.share
        record["branches"] = [
            {"rule": side.rule.to_dict(), "rows": side.rows}
            | (
                {"counts": list(side.counts)}
                if side.counts
                else {"mean": side.mean, "variance": side.variance}
            )
            for side in portrait.sides
        ]
    return record


def load_baseline(path: PathLike) -> Baseline:
    remedy = "Make one with: splitcli baseline FILE --target COL --output BASELINE.json"
    return load_stored(path, "baseline", BASELINE_VERSION, remedy, _baseline)


def _baseline(document: dict[str, Any]) -> Baseline:
    task, rows = Task(field(document, "task", str)), field(document, "rows", int)
    require(0 < rows < 2**53, "its rows are out of range")
    target = _portrait(field(document, "target", dict), rows, 0)
    require(target.kind in (Kind.NUMERIC, Kind.CATEGORICAL), "its target has the wrong kind")
    require(task is Task.CLASSIFICATION or target.kind is Kind.NUMERIC, "its task is wrong")
    classes = len(target.counts) if task is Task.CLASSIFICATION else 0
    columns = tuple(_portrait(record, rows, classes) for record in items(document, "columns", dict))
    names = {portrait.name for portrait in (target, *columns)}
    require(len(names) == len(columns) + 1 > 1, "its columns are absent or repeated")
    return Baseline(
        target,
        task,
        rows,
        columns,
        items(document, "ignored", str),
        load_conventions(document),
    )


def _portrait(record: dict[str, Any], rows: int, classes: int) -> ColumnBaseline:
    name, kind = field(record, "name", str), Kind(field(record, "kind", str))
    known = {"name", "kind", "moves_on", "missing", "cuts", "levels", "counts", "share", "branches"}
    require(record.keys() <= known, f"column {name} has an unknown part")
    cuts: list[Any] = [
        load_threshold(cut, kind) for cut in checked(record.get("cuts", []), "cuts", list)
    ]
    require(cuts == sorted(cuts), f"the cuts of {name} are out of order")
    levels = items(record, "levels", str) if "levels" in record else ()
    require(kind is Kind.CATEGORICAL or not levels, f"column {name} cannot have levels")
    has_rule = "share" in record or "branches" in record
    sides = items(record, "branches", dict) if has_rule else ()
    portrait = ColumnBaseline(
        name,
        kind,
        field(record, "moves_on", bool),
        tuple(cuts),
        levels,
        field(record, "missing", int),
        items(record, "counts", int),
        field(record, "share", float) if has_rule else 0.0,
        tuple(_side(side, name, kind, classes, rows) for side in sides),
    )
    counts = (portrait.missing, *portrait.counts)
    adds_up = len(portrait.counts) == len(portrait.buckets) and sum(counts) == rows
    require(adds_up and min(counts) >= 0, f"the counts of {name} do not add up")
    require(len(sides) == 2 * has_rule and 0 <= portrait.share <= 1, f"the rule of {name} is wrong")
    return portrait


def _side(record: dict[str, Any], name: str, kind: Kind, classes: int, most: int) -> BranchStats:
    rule, rows = load_rule(name, kind, field(record, "rule", dict)), field(record, "rows", int)
    require(1 < rows <= most, f"a branch of {name} has the wrong number of rows")
    if not classes:
        mean, variance = field(record, "mean", float), field(record, "variance", float)
        require(0 <= variance < 1e201 and abs(mean) < 1e101, f"a branch of {name} is out of range")
        return BranchStats(rule, rows, (), mean, variance)
    counts = items(record, "counts", int)
    adds_up = len(counts) == classes and sum(counts) == rows and min(counts) >= 0
    require(adds_up, f"the counts in a branch of {name} do not add up")
    return BranchStats(rule, rows, counts)
