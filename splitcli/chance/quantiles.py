"""Code numbers by exact quantiles, so that neither row order nor partitions can change a code."""

from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import Feature
from splitcli.partitions.base import Partitions, added, joined, merge_each
from splitcli.partitions.threads import THREADED_ROWS, each
from splitcli.search.histogram.binning import BinnedData, KeyRanges
from splitcli.search.nodes import Frontier, NodeRows
from splitcli.table.columns import Kind
from splitcli.table.summary import ColumnSummary
from splitcli.util.arrays import Array, batches

_TAIL = 2.0 ** np.arange(-20, -6)
FRACTIONS = np.concatenate((_TAIL, np.arange(1, 64) / 64, 1 - _TAIL[::-1]))
QUANTILE_CODES = len(FRACTIONS) + 2  # the last is for missing cells
_ASTRIDE = QUANTILE_CODES  # stands for the code of a bin that has an edge inside it
# A larger table is not sorted: it has the search's bins, and only those with a quantile are opened.
SORTED_ROWS = 24_000


def quantile_codes(dataset: Dataset, root: Frontier, binned: BinnedData) -> Partitions[Array]:
    """Shaped like the coded rows' keys. The quantiles are those of the rows in `root`."""
    coded_rows, missing_keys = dataset.coded_rows, dataset.missing_keys[dataset.wide]
    if dataset.rows <= SORTED_ROWS or not len(missing_keys):
        pieces = root.node_rows.fold(_keys, joined, coded_rows) if len(missing_keys) else []
        keys = np.concatenate(pieces, axis=1) if pieces else np.zeros((0, 0))
        list(each(lambda some: keys[some].sort(axis=1), _groups(keys)))
        edges = list(map(_sorted_edges, keys, missing_keys))
        return coded_rows.map(partial(_code, edges))
    bins, numbers = binned.bins, binned.numbers
    counts = root.node_rows.fold(partial(_count, bins), partial(merge_each, added), numbers)
    opened = list(map(_with_quantiles, bins, counts))
    fetch = partial(_fetch, opened)
    fetched = root.node_rows.fold(fetch, partial(merge_each, joined), coded_rows, numbers)
    edges = list(map(_binned_edges, bins, counts, opened, fetched, missing_keys))
    return coded_rows.map(partial(_code_by_bin, edges, list(map(_bin_codes, edges, bins))), numbers)


def target_codes(dataset: Dataset, root: Frontier) -> Partitions[Array]:
    """Of a numeric target, as one row of codes."""
    summary = ColumnSummary(Kind.NUMERIC, dataset.rows, 0, np.array([-np.inf, np.inf]))
    feature = Feature(dataset.target.name, summary)
    coded_rows = dataset.coded_rows.view(partial(_target_as_keys, feature))
    alone = replace(dataset, features=[feature], coded_rows=coded_rows)
    return quantile_codes(alone, root, BinnedData(alone))


def _target_as_keys(feature: Feature, coded: CodedRows) -> CodedRows:
    return replace(coded, keys=feature.keys(coded.target)[None], codes=coded.codes[:0])


def _ranks(filled: int) -> Array:
    return (FRACTIONS * filled - 1).clip(0).astype(np.int64)


def _keys(root: NodeRows, coded: CodedRows) -> list[Array]:
    return [root.of(coded.keys)]


def _sorted_edges(keys: Array, missing_key: np.uint64) -> Array:
    last = missing_key - np.uint64(1)
    return np.append(keys[_ranks(int(keys.searchsorted(missing_key)))].clip(max=last), last)


def _code(edges: list[Array], coded: CodedRows) -> Array:
    codes = np.empty(coded.keys.shape, np.uint8)

    def code(some: slice) -> None:
        for own, keys, out in zip(edges[some], coded.keys[some], codes[some], strict=True):
            out[:] = own.searchsorted(keys)

    list(each(code, _groups(coded.keys)))
    return codes


def _groups(keys: Array) -> list[slice]:
    """Of columns, each worth a thread."""
    return list(batches(np.full(len(keys), keys.shape[1]), 10 * THREADED_ROWS))


def _count(bins: list[KeyRanges], root: NodeRows, numbers: Array) -> list[Array]:
    """The filled rows in each bin."""
    return [
        np.bincount(root.of(column), minlength=len(own.low))[: len(own.low)]
        for own, column in zip(bins, numbers, strict=True)
    ]


def _quantile_bins(counts: Array) -> Array:
    return counts.cumsum().searchsorted(_ranks(counts.sum()), "right").clip(max=len(counts) - 1)


def _with_quantiles(bins: KeyRanges, counts: Array) -> Array:
    """Flag the bins that hold a quantile among several values."""
    opened, at = np.zeros(bins.missing_bin + 1, bool), _quantile_bins(counts)
    opened[at] = (bins.low[at] < bins.high[at]) & (counts[at] > 0)
    return opened


def _fetch(
    opened: list[Array], root: NodeRows, coded: CodedRows, numbers: Array
) -> list[list[tuple[Array, Array]]]:
    """The distinct keys of each column's opened bins, and their rows."""
    rows = (
        root.positions(np.flatnonzero(own.take(root.of(column))))
        for own, column in zip(opened, numbers, strict=True)
    )
    return [
        [np.unique(keys.take(some), return_counts=True)]
        for keys, some in zip(coded.keys, rows, strict=True)
    ]


def _binned_edges(
    bins: KeyRanges,
    counts: Array,
    opened: Array,
    fetched: list[tuple[Array, Array]],
    missing_key: np.uint64,
) -> Array:
    keys, repeats = map(np.concatenate, zip(*fetched, strict=True))
    at, order = _quantile_bins(counts), keys.argsort()
    ranks = _ranks(counts.sum()) - (counts * ~opened[: len(counts)]).cumsum()[at]
    edges, inside = bins.low[at], opened[at]
    edges[inside] = keys[order][repeats[order].cumsum().searchsorted(ranks[inside], "right")]
    return np.append(edges, missing_key - np.uint64(1))


def _bin_codes(edges: Array, bins: KeyRanges) -> Array:
    table = np.full(bins.missing_bin + 1, QUANTILE_CODES - 1, np.uint8)
    low, high = edges.searchsorted(bins.low), edges.searchsorted(bins.high)
    table[: len(low)] = np.where(low == high, low, _ASTRIDE)
    return table


def _code_by_bin(
    edges: list[Array], tables: list[Array], coded: CodedRows, numbers: Array
) -> Array:
    """Most bins lie within one code, and a look-up is many times quicker than a search."""
    codes = np.empty(coded.keys.shape, np.uint8)
    for own, table, keys, column, out in zip(
        edges, tables, coded.keys, numbers, codes, strict=True
    ):
        table.take(column, out=out, mode="wrap")
        unsure = np.flatnonzero(out == _ASTRIDE)
        out[unsure] = own.searchsorted(keys.take(unsure))
    return codes
