"""From a column's sums to its chance. Sums are (features, nodes, codes); chances lack the codes.

Several kinds of pattern are tried, each with an allowance for its own search. The column's chance
is the least of them, times the number of kinds that could be tried.
"""

import numpy as np

from splitcli.chance.excess import TINY, Excesses, Sums
from splitcli.chance.tails import chi_square_tail
from splitcli.util.arrays import Array

# A stretch in the middle of a column, unlike both ends, is sought between tenths of its rows.
INTERVAL_STEPS = 10
# A level's term is held to this, or to its deviance, so that one odd level is not taken for many.
ORDINARY_TERM = 9

_Tried = tuple[Array, Array]  # a chance, and where there was anything to try


def ordered_chance(sums: Sums, excesses: Excesses) -> Array:
    """The last code is that of missing cells."""
    running = sums[:-1].apply(lambda array: array.cumsum(axis=-1))
    filled, missing = running[-1:], sums[-1:]
    gaps = _deviance(missing, filled, excesses)[..., 0]
    return _least(
        _best_cut(running, excesses),
        _best_interval(running, excesses),
        _trend(sums[:-1], excesses),
        (_tail(gaps, excesses), (missing.rows * filled.rows)[..., 0] > 0),
    )


def levels_chance(sums: Sums, excesses: Excesses) -> Array:
    deviance = _part_deviances(sums, sums.total() - sums, excesses)
    levels = np.count_nonzero(sums.rows, axis=-1)
    best = (deviance * excesses.freedom).sum(axis=0).max(axis=-1)
    return _least(
        (_tail(best, excesses) * np.where(levels > 2, levels, 1), levels > 1),
        (_agreement_within_levels(sums, deviance, excesses), levels > 2),
    )


def _least(*kinds: _Tried) -> Array:
    chances, tried = map(np.array, zip(*kinds, strict=True))
    return (np.where(tried, chances, 1).min(axis=0) * tried.sum(axis=0).clip(1)).clip(max=1)


def _tail(deviance: Array, excesses: Excesses) -> Array:
    return chi_square_tail(deviance, excesses.freedom.sum(axis=0)[..., 0].clip(1))


def _deviance(one: Sums, other: Sums, excesses: Excesses) -> Array:
    return (_part_deviances(one, other, excesses) * excesses.freedom).sum(axis=0)


def _part_deviances(one: Sums, other: Sums, excesses: Excesses) -> Array:
    """How far two groups differ, in each part."""
    both = Sums(one.array + other.array)
    fraction = one.weight / (both.weight + TINY)
    difference = one.excess - fraction * both.excess
    # The spread if rows were shuffled, or if only their outcomes were; whichever is greater.
    by_rows = one.rows * other.rows / (both.rows * (both.rows - 1)).clip(1)
    by_weight = one.squared_weight * (1 - fraction) ** 2 + other.squared_weight * fraction**2
    spread = np.maximum(by_rows, by_weight / (both.squared_weight + TINY))
    variance = np.where(by_rows > 0, spread * both.squared_excess.clip(0) + 1e-12, np.inf)
    return _damped(difference, variance, (other.rows - one.rows) / both.rows.clip(1), excesses)


def _damped(difference: Array, variance: Array, lean: Array, excesses: Excesses) -> Array:
    """z², less what Bennett's inequality puts down to jumps. `lean` is how much of a row's jump
    shows as skew: ±1 for a small group, and 0 between two halves."""
    jump = np.where(difference * lean > 0, excesses.jump_up, excesses.jump_down) * np.abs(lean)
    reach = (jump * np.abs(difference) / variance).clip(1e-4)
    return difference**2 / variance * 2 * ((1 + reach) * np.log1p(reach) - reach) / reach**2


