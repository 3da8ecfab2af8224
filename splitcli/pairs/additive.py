"""Test whether separate effects explain a pair: a score test with a sandwich variance.

The separate effects are a generalised linear model with a term for each fine code. The test asks
whether its residuals add up to nothing in each of the pair's coarse cells.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from splitcli.chance.excess import TINY
from splitcli.chance.tails import chi_square_tail
from splitcli.pairs.codes import PARTS, RAW, ROWS, WEIGHT, PairRows, PairTable, squared_errors
from splitcli.stats.fixed_point import merge_sparse
from splitcli.util.arrays import Array
from splitcli.util.structs import struct

DENSE_CELLS = 1 << 16
MOST_STEPS, LONGEST_STEP = 15, 2.0  # of Newton's method
SETTLED = 0.05  # the deviance that a step must remove


@struct
class Cells:
    """The combinations of some columns' fine codes that occur."""

    codes: list[Array]  # by column
    moments: Array  # as `PairRows.moments`

    @classmethod
    def of(cls, table: PairTable, places: Sequence[int]) -> Cells:
        shape = [table.columns[place].width for place in places]
        used, moments = table.rows.fold(partial(_occurring, list(places), shape), merge_sparse)
        return cls(list(np.unravel_index(used, shape)), moments)

    def where(self, kept: Array) -> Cells:
        return Cells([codes[kept] for codes in self.codes], self.moments[..., kept])


def _occurring(places: list[int], shape: list[int], rows: PairRows) -> tuple[Array, Array]:
    cell, size = rows.codes[places[0]].astype(np.intp), int(np.prod(shape))
    for place, width in zip(places[1:], shape[1:], strict=True):
        cell *= width
        cell += rows.codes[place]
    used = np.arange(size if size <= DENSE_CELLS else 0)
    if not len(used):
        used, cell = np.unique(cell, return_inverse=True)
    moments = rows.moments(cell, max(len(used), 1))
    filled = np.flatnonzero(moments[0, ROWS])
    return used[filled], moments[..., filled]


class _Terms:
    """A design matrix of indicators, kept as the codes of each factor."""

    def __init__(self, factors: list[Array]) -> None:
        self.factors = factors
        ends = np.cumsum([codes.max() + 1 for codes in factors]).tolist()
        self.spans, self.size = list(map(slice, [0, *ends], ends)), ends[-1]
        self._crossed = [
            (self.spans[i], self.spans[j], factors[i] * (factors[j].max() + 1) + factors[j])
            for i, j in combinations_with_replacement(range(len(factors)), 2)
        ]

    def sums(self, values: Array) -> Array:
        return np.concatenate([np.bincount(codes, values) for codes in self.factors])

    def gram(self, weight: Array) -> Array:
        gram = np.empty((self.size, self.size))
        for down, across, cell in self._crossed:
            block = gram[down, across]
            block[:] = np.bincount(cell, weight, block.size).reshape(block.shape)
            gram[across, down] = block.T
        return gram

    def predict(self, effects: Array) -> Array:
        terms = zip(self.spans, self.factors, strict=True)
        return np.sum([effects[span].take(codes) for span, codes in terms], axis=0)


def _solve(gram: Array, right: Array, ridge: float = 1e-9) -> Array:
    return np.linalg.solve(gram + np.diag(gram.diagonal() * 1e-9 + ridge), right)


@struct
class _Fit:
    mean: Array  # (parts, cells)
    slope: Array  # of the mean against the sum of the effects; also the shape of its variance


def _added(terms: _Terms, weight: Array, parts: Array) -> _Fit:
    effects = _solve(terms.gram(weight), np.transpose([terms.sums(part) for part in parts]))
    return _Fit(np.array([terms.predict(one) for one in effects.T]), np.ones(parts.shape))


def _multiplied(terms: _Terms, weight: Array, parts: Array) -> _Fit:
    """Poisson regression for one part; for classes, a multinomial logit, fitted class by class."""
    odds = np.ones(parts.shape) * (parts.sum(axis=1, keepdims=True) / weight.sum() + 1e-12)

    def fit(part: int | slice) -> _Fit:
        mean = odds[part] / (odds.sum(axis=0) if len(parts) > 1 else 1)
        return _Fit(mean, mean * (1 - mean) if len(parts) > 1 else mean)

    for _ in range(MOST_STEPS):
        removed = 0.0
        for part in range(1 if len(parts) == 2 else len(parts)):
            now = fit(part)
            score = terms.sums(parts[part] - weight * now.mean)
            step = _solve(terms.gram(weight * now.slope), score, 0.01)
            odds[part] *= np.exp(terms.predict(step.clip(-LONGEST_STEP, LONGEST_STEP)))
            removed += step @ score
        if removed < SETTLED * len(parts):
            break
    return fit(slice(None))


