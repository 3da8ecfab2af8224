"""Send new rows down a tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from splitcli.columns import Array, Column, Kind
from splitcli.errors import SplitError
from splitcli.partitions.threads import stage
from splitcli.table import Table, columns_of
from splitcli.trees.model import Tree
from splitcli.words import listed, matches, quoted, unique_names


@dataclass(frozen=True)
class Extras:
    proba: bool = False
    rule: bool = False
    keep: Sequence[str] = ()


def find_inputs(kinds: dict[str, Kind], table: Table) -> dict[int, str]:
    """The position in `table` of each column that a tree needs."""
    if lacking := [quoted(name) for name in kinds if not matches(name, table.positions)]:
        raise SplitError(
            f"{table.source} lacks {listed(lacking)}, which the tree needs. "
            "Add or rename the column."
        )
    return {table.positions[table.find(name)]: name for name in kinds}


def conformed(name: str, column: Column, kind: Kind) -> Column:
    if column.kind in (kind, Kind.EMPTY):
        return column
    if kind is Kind.CATEGORICAL:
        return column.as_levels()
    found = {Kind.NUMERIC: "numbers", Kind.DATETIME: "dates"}.get(column.kind, "text")
    if column.levels is not None:
        found += f" such as {quoted(column.level_names[column.present[0]])}"
    remedy = "Give it dates, or --date-format" if kind is Kind.DATETIME else "Give it numbers"
    raise SplitError(f"column {quoted(name)} is {kind} in the tree, but holds {found}. {remedy}.")


def leaf_of_each_row(tree: Tree, inputs: dict[int, str], frame: pd.DataFrame) -> Array:
    found = columns_of(inputs, frame)
    columns = {name: conformed(name, found[name], kind) for name, kind in tree.kinds.items()}
    leaf = np.zeros(len(frame), np.intp)
    stack = [(0, np.arange(len(frame)))]
    while stack:
        place, rows = stack.pop()
        node = tree.nodes[place]
        if node.feature is None or not len(rows):
            leaf[rows] = place
            continue
        # The largest branch takes whatever the others do not claim.
        default = tree.default_child(node)
        for child in node.children:
            if child != default and (rule := tree.nodes[child].rule):
                claimed = rule.select(columns[node.feature], rows)
                stack.append((child, rows.compress(claimed)))
                rows = rows.compress(~claimed)
        stack.append((default, rows))
    return leaf


def outcomes(tree: Tree, extras: Extras) -> pd.DataFrame:
    """What to say of a row that ends in each node."""
    classes = tree.problem.classes
    if extras.proba and not classes:
        raise SplitError("--proba needs a classification tree; this one predicts a number.")
    columns: dict[str, Any] = {"prediction": [node.prediction for node in tree.nodes]}
    if extras.proba:
        counts = np.array([node.group.counts for node in tree.nodes])
        shares = counts / counts.sum(axis=1, keepdims=True)
        columns |= {f"proba_{label}": share for label, share in zip(classes, shares.T, strict=True)}
    if extras.rule:
        rules = tree.rules()
        columns["rule"] = pd.Categorical([rules.get(place) for place in range(len(tree.nodes))])
    return pd.DataFrame(columns)


def predicted_leaves(
    tree: Tree, table: Table, keep: Sequence[int]
) -> Iterator[tuple[Array, pd.DataFrame]]:
    """For each partition, its rows' leaves and the columns to keep."""
    stage("Predicting")
    return table.frames.stream(partial(_predict, tree, find_inputs(tree.kinds, table), list(keep)))


def _predict(
    tree: Tree, inputs: dict[int, str], keep: list[int], frame: pd.DataFrame
) -> tuple[Array, pd.DataFrame]:
    return leaf_of_each_row(tree, inputs, frame), frame.iloc[:, keep]


def output_names(kept: Sequence[str], said: pd.DataFrame) -> list[str]:
    """A kept column gives way to one of ours with the same name."""
    names = unique_names([*said.columns, *kept])
    return names[said.shape[1] :] + names[: said.shape[1]]


def prediction_frame(tree: Tree, data: Any, extras: Extras | None = None) -> pd.DataFrame:
    table, extras = Table.of(data), extras or Extras()
    kept, said = table.find_all(extras.keep), outcomes(tree, extras)
    pieces = [
        pd.concat([frame, said.take(leaf).set_axis(frame.index)], axis=1)
        for leaf, frame in predicted_leaves(tree, table, [table.positions[name] for name in kept])
    ]
    return pd.concat(pieces).set_axis(output_names(kept, said), axis=1)
