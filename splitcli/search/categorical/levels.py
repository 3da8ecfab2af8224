"""Split categorical columns, given the sums of each level in each node."""

import numpy as np

from splitcli.criteria.gain_ratio import split_information
from splitcli.options import SplitMode
from splitcli.search.categorical.chance import chance_factor
from splitcli.search.categorical.groupings import (
    Grouping,
    LevelStats,
    one_against_the_rest,
    two_groups,
)
from splitcli.search.params import SearchParams
from splitcli.search.scorer import Scorer
from splitcli.search.thresholds import NO_CUT
from splitcli.stats.fixed_point import Quantizer
from splitcli.util.arrays import Array
from splitcli.util.segments import Segments
from splitcli.util.structs import struct


@struct
class LevelSplits:
    """The best split of each segment, which is one feature in one node."""

    segments: Segments
    feature: Array
    node: Array
    share: Array
    chance_factor: Array  # the fraction of the share that is not luck
    exact: Array
    split_information: Array
    # By level:
    code: Array
    branch: Array


def split_levels(
    params: SearchParams,
    features: Array,
    nodes: Array,
    width: int,
    histogram: tuple[Array, Array],
    quantizer: Quantizer,
    scorer: Scorer,
) -> LevelSplits:
    """`histogram` is the used cells, `(feature × nodes + node) × width + code`, and their sums."""
    cells, stats = histogram
    segment = cells // width
    segments = Segments.of(segment)
    which, node = np.divmod(segment[segments.starts], len(nodes))
    feature = features[which]
    levels = LevelStats(segments, quantizer.sums(stats), scorer.take(node))
    sums, corrected = levels.sums, params.corrected[feature]
    best = Grouping.none(segments)
    factor, multiway = np.ones(len(segments)), params.multiway[feature]
    if multiway.any():
        apart = segments.sum(levels.scorer.apply(segments.repeat).branch_shares(sums))
        multiway = multiway & (segments.min(sums.rows) >= params.min_leaf)
        multiway &= segments.lengths <= params.most_branches
        best.share = np.where(segments.lengths > 1, apart, NO_CUT)
        best.right = segments.position.copy()
    if corrected.any():
        square_factor = quantizer.take(node).square_factor
        factor = np.where(corrected, chance_factor(levels, stats, square_factor), 1)
    # A column that luck explains cannot win, so its grouping matters only if it is reported.
    in_two = ~multiway & (segments.lengths > 1) & ((factor > 0) | params.need_all_features)
    best.share[~multiway & ~in_two] = NO_CUT
    if in_two.any():
        some, places = levels.only(in_two)
        group = one_against_the_rest if params.split is SplitMode.ONE_VS_REST else two_groups
        best.put(in_two, places, group(some))
    information = np.ones(len(segments))
    if params.criterion.is_ratio:
        sizes = np.zeros(len(cells), np.int64)
        np.add.at(sizes, segments.repeat(segments.starts) + best.right, sums.weight)
        information = split_information(sizes, segments)
    return LevelSplits(
        segments=segments,
        feature=feature,
        node=nodes[node],
        share=best.share,
        chance_factor=factor,
        exact=best.exact,
        split_information=information,
        code=cells - segment * width,
        branch=best.right,
    )
