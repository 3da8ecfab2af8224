"""A few rows to screen columns on, chosen by their cells and never by any order or name."""

from __future__ import annotations

from functools import partial

import numpy as np

from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.table.value_counts import ValueCounts
from splitcli.util.arrays import Array, concat_fields, mix
from splitcli.util.sorting import float_keys, key_floats
from splitcli.util.structs import struct

ROWS_PER_STRATUM = 500
QUANTILES = 1000


@struct
class Sample:
    """Rows come from below, at and above the median target, so a rare outcome is well covered."""

    coded: CodedRows
    quantiles: Array  # of the whole table's targets, from the least to the greatest

    @classmethod
    def of(cls, dataset: Dataset, rows: int) -> Sample:
        ranks = np.linspace(0, rows - 1, QUANTILES + 1).round().astype(np.int64)
        found = ValueCounts.of(dataset.coded_rows, target_keys, None).at_ranks(ranks)
        quantiles = key_floats(np.array([key for key, _, _ in found], np.uint64))
        median = quantiles[QUANTILES // 2]
        coded = dataset.coded_rows.fold(partial(_chosen, median), partial(_merged, median))
        return cls(coded, quantiles)

    @property
    def median(self) -> float:
        return float(self.quantiles[QUANTILES // 2])


def target_keys(coded: CodedRows) -> Array:
    return float_keys(coded.target + 0.0)


def _chosen(median: float, coded: CodedRows) -> CodedRows:
    """The rows with the least hashes, which are sums, so that columns have no order."""
    hashes = mix(target_keys(coded))
    for cells in (*coded.keys, *coded.codes):
        hashes += mix(cells.astype(np.uint64, copy=False))
    hashes, side = mix(hashes), np.sign(coded.target - median)
    picked = []
    for rows in (np.flatnonzero(side == one) for one in (-1, 0, 1)):
        if len(rows) > ROWS_PER_STRATUM:
            rows = rows[np.argpartition(hashes[rows], ROWS_PER_STRATUM)[:ROWS_PER_STRATUM]]
        picked.append(rows)
    rows = np.concatenate(picked)
    return coded.take(rows[np.argsort(hashes[rows])])


def _merged(median: float, parts: list[CodedRows]) -> CodedRows:
    return _chosen(median, concat_fields(parts))
