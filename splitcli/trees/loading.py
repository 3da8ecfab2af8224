"""Read what `storage.py` writes. Every released version must load."""

import math
from dataclasses import replace
from typing import Annotated

from msgspec import UNSET, Meta, Struct

from splitcli.criteria import criterion_named
from splitcli.criteria.base import Task
from splitcli.dataset.target import Label
from splitcli.options import MAX_DEPTH
from splitcli.results.loading import Count, RowCount, StoredRule, load_stored, require
from splitcli.results.split import Problem, rarer
from splitcli.stats.node_stats import NodeSummary
from splitcli.table.columns import Kind
from splitcli.table.conventions import Conventions
from splitcli.table.rules import Rule
from splitcli.trees.model import Node, Pruning, TreeModel
from splitcli.trees.storage import MODEL_VERSION
from splitcli.util.files import PathLike


class _Column(Struct):
    name: str
    kind: Kind


class _Condition(Struct):
    feature: str
    rule: StoredRule


class _Rule(StoredRule):
    flag: bool = False
    commonest: tuple[str, ...] = ()

    def on(self, feature: str, kind: Kind) -> Rule:
        return replace(super().on(feature, kind), flag=self.flag, commonest=self.commonest)


class _Node(Struct):
    id: int
    prediction: str | int | float | bool
    rows: RowCount
    weight: Annotated[float, Meta(gt=0)]
    impurity: float
    rule: _Rule | None = None
    counts: tuple[Annotated[float, Meta(ge=0)], ...] = ()
    mean: float | None = None
    feature: str | None = None
    children: tuple[int, ...] = ()
    gain: float | None = None
    score: float | None = None
    exact: bool | None = None


class _Tree(Struct):
    format_version: int
    target: str
    task: Task
    criterion: str
    classes: tuple[str | int | float | bool, ...]
    weight_column: str | None
    rows_without_target: Count
    where: list[_Condition]
    where_as_written: tuple[str, ...]
    columns: list[_Column]
    conventions: Conventions
    stopped: tuple[str, ...]
    skipped: tuple[str, ...]
    pruning: Pruning | None
    nodes: Annotated[list[_Node], Meta(min_length=1)]
    # Since version 2.
    positive: str | int | float | bool | None = None
    numbers_as_classes: bool = False
    too_small: bool = False
    class_weights: tuple[Annotated[float, Meta(gt=0, lt=1e100)], ...] = ()


def load_model(path: PathLike) -> TreeModel:
    remedy = "Make one with: splitcli tree FILE --target COL --save MODEL.json"
    return load_stored(path, _Tree, _tree, noun="tree", version=MODEL_VERSION, remedy=remedy)


def _tree(stored: _Tree) -> TreeModel:
    problem = Problem(
        target=stored.target,
        criterion=criterion_named(stored.criterion),
        classes=stored.classes,
        weight=stored.weight_column,
        rows_without_target=stored.rows_without_target,
        where=tuple(map(_condition, stored.where)),
        where_as_written=stored.where_as_written,
        too_small=stored.too_small,
        positive=_positive(stored),
        numbers_as_classes=stored.numbers_as_classes,
        class_weights=stored.class_weights,
    )
    require(len(stored.class_weights) in (0, len(stored.classes)), "its class weights are wrong")
    require(stored.task is problem.task, "its task and criterion disagree")
    require(bool(stored.classes) == (stored.task is Task.CLASSIFICATION), "its classes are wrong")
    # The types allow a whole number too large for a float, on which isfinite raises.
    numbers = [label for label in stored.classes if not isinstance(label, str)]
    numbers += [stored.pruning.shrinkage] if stored.pruning else []
    require(all(map(math.isfinite, numbers)), "a number is out of range")
    kinds = {column.name: column.kind for column in stored.columns}
    tree = TreeModel(
        problem,
        _nodes(stored.nodes, problem, kinds),
        kinds,
        stopped=stored.stopped,
        skipped=stored.skipped,
        pruning=stored.pruning,
        conventions=stored.conventions,
    )
    require(tree.depth <= MAX_DEPTH, f"it is over {MAX_DEPTH} levels deep")
    return tree


def _positive(stored: _Tree) -> Label | None:
    """Version 1 has none, so the root's counts choose it."""
    counts = stored.nodes[0].counts
    if stored.format_version == 1 and len(stored.classes) == len(counts) == 2:
        return rarer(stored.classes, counts)
    require(stored.positive in (None, *stored.classes), "its positive class is unknown")
    return stored.positive


def _condition(stored: _Condition) -> Rule:
    """Its column may not be listed, so the threshold tells the kind."""
    limit = stored.rule.at_most if stored.rule.above is UNSET else stored.rule.above
    ordered = Kind.DATETIME if isinstance(limit, str) else Kind.NUMERIC
    return stored.rule.on(stored.feature, Kind.CATEGORICAL if limit is UNSET else ordered)


def _nodes(records: list[_Node], problem: Problem, kinds: dict[str, Kind]) -> tuple[Node, ...]:
    nodes: list[Node] = []
    split_on: dict[int, str] = {}
    for place, node in enumerate(records):
        require(node.id == place, f"node {place} is out of order")
        require(
            place == 0 or (place in split_on and node.rule), f"node {place} has no parent or rule"
        )
        rule = (
            node.rule.on(split_on[place], kinds[split_on[place]]) if place and node.rule else None
        )
        leaf = Node(rule, _summary(node, problem), node.prediction)
        if node.feature is None and not node.children:
            nodes.append(leaf)
            continue
        if node.feature is None or node.gain is None or node.score is None or node.exact is None:
            raise ValueError(f"node {place} has only part of a split")
        require(node.feature in kinds, f"node {place} splits on an unlisted column")
        require(len(node.children) > 1, f"node {place} has too few children")
        for child in node.children:
            require(place < child < len(records) and child not in split_on, "a child is misplaced")
            split_on[child] = node.feature
        split = replace(leaf, children=node.children, feature=node.feature)
        nodes.append(replace(split, gain=node.gain, score=node.score, exact=node.exact))
    return tuple(nodes)


def _summary(node: _Node, problem: Problem) -> NodeSummary:
    if problem.classes:
        require(node.prediction in problem.classes, f"node {node.id} predicts an unknown class")
        fits = len(node.counts) == len(problem.classes) and any(node.counts)
        require(fits, f"the counts of node {node.id} do not match the classes")
        return NodeSummary(node.rows, node.weight, node.impurity, counts=node.counts)
    is_number = not isinstance(node.prediction, str | bool) and math.isfinite(node.prediction)
    require(is_number and node.mean is not None, f"node {node.id} lacks a mean or a prediction")
    return NodeSummary(node.rows, node.weight, node.impurity, mean=node.mean)
