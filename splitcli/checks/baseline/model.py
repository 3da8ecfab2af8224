"""What a table looked like, in counts that identify no one. docs/formats.md has its form."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from splitcli.criteria.base import Task
from splitcli.results.base import Result
from splitcli.results.saved import stored_text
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

    def __post_init__(self) -> None:
        # These are not stored, and a baseline must read the same once it has been saved.
        object.__setattr__(self, "rule", replace(self.rule, flag=False, commonest=()))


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
    branches: tuple[BranchStats, ...] = ()

    @property
    def filled(self) -> int:
        return sum(self.counts)

    @property
    def rows(self) -> int:
        return self.missing + self.filled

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

    def __post_init__(self) -> None:
        # What was mended would name rare levels.
        object.__setattr__(self, "conventions", self.conventions.mending_only(()))

    @property
    def kinds(self) -> dict[str, Kind]:
        columns = (self.target, *self.columns)
        return {one.name: one.kind for one in columns if one.kind is not Kind.EMPTY}

    @property
    def levels(self) -> dict[str, set[str]]:
        return {one.name: set(one.levels) for one in (self.target, *self.columns)}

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
        rules = [one.branches[0].rule.text() if one.branches else np.nan for one in self.columns]
        rows = [(one.name, one.kind.value, one.missing, one.share) for one in self.columns]
        return pd.DataFrame(rows, columns=["name", "kind", "missing", "share"]).assign(rule=rules)

    def text(self) -> str:
        return stored_text(self.to_dict(), open_depth=4)

    def save(self, path: PathLike) -> None:
        write_text(path, [self.text()])


def _record(column: ColumnBaseline) -> dict[str, Any]:
    record: dict[str, Any] = {"name": column.name, "kind": column.kind.value}
    record |= {"moves_on": column.moves_on, "missing": column.missing}
    if column.cuts:
        record["cuts"] = [
            threshold_text(c) if isinstance(c, np.datetime64) else c for c in column.cuts
        ]
    if column.levels:
        record["levels"] = list(column.levels)
    record["counts"] = list(column.counts)
    if column.branches:
        record["share"] = column.share
        record["branches"] = list(map(_branch_record, column.branches))
    return record


def _branch_record(branch: BranchStats) -> dict[str, Any]:
    moments = {"mean": branch.mean, "variance": branch.variance}
    target = {"counts": list(branch.counts)} if branch.counts else moments
    return {"rule": branch.rule.to_dict(), "rows": branch.rows, **target}
