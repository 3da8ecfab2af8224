"""The best runs of ordered cells, by dynamic programming."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from splitcli.binning.objective import Objective
from splitcli.search.categorical.level_sums import LevelSums, SparseSums, dense
from splitcli.stats.fixed_point import Stats
from splitcli.stats.ties import TIE
from splitcli.util.arrays import Array, batches
from splitcli.util.segments import Segments
from splitcli.util.structs import struct

EXACT_CELLS = 1000
WORK_CELLS = 1 << 15


@struct
class Intervals:
    score: float
    boundaries: list[int]  # with both ends
    direction: int = 0  # 1 or -1 if the rates are held to rise or fall


def running_sums(cells: Stats) -> Stats:
    return cells.apply(lambda sums: np.insert(sums, 0, 0, axis=-1).cumsum(axis=-1))


class _Running:
    """The sums of the cells before each boundary."""

    def __init__(self, cells: LevelSums) -> None:
        self.sums = cells if isinstance(cells, SparseSums) else running_sums(cells)
        self.rows = np.r_[0, cells.rows.cumsum()]

    def take(self, places: Array) -> Stats:
        """`places` rise from the first boundary to the last."""
        if isinstance(self.sums, Stats):
            return self.sums.take(places)
        runs = Segments(np.diff(places))
        return running_sums(dense(self.sums.grouped(runs.owner, len(runs))))

    def blocks(self, objective: Objective) -> Iterator[tuple[Objective, Stats]]:
        for part, some in objective.blocks(self.sums):
            yield part, some if isinstance(self.sums, Stats) else running_sums(some)


def best_intervals(
    objective: Objective,
    cells: LevelSums,
    monotone: bool = False,
    tried: int = EXACT_CELLS,
    known: Sequence[int] = (),
) -> Intervals:
    """Exact on up to `tried` cells. Of more, so many boundaries are tried with those `known`, and
    each cut is then settled among them all. Where no bins are allowed, all the cells are one."""
    running, last = _Running(cells), len(cells.rows)
    least = objective.scorer.min_leaf
    inner = np.flatnonzero((running.rows >= least) & (running.rows <= running.rows[-1] - least))
    if len(inner) <= tried:
        return _best_among(objective, running, np.union1d(inner, [0, last]), monotone)
    places = np.union1d(inner[np.linspace(0, len(inner) - 1, tried).astype(int)], [0, *known, last])
    best = _best_among(objective, running, places, monotone)
    while True:
        places = np.union1d(best.boundaries, _moves(objective, running, best))
        before, best = best, _best_among(objective, running, places, monotone)
        if best.score <= before.score + TIE:
            return best


def _best_among(
    objective: Objective, running: _Running, places: Array, monotone: bool
) -> Intervals:
    least = objective.scorer.min_leaf
    some = running.take(places)
    scores = _of_every_bin(objective.scores, some, least)
    if monotone:
        rates = _of_every_bin(objective.rates, some, least)
        series = [_monotone(scores, rates, direction) for direction in (1, -1)]
    else:
        series = [_free(scores)]
    found = [Intervals(scores[0, -1], [0, len(places) - 1])]
    found += [one for each in series for one in islice(each, objective.most_bins - 1)]
    most = max(one.score for one in found)
    tied = (one for one in found if one.score >= most - TIE)
    best = min(tied, key=lambda one: len(one.boundaries))
    return Intervals(best.score, places[best.boundaries].tolist(), best.direction)


def _of_every_bin(measure: Callable[[Stats], Array], running: Stats, least: int) -> Array:
    """By first and last boundary. Bins of under `least` rows may be left at -inf."""
    count = len(running.rows)
    table = np.full((count, count), -np.inf)
    nearest = running.rows.searchsorted(running.rows + least)
    for starts in batches((count - nearest + 1) * len(running.parts), WORK_CELLS):
        if (first := nearest[starts.start]) < count:
            table[starts, first:] = measure(running[None, first:] - running[starts, None])
    return table


def _free(scores: Array) -> Iterator[Intervals]:
    """The best two bins, the best three, and so on while there are any."""
    ending = np.ascontiguousarray(scores.T)
    best, starts, ends = scores[0], [], np.arange(len(scores))
    while True:
        totals = ending + best
        starts.append(totals.argmax(axis=1))
        best = totals[ends, starts[-1]]
        if best[-1] == -np.inf:
            return
        path = [len(scores) - 1]
        for start in reversed(starts):
            path.append(int(start[path[-1]]))
        yield Intervals(best[-1], [0, *path[::-1]])


def _monotone(scores: Array, rates: Array, direction: int) -> Iterator[Intervals]:
    """As `_free`, but the state is the whole last bin. With the bins that end at a boundary sorted
    by rate, those that a next bin may follow come first, and a running maximum has their best."""
    count = len(scores)
    # The empty bin at each boundary sorts first, so that every bin has something to follow.
    rates = np.where(scores > -np.inf, direction * rates, -np.inf)
    order = rates.T.argsort(axis=1)
    ends = np.arange(count)[:, None]
    sorted_bins = order * count + ends
    pairs = zip(rates.take(sorted_bins), rates, strict=True)
    reach = np.array([ending.searchsorted(starting, "right") - 1 for ending, starting in pairs])
    reach += ends * count
    best, leaders = np.where(ends == 0, scores, -np.inf), []
    positions = np.arange(count, dtype=np.min_scalar_type(count))
    while True:
        ending = best.take(sorted_bins)
        highest = np.maximum.accumulate(ending, axis=1)
        leaders.append(np.maximum.accumulate((ending == highest) * positions, axis=1))
        best = scores + highest.take(reach)
        path = [count - 1, int(best[:, -1].argmax())]
        if (score := best[path[1], -1]) == -np.inf:
            return
        for leader in reversed(leaders):
            path.append(int(order[path[-1], leader.take(reach[path[-1], path[-2]])]))
        yield Intervals(score, path[::-1], direction)


def _sides(running: Stats, start: int, stop: int) -> tuple[Stats, Stats]:
    """Of each cut from one boundary up to another."""
    between = running[start:stop]
    return between - running[start, None], running[stop, None] - between


def _totals(objective: Objective, running: _Running, at: list[int]) -> list[Array]:
    """For each cut, what its two bins would score at each place, with no limit on size."""
    spans = list(zip(at, at[2:], strict=False))
    totals = [np.zeros(stop - start) for start, stop in spans]
    for loose, sums in running.blocks(objective.of_any_size()):
        for total, span in zip(totals, spans, strict=True):
            left, right = _sides(sums, *span)
            total += loose.scores(left) + loose.scores(right)
    return totals


def _moves(objective: Objective, running: _Running, found: Intervals) -> Array:
    """The best boundary for each cut between its neighbours. As a smallest bin can pin a cut, also
    the best with no limit on size, and those that leave a smallest bin on either side of these."""
    at, direction, least = found.boundaries, found.direction, objective.scorer.min_leaf
    rates = direction * objective.rates(running.take(np.array(at)).apply(np.diff))
    rates, moves = np.r_[-np.inf, rates, np.inf], []

    for cut, totals in enumerate(_totals(objective, running, at), 1):
        start, stop = at[cut - 1], at[cut + 1]
        rows = running.rows[start:stop]
        allowed = np.minimum(rows - rows[0], running.rows[stop] - rows) >= least
        if direction:
            assert isinstance(running.sums, Stats)  # Only unordered cells are sparse.
            low, high = (
                direction * objective.rates(one) for one in _sides(running.sums, start, stop)
            )
            allowed &= (rates[cut - 1] <= low) & (low <= high) & (high <= rates[cut + 2])
        moves += [start + totals.argmax(), start + np.where(allowed, totals, -np.inf).argmax()]
    rows = running.rows[moves]
    above = running.rows.searchsorted(rows + least)
    below = running.rows.searchsorted(rows - least, "right") - 1
    return np.r_[np.array(moves, int), above, below].clip(0, at[-1])
