"""The best runs of ordered cells, by dynamic programming."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from splitcli.binning.objective import Objective
from splitcli.stats.fixed_point import Stats
from splitcli.stats.ties import TIE
from splitcli.util.arrays import Array, batches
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


def best_intervals(
    objective: Objective,
    cells: Stats,
    monotone: bool = False,
    tried: int = EXACT_CELLS,
    known: Sequence[int] = (),
) -> Intervals:
    """Exact on up to `tried` cells. Of more, so many boundaries are tried with those `known`, and
    each cut is then settled among them all. Where no bins are allowed, all the cells are one."""
    running, last = running_sums(cells), len(cells.rows)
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


def _best_among(objective: Objective, running: Stats, places: Array, monotone: bool) -> Intervals:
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


def _moves(objective: Objective, running: Stats, found: Intervals) -> Array:
    """The best boundary for each cut between its neighbours. As a smallest bin can pin a cut, also
    the best with no limit on size, and those that leave a smallest bin on either side of these."""
    at, direction, least = found.boundaries, found.direction, objective.scorer.min_leaf
    rates = direction * objective.rates(running.take(np.array(at)).apply(np.diff))
    rates, loose, moves = np.r_[-np.inf, rates, np.inf], objective.of_any_size(), []
    for cut in range(1, len(at) - 1):
        start, stop = at[cut - 1], at[cut + 1]
        between = running[start:stop]
        left, right = between - running[start, None], running[stop, None] - between
        totals = loose.scores(left) + loose.scores(right)
        allowed = np.minimum(left.rows, right.rows) >= least
        if direction:
            low, high = (direction * objective.rates(side) for side in (left, right))
            allowed &= (rates[cut - 1] <= low) & (low <= high) & (high <= rates[cut + 2])
        moves += [start + totals.argmax(), start + np.where(allowed, totals, -np.inf).argmax()]
    rows = running.rows[moves]
    above = running.rows.searchsorted(rows + least)
    below = running.rows.searchsorted(rows - least, "right") - 1
    return np.r_[np.array(moves, int), above, below].clip(0, at[-1])
