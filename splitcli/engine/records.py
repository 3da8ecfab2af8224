"""The frozen records that the engine returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from splitcli.columns import Kind
from splitcli.engine.criteria import TIE, surprise
from splitcli.engine.rules import Rule
from splitcli.engine.target import Label
from splitcli.engine.totals import Totals
from splitcli.options import FORMAT_VERSION, Criterion, Task


class Result:
    """Base of what the Python interface returns: it prints as the command would."""

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def __repr__(self) -> str:
        # The one import that points up: a record is only drawn when someone looks at it.
        from splitcli.render.plain import plain_text

        return plain_text(self)

    def _repr_html_(self) -> str:
        from html import escape

        return f"<pre>{escape(repr(self))}</pre>"


@dataclass(frozen=True, slots=True)
class Group:
    """The target in some rows."""

    rows: int
    weight: float
    impurity: float
    counts: tuple[float, ...] = ()  # the weight of each class
    mean: float | None = None

    @property
    def majority(self) -> int:
        return largest(self.counts)


def groups_of(totals: Totals, criterion: Criterion) -> list[Group]:
    common = (totals.rows.tolist(), totals.weight.tolist(), totals.impurity(criterion).tolist())
    if totals.regression:
        return list(map(Group, *common, [()] * len(totals), totals.mean.tolist()))
    return list(map(Group, *common, map(tuple, totals.counts.T.tolist())))


@dataclass(frozen=True)
class Problem:
    """What was asked, and of which rows."""

    target: str
    criterion: Criterion
    classes: tuple[Label, ...]
    weight: str | None = None
    rows_without_target: int = 0
    where: tuple[Rule, ...] = ()
    where_as_written: tuple[str, ...] = ()

    @property
    def task(self) -> Task:
        return self.criterion.task

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "target": self.target,
            "task": self.task.value,
            "criterion": self.criterion.value,
            "weight_column": self.weight,
            "where": list(self.where_as_written),
            "rows_without_target": self.rows_without_target,
        }

    def describe(self, group: Group) -> dict[str, Any]:
        about: dict[str, Any] = {"rows": group.rows, "impurity": group.impurity}
        if self.weight is not None:
            about["weight"] = group.weight
        if group.mean is not None:
            return about | {"mean": group.mean}
        counts = group.counts if self.weight is not None else map(int, group.counts)
        return about | {"counts": dict(zip(map(str, self.classes), counts, strict=True))}


@dataclass(frozen=True, slots=True)
class Branch:
    rule: Rule
    group: Group


@dataclass(frozen=True)
class Split:
    """One feature's best split of a node. Without a gain it has no branches."""

    feature: str
    kind: Kind
    impurity: float
    gain: float = 0.0
    share: float = 0.0
    score: float = 0.0
    branches: tuple[Branch, ...] = ()
    exact: bool = True
    identifier: bool = False
    tied: bool = False
    note: str | None = None

    def to_dict(self, problem: Problem) -> dict[str, Any]:
        branches = [
            {"rule": branch.rule.text(), "sql": branch.rule.sql(), **problem.describe(branch.group)}
            for branch in self.branches
        ]
        return {**self.summary(), "branches": branches}

    def summary(self) -> dict[str, Any]:
        about = vars(self) | {"kind": self.kind.value}
        del about["branches"]
        return about


def mean_impurity(groups: list[Group]) -> float:
    return sum(g.weight * g.impurity for g in groups) / sum(g.weight for g in groups)


def size_entropy(branches: Sequence[Branch]) -> float:
    """What gain ratio divides by."""
    weights = np.array([branch.group.weight for branch in branches])
    return float(surprise(weights / weights.sum()).sum())


def largest(weights: Sequence[float]) -> int:
    """The first of the heaviest, allowing for rounding."""
    most = max(weights) * (1 - TIE)
    return next(place for place, weight in enumerate(weights) if weight >= most)


def finite(value: Any) -> Any:
    """JSON has no infinity, so write it as text."""
    return str(value) if isinstance(value, float) and not np.isfinite(value) else value
