"""Split categorical columns, given the sums of each level in each node."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from splitcli.columns import Array
from splitcli.engine.arrays import Runs
from splitcli.engine.chance import kept_fraction
from splitcli.engine.criteria import surprise
from splitcli.engine.cuts import NO_CUT
from splitcli.engine.groupings import Grouping, Levels, one_against_the_rest, two_groups
from splitcli.engine.settings import Settings
from splitcli.engine.sums import Scale, Scorer
from splitcli.options import Criterion, SplitMode


@dataclass(frozen=True)
class LevelSplits:
    """The best split of each run, which is one feature in one node."""

    runs: Runs
    feature: Array
    node: Array
    share: Array
    kept: Array  # the fraction of the share that is not luck
    exact: Array
    size_entropy: Array
    # By level:
    code: Array
    branch: Array


def split_levels(
    settings: Settings,
    features: Array,
    nodes: Array,
    width: int,
    tally: tuple[Array, Array],
    scale: Scale,
    scorer: Scorer,
) -> LevelSplits:
    """`tally` holds the used cells `(feature × nodes + node) × width + code` and their planes."""
    cells, planes = tally
    run = cells // width
    runs = Runs.of(run)
    which, node = np.divmod(run[runs.starts], len(nodes))
    feature = features[which]
    levels = Levels(runs, scale.sums(planes), scorer.take(node))
    sums, corrected = levels.sums, settings.corrected[feature]
    best = Grouping.none(runs)
    kept, multiway = np.ones(len(runs)), settings.multiway[feature]
    if multiway.any():
        apart = runs.sum(levels.scorer.apply(runs.spread).branch_shares(sums))
        multiway = multiway & (runs.min(sums.rows) >= settings.min_leaf)
        multiway &= runs.lengths <= settings.most_branches
        best.share, best.right = np.where(runs.lengths > 1, apart, NO_CUT), runs.position.copy()
    if corrected.any():
        factor = scale.take(node).square_factor
        kept[corrected] = kept_fraction(runs, sums, planes, levels.scorer, factor)[corrected]
    # A column that luck explains cannot win, so its grouping matters only if it is reported.
    in_two = ~multiway & (runs.lengths > 1) & ((kept > 0) | settings.every_feature)
    best.share[~multiway & ~in_two] = NO_CUT
    if in_two.any():
        some, places = levels.only(in_two)
        group = one_against_the_rest if settings.split is SplitMode.ONE_VS_REST else two_groups
        best.put(in_two, places, group(some))
    size_entropy = np.ones(len(runs))
    if settings.criterion is Criterion.GAIN_RATIO:
        sizes = np.zeros(len(cells), np.int64)
        np.add.at(sizes, runs.spread(runs.starts) + best.right, sums.weight)
        size_entropy = runs.sum(surprise(sizes / runs.spread(levels.scorer.total.weight)))
    code = cells - run * width
    return LevelSplits(
        runs, feature, nodes[node], best.share, kept, best.exact, size_entropy, code, best.right
    )
