"""The options of a search, worked out for each feature."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.criteria.base import Criterion
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import MANY_LEVELS, Feature, for_each
from splitcli.options import SplitMode, SplitOptions
from splitcli.table.value_counts import ValueCounts
from splitcli.util.arrays import Array
from splitcli.util.structs import struct

MULTIWAY_LEVELS = 5


@struct
class SearchParams:
    criterion: Criterion
    split: SplitMode
    min_leaf: int
    # By feature:
    searched: Array
    multiway: Array
    corrected: Array
    # If false, only each node's winner is certain to be found, which takes much less work.
    need_all_features: bool = True
    most_branches: float = np.inf
    # Whether the `corrected` features are scored as they would do on new rows; see `reliability`.
    pooled: bool = False
    # For gain ratio's penalty: each feature's distinct values, or 0 if it takes none.
    distinct: Array | None = None

    def with_penalty(self, dataset: Dataset) -> SearchParams:
        if not self.criterion.is_ratio:
            return self
        count = partial(_distinct_values, dataset)
        return replace(
            self, distinct=np.array(for_each(dataset.coded_rows, count, dataset.features))
        )

    @classmethod
    def of(cls, dataset: Dataset, options: SplitOptions) -> SearchParams:
        levels = dataset.level_counts
        most = {SplitMode.AUTO: MULTIWAY_LEVELS, SplitMode.MULTIWAY: np.inf}.get(options.split, 0)
        return cls(
            dataset.target.criterion,
            options.split,
            options.min_leaf or 1,
            searched=np.ones(len(levels), bool),
            multiway=levels <= most,
            corrected=(levels > MANY_LEVELS) & (not options.raw),
        )


def _distinct_values(dataset: Dataset, feature: Feature) -> int:
    if not feature.ordered:
        return 0
    keys = partial(_filled_keys, dataset.cells(feature), feature.missing_key)
    return ValueCounts.of(dataset.coded_rows, keys, None).distinct


def _filled_keys(cells: Callable[[CodedRows], Array], missing_key: int, coded: CodedRows) -> Array:
    keys = cells(coded) if coded.inside is None else cells(coded)[coded.inside]
    return keys[keys != missing_key]
