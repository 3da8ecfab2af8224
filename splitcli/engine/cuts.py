"""Collect the promising cuts of numbers and dates, and pick each column's best by the tie rules."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from splitcli.columns import Array
from splitcli.engine.arrays import Runs, sort_runs, taken
from splitcli.engine.criteria import TIE
from splitcli.engine.sums import Scorer, Sums

NO_CUT = -1.0
# Where a node's missing rows go.
NONE_MISSING, MISSING_LEFT, MISSING_RIGHT = 0, 1, 2


@dataclass(frozen=True)
class Offer:
    """Cuts "key <= `keys`" in arrays that broadcast together. Flattened, they form `runs`,
    each of one feature in one node."""

    runs: Runs
    features: Array
    nodes: Array
    keys: Array
    present: Sums  # of the filled rows up to the cut
    missing: Sums | None  # of the node's missing rows
    real: Array  # false where no value ends here
    scorer: Scorer

    def placements(self) -> Iterator[tuple[int, Sums]]:
        yield MISSING_RIGHT, self.present
        if self.missing is not None:
            yield MISSING_LEFT, self.present + self.missing


class Cuts:
    """Arrays are (features, nodes). Threads may add at once, for different features or nodes."""

    def __init__(self, features: int, nodes: int, every_feature: bool = True) -> None:
        self.share = np.full((features, nodes), NO_CUT)
        # Each node's best score so far, if only the winner matters. A lost update only costs time.
        self._leading = None if every_feature else np.zeros(nodes)
        self._near_best: list[tuple[Array, ...]] = []

    def raise_floors(self, nodes: Array, scores: Array) -> None:
        if self._leading is not None:
            np.maximum.at(self._leading, nodes, scores)

    def floors(self) -> Array:
        """The share that a cut must reach to matter, given what has been found so far."""
        if self._leading is None:
            return self.share
        return np.broadcast_to(self._leading, self.share.shape)

    def _contenders(self, offer: Offer, left: Sums, share: Array) -> Array:
        """Flat places that include every allowed cut that could be chosen, and few others."""
        if self._leading is not None:
            hopeful = share.ravel() >= offer.runs.spread(self._leading[offer.nodes] - 3 * TIE)
            if 32 * np.count_nonzero(hopeful) < share.size:
                flat = np.flatnonzero(hopeful)
                at = _picker(flat, share.shape)
                return flat[at(offer.real) & at(offer.scorer.allows(left))]
        share = np.where(offer.real & offer.scorer.allows(left), share, NO_CUT).ravel()
        best = offer.runs.max(share)
        np.maximum.at(self.share, (offer.features, offer.nodes), best)
        self.raise_floors(offer.nodes, best)
        needed = np.maximum(self.floors()[offer.features, offer.nodes] - 3 * TIE, TIE)
        return np.flatnonzero(share >= offer.runs.spread(needed))

    def add(self, offer: Offer, side: int, left: Sums, share: Array) -> None:
        if not len(flat := self._contenders(offer, left, share)):
            return
        at, run = _picker(flat, share.shape), np.searchsorted(offer.runs.ends, flat, "right")
        features, nodes, shares = offer.features[run], offer.nodes[run], at(share)
        np.maximum.at(self.share, (features, nodes), shares)
        self.raise_floors(nodes, shares)
        total, on_left = at(offer.scorer.total.weight), at(left.weight)
        sides, second_choice = np.full(len(flat), NONE_MISSING), np.zeros(len(flat), bool)
        if offer.missing is not None:
            missing, present = at(offer.missing.weight), at(offer.present.weight)
            sides[missing > 0] = side
            second_choice = (present >= total - missing - present) != (side == MISSING_LEFT)
        cell = features * self.share.shape[1] + nodes
        found = (cell, shares, at(offer.keys), second_choice, sides, on_left / total)
        self._near_best.append(found)

    def pick(self) -> tuple[Array, Array, Array, Array]:
        """For each flat (feature, node) with a gain: its cut, missing side and left fraction."""
        if not self._near_best:
            nothing = np.zeros(0, np.intp)
            return nothing, nothing, nothing, nothing
        cell, share, key, second_choice, side, fraction = map(
            np.concatenate, zip(*self._near_best, strict=True)
        )
        tied = np.flatnonzero(share >= self.share.ravel()[cell] - TIE)
        tied = tied[np.lexsort((second_choice[tied], key[tied], cell[tied]))]
        chosen = tied[Runs.of(cell[tied]).starts]
        return cell[chosen], key[chosen], side[chosen], fraction[chosen]


@dataclass(frozen=True)
class Stretches:
    """Rows in runs to be sorted and scanned: whole nodes, or the few bins that need it."""

    runs: Runs
    nodes: Array
    each: Sums
    scorer: Scorer  # row by row
    restart: Sums  # added at the start of each run, to make a running sum begin anew
    rows_so_far: Array

    @classmethod
    def of(
        cls, runs: Runs, nodes: Array, each: Sums, scorer: Scorer, before: Sums | None = None
    ) -> Stretches:
        """`scorer` and `before`, the sums of the node's rows with lower keys, are run by run."""
        own = each.apply(runs.sum)
        before = before or own.apply(np.zeros_like)
        restart = before - (before + own).apply(_shifted)
        rows_so_far = runs.position + runs.spread(before.rows + 1)
        return cls(runs, nodes, each, scorer.apply(runs.spread), restart, rows_so_far)

    def scan(
        self, cuts: Cuts, features: Array, keys: Array, missing: Sums | Array | None = None
    ) -> None:
        """Offer every cut of `keys`, (features, rows). `missing` is the sums of each run's missing
        rows, or, if those are among the rows, each feature's missing key."""
        order, keys = sort_runs(self.runs, keys)
        weights = self.each.weights
        present = Sums(
            self.rows_so_far,
            None if weights is None else self._running(weights, self.restart.weight, order),
            self._running(self.each.parts, self.restart.parts[:, None], order),
        )
        scorer = self.scorer.apply(lambda array: array[..., None, :])
        if isinstance(missing, np.ndarray):
            missing = self._missing(keys == missing[:, None], present)
        real = np.zeros(keys.shape, bool)
        np.not_equal(keys[:, :-1], keys[:, 1:], out=real[:, :-1])
        offer = Offer(
            Runs(np.tile(self.runs.lengths, len(features))),
            features.repeat(len(self.runs)),
            np.tile(self.nodes, len(features)),
            keys,
            present,
            missing and missing.apply(self.runs.spread),
            real,
            scorer,
        )
        # Past the last filled row, adding the missing rows counts them twice: no real cut.
        with np.errstate(invalid="ignore", divide="ignore"):
            for side, left in offer.placements():
                cuts.add(offer, side, left, scorer.share(left))

    def _running(self, values: Array, restart: Array, order: Array) -> Array:
        ordered = taken(values, order)
        ordered[..., self.runs.starts] += restart
        return ordered.cumsum(axis=-1, out=ordered)

    def _missing(self, is_missing: Array, running: Sums) -> Sums:
        rows = np.add.reduceat(is_missing, self.runs.starts, axis=-1, dtype=np.int64)
        feature, last = np.arange(len(rows))[:, None], self.runs.ends - 1
        any_filled = rows < self.runs.lengths

        def tail(sums: Array) -> Array:
            return sums[..., feature, last] - sums[..., feature, last - rows] * any_filled

        weights = None if running.weights is None else tail(running.weights)
        return Sums(rows, weights, tail(running.parts))


def _picker(flat: Array, shape: tuple[int, ...]) -> Callable[[Array], Array]:
    """Picks the elements at flat places of `shape` from any array that broadcasts to it."""
    places = np.unravel_index(flat, shape)
    return lambda array: np.broadcast_to(array, shape)[places]


def _shifted(array: Array) -> Array:
    return np.concatenate((np.zeros_like(array[..., :1]), array[..., :-1]), axis=-1)
