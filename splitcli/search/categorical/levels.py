"""Split categorical columns, given the sums of each level in each node."""

import numpy as np

from splitcli.criteria.gain_ratio import split_information
from splitcli.options import SplitMode
from splitcli.search.categorical.groupings import (
    Grouping,
    LevelStats,
    one_against_the_rest,
    two_groups,
)
from splitcli.search.categorical.level_sums import LevelHistogram, SparseSums, level_sums
from splitcli.search.categorical.reliability import Luck
from splitcli.search.params import SearchParams
from splitcli.search.scorer import Scorer
from splitcli.search.thresholds import NO_CUT
from splitcli.stats.fixed_point import Quantizer
from splitcli.util.arrays import Array
from splitcli.util.segments import Segments
from splitcli.util.structs import struct

# So few levels cannot memorise much. Where nothing else scores, they may split even if unreliable.
READABLE_LEVELS = 30
LAST_RESORT = 1e-3


@struct
class LevelSplits:
    """The best split of each segment, which is one feature in one node."""

    segments: Segments
    feature: Array
    node: Array
    share: Array
    reliability: Array  # the fraction of the share that counts
    exact: Array
    split_information: Array
    # By level:
    code: Array
    branch: Array
    rows: Array
    pooled: Array


def split_levels(
    params: SearchParams,
    features: Array,
    nodes: Array,
    width: int,
    histogram: tuple[Array, LevelHistogram],
    quantizer: Quantizer,
    scorer: Scorer,
) -> LevelSplits:
    """`histogram` is the used cells, `(feature × nodes + node) × width + code`, and their sums."""
    cells, stats = histogram
    segment = cells // width
    segments = Segments.of(segment)
    which, node = np.divmod(segment[segments.starts], len(nodes))
    feature = features[which]
    levels = LevelStats(segments, level_sums(quantizer, stats), scorer.take(node))
    listed, rows, corrected = segments, levels.sums.rows, params.corrected[feature]
    square_factor = quantizer.take(node).square_factor
    pooled, place = np.zeros(len(cells), bool), np.arange(len(cells))
    few = listed.lengths <= READABLE_LEVELS
    if params.pooled and corrected.any():
        pooled = Luck.of(levels, stats, square_factor).unreliable_levels & listed.repeat(corrected)
        pooled &= ~listed.repeat(few & listed.min(pooled))
        segments, stats, place = _as_one_level(listed, stats, pooled)
        levels = LevelStats(segments, level_sums(quantizer, stats), levels.scorer)
    sums = levels.sums
    best = Grouping.none(segments)
    factor, multiway = np.ones(len(segments)), params.multiway[feature]
    if multiway.any():
        apart = segments.sum(levels.shares(Scorer.branch_shares))
        multiway = multiway & segments.min(levels.allows())
        multiway &= segments.lengths <= params.most_branches
        best.share = np.where(segments.lengths > 1, apart, NO_CUT)
        best.right = segments.position.copy()
    if corrected.any():
        factor = np.where(corrected, Luck.of(levels, stats, square_factor).reliability, 1)
    if params.pooled:
        # New rows gain what is real, and lose as much again as was luck.
        factor = np.maximum(2 * factor - 1, few * LAST_RESORT)
    # A column that luck explains cannot win, so its grouping matters only if it is reported.
    in_two = ~multiway & (segments.lengths > 1) & ((factor > 0) | params.need_all_features)
    best.share[~multiway & ~in_two] = NO_CUT
    if in_two.any():
        some, places = levels.only(in_two)
        group = one_against_the_rest if params.split is SplitMode.ONE_VS_REST else two_groups
        best.put(in_two, places, group(some))
    information = np.ones(len(segments))
    if params.criterion.is_ratio:
        sizes = np.zeros(len(best.right), np.int64)
        np.add.at(sizes, segments.repeat(segments.starts) + best.right, sums.weight)
        information = split_information(sizes, segments)
    return LevelSplits(
        segments=listed,
        feature=feature,
        node=nodes[node],
        share=best.share,
        reliability=factor,
        exact=best.exact,
        split_information=information,
        code=cells - segment * width,
        branch=best.right[place],
        rows=rows,
        pooled=pooled,
    )


def _as_one_level(
    segments: Segments, stats: LevelHistogram, pooled: Array
) -> tuple[Segments, LevelHistogram, Array]:
    """Each segment's pooled levels added into the first of them, and each level's new place."""
    own = np.arange(len(pooled))
    first = segments.min(np.where(pooled, own, len(pooled)))
    stand_in = np.where(pooled, segments.repeat(first), own)
    kept, has_pool = stand_in == own, first < len(pooled)
    place, fewer = (kept.cumsum() - 1)[stand_in], Segments.of(segments.owner[kept])
    if isinstance(stats, SparseSums):
        return fewer, stats.grouped(place, len(fewer.owner)), place
    merged = stats[..., kept]
    merged[..., place[first[has_pool]]] = segments.sum(stats * pooled)[..., has_pool]
    return fewer, merged, place
