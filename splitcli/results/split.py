"""A split as it is reported, and the question that it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from splitcli.criteria.base import Criterion, Task
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.target import Label
from splitcli.options import FORMAT_VERSION, SplitOptions
from splitcli.partitions.base import added
from splitcli.results.base import finite
from splitcli.stats.node_stats import NodeSummary
from splitcli.stats.ties import first_heaviest
from splitcli.table.columns import Kind
from splitcli.table.rules import Rule
from splitcli.util.arrays import Array
from splitcli.util.structs import struct

_SPLIT_KEYS = "feature kind impurity gain share score exact identifier tied note"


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
    positive: Label | None = None  # the class whose rate is shown
    numbers_as_classes: bool = False  # over two of them, where no option asked for classes
    class_weights: tuple[float, ...] = ()  # they count in impurities and predictions, not in rates

    @classmethod
    def of(cls, dataset: Dataset, options: SplitOptions) -> Self:
        target, task_given = dataset.target, options.task or options.criterion_task
        return cls(
            target=target.name,
            criterion=target.criterion,
            classes=target.classes,
            weight=dataset.usable.weight,
            rows_without_target=dataset.rows_without_target,
            where=tuple(dataset.where),
            where_as_written=tuple(options.where),
            positive=_positive(dataset),
            numbers_as_classes=target.feature.ordered and dataset.classes > 2 and not task_given,
            class_weights=target.class_weights,
        )

    @property
    def task(self) -> Task:
        return self.criterion.task

    @property
    def by_majority(self) -> bool:
        """Whether each group shows a class of its own."""
        return bool(self.classes) and self.positive is None

    def shown_class(self, group: NodeSummary) -> int:
        """The place of the positive class, or failing that of the one that the group predicts."""
        if self.positive is None:
            return self.scored(group).majority
        return self.classes.index(self.positive)

    def shown_label(self, group: NodeSummary) -> Label:
        return self.classes[self.shown_class(group)]

    def scored(self, group: NodeSummary) -> NodeSummary:
        """As the criterion sees it."""
        return group.reweighted(self.class_weights)

    def outcome(self, group: NodeSummary) -> float:
        """The rate of the class shown, or the mean."""
        if group.mean is not None:
            return group.mean
        return group.counts[self.shown_class(group)] / sum(group.counts)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "target": self.target,
            "task": self.task.value,
            "criterion": self.criterion.name,
            "positive": finite(self.positive),
            "too_small": self.too_small,
            "weight_column": self.weight,
            "class_weights": dict(zip(map(str, self.classes), self.class_weights, strict=False))
            or None,
            "where": list(self.where_as_written),
            "rows_without_target": self.rows_without_target,
        }

    def contrast(self, split: "Split") -> dict[str, Any]:
        """The split's `Contrast`, as cells of a table."""
        name = "rate" if self.classes else "mean"
        keys = ["branch", "rows", *["class"] * bool(self.classes), name, f"others_{name}"]
        if not split.branches:
            return dict.fromkeys(keys)
        contrast = Contrast.of(self, split)
        first = contrast.branches[0]
        label = [str(self.shown_label(first.group))] if self.classes else []
        cells = [first.rule.text(), first.group.rows, *label, contrast.outcome, contrast.others]
        return dict(zip(keys, cells, strict=True))

    def describe(self, group: NodeSummary) -> dict[str, Any]:
        about: dict[str, Any] = {"rows": group.rows, "impurity": group.impurity}
        if self.weight is not None:
            about["weight"] = group.weight
        if group.mean is not None:
            return about | {"mean": group.mean}
        if self.positive is not None:
            about["rate"] = self.outcome(group)
        counts = group.counts if self.weight is not None else map(int, group.counts)
        return about | {"counts": dict(zip(map(str, self.classes), counts, strict=True))}


def rarer(classes: Sequence[Label], weights: Sequence[float]) -> Label:
    """Of two classes; the later one if they tie."""
    return classes[1 - int(first_heaviest(weights))]


def _positive(dataset: Dataset) -> Label | None:
    """Chosen on the whole table, so that --where does not change it."""
    if dataset.target.positive is not None or dataset.classes != 2:
        return dataset.target.positive
    weights = dataset.coded_rows.fold(_class_totals, added) / (dataset.target.class_weights or 1)
    return rarer(dataset.target.classes, weights.tolist())


def _class_totals(coded: CodedRows) -> Array:
    return np.bincount(coded.target, coded.weight, 2).astype(float)


@dataclass(frozen=True, slots=True)
class Branch:
    rule: Rule
    group: NodeSummary

    def to_dict(self, problem: Problem) -> dict[str, Any]:
        return {"rule": self.rule.text(), "sql": self.rule.sql(), **problem.describe(self.group)}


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

    @property
    def has_rule(self) -> bool:
        """One worth showing, which an identifier's is not."""
        return bool(self.branches) and not self.identifier

    def to_dict(self, problem: Problem) -> dict[str, Any]:
        branches = [branch.to_dict(problem) for branch in self.branches]
        return {**self.summary(), **self.verdict(), "branches": branches}

    def verdict(self) -> dict[str, Any]:
        return {"chance": self.chance, "significant": self.significant}

    def summary(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _SPLIT_KEYS.split()} | {"kind": self.kind.value}


@struct
class Contrast:
    """The branch of a split that stands out most above the average, against all the other rows."""

    branches: list[Branch]  # that one, then the others from high to low
    outcome: float
    others: float  # the same class's rate, or the mean

    @classmethod
    def of(cls, problem: Problem, split: Split) -> Self:
        branches = sorted(split.branches, key=lambda one: -comparable(problem.outcome(one.group)))
        groups = [branch.group for branch in branches]
        weights = np.array([group.weight for group in groups])
        # By branch and class; a mean counts as the rate of a single class.
        rates = np.array([np.divide(g.counts, g.weight) if g.counts else [g.mean] for g in groups])
        shown = [problem.shown_class(group) if group.counts else 0 for group in groups]
        excess = (rates - weights @ rates / weights.sum())[np.arange(len(groups)), shown]
        first = int(first_heaviest(weights * excess.clip(min=0) ** 2))
        rest = np.arange(len(groups)) != first
        others = float(np.average(rates[rest, shown[first]], weights=weights[rest]))
        return cls([branches.pop(first), *branches], problem.outcome(groups[first]), others)


def comparable(outcome: float) -> float:
    """Without the last digits, which depend on the order of adding up."""
    return float(f"{outcome:.12g}")


def mean_impurity(groups: list[NodeSummary], class_weights: Sequence[float]) -> float:
    groups = [group.reweighted(class_weights) for group in groups]
    return sum(g.weight * g.impurity for g in groups) / sum(g.weight for g in groups)
