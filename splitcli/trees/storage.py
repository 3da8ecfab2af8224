"""The saved form of a tree. docs/formats.md describes it; every released version must load."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from splitcli.criteria import criterion_named
from splitcli.options import MAX_DEPTH
from splitcli.results.base import finite
from splitcli.results.saved import (
    field,
    items,
    load_conventions,
    load_rule,
    load_stored,
    require,
    stored_text,
)
from splitcli.results.split import Problem
from splitcli.stats.node_stats import NodeSummary
from splitcli.table.columns import Kind
from splitcli.trees.model import Candidate, Node, Pruning, TreeModel
from splitcli.util.files import PathLike

MODEL_VERSION = 1
_LABEL = (str, float, bool)


def model_text(tree: TreeModel) -> str:
    problem = tree.problem
    return stored_text(
        {
            "format": "splitcli tree",
            "format_version": MODEL_VERSION,
            "target": problem.target,
            "task": problem.task.value,
            "criterion": problem.criterion.name,
            "classes": [finite(label) for label in problem.classes],
            "weight_column": problem.weight,
            "rows_without_target": problem.rows_without_target,
            "where": [{"feature": rule.feature, "rule": rule.to_dict()} for rule in problem.where],
            "where_as_written": list(problem.where_as_written),
            "columns": [{"name": name, "kind": kind.value} for name, kind in tree.kinds.items()],
            "conventions": tree.conventions.to_dict(),
            "stopped": list(tree.stopped),
            "skipped": list(tree.skipped),
            "pruning": tree.pruning and asdict(tree.pruning),
            "nodes": [_node_record(place, node) for place, node in enumerate(tree.nodes)],
        }
    )


def _node_record(place: int, node: Node) -> dict[str, Any]:
    group = node.group
    record = {
        "id": place,
        "rule": node.rule and node.rule.to_dict(),
        "prediction": finite(node.prediction),
        "rows": group.rows,
        "weight": group.weight,
        "impurity": group.impurity,
    }
    record |= {"counts": list(group.counts)} if group.mean is None else {"mean": group.mean}
    if node.children:
        record |= {"feature": node.feature, "children": list(node.children)}
        record |= {"gain": node.gain, "score": node.score, "exact": node.exact}
    return record


def load_model(path: PathLike) -> TreeModel:
    remedy = "Make one with: splitcli tree FILE --target COL --save MODEL.json"
    return load_stored(path, "tree", MODEL_VERSION, remedy, _tree)


def _tree(document: dict[str, Any]) -> TreeModel:
    problem = Problem(
        field(document, "target", str),
        criterion_named(field(document, "criterion", str)),
        items(document, "classes", *_LABEL),
        field(document, "weight_column", str, type(None)),
        field(document, "rows_without_target", int),
        tuple(map(_condition, items(document, "where", dict))),
        items(document, "where_as_written", str),
    )
    require(field(document, "task", str) == problem.task, "its task and criterion disagree")
    require(bool(problem.classes) == (problem.task == "classification"), "its classes are wrong")
    columns = items(document, "columns", dict)
    kinds = {field(column, "name", str): Kind(field(column, "kind", str)) for column in columns}
    tree = TreeModel(
        problem,
        _nodes(items(document, "nodes", dict), problem, kinds),
        kinds,
        items(document, "stopped", str),
        items(document, "skipped", str),
        _pruning(field(document, "pruning", dict, type(None))),
        load_conventions(document),
    )
    require(tree.depth <= MAX_DEPTH, f"it is over {MAX_DEPTH} levels deep")
    return tree


def _condition(record: dict[str, Any]) -> Any:
    rule = field(record, "rule", dict)
    limit = rule.get("above", rule.get("at_most"))
    ordered = Kind.DATETIME if isinstance(limit, str) else Kind.NUMERIC
    return load_rule(
        field(record, "feature", str), Kind.CATEGORICAL if limit is None else ordered, rule
    )


def _nodes(records: tuple[Any, ...], problem: Problem, kinds: dict[str, Kind]) -> tuple[Node, ...]:
    require(records, "it has no nodes")
    nodes: list[Node] = []
    split_on: dict[int, str] = {}
    for place, record in enumerate(records):
        require(field(record, "id", int) == place, f"node {place} is out of order")
        require(place == 0 or place in split_on, f"node {place} has no parent")
        feature = split_on.get(place)
        rule = None if feature is None else load_rule(feature, kinds[feature], record.get("rule"))
        prediction = field(record, "prediction", *(_LABEL if problem.classes else (float,)))
        require(not problem.classes or prediction in problem.classes, "a class is unknown")
        if "children" not in record and "feature" not in record:
            nodes.append(Node(rule, _group(record, problem), prediction))
            continue
        children, feature = items(record, "children", int), field(record, "feature", str)
        require(feature in kinds, f"node {place} splits on an unlisted column")
        require(len(children) > 1, f"node {place} has too few children")
        for child in children:
            require(place < child < len(records) and child not in split_on, "a child is misplaced")
            split_on[child] = feature
        figures = field(record, "gain", float), field(record, "score", float)
        about = (children, feature, *figures, field(record, "exact", bool))
        nodes.append(Node(rule, _group(record, problem), prediction, *about))
    return tuple(nodes)


def _group(record: dict[str, Any], problem: Problem) -> NodeSummary:
    sizes = field(record, "rows", int), field(record, "weight", float)
    require(min(sizes) > 0, "a node is empty")
    impurity = field(record, "impurity", float)
    if not problem.classes:
        return NodeSummary(*sizes, impurity, mean=field(record, "mean", float))
    counts = items(record, "counts", float)
    require(len(counts) == len(problem.classes), "a node's counts do not match the classes")
    require(min(counts) >= 0 and max(counts) > 0, "a node's counts are wrong")
    return NodeSummary(*sizes, impurity, counts)


def _pruning(record: dict[str, Any] | None) -> Pruning | None:
    if record is None:
        return None
    chosen, *curve = (
        Candidate(field(point, "leaves", int), field(point, "score", float))
        for point in (field(record, "chosen", dict), *items(record, "curve", dict))
    )
    folds, repeats, min_leaf = (
        field(record, name, int) for name in ("folds", "repeats", "min_leaf")
    )
    return Pruning(
        folds, repeats, min_leaf, field(record, "shrinkage", float), chosen, tuple(curve)
    )
