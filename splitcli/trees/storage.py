"""The saved form of a tree. docs/formats.md describes it, and `loading.py` reads it."""

from dataclasses import asdict
from typing import Any

from splitcli.results.base import finite
from splitcli.results.saved import stored_text
from splitcli.table.rules import Rule
from splitcli.trees.model import Node, TreeModel

MODEL_VERSION = 2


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
            "positive": finite(problem.positive),
            "numbers_as_classes": problem.numbers_as_classes,
            "too_small": problem.too_small,
            "weight_column": problem.weight,
            **({"class_weights": list(problem.class_weights)} if problem.class_weights else {}),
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


def _rule_record(rule: Rule) -> dict[str, Any]:
    record = rule.to_dict() | ({"flag": True} if rule.flag else {})
    if (commonest := rule.levels_by_rows) != list(rule.levels or ()):
        record["commonest"] = commonest
    return record


def _node_record(place: int, node: Node) -> dict[str, Any]:
    group = node.group
    record = {
        "id": place,
        "rule": node.rule and _rule_record(node.rule),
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
