"""Columns whose best splits part the rows in much the same way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, combinations

import numpy as np

from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import Feature
from splitcli.partitions.base import added
from splitcli.results.split import Split
from splitcli.search.nodes import Frontier, NodeRows
from splitcli.table.rules import Rule
from splitcli.util.arrays import Array

MOST_COLUMNS, MOST_BRANCHES = 100, 10
LEAST_AGREEMENT = 0.9
# Two lopsided splits agree whatever they say, so one must also remove this much of the error in
# guessing the other's branch: Goodman and Kruskal's lambda.
LEAST_LAMBDA = 0.7


@dataclass(frozen=True)
class Alike:
    features: tuple[str, str]  # the better one first
    agreement: float  # the share of the rows that their best splits send the same way


def find_alike(dataset: Dataset, root: Frontier, ranked: Sequence[Split]) -> tuple[Alike, ...]:
    splits = [
        split
        for split in ranked
        if 0 < len(split.branches) <= MOST_BRANCHES
        and not split.identifier
        and split.significant is not False
    ][:MOST_COLUMNS]
    if len(splits) < 2:
        return ()
    features = [dataset.features[dataset.positions[split.feature]] for split in splits]
    tests = [
        (feature, dataset.cells(feature), [branch.rule for branch in split.branches])
        for feature, split in zip(features, splits, strict=True)
    ]
    shared = root.node_rows.fold(partial(_shared_rows, tests), added, dataset.coded_rows)
    ends = list(accumulate(len(split.branches) for split in splits))
    spans, found = zip(splits, map(slice, [0, *ends], ends), strict=True), []
    for (one, down), (other, across) in combinations(spans, 2):
        crossed = shared[down, across]
        if agreement := max(_agreement(crossed), _agreement(crossed.T)):
            found.append(Alike((one.feature, other.feature), agreement))
    return tuple(sorted(found, key=lambda alike: -alike.agreement))


def _agreement(crossed: Array) -> float:
    """Where each branch down stands for its commonest branch across; 0 if that is too little."""
    rows, right, guessed = crossed.sum(), crossed.max(axis=1).sum(), crossed.sum(axis=0).max()
    enough = right >= LEAST_AGREEMENT * rows and right - guessed >= LEAST_LAMBDA * (rows - guessed)
    return float(right / rows) if enough else 0.0


def _shared_rows(
    tests: list[tuple[Feature, Callable[[CodedRows], Array], list[Rule]]],
    root: NodeRows,
    coded: CodedRows,
) -> Array:
    """The rows in each two branches."""
    packed = []
    for feature, cells, rules in tests:
        column = feature.decode(root.of(cells(coded)).astype(np.uint64, copy=False))
        packed += [np.packbits(rule.select(column)) for rule in rules]
    bits = np.pad(packed, ((0, 0), (0, -len(packed[0]) % 8))).view(np.uint64)
    return np.array([np.bitwise_count(bits & one).sum(axis=1, dtype=np.int64) for one in bits])
