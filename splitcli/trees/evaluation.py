"""Measure a tree on rows that it has not seen."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from splitcli.dataset.target import Label, RowFilter, check_weights
from splitcli.errors import SplitError
from splitcli.partitions.base import added, merge_each
from splitcli.stats.node_stats import NodeStats
from splitcli.stats.probabilities import auc, log_loss
from splitcli.table.columns import Kind
from splitcli.table.summary import summarise_columns
from splitcli.table.table import Table, columns_of
from splitcli.trees.model import Evaluation, TreeModel
from splitcli.trees.predictor import (
    conformed,
    find_inputs,
    find_verbatim,
    leaf_of_each_row,
    unseen_notes,
)
from splitcli.util.arrays import Array
from splitcli.util.text import listed, number_text, quoted

Model = TypeVar("Model", bound=TreeModel)


def class_name(label: Label) -> str:
    return number_text(label) if isinstance(label, float) else str(label)


def tested(tree: Model, data: Any) -> Model:
    """Rows count by their weight if the table has the weight column. --where applies here too."""
    table, problem = Table.of(data), tree.problem
    weight = problem.weight if problem.weight in table.positions else None
    usable = RowFilter(table.find(problem.target), weight)
    if weight is not None:
        check_weights(
            weight, summarise_columns(table.columns([usable.target, weight]), usable)[weight]
        )
    names = [usable.target, weight, *(table.find(rule.feature) for rule in problem.where)]
    others = {table.positions[name]: name for name in names if name is not None}
    inputs, verbatim = find_inputs(tree.kinds, table), find_verbatim(tree, table)
    outcome = partial(_outcome, tree, inputs, verbatim, others, usable)
    merge = partial(merge_each, _merge)
    (rows, without_target), unseen, found = table.frames.fold(outcome, merge)
    if not rows:
        raise SplitError(f"{table.source} has no row with a value for {quoted(usable.target)}.")
    measure = _classification if problem.classes else _regression
    evaluation = measure(tree, found, int(rows), int(without_target))
    notes = unseen_notes(unseen)
    if strange := list(evaluation.confusion or ())[len(problem.classes) :]:
        notes.append(f"the tree never saw the test classes {listed(list(map(quoted, strange)))}.")
    return replace(tree, test=evaluation, notes=(*tree.notes, *notes))


def _outcome(
    tree: TreeModel,
    inputs: dict[int, str],
    verbatim: dict[str, int],
    others: dict[int, str],
    usable: RowFilter,
    frame: pd.DataFrame,
) -> list[Any]:
    columns = columns_of(others, frame)
    chosen = np.zeros(len(frame), bool)
    chosen[usable(columns)] = True
    for rule in tree.problem.where:
        column = columns[rule.feature]
        chosen &= rule.select(column.as_levels() if rule.levels else column)
    leaf, unseen = leaf_of_each_row(tree, inputs, frame, verbatim)
    leaf, target = leaf[chosen], columns[usable.target]
    weight = None if usable.weight is None else columns[usable.weight].values[chosen] * 1.0
    counts = np.array([len(leaf), target.missing.sum()])
    if not tree.problem.classes:
        values = conformed(usable.target, target, Kind.NUMERIC).values[chosen].astype(float)
        if not np.isfinite(values).all():
            raise SplitError(f"the target {quoted(usable.target)} is infinite in a test row.")
        criterion = tree.problem.criterion
        if criterion.from_zero and (values < 0).any():
            raise SplitError(f"the target {quoted(usable.target)} is negative in a test row.")
        totals = NodeStats.of(leaf, len(tree.nodes), values, weight, 0, criterion.row_terms(values))
        return [counts, unseen, totals]
    classes, size = set(map(class_name, tree.problem.classes)), len(tree.nodes)
    any_case = tree.problem.target not in tree.conventions.as_written
    actual = conformed(usable.target, target, Kind.CATEGORICAL, classes, any_case)
    pairs, pair = np.unique(actual.values[chosen].astype(int) * size + leaf, return_inverse=True)
    cells = [(actual.level_names[cell // size], cell % size) for cell in pairs.tolist()]
    amounts = np.bincount(pair, weight).tolist()
    return [counts, unseen, Counter(dict(zip(cells, amounts, strict=True)))]


def _merge(parts: list[Any]) -> Any:
    return NodeStats.merge(parts) if isinstance(parts[0], NodeStats) else added(parts)


Measures = dict[str, float | None]


def _classification(
    tree: TreeModel, amounts: Counter[tuple[str, int]], rows: int, without_target: int
) -> Evaluation:
    """`amounts` are the weights of each actual class in each leaf."""
    known = [class_name(label) for label in tree.problem.classes]
    strange = sorted({name for name, _ in amounts} - set(known))
    confusion: dict[str, dict[str, float]] = {
        name: dict.fromkeys(known, 0) for name in known + strange
    }
    # Classes that the tree never saw share the last row, and it gives them no probability.
    places = {name: place for place, name in enumerate(known)}
    actual = np.zeros((len(known) + 1, len(tree.nodes)))
    for (name, leaf), amount in amounts.items():
        confusion[name][class_name(tree.nodes[leaf].prediction)] += amount
        actual[places.get(name, -1), leaf] += amount
    proportions = np.vstack((tree.proportions, np.zeros(len(tree.nodes))))
    predicted = np.array([places[class_name(node.prediction)] for node in tree.nodes])
    guess = np.array([places[class_name(tree.trivial.prediction)]])

    def measures(actual: Array, predicted: Array) -> Measures:
        nodes = np.arange(len(predicted))
        right = actual[predicted, nodes].sum()
        return {
            "accuracy": float(right / actual.sum()),
            "auc": auc(actual, proportions[:, nodes]),
            "log_loss": log_loss(actual, proportions[:, nodes]),
        }

    trivial = measures(actual.sum(axis=1, keepdims=True), guess)
    return Evaluation(rows, without_target, measures(actual, predicted), trivial, confusion)


def _regression(tree: TreeModel, totals: NodeStats, rows: int, without_target: int) -> Evaluation:
    criterion, weight = tree.problem.criterion, totals.weight.sum()
    constant = totals.low.min() == totals.high.max()
    whole = criterion.loss(totals, (totals.weight * totals.mean).sum() / weight).sum()

    def measures(predicted: Array) -> Measures:
        fit = None if constant else float(1 - criterion.loss(totals, predicted).sum() / whole)
        error = float(totals.squared_error(predicted).sum() / weight)
        return {tree.fit_name: fit, "rmse": error**0.5}

    predictions = np.array([node.prediction for node in tree.nodes], float)
    return Evaluation(rows, without_target, measures(predictions), measures(predictions[0]))
