"""Take out repeated rows, which would let any ID predict the target."""

from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.duplicates import copy_numbers, row_hashes, with_copies_together
from splitcli.partitions.base import joined
from splitcli.table.value_counts import ValueCounts, ValueSums, by_value
from splitcli.util.arrays import Array

FEWEST_DISTINCT = 10
# A column with fewer distinct rows than this to a value gains much from their copies.
NEAR_KEY_ROWS = 8
# With more copies than this per distinct row, rows repeat because there are few to choose from.
MOST_COPIES = 4


def _thinned(divisor: int | None, coded: CodedRows) -> CodedRows:
    """Keep one copy in so many, or just one."""
    before, _ = copy_numbers(row_hashes(coded))
    return coded.take(np.flatnonzero(before % divisor == 0 if divisor else before == 0))


def without_repeats(dataset: Dataset) -> Dataset:
    """A table stacked on itself becomes the table. If some column nearly names the rows, any other
    repeats are copies too, and go; in a table of few possible rows they are evidence, and stay."""
    counts = np.array(by_value(dataset.coded_rows, _hashes).fold(_counts, joined))
    distinct, divisor = int(counts[:, 0].sum()), int(np.gcd.reduce(counts[:, 1]))
    if distinct == dataset.rows or distinct < max(FEWEST_DISTINCT, 2 * dataset.classes):
        return dataset
    has_key = bool(dataset.hashed) or NEAR_KEY_ROWS * _most_values(dataset) > distinct
    # In a narrow table, even a column with a value for each distinct row may be no key.
    could_be_chance = dataset.rows > MOST_COPIES * distinct * divisor and (
        distinct <= 100 or len(dataset.features) <= 2
    )
    copied = has_key and not could_be_chance
    if not copied and divisor == 1:
        return dataset
    coded_rows = with_copies_together(dataset).coded_rows
    return replace(
        dataset, coded_rows=coded_rows.map(partial(_thinned, None if copied else divisor))
    )


def _most_values(dataset: Dataset) -> int:
    cells = map(dataset.cells, dataset.features)
    return max((ValueCounts.of(dataset.coded_rows, own, None).distinct for own in cells), default=0)


def _hashes(coded: CodedRows) -> ValueSums:
    return ValueSums(row_hashes(coded))


def _counts(values: ValueSums) -> list[Array]:
    return [np.array([len(values.keys), np.gcd.reduce(np.flatnonzero(np.bincount(values.counts)))])]
