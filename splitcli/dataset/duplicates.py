"""Bring identical rows together, so that they can be told apart without regard to row order."""

from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.util.arrays import Array, concat_fields, mix
from splitcli.util.segments import Segments
from splitcli.util.sorting import hash_buckets, sort_order

_ODD = np.uint64(0x9E3779B97F4A7C15)


def row_hashes(coded: CodedRows) -> Array:
    """64 bits that depend on all of a row's cells, and on nothing else."""
    target = coded.target + 0
    numbers = [target] if coded.weight is None else [target, coded.weight]
    hashes = np.zeros(len(coded), np.uint64)
    for cells in (
        *coded.keys,
        *coded.codes,
        *coded.hashes,
        *(a.astype(float).view(np.uint64) for a in numbers),
    ):
        hashes ^= cells
        hashes *= _ODD
        hashes ^= hashes >> np.uint64(29)
    return mix(hashes)


def with_copies_together(dataset: Dataset) -> Dataset:
    """The same rows, dealt so that identical ones share a partition."""
    if (count := len(dataset.coded_rows)) == 1:
        return dataset
    coded_rows = dataset.coded_rows.shuffle(count, partial(_scatter, count), concat_fields)
    return replace(dataset, coded_rows=coded_rows)


def _scatter(count: int, coded: CodedRows) -> list[CodedRows]:
    return [coded.take(rows) for rows in hash_buckets(row_hashes(coded), count)]


def copy_numbers(hashes: Array) -> tuple[Array, Array]:
    """For each row: how many identical rows come before it, and how many there are in all."""
    order, ordered = sort_order(hashes)
    segments = Segments.of(ordered)
    before, copies = np.empty((2, len(hashes)), np.int64)
    before[order], copies[order] = segments.position, segments.repeat(segments.lengths)
    return before, copies
