"""How well a column predicts an outcome for rows that it has not seen.

Each row is predicted from the other rows with its value. A number or date that is rare also uses
the values on either side; a lone level uses the overall mean. The score is the share of the
outcome's squared error that this removes. There are no folds, bins or seeds.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from splitcli.columns import Array
from splitcli.engine.dataset import Block, Dataset
from splitcli.engine.values import Values, by_value
from splitcli.partitions.base import added, joined

# One neighbour on each side follows any shape, but adds half as much noise again. Where that
# scores this well, a wider reach is tried too.
PROMISING = 0.6
WIDE_REACH = 6


@dataclass(frozen=True)
class Predictor:
    keys: Callable[[Block], Array]
    ordered: bool
    missing_key: int | None


class Outcome:
    """Each row as a point, such as its class one-hot, measured from the mean of all."""

    def __init__(self, dataset: Dataset, points: Callable[[Block], Array], mean: Array) -> None:
        self.blocks, self.weighted = dataset.blocks, dataset.weighted
        self.amounts = dataset.blocks.view(partial(_amounts, points, mean))
        self.whole = float(self.amounts.fold(_squared_error, added))

    def score(self, predictor: Predictor) -> float:
        ranges = by_value(self.blocks, partial(_values, predictor.keys), self.amounts)
        ends = ranges.fold(partial(_ends, predictor), joined)
        borders = ranges.spread([_borders(ends, at) for at in range(len(ends))])

        def within(reach: int) -> float:
            explain = partial(_explained, predictor, self.weighted, reach)
            return ranges.fold(explain, added, borders) / self.whole if self.whole else math.nan

        score = within(1)
        return max(score, within(WIDE_REACH)) if predictor.ordered and score > PROMISING else score


def _amounts(points: Callable[[Block], Array], mean: Array, block: Block) -> Array:
    """Weight, if there is one; the weighted coordinates; the weighted squared length."""
    centred = points(block) - mean[:, None]
    squares = np.square(centred).sum(axis=0, keepdims=True)
    if block.weight is None:
        return np.concatenate((centred, squares))
    return np.concatenate((np.ones_like(squares), centred, squares)) * block.weight


def _squared_error(amounts: Array) -> float:
    return amounts[-1].sum()


def _values(keys: Callable[[Block], Array], block: Block, amounts: Array) -> Values:
    return Values(keys(block), None, amounts)


def _filled(predictor: Predictor, values: Values) -> int:
    return len(values.keys) - int(len(values.keys) and values.keys[-1] == predictor.missing_key)


def _table(values: Values) -> Array:
    """By value: rows, then weight if there is one, then the coordinates."""
    assert values.amounts is not None
    return np.concatenate((values.counts[None], values.amounts[:-1]))


def _ends(predictor: Predictor, values: Values) -> list[tuple[Array, Array]]:
    filled = values.take(slice(_filled(predictor, values)))
    first, last = filled.take(slice(WIDE_REACH)), filled.take(slice(-WIDE_REACH, None))
    return [(_table(first), _table(last))]


def _borders(ends: list[tuple[Array, Array]], at: int) -> tuple[Array, Array]:
    """The values just before and just after one range, padded with empty ones."""
    nothing = np.zeros((len(ends[0][0]), WIDE_REACH))
    before = np.hstack([nothing, *(last for _, last in ends[:at])])[:, -WIDE_REACH:]
    return before, np.hstack([*(first for first, _ in ends[at + 1 :]), nothing])[:, :WIDE_REACH]


def _explained(
    predictor: Predictor, weighted: bool, reach: int, values: Values, borders: tuple[Array, Array]
) -> float:
    """The squared error about the overall mean, less that of the left-out predictions."""
    assert values.amounts is not None
    own, squares = _table(values), values.amounts[-1]
    pool = own
    if predictor.ordered and (filled := _filled(predictor, values)):
        padded = np.hstack((borders[0], own[:, :filled], borders[1]))
        near = padded[:, WIDE_REACH - reach :][:, :filled].copy()
        for offset in range(1 - reach, reach + 1):
            if offset:
                near += padded[:, WIDE_REACH + offset :][:, :filled]
        near *= own[0, :filled] <= reach
        pool = own.copy()
        pool[:, :filled] += near
    rows, first = pool[0], 1 + weighted
    mean = pool[first:] / pool[first - 1]
    error = squares + ((mean * own[first - 1] - 2 * own[first:]) * mean).sum(axis=0)
    # Leaving one of n rows out moves their mean away from it by a factor of n / (n - 1).
    error *= np.square(rows / np.maximum(rows - 1, 1))
    return float((squares - error).sum(where=rows > 1))
