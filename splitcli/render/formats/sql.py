"""A tree's prediction as one flat SQL CASE expression, and bins as one for each column."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from splitcli.render.display import Display
from splitcli.render.sql import SqlWriter
from splitcli.table.rules import Rule
from splitcli.trees.model import Node, TreeModel

if TYPE_CHECKING:
    from splitcli.analysis.bins import Binning


def write(result: TreeModel | Binning, display: Display) -> Iterator[str]:
    return _tree(result, display) if isinstance(result, TreeModel) else _bins(result, display)


def _bins(binning: Binning, display: Display) -> Iterator[str]:
    """The list of a SELECT."""
    columns = [column for column in binning.features if column.bins]
    kinds = {column.feature: column.kind for column in columns}
    writer = SqlWriter(display.dialect, kinds, binning.conventions)
    yield writer.comment() + "-- Each gives the number of a row's bin, or NULL if none takes it.\n"
    for place, column in enumerate(columns, 1):
        cases = [([one.rule], number) for number, one in enumerate(column.bins, 1)]
        case, name = writer.case([*cases, ([], None)]), writer.name(f"{column.feature}_bin")
        yield f"{case} AS {name}{',' * (place < len(columns))}\n"


def _tree(tree: TreeModel, display: Display) -> Iterator[str]:
    writer = SqlWriter(display.dialect, tree.kinds, tree.conventions)
    # Flat, because SQLite refuses a CASE nested about 19 deep.
    cases = [(rules, tree.nodes[at].prediction) for at, rules in _catching_everything(tree).paths()]
    yield writer.comment() + writer.case(cases) + "\n"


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
