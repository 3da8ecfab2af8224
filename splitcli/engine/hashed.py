"""Columns whose levels are too many to bring together, when the table is not in memory."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.columns import Array, Column, Kind
from splitcli.engine.arrays import records_joined
from splitcli.engine.copies import hash_buckets
from splitcli.engine.dataset import Block, Dataset
from splitcli.engine.features import Feature, is_identifier
from splitcli.engine.groupings import LEADING_CLASSES
from splitcli.engine.placement import Nodes
from splitcli.engine.search import Searcher
from splitcli.engine.settings import Settings
from splitcli.engine.survey import MAX_GATHERED_LEVELS, Facts
from splitcli.engine.totals import Totals
from splitcli.engine.values import Ordered
from splitcli.errors import SplitError
from splitcli.options import SplitOptions
from splitcli.words import quoted


def level_count(dataset: Dataset, feature: Feature) -> int:
    if not feature.hashed:
        return feature.level_count
    return Ordered.of(dataset.blocks, dataset.cells(feature), None).distinct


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
    totals, count = Nodes.root(dataset).totals, len(dataset.blocks)
    if totals.regression:
        limits, classes = np.array([totals.low[0], totals.high[0]]), [0]
    else:
        leading = np.argsort(-totals.counts[:, 0], kind="stable")[:LEADING_CLASSES].tolist()
        limits, classes = np.array([0.0, 1.0]), leading[: 1 if dataset.classes == 2 else None]
    means = Feature(feature.name, Facts(Kind.NUMERIC, dataset.rows, 0, limits))
    scatter = partial(_scatter, dataset.cells(feature), count)
    gather = partial(_with_means, means, classes if dataset.classes else [])
    blocks = dataset.blocks.shuffle(count, scatter, gather)
    encoded = replace(dataset, features=[means] * len(classes), hashed=[], blocks=blocks)
    findings = Searcher(encoded).search(Nodes.root(encoded), Settings.of(encoded, options))
    return min(float(findings.share.max()), 1.0)


def _scatter(cells: Callable[[Block], Array], count: int, block: Block) -> list[Block]:
    hashes = cells(block)
    block = replace(block, keys=block.keys[:0], codes=block.codes[:0], hashes=hashes[None])
    return [block.take(rows) for rows in hash_buckets(hashes, count)]


def _with_means(means: Feature, classes: list[int], pieces: list[Block]) -> Block:
    block = records_joined(pieces)
    if block.inside is not None:
        block = replace(block.take(np.flatnonzero(block.inside)), inside=None)
    levels, level = np.unique(block.hashes[0], return_inverse=True)
    outcomes = [(block.target == label) * 1.0 for label in classes] or [block.target]
    keys = np.empty((len(outcomes), len(block)), np.uint64)
    assert means.facts.extremes is not None
    for outcome, out in zip(outcomes, keys, strict=True):
        mean = Totals.of(level, len(levels), outcome, block.weight, 0).mean[level]
        means.encode(Column(Kind.NUMERIC, mean.clip(*means.facts.extremes), level < 0), out)
    return replace(block, keys=keys, hashes=block.hashes[:0])