def _trend(sums: Sums, excesses: Excesses) -> _Tried:
    """A steady rise with rank, which no one cut shows in full."""
    total = sums.total()
    rank = (sums.rows.cumsum(axis=-1) - sums.rows / 2) / total.rows.clip(1)
    rank -= (rank * sums.weight).sum(axis=-1, keepdims=True) / (total.weight + TINY)
    square = sums.apply(lambda array: array * rank**2).total()
    by_weight = square.squared_weight / (total.squared_weight + TINY)
    spread = np.maximum(square.rows / (total.rows - 1).clip(1), by_weight)
    lean = (sums.rows * rank**3).sum(axis=-1, keepdims=True) / (square.rows + TINY)
    difference = (sums.excess * rank).sum(axis=-1, keepdims=True)
    deviance = _damped(difference, spread * total.squared_excess.clip(0) + 1e-12, lean, excesses)
    chance = _tail((deviance * excesses.freedom).sum(axis=0)[..., 0], excesses)
    return chance, np.count_nonzero(sums.rows, axis=-1) > 2


def _best_cut(running: Sums, excesses: Excesses) -> _Tried:
    """Neighbouring cuts count as less than a try each, the closer they are in log odds."""
    filled = running[-1:]
    best = _deviance(running, filled - running, excesses).max(axis=-1)
    left, right = running.rows, filled.rows - running.rows
    is_cut = (left > 0) & (right > 0)
    log_odds = np.log(left.clip(1) / right.clip(1))
    apart = best[..., None] * np.diff(log_odds) * (is_cut[..., 1:] & is_cut[..., :-1])
    return _tail(best, excesses) * (1 + (apart / (apart + 2)).sum(axis=-1)), is_cut.sum(axis=-1) > 0


def _best_interval(running: Sums, excesses: Excesses) -> _Tried:
    filled = running[-1:]
    # Each end is the cut nearest to its tenth.
    wanted = filled.rows[..., None] * (np.arange(1, INTERVAL_STEPS) / INTERVAL_STEPS)[:, None]
    is_cut = (running.rows > 0) & (running.rows < filled.rows)
    distance = np.abs(np.where(is_cut, running.rows, np.inf)[..., None, :] - wanted)
    ends = running.apply(
        lambda array: np.take_along_axis(array, distance.argmin(axis=-1)[None], -1)
    )
    low, high = np.triu_indices(INTERVAL_STEPS - 1, 1)
    inside = ends[high] - ends[low]
    best = _deviance(inside, filled - inside, excesses).max(axis=-1)
    steps = np.count_nonzero(np.diff(ends.rows), axis=-1)
    return _tail(best, excesses) * steps * (steps + 1) / 2, steps > 0


def _agreement_within_levels(sums: Sums, deviance: Array, excesses: Excesses) -> Array:
    """Pearson's statistic without each row's product with itself, so that only pairs of rows that
    share a level count. Its first three cumulants are matched to a chi-squared's."""
    total, rows = sums.total(), sums.rows
    fraction = rows / total.rows.clip(1)
    size = np.maximum(rows, sums.squared_weight / (total.squared_weight + TINY) * total.rows)
    variance = size * excesses.variance
    # Where a jump is large beside a level's spread, a few rows that meet by luck would dominate.
    unit = 1 / (variance + np.maximum(excesses.jump_up, excesses.jump_down) ** 2 + TINY)
    pairs = (1 - 1 / rows.clip(1)) * (variance * unit)  # of what a large level would give
    terms = (sums.excess**2 - sums.squared_excess) * unit + pairs * fraction
    terms = np.minimum(terms * (rows > 1), np.maximum(deviance, ORDINARY_TERM))
    second = 2 * pairs * (variance * unit) * (1 - fraction)
    triples = 4 * (1 - 2 / rows.clip(2)) * variance + 2 * excesses.skew**2
    third = second * triples * unit
    found, second, third = (
        (each * excesses.freedom).sum(axis=(0, -1)) for each in (terms, second, third)
    )
    second += 1e-12
    scale = np.maximum(third / (4 * second), np.sqrt(second) * 1e-4)
    freedom = second / (2 * scale**2)
    return chi_square_tail(found / scale + freedom, freedom)
