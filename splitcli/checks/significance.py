"""The chance of a difference as large as the one seen, if nothing had changed."""

import math

import numpy as np

from splitcli.util.arrays import Array

_LEAST = 1e-300


def log_choose(count: float, chosen: float) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)


def fisher_log_p(hits: int, rows: int, other_hits: int, other_rows: int) -> float:
    """The log of Fisher's one-sided p for two shares, in whichever direction they differ."""
    if hits * other_rows < other_hits * rows:
        hits, rows, other_hits, other_rows = other_hits, other_rows, hits, rows
    seen = log_choose(rows, hits) + log_choose(other_rows, other_hits)
    seen -= log_choose(rows + other_rows, hits + other_hits)
    # Each more extreme table's chance follows from the last; they fade within a few deviations.
    step = np.arange(min(rows - hits, other_hits, 100 + 10 * math.isqrt(hits)), dtype=float)
    ratios = (rows - hits - step) * (other_hits - step)
    ratios /= (hits + step + 1) * (other_rows - other_hits + step + 1)
    return min(seen + math.log1p(ratios.cumprod().sum()), 0.0)


def chi_square_p(old: Array, new: Array) -> float:
    """Pearson's test that two rows of counts share a distribution.

    Its approximation fails on small expected counts, so the rarest cells are pooled until the
    smaller sample expects a few.
    """
    from scipy.special import chdtrc

    counts = np.array([old, new], float)
    counts = counts[:, np.argsort(counts.sum(axis=0), kind="stable")]
    smaller = counts.sum(axis=1).min() / counts.sum()
    rare = int(np.count_nonzero(counts.sum(axis=0) * smaller < 2))
    if counts[:, :rare].sum() * smaller < 2:
        rare += 1
    counts = np.column_stack((counts[:, :rare].sum(axis=1), counts[:, rare:]))
    if counts.shape[1] < 2:
        return 1.0
    expected = counts.sum(axis=1, keepdims=True) * counts.sum(axis=0) / counts.sum()
    return float(chdtrc(counts.shape[1] - 1, ((counts - expected) ** 2 / expected).sum()))


def rank_sum_p(old: Array, new: Array) -> float:
    """The rank-sum test on counts in ordered cells, which sees a shift sooner than Pearson's."""
    both = old + new
    ranks = (both.cumsum() - both / 2) / both.sum() - 0.5
    variance = (both * ranks**2).sum() / both.sum() * (1 / old.sum() + 1 / new.sum())
    shift = abs(old @ ranks / old.sum() - new @ ranks / new.sum())
    return 2 * chance_above(shift / math.sqrt(variance)) if variance else 1.0


def shift_log_p(old: Array, new: Array, ordered: bool) -> float:
    """The better of the tests that suit the cells, allowing for there being two."""
    p = min(chi_square_p(old, new), rank_sum_p(old, new) if ordered else 1)
    return math.log(max(2 * p, _LEAST))


def excess_variation(old: Array, new: Array) -> tuple[float, float, float]:
    """The total variation between two rows of counts, and its mean and deviation if each row had
    fallen in either by luck. It holds for cells of any size, given many."""
    both, share = old + new, new.sum() / (old.sum() + new.sum())
    sizes, cells = np.unique(both[both > 0], return_counts=True)
    means = np.array([_mean_deviation(size, share) for size in sizes.tolist()])
    variances = np.maximum(sizes * share * (1 - share) - means**2, 0)
    scale = 2 * both.sum() * share * (1 - share)
    found = np.abs(new - both * share).sum(), cells @ means, math.sqrt(cells @ variances)
    moved, mean, deviation = (float(one / scale) for one in found)
    return moved, mean, deviation if mean < 1 - 1e-9 else 0


def _mean_deviation(trials: int, share: float) -> float:
    """De Moivre's mean absolute deviation of a binomial count."""
    above = math.floor(trials * share) + 1
    log = above * math.log(share) + (trials - above + 1) * math.log1p(-share)
    return 2 * above * math.exp(log_choose(trials, above) + log)


def log_chance_above(deviations: float) -> float:
    return math.log(max(chance_above(deviations), _LEAST))


def chance_above(deviations: float) -> float:
    return math.erfc(deviations / math.sqrt(2)) / 2
