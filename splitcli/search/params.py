"""The options of a search, worked out for each feature."""

from __future__ import annotations

import numpy as np

from splitcli.criteria.base import Criterion
from splitcli.dataset.dataset import Dataset
from splitcli.dataset.features import MANY_LEVELS
from splitcli.options import SplitMode, SplitOptions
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
