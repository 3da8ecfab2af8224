"""Collect the promising cuts of numbers and dates, and pick each column's best by the tie rules."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from splitcli.search.scorer import Scorer
from splitcli.stats.fixed_point import Stats
from splitcli.stats.ties import TIE
from splitcli.util.arrays import Array
from splitcli.util.segments import Segments

NO_CUT = -1.0
# Where a node's missing rows go.
NONE_MISSING, MISSING_LEFT, MISSING_RIGHT = 0, 1, 2


@dataclass(frozen=True)
class CandidateCuts:
    """Cuts "key <= `keys`" in arrays that broadcast together. Flattened, they form `runs`,
    each of one feature in one node."""

    segments: Segments
    features: Array
    nodes: Array
    keys: Array
    present: Stats  # of the filled rows up to the cut
    missing: Stats | None  # of the node's missing rows
    is_boundary: Array  # false where no value ends here
    scorer: Scorer

    def node_rows(self) -> Iterator[tuple[int, Stats]]:
        yield MISSING_RIGHT, self.present
        if self.missing is not None:
            yield MISSING_LEFT, self.present + self.missing


class BestCuts:
    """Arrays are (features, nodes). Threads may add at once, for different features or nodes."""

    def __init__(self, features: int, nodes: int, need_all_features: bool = True) -> None:
        self.share = np.full((features, nodes), NO_CUT)
        # Each node's best score so far, if only the winner matters. A lost update only costs time.
        self._leading = None if need_all_features else np.zeros(nodes)
        self._near_best: list[tuple[Array, ...]] = []

    def raise_leading(self, nodes: Array, scores: Array) -> None:
        if self._leading is not None:
            np.maximum.at(self._leading, nodes, scores)

    def best_so_far(self) -> Array:
        """The share that a cut must reach to matter, given what has been found so far."""
        if self._leading is None:
            return self.share
        return np.broadcast_to(self._leading, self.share.shape)

    def _contenders(self, candidates: CandidateCuts, left: Stats, share: Array) -> Array:
        """Flat places that include every allowed cut that could be chosen, and few others."""
        if self._leading is not None:
            hopeful = share.ravel() >= candidates.segments.repeat(
                self._leading[candidates.nodes] - 3 * TIE
            )
            if 32 * np.count_nonzero(hopeful) < share.size:
                flat = np.flatnonzero(hopeful)
                at = _picker(flat, share.shape)
                return flat[at(candidates.is_boundary) & at(candidates.scorer.allows(left))]
        share = np.where(
            candidates.is_boundary & candidates.scorer.allows(left), share, NO_CUT
        ).ravel()
        best = candidates.segments.max(share)
        np.maximum.at(self.share, (candidates.features, candidates.nodes), best)
        self.raise_leading(candidates.nodes, best)
        needed = np.maximum(
            self.best_so_far()[candidates.features, candidates.nodes] - 3 * TIE, TIE
        )
        return np.flatnonzero(share >= candidates.segments.repeat(needed))

    def add(self, candidates: CandidateCuts, side: int, left: Stats, share: Array) -> None:
        if not len(flat := self._contenders(candidates, left, share)):
            return
        at, run = (
            _picker(flat, share.shape),
            np.searchsorted(candidates.segments.ends, flat, "right"),
        )
        features, nodes, shares = candidates.features[run], candidates.nodes[run], at(share)
        np.maximum.at(self.share, (features, nodes), shares)
        self.raise_leading(nodes, shares)
        total, on_left = at(candidates.scorer.total.weight), at(left.weight)
        sides, missing_on_smaller = np.full(len(flat), NONE_MISSING), np.zeros(len(flat), bool)
        if candidates.missing is not None:
            missing, present = at(candidates.missing.weight), at(candidates.present.weight)
            sides[missing > 0] = side
            missing_on_smaller = (present >= total - missing - present) != (side == MISSING_LEFT)
        cell = features * self.share.shape[1] + nodes
        found = (cell, shares, at(candidates.keys), missing_on_smaller, sides, on_left / total)
        self._near_best.append(found)

    def pick(self) -> tuple[Array, Array, Array, Array]:
        """For each flat (feature, node) with a gain: its cut, missing side and left fraction."""
        if not self._near_best:
            nothing = np.zeros(0, np.intp)
            return nothing, nothing, nothing, nothing
        cell, share, key, missing_on_smaller, side, fraction = map(
            np.concatenate, zip(*self._near_best, strict=True)
        )
        tied = np.flatnonzero(share >= self.share.ravel()[cell] - TIE)
        tied = tied[np.lexsort((missing_on_smaller[tied], key[tied], cell[tied]))]
        chosen = tied[Segments.of(cell[tied]).starts]
        return cell[chosen], key[chosen], side[chosen], fraction[chosen]


def _picker(flat: Array, shape: tuple[int, ...]) -> Callable[[Array], Array]:
    """Picks the elements at flat places of `shape` from any array that broadcasts to it."""
    places = np.unravel_index(flat, shape)
    return lambda array: np.broadcast_to(array, shape)[places]
