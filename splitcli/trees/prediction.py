"""What a tree says of new rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from splitcli.errors import SplitError
from splitcli.partitions.threads import stage
from splitcli.table.table import Table
from splitcli.trees.model import TreeModel
from splitcli.trees.predictor import find_inputs, find_verbatim, leaf_of_each_row
from splitcli.util.arrays import Array
from splitcli.util.names import unique_names
from splitcli.util.structs import struct


@struct
class Extras:
    proba: bool = False
    rule: bool = False
    keep: Sequence[str] = ()


def outcomes(tree: TreeModel, extras: Extras) -> pd.DataFrame:
    """What to say of a row that ends in each node."""
    classes = tree.problem.classes
    if extras.proba and not classes:
        raise SplitError("--proba needs a classification tree; this one predicts a number.")
    columns: dict[str, Any] = {"prediction": [node.prediction for node in tree.nodes]}
    if extras.proba:
        shares = zip(classes, tree.proportions, strict=True)
        columns |= {f"proba_{label}": share for label, share in shares}
    if extras.rule:
        rules = tree.rules()
        columns["rule"] = pd.Categorical([rules.get(place) for place in range(len(tree.nodes))])
    return pd.DataFrame(columns)


def predicted_leaves(
    tree: TreeModel, table: Table, keep: Sequence[int], unseen: Counter[str]
) -> Iterator[tuple[Array, pd.DataFrame]]:
    """For each partition, its rows' leaves and the columns to keep. `unseen` is added to."""
    stage("Predicting")
    inputs, verbatim = find_inputs(tree.kinds, table), find_verbatim(tree, table)
    predict = partial(_predict, tree, inputs, verbatim, list(keep))
    for leaves, own, kept in table.frames.stream(predict):
        unseen.update(own)
        yield leaves, kept


def _predict(
    tree: TreeModel,
    inputs: dict[int, str],
    verbatim: dict[str, int],
    keep: list[int],
    frame: pd.DataFrame,
) -> tuple[Array, Counter[str], pd.DataFrame]:
    return *leaf_of_each_row(tree, inputs, frame, verbatim), frame.iloc[:, keep]


def output_names(kept: Sequence[str], said: pd.DataFrame) -> list[str]:
    """A kept column gives way to one of ours with the same name."""
    names = unique_names([*said.columns, *kept])
    return names[said.shape[1] :] + names[: said.shape[1]]


def prediction_frame(tree: TreeModel, data: Any, extras: Extras) -> pd.DataFrame:
    table = Table.of(data)
    kept, said = table.find_all(extras.keep), outcomes(tree, extras)
    pieces = [
        pd.concat([frame, said.take(leaf).set_axis(frame.index)], axis=1)
        for leaf, frame in predicted_leaves(
            tree, table, [table.positions[name] for name in kept], Counter()
        )
    ]
    return pd.concat(pieces).set_axis(output_names(kept, said), axis=1)
