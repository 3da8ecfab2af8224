"""A tree's prediction as one flat SQL CASE expression."""

from collections.abc import Iterator
from dataclasses import replace

from splitcli.render.display import Display
from splitcli.table.rules import Rule, sql_literal
from splitcli.trees.model import Node, TreeModel


def write(tree: TreeModel, display: Display) -> Iterator[str]:
    yield _expression(tree) + "\n"


def _expression(tree: TreeModel) -> str:
    """Flat, because SQLite refuses a CASE nested about 19 deep."""
    if not tree.root.children:
        return sql_literal(tree.root.prediction)
    *leaves, (last, _) = _catching_everything(tree).paths()
    lines = [
        f"  WHEN {' AND '.join(rule.sql() for rule in rules)} "
        f"THEN {sql_literal(tree.nodes[place].prediction)}"
        for place, rules in leaves
    ]
    return "\n".join(["CASE", *lines, f"  ELSE {sql_literal(tree.nodes[last].prediction)}", "END"])


def _catching_everything(tree: TreeModel) -> TreeModel:
    """Widen each default branch to take the levels and missing cells that its node never saw."""
    nodes = list(tree.nodes)
    for node in tree.nodes:
        if node.children:
            default = tree.default_child(node)
            others = [nodes[child].rule for child in node.children if child != default]
            nodes[default] = _widened(nodes[default], [rule for rule in others if rule])
    return replace(tree, nodes=tuple(nodes))


def _widened(node: Node, others: list[Rule]) -> Node:
    assert node.rule is not None
    rule = replace(node.rule, missing=not any(other.missing for other in others))
    if all(other.levels is not None for other in others):
        claimed = sorted(level for other in others for level in other.levels or ())
        rule = replace(rule, levels=tuple(claimed), others=True)
    return replace(node, rule=rule)
