"""Whether a table has the rows to tell a leak from a coincidence."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from splitcli.checks.leakage.leak import Leak
from splitcli.checks.leakage.sample import target_keys
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.partitions.base import added
from splitcli.table.value_counts import ValueCounts, ValueSums
from splitcli.util.arrays import Array

# The most often that any of a table's columns may fit the target perfectly by luck.
LUCK_LIMIT = 0.005


def unless_luck(dataset: Dataset, rows: int, leak: Leak) -> Leak:
    """A column and a target can be paired in no more ways than either can be arranged. One of
    those ways, and its mirror image, fit best: if that is too likely, the leak is a warning."""
    ties = max(_log_ties(dataset, keys) for keys in (dataset.cells(leak.feature), target_keys))
    columns = len(dataset.features) + len(dataset.hashed)
    if 2 * columns * math.exp(ties - math.lgamma(rows + 1)) <= LUCK_LIMIT:
        return leak
    return replace(leak, message=f"{leak.message}, in too few rows to rule out luck", warning=True)


def _log_ties(dataset: Dataset, keys: Callable[[CodedRows], Array]) -> float:
    """The logarithm of the number of orders of the rows that leave these values as they are."""
    return ValueCounts.of(dataset.coded_rows, keys, None).ranges.fold(_log_factorials, added)


def _log_factorials(values: ValueSums) -> float:
    counts, times = np.unique(values.counts, return_counts=True)
    return float(times @ [math.lgamma(count + 1) for count in counts])