@struct
class Residue:
    chance: float  # for this pair and resolution alone
    size: float


def residue(
    table: PairTable, places: Sequence[int], cells: Cells, resolution: int, view: slice
) -> Residue:
    """Of the first two of `places`, beyond the separate effects of them all. Rates and counts
    must leave one both where effects add and where they multiply."""
    pair = [table.columns[place] for place in places[:2]]
    for side, column in enumerate(pair):
        cells = cells.where(cells.codes[side] < column.width - column.pooled)
    if not len(cells.codes[0]):
        return Residue(1, 0)
    down, across = (c.coarse[resolution][at] for c, at in zip(pair, cells.codes, strict=False))
    coarse = np.unique(down * (across.max() + 1) + across, return_inverse=True)[1]
    terms, tested = _Terms(cells.codes), _Terms([*cells.codes, coarse])
    counts = view == RAW and table.dataset.target.criterion.from_zero
    weight, parts = cells.moments[0, WEIGHT], cells.moments[0, PARTS][view]
    worst = Residue(0, np.inf)
    for model in [_added, _multiplied] if counts or table.dataset.classes else [_added]:
        chance, squares = _score_test(tested, cells, view, model(terms, weight, parts), counts)
        size = squares / table.least_residue(view)
        worst = Residue(max(worst.chance, chance), min(worst.size, size))
    return worst


def _score_test(
    tested: _Terms, cells: Cells, view: slice, fit: _Fit, counts: bool
) -> tuple[float, float]:
    """The chance, and the residue's sum of squares less what chance would put there."""
    sums, heavy, squared = cells.moments
    weight, coarse, fitted = sums[WEIGHT], tested.factors[-1], tested.spans[-1].start
    rows, cell_weight = sums[ROWS].sum(), np.bincount(coarse, weight)
    spare_rows = max(rows - fitted + len(tested.factors) - 2, 1)
    errors = squared_errors(heavy, squared, fit.mean, view) * rows / spare_rows
    is_classes, tests, squares = len(fit.mean) > 1, [], 0.0
    for part in range(1 if len(fit.mean) == 2 else len(fit.mean)):
        mean, slope, seen = fit.mean[part], fit.slope[part], errors[part]
        # A cell varies as much as it is seen to, which tames outliers, and at least as much as the
        # model says, which covers the cells that happen to hold no rare event.
        usual = slope * (weight if counts else heavy[WEIGHT])
        dispersion = seen.sum() / (usual.sum() + TINY)
        if is_classes and slope.max() < 1:
            dispersion = max(dispersion, 1)
        own = np.bincount(coarse, seen) / (np.bincount(coarse, usual) + TINY)
        noise = seen + usual * (max(dispersion, 1e-9) - own).clip(0)[coarse]
        gram = tested.gram(weight * slope)
        explained = _solve(gram[:fitted, :fitted], gram[:fitted, fitted:])
        contrasts = np.vstack((-explained, np.eye(len(cell_weight))))
        left = tested.sums(sums[PARTS][view][part] - weight * mean) @ contrasts
        covariance = contrasts.T @ tested.gram(noise) @ contrasts
        variances, directions = np.linalg.eigh(covariance)
        real = variances > 1e-8 * noise.sum() + TINY
        # Classes overlap, as each is what the others are not.
        portion, repeats = 1.0, 1 + (len(fit.mean) == 2)
        if len(fit.mean) > 2:
            rate = mean.clip(1e-9, 1 - 1e-9)
            portion = np.average(1 - rate, weights=weight * rate * (1 - rate))
        if real.any():
            statistic = ((left @ directions[:, real]) ** 2 / variances[real]).sum()
            tests.append((portion, statistic, real.sum()))
        squares += repeats * ((left**2 - covariance.diagonal()) / cell_weight).sum()
    return _combined(*np.transpose(tests)) if tests else 1.0, squares


def _combined(portions: Array, statistics: Array, freedom: Array) -> float:
    """A pair may move all the classes a little, or one of them a lot."""
    alone = float(chi_square_tail(statistics, freedom).min())
    if len(portions) == 1:
        return alone
    together = chi_square_tail(portions @ statistics, np.maximum(portions @ freedom, 1))
    return 2 * min(float(together), alone * len(portions))
