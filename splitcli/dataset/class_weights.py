"""--class-weight: a factor on the weight of each class's rows. Reports divide it out again."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from splitcli.dataset.target import Label, RowFilter, Target, find_class
from splitcli.errors import SplitError
from splitcli.partitions.base import Partitions, added
from splitcli.stats.fixed_point import MOST_WEIGHT_OVER_LIGHTEST
from splitcli.table.table import Columns
from splitcli.util.arrays import Array
from splitcli.util.text import quoted

LARGEST = 1e9
FEW_ROWS = 20


def with_class_weights(
    target: Target, entries: Sequence[str], parts: Partitions[Columns], usable: RowFilter
) -> Target:
    if not target.classes:
        raise SplitError(
            f"--class-weight is for classes, but {quoted(target.name)} is taken as numbers. "
            "Drop it, or use --task classification."
        )
    rows = parts.fold(partial(_class_rows, target, usable), added)
    factors = _factors(entries, target.classes, rows, target.name)
    is_few = (rows < FEW_ROWS) & (np.array(factors) > min(factors))
    return replace(target, class_weights=factors, heavy_few=tuple(compress(target.classes, is_few)))


def _class_rows(target: Target, usable: RowFilter, columns: Columns) -> Array:
    outcome = target.encode(columns[target.name].take(usable(columns)))
    return np.bincount(outcome, minlength=len(target.classes))


def _factors(
    entries: Sequence[str], classes: Sequence[Label], rows: Array, target: str
) -> tuple[float, ...]:
    """`rows` are each class's. "balanced" goes by them and not by weight, as scikit-learn does."""
    if list(entries) == ["balanced"]:
        return tuple((rows.sum() / (len(rows) * rows)).tolist())
    weights = dict.fromkeys(classes, 1.0)
    for entry in entries:
        name, weight = _parsed(entry)
        weights[find_class(name, classes, quoted(target), "--class-weight")] = weight
    if rows @ list(weights.values()) > MOST_WEIGHT_OVER_LIGHTEST * min(weights.values()):
        raise SplitError(
            f"--class-weight makes the table over {MOST_WEIGHT_OVER_LIGHTEST:g} times as heavy as "
            "its lightest row, so gains would lose their digits. Bring the weights closer."
        )
    return tuple(weights.values())


def _parsed(entry: str) -> tuple[str, float]:
    name, _, text = entry.rpartition("=")
    try:
        if name and 1 / LARGEST <= float(text) <= LARGEST:
            return name, float(text)
    except ValueError:
        pass
    raise SplitError(
        f"cannot read --class-weight {quoted(entry)}. Give balanced by itself, or write it like "
        f"yes=5, with a number from {1 / LARGEST:g} to {LARGEST:g}."
    )
