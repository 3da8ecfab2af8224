"""Collect the promising cuts of numbers and dates, and pick each column's best by the tie rules."""

from collections.abc import Callable, Iterator
from dataclasses import fields

import numpy as np

from splitcli.search.scorer import Scorer
from splitcli.stats.fixed_point import Stats
from splitcli.stats.ties import CONTENDING, LEAST_KEPT, TIE
from splitcli.util.arrays import Array, concat_fields, take_fields
from splitcli.util.segments import Segments
from splitcli.util.structs import struct

NO_CUT = -1.0
# Where a node's missing rows go.
NONE_MISSING, MISSING_LEFT, MISSING_RIGHT = 0, 1, 2


@struct
class CandidateCuts:
    """Cuts "key <= `keys`" in arrays that broadcast together. Flattened, they form `segments`,
    each of one feature in one node."""

    segments: Segments
    features: Array
    nodes: Array
    keys: Array
    present: Stats  # of the filled rows up to the cut
    missing: Stats | None  # of the node's missing rows
    is_boundary: Array  # false where no value ends here
    scorer: Scorer

    def left_sides(self) -> Iterator[tuple[int, Stats]]:
        """For each place that the missing rows could go, the statistics of the left side."""
        yield MISSING_RIGHT, self.present
        if self.missing is not None:
            yield MISSING_LEFT, self.present + self.missing


@struct
class FoundCuts:
    pair: Array  # feature × nodes + node
    share: Array
    key: Array
    side: Array  # of the missing rows
    missing_on_smaller: Array
    left_fraction: Array  # of the node's weight


def missing_on_smaller(filled_left: Array, filled_right: Array, side: int) -> Array:
    """Such a cut loses a tie with its twin. Of two sides of equal weight, left counts as larger."""
    return (filled_left >= filled_right) != (side == MISSING_LEFT)


class BestCuts:
    """Arrays are (features, nodes). Threads may add at once, for different features or nodes."""

    def __init__(
        self, features: int, nodes: int, need_all_features: bool = True, must_gain: bool = True
    ) -> None:
        self._least = LEAST_KEPT if must_gain else NO_CUT / 2
        self.share = np.full((features, nodes), NO_CUT)
        # Each node's best score so far, if only the winner matters. A lost update only costs time.
        self._leading = None if need_all_features else np.zeros(nodes)
        self._near_best: list[FoundCuts] = []

    def raise_leading(self, nodes: Array, scores: Array) -> None:
        if self._leading is not None:
            np.maximum.at(self._leading, nodes, scores)

    def best_so_far(self) -> Array:
        """The share that a cut must reach to matter, given what has been found so far."""
        if self._leading is None:
            return self.share
        return np.broadcast_to(self._leading, self.share.shape)

    def _contenders(self, cuts: CandidateCuts, left: Stats, share: Array) -> Array:
        """Flat places that include every allowed cut that could be chosen, and few others."""
        if self._leading is not None:
            hopeful = share.ravel() >= cuts.segments.repeat(self._leading[cuts.nodes] - CONTENDING)
            if 32 * np.count_nonzero(hopeful) < share.size:
                if not len(flat := np.flatnonzero(hopeful)):
                    return flat
                at = _picker(flat, share.shape)
                return flat[at(cuts.is_boundary) & at(cuts.scorer.allows(left))]
        share = np.where(cuts.is_boundary & cuts.scorer.allows(left), share, NO_CUT).ravel()
        best = cuts.segments.max(share)
        np.maximum.at(self.share, (cuts.features, cuts.nodes), best)
        self.raise_leading(cuts.nodes, best)
        needed = np.maximum(self.best_so_far()[cuts.features, cuts.nodes] - CONTENDING, self._least)
        return np.flatnonzero(share >= cuts.segments.repeat(needed))

    def add(self, cuts: CandidateCuts, side: int, left: Stats, share: Array) -> None:
        if not len(flat := self._contenders(cuts, left, share)):
            return
        at, segment = _picker(flat, share.shape), cuts.segments.ends.searchsorted(flat, "right")
        features, nodes, shares = cuts.features[segment], cuts.nodes[segment], at(share)
        np.maximum.at(self.share, (features, nodes), shares)
        self.raise_leading(nodes, shares)
        total, on_left = at(cuts.scorer.total.weight), at(left.weight)
        sides, on_smaller = np.full(len(flat), NONE_MISSING), np.zeros(len(flat), bool)
        if cuts.missing is not None:
            missing, present = at(cuts.missing.weight), at(cuts.present.weight)
            sides[missing > 0] = side
            on_smaller = missing_on_smaller(present, total - missing - present, side)
        pair = features * self.share.shape[1] + nodes
        found = FoundCuts(pair, shares, at(cuts.keys), sides, on_smaller, on_left / total)
        self._near_best.append(found)

    def pick(self) -> FoundCuts:
        """The one cut of each (feature, node) that gains. A tie goes to the lower cut, then to
        the one with the missing rows on its larger side."""
        if not self._near_best:
            return FoundCuts(*np.zeros((len(fields(FoundCuts)), 0), np.intp))
        cuts = concat_fields(self._near_best)
        tied = np.flatnonzero(cuts.share >= self.share.ravel()[cuts.pair] - TIE)
        tied = tied[np.lexsort((cuts.missing_on_smaller[tied], cuts.key[tied], cuts.pair[tied]))]
        return take_fields(cuts, tied[Segments.of(cuts.pair[tied]).starts])


def _picker(flat: Array, shape: tuple[int, ...]) -> Callable[[Array], Array]:
    """Picks the elements at flat places of `shape` from any array that broadcasts to it."""
    places = np.unravel_index(flat, shape)
    return lambda array: np.broadcast_to(array, shape)[places]
