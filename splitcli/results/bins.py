"""One column's bins, as they are reported."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from splitcli.results.split import Branch, Problem, comparable
from splitcli.table.columns import Kind

_KEYS = "feature kind iv gain share exact identifier note chance significant"


@dataclass(frozen=True, slots=True)
class Bin(Branch):
    woe: float | None = None  # weight of evidence, if there are two classes and it has both

    def to_dict(self, problem: Problem) -> dict[str, Any]:
        # A bare super() fails in a dataclass with slots.
        return Branch.to_dict(self, problem) | {"woe": self.woe}


@dataclass(frozen=True)
class ColumnBins:
    """Intervals go from low to high, then missing cells; groups of levels, from the highest rate
    or mean down. A column that is not binned has a note."""

    feature: str
    kind: Kind
    bins: tuple[Bin, ...] = ()
    gain: float = 0.0
    share: float = 0.0
    iv: float | None = None  # information value, if there are two classes
    exact: bool = True
    identifier: bool = False
    note: str | None = None
    chance: float | None = None  # these two are the ranking's
    significant: bool | None = None
    real: float = 1.0  # the part of its strength that counts for its place
    separates: bool = False  # the classes, so well that it can have no bins with both

    @property
    def strength(self) -> float:
        """What the bins maximise."""
        return self.share if self.iv is None else self.iv

    def trend(self, problem: Problem) -> str | None:
        """How the rate or mean moves along the intervals."""
        if self.kind is Kind.CATEGORICAL or problem.by_majority:
            return None
        outcomes = [comparable(problem.outcome(b.group)) for b in self.bins if not b.rule.missing]
        steps = {later > first for first, later in pairwise(outcomes) if later != first}
        if len(steps) == 1:
            return "rising" if steps.pop() else "falling"
        return "mixed" if steps else None

    def summary(self, problem: Problem) -> dict[str, Any]:
        about = {key: getattr(self, key) for key in _KEYS.split()}
        return about | {"kind": self.kind.value, "trend": self.trend(problem)}

    def to_dict(self, problem: Problem) -> dict[str, Any]:
        return self.summary(problem) | {"bins": [one.to_dict(problem) for one in self.bins]}
