"""Screen every pair, test the promising ones with care, and lay out those that hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import Any

import numpy as np

from splitcli.chance.judge import SIGNIFICANCE, Judge, is_judged
from splitcli.options import SplitOptions
from splitcli.pairs.additive import Cells, residue
from splitcli.pairs.alike import Alike, find_alike
from splitcli.pairs.axes import Axis, choose_axes
from splitcli.pairs.codes import RESOLUTIONS, ROWS, PairTable
from splitcli.pairs.grid import Pair, measure
from splitcli.pairs.screen import screen
from splitcli.partitions.threads import stage
from splitcli.results.split import Problem, Split
from splitcli.search.nodes import Frontier
from splitcli.stats.ties import TIE
from splitcli.util.arrays import Array

# The limit on the screen: so many pairs, and so many pairs × rows, but always some.
MOST_PAIRS, MOST_WORK, FEWEST_PAIRS = 50_000, 2_000_000_000, 500
MOST_TESTED, MOST_FOUND, MOST_UNJUDGED = 60, 10, 3
SAME_COLUMN = 0.95  # from this agreement, a pair with either column tells the same story
# A grid looks additive unless its synergy is this much of its gain, or of the impurity it leaves.
LEAST_OF_GAIN, LEAST_OF_REST = 0.02, 0.01
# A column that depends on one of a pair may be what the pair stands in for. The pair must keep
# some of its residue beside the closest few; on a long table they would make too many cells.
LEAST_DEPENDENCE, MOST_RIVALS, LONG_TABLE = 0.05, 3, 200_000
SURE = 1e-3  # a chance that leaves no doubt
SIZE_IN_SUPPORT = 0.25  # what a test that only backs up another must find
SMALLEST_CELL, SMALLEST_CELL_SHARE = 5, 0.002


@dataclass(frozen=True)
class Pairs:
    found: tuple[Pair, ...]  # best first
    alike: tuple[Alike, ...]
    possible: int  # the pairs of columns that are not identifiers or constant
    tried: int  # those of the best columns, if not all
    untested: int = 0  # those that looked promising, but came after enough others

    def top(self, count: int | None) -> "Pairs":
        return replace(self, found=self.found[:count])

    def to_dict(self, problem: Problem) -> dict[str, Any]:
        return {
            "pairs": [pair.to_dict(problem) for pair in self.found],
            "pairs_possible": self.possible,
            "pairs_tried": self.tried,
            "pairs_untested": self.untested,
            "alike": [{"features": list(a.features), "agreement": a.agreement} for a in self.alike],
        }


def find_pairs(
    judge: Judge, root: Frontier, ranked: Sequence[Split], options: SplitOptions
) -> Pairs:
    stage("Coding pairs")
    dataset, rows = judge.dataset, int(root.totals.rows[0])
    usable = [s for s in ranked if s.feature in dataset.positions and not s.identifier]
    features = [dataset.features[dataset.positions[split.feature]] for split in usable]
    features = [feature for feature in features if not feature.constant]
    possible = len(features) * (len(features) - 1) // 2
    tried = min(possible, MOST_PAIRS, max(MOST_WORK // rows, FEWEST_PAIRS))
    alike = find_alike(dataset, root, ranked)
    if not possible or not dataset.summaries(root.totals)[0].impurity:
        return Pairs((), alike, possible, tried)
    table = PairTable.of(judge, root, features[: tried + 1])
    pairs = np.array(list(islice(combinations(range(len(features)), 2), tried)))
    strong = {split.feature for split in usable if split.significant}
    search = _Search(table, pairs, np.array([feature.name in strong for feature in features]))
    waiting = search.candidates(options)
    judged, found = is_judged(root, options), list[Pair]()
    for tested in range(min(len(waiting), MOST_TESTED)):
        if len(found) == (MOST_FOUND if judged else MOST_UNJUDGED):
            break
        stage(f"Testing pair {tested + 1}")
        if pair := _confirmed(search, waiting.pop(0), options):
            found = list(_distinct([*found, pair], alike))
    return Pairs(tuple(found), alike, possible, tried, len(waiting))


def _confirmed(search: "_Search", number: int, options: SplitOptions) -> Pair | None:
    table, judged = search.table, is_judged(search.table.root, options)
    if (chance := search.chance(number) if judged else 0) >= SIGNIFICANCE:
        return None
    if not (
        axes := choose_axes(table, search.pairs[number].tolist(), _fewest(table.root, options))
    ):
        return None
    pair = measure(table, axes)
    left = pair.gain / pair.share - pair.gain if pair.share else np.inf
    if pair.synergy <= min(LEAST_OF_GAIN * pair.gain, LEAST_OF_REST * left) + TIE * pair.gain:
        return None
    return replace(pair, chance=chance, significant=True) if judged else pair


def _place(pair: Pair) -> tuple[bool, float, tuple[str, str]]:
    """Luck swells the synergy of a pair that only just beats chance, so the sure ones go first."""
    return (pair.chance or 0) >= SURE, -float(f"{pair.synergy:.9g}"), pair.features


def _distinct(pairs: list[Pair], alike: Sequence[Alike]) -> Iterator[Pair]:
    """Best first, without those that only swap a better pair's columns for their likes."""
    same = {frozenset(one.features) for one in alike if one.agreement >= SAME_COLUMN}
    told: list[tuple[str, ...]] = []
    for pair in sorted(pairs, key=_place):
        matches = (zip(pair.features, names, strict=True) for names in told)
        if not any(all(a == b or {a, b} in same for a, b in match) for match in matches):
            told += [pair.features, pair.features[::-1]]
            yield pair


