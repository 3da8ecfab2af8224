"""What a table looked like, in counts that identify no one. docs/formats.md has its form."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from splitcli.criteria.base import Task
from splitcli.reading.inference.markers import MARKERS
from splitcli.results.base import Result
from splitcli.results.saved import stored_text
from splitcli.table.columns import Kind
from splitcli.table.conventions import NO_CONVENTIONS, Conventions
from splitcli.table.rules import Rule, Threshold, threshold_text
from splitcli.table.table import Table
from splitcli.util.files import PathLike, write_text

BASELINE_VERSION = 2
# A level is listed if it has this share of the filled cells, and enough rows.
COMMON_SHARE = 0.01
# Nothing is stored of a level, a tail or a branch with fewer distinct rows than this.
MIN_GROUP_ROWS = 10
# An unlisted level is known only by its hash modulo this, which countless texts share.
SLOTS = 1 << 16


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
class Profile:
    """What a column's buckets do not show. Counts are of rows."""

    top: int = 0  # of its commonest value, if that is common
    mended: int = 0  # stray words, or other spellings of its levels
    markers: tuple[str, ...] = ()  # how it wrote missing cells
    range: tuple[float, float] | None = None  # dates are days since 1970
    infinite: int = 0
    fractional: int = 0
    decades: dict[int, int] = field(default_factory=dict)  # by the power of ten of their size
    sketch: dict[int, int] = field(default_factory=dict)  # of unlisted levels, by slot
    reach: int = 0  # the sketch has the slots below this: all, or a sample
    repeats: int | None = None  # within a period, if it is a key

    @property
    def bounds(self) -> tuple[float, float]:
        """Its range, with room for the rounding of float32."""
        assert self.range is not None
        low, high = self.range
        return low - 1e-6 * abs(low) - 1e-30, high + 1e-6 * abs(high) + 1e-30


@dataclass(frozen=True)
class Period:
    column: str
    count: int
    rows: int  # the median
    fewest_rows: int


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
    profile: Profile | None = None  # format 1 had none
    follows_period: bool = False  # it has one value in each period
    # By measure, the most that one period differed from the others.
    movement: dict[str, float] = field(default_factory=dict)

    @property
    def filled(self) -> int:
        return sum(self.counts)

    @property
    def rows(self) -> int:
        return self.missing + self.filled

    @property
    def has_levels(self) -> bool:
        """Numbers that name a target's classes are levels too."""
        return self.kind is Kind.CATEGORICAL or bool(self.levels)

    def without_rule(self) -> "ColumnBaseline":
        return replace(self, share=0.0, branches=())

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
    target: ColumnBaseline | None
    task: Task | None
    rows: int
    columns: tuple[ColumnBaseline, ...]
    ignored: tuple[str, ...] = ()
    conventions: Conventions = NO_CONVENTIONS
    notes: tuple[str, ...] = ()
    period: Period | None = None
    repeats: int | None = None  # the rows that are copies of another; format 1 did not count them
    copies: int = 1  # every row occurs a multiple of this many times
    movement: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # What was mended would name rare levels.
        object.__setattr__(self, "conventions", self.conventions.mending_only(()))

    @property
    def all_columns(self) -> list[ColumnBaseline]:
        """The target first, if there is one."""
        return [self.target, *self.columns] if self.target else list(self.columns)

    def with_columns(self, columns: list[ColumnBaseline]) -> "Baseline":
        """In the order of `all_columns`."""
        if self.target is None:
            return replace(self, columns=tuple(columns))
        return replace(self, target=columns[0], columns=tuple(columns[1:]))

    @property
    def periods(self) -> int:
        return self.period.count if self.period else 1

    @property
    def kinds(self) -> dict[str, Kind]:
        return {one.name: one.kind for one in self.all_columns if one.kind is not Kind.EMPTY}

    @property
    def levels(self) -> dict[str, set[str]]:
        return {one.name: set(one.levels) for one in self.all_columns}

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": "splitcli baseline",
            "format_version": BASELINE_VERSION,
            "task": self.task and self.task.value,
            "rows": self.rows,
            "repeats": self.repeats,
            "copies": self.copies,
            "period": self.period and dict(vars(self.period)),
            "movement": self.movement,
            "conventions": self.conventions.to_dict(),
            "ignored": list(self.ignored),
            "target": self.target and _record(self.target),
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


def markers_in(table: Table, name: str) -> list[str]:
    """The usual words for a missing cell that the reader found in a column."""
    mending = table.conventions.mended.get(name)
    return sorted(MARKERS.intersection(mending.emptied)) if mending else []


def day_text(days: float) -> str:
    return str(np.datetime64(int(np.clip(days // 1, -1e9, 1e9)), "D"))


def _profile_record(profile: Profile, kind: Kind) -> dict[str, Any]:
    ends = profile.range or ()
    record = vars(profile) | {
        "markers": list(profile.markers),
        "range": list(map(day_text if kind is Kind.DATETIME else float, ends)),
        "decades": {str(power): rows for power, rows in profile.decades.items()},
        "sketch": " ".join(f"{slot:x}:{rows}" for slot, rows in profile.sketch.items()),
    }
    return {key: value for key, value in record.items() if value or (key, value) == ("repeats", 0)}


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
    if column.profile:
        record["profile"] = _profile_record(column.profile, column.kind)
    if column.follows_period:
        record["follows_period"] = True
    if column.movement:
        record["movement"] = column.movement
    if column.branches:
        record["share"] = column.share
        record["branches"] = list(map(_branch_record, column.branches))
    return record


def _branch_record(branch: BranchStats) -> dict[str, Any]:
    moments = {"mean": branch.mean, "variance": branch.variance}
    target = {"counts": list(branch.counts)} if branch.counts else moments
    return {"rule": branch.rule.to_dict(), "rows": branch.rows, **target}
