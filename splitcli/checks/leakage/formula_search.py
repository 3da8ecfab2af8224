"""Guess which columns add up to a target, each with a sign. In logarithms, that finds products.

`columns` is shaped (columns, rows), with NaN for missing. A guess is only worth testing.
"""

from collections.abc import Iterator

import numpy as np

from splitcli.util.arrays import Array

Terms = tuple[tuple[int, int], ...]  # a column's place and its sign, in order of place
PAIR_ROWS = 10
MOST_TERMS = 40
REFITS = 6


def pairs(columns: Array, slack: Array, target: Array, target_slack: Array) -> Iterator[Terms]:
    """Every sum or difference of two that holds on most of a few well-filled rows."""
    rows = np.argsort(np.isnan(columns).sum(axis=0), kind="stable")[:PAIR_ROWS]
    columns, slack = columns[:, rows].T.copy(), slack[:, rows].T.copy()
    rests, room = target[rows, None] - columns, target_slack[rows, None] + slack
    for first in range(columns.shape[1]):
        for sign, start in ((1, first + 1), (-1, 0)):
            gap = abs(rests[:, first, None] - sign * columns[:, start:]) - slack[:, start:]
            hits = (gap <= room[:, first, None]).sum(axis=0)
            for at in np.flatnonzero(hits >= 3):
                misses = np.count_nonzero(gap[:, at] > room[:, first])
                if start + at != first and 2 * misses <= hits[at]:
                    yield tuple(sorted(((first, 1), (int(start + at), sign))))


def longer_sums(columns: Array, target: Array) -> Iterator[Terms]:
    """Fit a regression and round its slopes. Each refit leaves out the rows that fit worst and
    those that lack a likely term, so that a few exceptions do not bend it."""
    missing, rows = np.isnan(columns), np.ones(len(target), bool)
    means = np.nansum(columns, axis=1) / np.maximum((~missing).sum(axis=1), 1)
    columns, places = np.where(missing, means[:, None], columns), np.arange(len(columns))
    for refit in range(REFITS):
        if rows.sum() < PAIR_ROWS:
            return
        x = columns[places] - columns[places][:, rows].mean(axis=1, keepdims=True)
        y = target - target[rows].mean()
        chosen = _forward_selection(x[:, rows], y[rows])
        if not chosen:
            return
        scale = np.linalg.norm(x[chosen][:, rows], axis=1)
        slopes = np.linalg.lstsq(x[chosen][:, rows].T / scale, y[rows])[0] / scale
        likely = abs(abs(slopes) - 1) < 0.5
        signs = np.sign(slopes[likely]).astype(int).tolist()
        yield tuple(sorted(zip(places[chosen][likely].tolist(), signs, strict=True)))
        errors = abs(y - slopes @ x[chosen])
        rows = ~missing[places[chosen][likely]].any(axis=0)
        rows = rows if rows.sum() >= 2 * len(chosen) else np.ones(len(target), bool)
        rows &= errors <= np.quantile(errors[rows], 0.85)
        if refit:
            places = places[chosen] if len(places) > MOST_TERMS else places


def _forward_selection(x: Array, y: Array) -> list[int]:
    """Add the column that removes most error, until none is left."""
    lengths = np.einsum("ij,ij->i", x, x)
    least, done, basis = 1e-12 * lengths, 1e-20 * (y @ y), np.empty((0, len(y)))
    chosen: list[int] = []
    while len(chosen) < min(MOST_TERMS, len(y) // 2) and y @ y > done:
        gains = np.where(lengths > least, (x @ y) ** 2 / lengths, 0)
        if not gains.max() > 0:
            break
        chosen.append(int(gains.argmax()))
        direction = x[chosen[-1]] - (basis @ x[chosen[-1]]) @ basis
        direction /= np.linalg.norm(direction)
        basis, y = np.vstack((basis, direction)), y - (direction @ y) * direction
        lengths = lengths - (x @ direction) ** 2
        lengths[chosen[-1]] = 0
    return chosen
