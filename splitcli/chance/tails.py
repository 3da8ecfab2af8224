"""Tails of distributions. SciPy has them, but its import alone would be a third of a short run."""

import math

import numpy as np

from splitcli.util.arrays import Array

_erfc = np.vectorize(math.erfc, otypes=[float])


def chi_square_tail(statistic: Array, freedom: Array) -> Array:
    """Exact for one degree of freedom; otherwise Barndorff-Nielsen's saddlepoint formula, which is
    a few per cent too high far out. `freedom` need not be whole."""
    statistic = np.maximum(statistic, 1e-12)
    rise = statistic / freedom - 1
    rise = np.where(np.abs(rise) < 1e-4, 1e-4, np.maximum(rise, 1e-12 - 1))  # it is 0 ÷ 0 at 0
    root = np.sign(rise) * np.sqrt(freedom * (rise - np.log1p(rise)))
    deviations = root + np.log(rise * np.sqrt(freedom / 2) / root) / root
    return np.where(
        np.abs(freedom - 1) < 1e-9, _erfc(np.sqrt(statistic / 2)), _erfc(deviations / 2**0.5) / 2
    )