def joint_axis(
    judge: Judge, root: Frontier, features: Sequence[int], options: SplitOptions
) -> Axis | None:
    """The first feature's axis in their grid, if the two matter together."""
    table = PairTable.of(judge, root, [judge.dataset.features[index] for index in features])
    search = _Search(table, np.array([[0, 1]]), np.zeros(2, bool))
    if is_judged(root, options) and search.chance(0) >= SIGNIFICANCE:
        return None
    axes = choose_axes(table, [0, 1], _fewest(root, options))
    return axes[0] if axes else None


def _fewest(root: Frontier, options: SplitOptions) -> int:
    """The rows in a cell of a grid."""
    usual = max(SMALLEST_CELL, int(root.totals.rows[0] * SMALLEST_CELL_SHARE))
    return options.min_leaf or (usual if is_judged(root, options) else 1)


class _Search:
    def __init__(self, table: PairTable, pairs: Array, is_strong: Array) -> None:
        self.table, self.pairs, self.is_strong = table, pairs, is_strong
        self.screened = screen(table, pairs)
        self.tries = len(pairs) * len(RESOLUTIONS) * len(table.views)
        self.promising = (self.screened.chance * len(pairs) < 1) & (self.screened.size > 0.5)

    def candidates(self, options: SplitOptions) -> list[int]:
        """The largest residue first."""
        kept = self.promising if is_judged(self.table.root, options) else self.screened.size > 1
        sizes = (self.screened.size * kept).max(axis=(0, 1)).round(6)
        return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()

    def chance(self, pair: int) -> float:
        """Over all the pairs; 1 if the residue is too small to matter, or another column's."""
        table, places = self.table, self.pairs[pair].tolist()
        cells = Cells.of(table, places)
        for resolution in np.flatnonzero(self.promising[..., pair].any(axis=0)).tolist():
            if (chance := self._alone(pair, cells, resolution)) >= SIGNIFICANCE:
                continue
            if rivals := list(self._rivals(places)):
                crowd = [*places, *rivals]
                beside = residue(table, crowd, Cells.of(table, crowd), resolution, table.views[0])
                if beside.chance > SURE or beside.size < SIZE_IN_SUPPORT:
                    continue
            return float(f"{chance:.3g}")
        return 1.0

    def _alone(self, pair: int, cells: Cells, resolution: int) -> float:
        table, places = self.table, self.pairs[pair].tolist()
        raw, *by_scores = (residue(table, places, cells, resolution, view) for view in table.views)
        chance = raw.chance * self.tries if raw.size >= 1 else 1.0
        if not by_scores or by_scores[0].size < 1 or raw.size <= 0:
            return chance
        # Outliers hide a pair that normal scores show. But effects that add up in the target need
        # not in its scores, so the target must agree, among the pairs that scores pick. It need
        # not if the residue outweighs the separate effects, which no change of scale brings about.
        picked = (self.screened.chance[1] * self.tries < SIGNIFICANCE) & self.promising[1]
        support = raw.chance * 2 * max(int(picked.any(axis=0).sum()), 1)
        if self.screened.portion[1, resolution, pair] > 0.5:
            support = 0
        elif raw.size < SIZE_IN_SUPPORT:
            support = 1
        return min(chance, max(by_scores[0].chance * self.tries, support))

    def _rivals(self, places: list[int]) -> Iterator[int]:
        closeness = np.zeros(len(self.is_strong))
        for side in (0, 1):
            own = np.isin(self.pairs[:, side], places)
            np.add.at(closeness, self.pairs[own, 1 - side], self.screened.dependence[own])
        closeness[places] = 0
        closest = np.argsort(-(closeness * self.is_strong).round(9), kind="stable").tolist()
        for place in closest[: 1 if self.table.total[ROWS] > LONG_TABLE else MOST_RIVALS]:
            if closeness[place] * self.is_strong[place] >= LEAST_DEPENDENCE:
                yield place
