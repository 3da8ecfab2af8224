"""A split as it is reported, and the question that it answers."""

from dataclasses import dataclass
from typing import Any, Self

from splitcli.criteria.base import Criterion, Task
from splitcli.dataset.dataset import Dataset
from splitcli.dataset.target import Label
from splitcli.options import FORMAT_VERSION, SplitOptions
from splitcli.stats.node_stats import NodeSummary
from splitcli.table.columns import Kind
from splitcli.table.rules import Rule

_SPLIT_KEYS = "feature kind impurity gain share score chance significant exact identifier tied note"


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
    too_small: bool = False  # to judge chance, which would otherwise have been done

    @classmethod
    def of(cls, dataset: Dataset, options: SplitOptions) -> Self:
        return cls(
            target=dataset.target.name,
            criterion=dataset.target.criterion,
            classes=dataset.target.classes,
            weight=dataset.usable.weight,
            rows_without_target=dataset.rows_without_target,
            where=tuple(dataset.where),
            where_as_written=tuple(options.where),
        )

    @property
    def task(self) -> Task:
        return self.criterion.task

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "target": self.target,
            "task": self.task.value,
            "criterion": self.criterion.name,
            "weight_column": self.weight,
            "where": list(self.where_as_written),
            "rows_without_target": self.rows_without_target,
        }

    def describe(self, group: NodeSummary) -> dict[str, Any]:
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
    group: NodeSummary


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
    corrected_share: float = 0.0  # the share, less what chance explains
    split_information: float = 1.0  # what gain ratio divides by
    row_counter: bool = False
    chance: float | None = None  # how often an unrelated column would do as well
    significant: bool | None = None  # None where that was not judged

    def to_dict(self, problem: Problem) -> dict[str, Any]:
        branches = [
            {"rule": branch.rule.text(), "sql": branch.rule.sql(), **problem.describe(branch.group)}
            for branch in self.branches
        ]
        return {**self.summary(), "branches": branches}

    def summary(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _SPLIT_KEYS.split()} | {"kind": self.kind.value}


def mean_impurity(groups: list[NodeSummary]) -> float:
    return sum(g.weight * g.impurity for g in groups) / sum(g.weight for g in groups)
