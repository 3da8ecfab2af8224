"""How much a column would gain by luck. docs/maths.md derives these."""

from dataclasses import replace

import numpy as np

from splitcli.columns import Array
from splitcli.engine.arrays import Runs, batches
from splitcli.engine.criteria import class_impurity, surprise, uses_entropy
from splitcli.engine.sums import Scorer, Sums
from splitcli.options import Criterion

# Nodes of a quadrature, evenly spaced in log t.
_STEP = 0.6
_T = np.exp(np.arange(-14, 3.1, _STEP))
_LARGE_COUNT = 20


def kept_fraction(
    runs: Runs, levels: Sums, planes: Array, scorer: Scorer, square_factor: Array | None
) -> Array:
    """The fraction of each run's gain that luck does not explain. `planes` is the levels' tally."""
    squares = None
    if square_factor is not None:
        squares = planes[2] / runs.spread(np.square(square_factor))
        if scorer.criterion is not Criterion.VARIANCE:
            levels, squares, scorer = _without_class_weights(runs, levels, planes, squares, scorer)
        squares = squares.sum(axis=0) + 1e-100
    multiway = runs.sum(scorer.apply(runs.spread).branch_shares(levels))
    weight, total = levels.weight.astype(float), scorer.total.weight.astype(float)
    # Unequal weights make a sample act like a smaller one.
    sizes, size = weight, total
    if squares is not None:
        sizes = (np.square(weight) / squares).clip(1, levels.rows)
        size = (np.square(total) / runs.sum(squares)).clip(1, scorer.total.rows)
    if uses_entropy(scorer.criterion):
        shares = scorer.total.parts / total
        shares = np.concatenate((shares, 1 - shares)) if len(shares) == 1 else shares
        hidden = _hidden_entropy(shares, runs.owner, sizes)
        hidden_overall = _hidden_entropy(shares, np.arange(len(runs)), size)
        classes = np.count_nonzero(shares, axis=0)
    else:
        hidden, hidden_overall = 1 / sizes, 1 / size
        classes = np.maximum(np.count_nonzero(scorer.total.parts, axis=0), 2)
    luck = runs.sum(weight * hidden) / total - hidden_overall
    luck = (luck / np.maximum(1 - hidden_overall, 1e-12)).clip(0, 1)
    # Half of all noise columns beat the mean of their luck, so allow one standard deviation more.
    freedom = np.maximum((runs.lengths - 1) * (classes - 1), 1)
    luck *= 1 + (1 - luck) * np.sqrt(2 / freedom)
    kept = 1 - luck / np.maximum(multiway, 1e-300)
    return np.where(kept > 1e-6, kept, 0)


def _without_class_weights(
    runs: Runs, levels: Sums, planes: Array, squares: Array, scorer: Scorer
) -> tuple[Sums, Array, Scorer]:
    """Give every class the same mean weight. Weights that balance the classes make a few rare
    rows look like many, which says nothing about the column."""
    evening = runs.spread(runs.sum(planes[0]) / np.maximum(runs.sum(planes[1]), 1))
    classes = planes[1] * evening
    levels = Sums(levels.rows, classes.sum(axis=0), classes[: len(levels.parts)])
    total = levels.apply(runs.sum)
    impurity = class_impurity(scorer.criterion, runs.sum(classes) / total.weight)
    return levels, squares * np.square(evening), replace(scorer, total=total, unit=1 / impurity)


def _hidden_entropy(shares: Array, run: Array, sizes: Array) -> Array:
    """The expected fraction of a run's entropy that a random sample of each size fails to show."""
    steps = np.rint(sizes * 64).astype(np.int64)
    stride = int(steps.max()) + 1
    distinct, repeat = np.unique(run * stride + steps, return_inverse=True)
    hidden = np.empty(len(distinct))
    for some in batches(np.full(len(distinct), len(shares)), 1 << 14):
        run, steps = np.divmod(distinct[some], stride)
        size, share = np.broadcast_arrays(steps / 64, shares[:, run])
        nats = surprise(share).sum(axis=0) * np.log(2)
        hidden[some] = _expected_divergence(size, share).sum(axis=0) / size[0] / nats
    return hidden[repeat]


def _expected_divergence(size: Array, share: Array) -> Array:
    """E[x log(x ÷ mean)] for x ~ Binomial(size, share); `size` need not be whole."""
    mean = size * share
    series = (1 - share) / 2 + (1 - share * share) / (12 * np.maximum(mean, 1))
    expected = np.where(share > 0, series, 0)
    small = (mean < _LARGE_COUNT) & (share > 0)
    size, share, mean = size[small], share[small], mean[small]
    # E[x log x] = mean × E[log(1 + y)] for y ~ Binomial(size - 1, share), and
    # log(1 + y) = ∫ exp(-t) (1 - exp(-ty)) dt/t, whose expectation has a closed form.
    transform = np.expm1((size - 1)[:, None] * np.log1p(share[:, None] * np.expm1(-_T)))
    log_next = -(transform * np.exp(-_T)).sum(axis=1) * _STEP
    expected[small] = mean * (log_next - np.log(mean))
    return expected
