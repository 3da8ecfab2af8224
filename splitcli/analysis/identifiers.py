"""Columns that only name rows, and the gain of those with too many levels to bring together."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.chance.judge import Judge
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import Feature, is_identifier
from splitcli.errors import SplitError
from splitcli.options import SplitOptions
from splitcli.search.categorical.groupings import LEADING_CLASSES
from splitcli.search.nodes import Frontier
from splitcli.search.params import SearchParams
from splitcli.search.splitter import Splitter
from splitcli.stats.node_stats import NodeStats
from splitcli.table.columns import Column, Kind
from splitcli.table.summary import MAX_GATHERED_LEVELS, ColumnSummary
from splitcli.table.value_counts import ValueCounts
from splitcli.util.arrays import Array, concat_fields
from splitcli.util.sorting import hash_buckets
from splitcli.util.text import quoted


def level_count(dataset: Dataset, feature: Feature) -> int:
    if not feature.hashed:
        return feature.level_count
    return ValueCounts.of(dataset.coded_rows, dataset.cells(feature), None).distinct


def require_identifiers(dataset: Dataset, options: SplitOptions) -> None:
    """No rule can list such levels, so the column may only be one that no rule would use."""
    for feature in dataset.hashed:
        if options.raw or not is_identifier(level_count(dataset, feature), dataset.rows):
            raise SplitError(
                f"column {quoted(feature.name)} has over {MAX_GATHERED_LEVELS:,} levels, the limit "
                "for a table that is not in memory. Leave it out with --exclude."
            )


def identifier_shares(dataset: Dataset, options: SplitOptions) -> list[float]:
    """The share that each one's best two groups of levels gain.

    With each level's rows together, a row can be given its level's mean target. The best groups
    are then the best cut of those means, which the ordinary search finds.
    """
    require_identifiers(dataset, options)
    return [_share(dataset, feature, options) for feature in dataset.hashed]


def _share(dataset: Dataset, feature: Feature, options: SplitOptions) -> float:
    totals, count = Frontier.root(dataset).totals, len(dataset.coded_rows)
    if totals.regression:
        limits, classes = np.array([totals.low[0], totals.high[0]]), [0]
    else:
        leading = np.argsort(-totals.counts[:, 0], kind="stable")[:LEADING_CLASSES].tolist()
        limits, classes = np.array([0.0, 1.0]), leading[: 1 if dataset.classes == 2 else None]
    means = Feature(feature.name, ColumnSummary(Kind.NUMERIC, dataset.rows, 0, limits))
    scatter = partial(_scatter, dataset.cells(feature), count)
    gather = partial(_with_means, means, classes if dataset.classes else [])
    coded_rows = dataset.coded_rows.shuffle(count, scatter, gather)
    encoded = replace(dataset, features=[means] * len(classes), hashed=[], coded_rows=coded_rows)
    best = Splitter(encoded).search(Frontier.root(encoded), SearchParams.of(encoded, options))
    return min(float(best.share.max()), 1.0)


def _scatter(cells: Callable[[CodedRows], Array], count: int, coded: CodedRows) -> list[CodedRows]:
    hashes = cells(coded)
    coded = replace(coded, keys=coded.keys[:0], codes=coded.codes[:0], hashes=hashes[None])
    return [coded.take(rows) for rows in hash_buckets(hashes, count)]


def _with_means(means: Feature, classes: list[int], pieces: list[CodedRows]) -> CodedRows:
    coded = concat_fields(pieces)
    if coded.inside is not None:
        coded = replace(coded.take(np.flatnonzero(coded.inside)), inside=None)
    levels, level = np.unique(coded.hashes[0], return_inverse=True)
    outcomes = [(coded.target == label) * 1.0 for label in classes] or [coded.target]
    keys = np.empty((len(outcomes), len(coded)), np.uint64)
    assert means.summary.extremes is not None
    for outcome, out in zip(outcomes, keys, strict=True):
        mean = NodeStats.of(level, len(levels), outcome, coded.weight, 0).mean[level]
        means.encode(Column(Kind.NUMERIC, mean.clip(*means.summary.extremes), level < 0), out)
    return replace(coded, keys=keys, hashes=coded.hashes[:0])


# A counter usually follows the order of the file, so it takes more evidence than other columns.
COUNTER_CHANCE = 1e-4


def identifiers(splitter: Splitter, options: SplitOptions) -> Array:
    """Flag the features that only name rows. This is judged on the whole table."""
    dataset = splitter.dataset
    flags = np.array([feature.identifier for feature in dataset.features], bool)
    counters = np.array([feature.counter for feature in dataset.features], bool)
    if options.raw:
        return np.zeros_like(flags)
    if counters.any():
        root = Frontier.root(dataset, whole_table=True)
        flags |= counters & (Judge(splitter, root).chances(root, counters)[:, 0] > COUNTER_CHANCE)
    return flags
