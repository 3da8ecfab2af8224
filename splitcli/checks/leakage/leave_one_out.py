"""How well a column predicts an outcome for rows that it has not seen.

Each row is predicted from the other rows with its value. A number or date that is rare also uses
the values on either side; a lone level uses the overall mean. The score is the share of the
outcome's squared error that this removes. There are no folds, bins or seeds.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain

import numpy as np

from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.partitions.base import Partitions, added, joined
from splitcli.table.value_counts import ValueCounts, ValueSums, by_value
from splitcli.util.arrays import Array
from splitcli.util.structs import struct

# One neighbour on each side follows any shape, but adds half as much noise again. Where that
# scores this well, a wider reach is tried too.
PROMISING = 0.6
WIDE_REACH = 6
_CHUNK = 1 << 15


@struct
class Predictor:
    keys: Callable[[CodedRows], Array]
    ordered: bool
    missing_key: int | None


@struct
class TargetEncoding:
    """Each row as a point, such as its class one-hot, and the mean of all rows."""

    points: Callable[[CodedRows], Array]
    mean: Array

    def amounts(self, coded: CodedRows) -> Array:
        """Weight, if there is one; the weighted coordinates; the weighted squared length."""
        weighted = int(coded.weight is not None)
        amounts = np.ones((weighted + len(self.mean) + 1, len(coded)))
        centred = np.subtract(self.points(coded), self.mean[:, None], out=amounts[weighted:-1])
        np.einsum("ij,ij->j", centred, centred, out=amounts[-1])
        return amounts if coded.weight is None else amounts * coded.weight

    def squared_error(self, coded: CodedRows) -> float:
        return self.amounts(coded)[-1].sum()

    def values(self, keys: Callable[[CodedRows], Array], coded: CodedRows) -> ValueSums:
        return ValueSums(keys(coded), None, self.amounts(coded))


class LeaveOneOut:
    """Squared error adds up over the target's coordinates, so they can be taken a few at a time."""

    def __init__(self, dataset: Dataset, encodings: list[TargetEncoding]) -> None:
        self.coded_rows, self.weighted = dataset.coded_rows, dataset.weighted
        self.encodings = encodings
        self.total_error = sum(self.coded_rows.fold(one.squared_error, added) for one in encodings)

    def score(self, predictor: Predictor) -> float:
        return ColumnScores(self, predictor).score()


class ColumnScores:
    """Summing by value sorts the column, so one column's questions share the sums. Only those of
    the first encoding are kept, which bounds the memory; most targets have no other."""

    def __init__(self, leave_one_out: LeaveOneOut, predictor: Predictor) -> None:
        self.whole, self.predictor = leave_one_out, predictor

    def score(self, by_neighbours: bool = True) -> float:
        if not self.whole.total_error:
            return math.nan
        predictor = replace(self.predictor, ordered=self.predictor.ordered and by_neighbours)
        score = self._share(predictor, 1)
        promising = predictor.ordered and score > PROMISING
        return max(score, self._share(predictor, WIDE_REACH)) if promising else score

    def value_counts(self) -> ValueCounts:
        return ValueCounts.of_ranges(self._first.view(partial(_without_missing, self.predictor)))

    @cached_property
    def _first(self) -> Partitions[ValueSums]:
        return self._by_value(self.whole.encodings[0])

    def _by_value(self, encoding: TargetEncoding) -> Partitions[ValueSums]:
        return by_value(self.whole.coded_rows, partial(encoding.values, self.predictor.keys))

    def _share(self, predictor: Predictor, reach: int) -> float:
        sums = chain([self._first], map(self._by_value, self.whole.encodings[1:]))
        explained = sum(map(partial(self._explained, predictor, reach), sums))
        return float(explained / self.whole.total_error)

    def _explained(self, predictor: Predictor, reach: int, ranges: Partitions[ValueSums]) -> float:
        ends = ranges.fold(partial(_ends, predictor), joined)
        borders = ranges.from_values([_borders(ends, at) for at in range(len(ends))])
        return ranges.fold(
            partial(_explained, predictor, self.whole.weighted, reach), added, borders
        )


def _filled(predictor: Predictor, values: ValueSums) -> int:
    return len(values.keys) - int(len(values.keys) and values.keys[-1] == predictor.missing_key)


def _without_missing(predictor: Predictor, values: ValueSums) -> ValueSums:
    return values.take(slice(_filled(predictor, values)))


def _table(values: ValueSums) -> Array:
    """By value: rows, then weight if there is one, then the coordinates."""
    assert values.amounts is not None
    return np.concatenate((values.counts[None], values.amounts[:-1]))


def _ends(predictor: Predictor, values: ValueSums) -> list[tuple[Array, Array]]:
    filled = _without_missing(predictor, values)
    first, last = filled.take(slice(WIDE_REACH)), filled.take(slice(-WIDE_REACH, None))
    return [(_table(first), _table(last))]


def _borders(ends: list[tuple[Array, Array]], at: int) -> tuple[Array, Array]:
    """The values just before and just after one range, padded with empty ones."""
    nothing = np.zeros((len(ends[0][0]), WIDE_REACH))
    before = np.hstack([nothing, *(last for _, last in ends[:at])])[:, -WIDE_REACH:]
    return before, np.hstack([*(first for first, _ in ends[at + 1 :]), nothing])[:, :WIDE_REACH]


def _explained(
    predictor: Predictor,
    weighted: bool,
    reach: int,
    values: ValueSums,
    borders: tuple[Array, Array],
) -> float:
    """The squared error about the overall mean, less that of the left-out predictions."""
    assert values.amounts is not None
    filled, explained = _filled(predictor, values) * predictor.ordered, 0.0
    # A chunk at a time, which keeps the working arrays in the cache.
    for start in range(0, len(values.keys), _CHUNK):
        stop = min(start + _CHUNK, len(values.keys))
        own = pool = _table(values.take(slice(start, stop)))
        if (count := min(stop, filled) - start) > 0:
            wider = _table(values.take(slice(max(start - reach, 0), min(stop + reach, filled))))
            before = borders[0][:, WIDE_REACH - max(reach - start, 0) :]
            padded = np.hstack((before, wider, borders[1]))
            near = sum(padded[:, at : at + count] for at in range(2 * reach + 1) if at != reach)
            pool = own.copy()
            pool[:, :count] += near * (own[0, :count] <= reach)
        rows, first, squares = pool[0], 1 + weighted, values.amounts[-1, start:stop]
        mean = pool[first:] / pool[first - 1]
        error = squares + ((mean * own[first - 1] - 2 * own[first:]) * mean).sum(axis=0)
        # Leaving one of n rows out moves their mean away from it by a factor of n / (n - 1).
        error *= np.square(rows / np.maximum(rows - 1, 1))
        explained += ((squares - error) * (rows > 1)).sum()
    return explained
