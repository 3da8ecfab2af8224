"""Search a column whose levels times classes would crowd a dense histogram out of memory."""

from collections.abc import Callable
from functools import partial

import numpy as np

from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import Feature
from splitcli.errors import SplitError
from splitcli.partitions.runtime import SPARE_BYTES
from splitcli.search.categorical.level_sums import SparseSums, group_sums
from splitcli.search.categorical.levels import split_levels
from splitcli.search.collector import Collector
from splitcli.search.nodes import Frontier, NodeRows, renumbering
from splitcli.stats.fixed_point import Quantizer, merge_sparse
from splitcli.util.arrays import Array
from splitcli.util.text import quoted

DENSE_CELLS = 1 << 21
# The copies of the entries that are held while partitions are merged.
WORKING_COPIES = 6

_Entries = tuple[Array, Array]  # `stratum × cells + cell`, sorted, and (statistics, entries)


def crowded(dataset: Dataset, rows: Array, quantizer: Quantizer) -> Array:
    """Flag the features, for nodes of so many rows."""
    levels = np.minimum(dataset.level_counts * len(rows), rows.sum())
    cells = levels * quantizer.strata * quantizer.statistic_count
    return (cells > DENSE_CELLS) & (quantizer.part_count > 1)


def split_crowded(found: Collector, nodes: Frontier, chosen: Array, quantizer: Quantizer) -> Array:
    """Search the crowded features in the chosen nodes, one at a time, and flag them."""
    dataset, params = found.dataset, found.params
    flags = params.searched & crowded(dataset, nodes.totals.rows[chosen], quantizer)
    for index in np.flatnonzero(flags):
        feature = dataset.features[index]
        cells, sums = histogram = sparse_histogram(dataset, feature, nodes, chosen, quantizer)
        width = feature.missing_key + 1
        scorer = found.scorer(chosen, quantizer, group_sums(sums, cells // width))
        found.add_levels(
            split_levels(params, np.array([index]), chosen, width, histogram, quantizer, scorer)
        )
    return flags


def sparse_histogram(
    dataset: Dataset, feature: Feature, nodes: Frontier, chosen: Array, quantizer: Quantizer
) -> tuple[Array, SparseSums]:
    """The used cells, `node × (missing key + 1) + code`, and their sums."""
    width, numbers = feature.missing_key + 1, renumbering(chosen, len(nodes.totals))
    cells = width * len(chosen)
    refusal = (
        f"column {quoted(feature.name)} has {feature.level_count:,} levels and the target has "
        f"{dataset.classes:,} classes, which make too many pairs for the memory allowed. "
        "Leave it out with --exclude, merge rare levels, or raise --memory-limit."
    )
    merge = partial(_merged, SPARE_BYTES.get() / WORKING_COPIES, refusal)
    add_up = partial(_entries, dataset.cells(feature), numbers, width, cells, quantizer)
    keys, amounts = nodes.node_rows.fold(add_up, merge, dataset.coded_rows)
    stratum, cell = np.divmod(keys, cells)
    used, level = np.unique(cell, return_inverse=True)
    return used, SparseSums(quantizer.strata, len(used), stratum, level, amounts)


def _entries(
    codes: Callable[[CodedRows], Array],
    numbers: Array,
    width: int,
    cells: int,
    quantizer: Quantizer,
    node_rows: NodeRows,
    coded: CodedRows,
) -> _Entries:
    node_rows = node_rows.within(numbers)
    quantized = node_rows.quantized(coded, quantizer)
    keys = quantized.place(cells, node_rows.node * width + node_rows.of(codes(coded)))
    amounts = (np.ones(len(keys), np.int64), quantized.weights, quantized.squared_weights)
    return merge_sparse([(keys, np.array([one for one in amounts if one is not None]))])


def _merged(most_bytes: float, refusal: str, pieces: list[_Entries]) -> _Entries:
    if sum(keys.nbytes + amounts.nbytes for keys, amounts in pieces) > most_bytes:
        raise SplitError(refusal)
    return merge_sparse(pieces)
