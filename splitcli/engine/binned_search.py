"""Search large nodes from sums per bin or level, leaving the rows where they are."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from splitcli.columns import Array
from splitcli.engine.arrays import Runs, batches
from splitcli.engine.bins import Binned, Bins
from splitcli.engine.findings import Findings
from splitcli.engine.levels import split_levels
from splitcli.engine.placement import Nodes, Placement, renumbering
from splitcli.engine.settings import Settings
from splitcli.engine.sums import Scale
from splitcli.engine.tallies import Count, Tally, count_all, merge_refined, refine_all
from splitcli.engine.windows import Frame, Window
from splitcli.partitions.base import merge_each
from splitcli.partitions.threads import each, run_all

# Array elements in the sums that are held at once.
TALLY_CELLS = 1 << 21
THREADED_CELLS = 1 << 16
SPARSE_CELLS = 1 << 17


def bins_wanted(settings: Settings, rows: Array) -> Array:
    """Noise moves a running sum by about √rows, so bins must be finer than that to be closed."""
    return np.sqrt(rows) * (12 if settings.every_feature else 2)


@dataclass(frozen=True)
class Remembered:
    """The sums of some nodes, from which their children's can be had for half the counting."""

    nodes: Array
    scale: Scale
    counts: dict[int, Count]
    planes: dict[int, Array]  # by feature: (planes, groups, nodes, width)


@dataclass(frozen=True)
class _Families:
    """Of each remembered node's children, the largest is its parent less the others."""

    parents: Array  # by child, a place among the remembered nodes
    children: Array
    heirs: Array  # places in `children`, one for each family
    runs: Runs

    @classmethod
    def of(cls, nodes: Nodes, chosen: Array, earlier: Remembered) -> _Families | None:
        if nodes.parent is None or not np.isin(nodes.parent[chosen], earlier.nodes).all():
            return None
        children = np.flatnonzero(np.isin(nodes.parent, nodes.parent[chosen]))
        runs, rows = Runs.of(nodes.parent[children]), nodes.totals.rows[children]
        heirs = runs.first(rows == runs.spread(runs.max(rows)))
        if len(children) > 3 * len(chosen):
            return None
        return cls(earlier.nodes.searchsorted(nodes.parent[children]), children, heirs, runs)


class BinnedSearch:
    def __init__(
        self,
        findings: Findings,
        binned: Binned,
        nodes: Nodes,
        chosen: Array,
        earlier: Remembered | None,
    ) -> None:
        self.findings, self.binned, self.nodes, self.chosen = findings, binned, nodes, chosen
        self.dataset, self.totals = findings.dataset, nodes.totals.take(chosen)
        self.scale = self.counted_scale = Scale.of(self.totals, self.dataset.heaviest)
        self.counted, self.earlier, self.families = chosen, None, None
        if earlier and (families := _Families.of(nodes, chosen, earlier)):
            inherited = earlier.scale.take(families.parents[families.children.searchsorted(chosen)])
            if inherited.is_fine_enough(self.scale, self.totals):
                self.scale, self.earlier, self.families = inherited, earlier, families
                self.counted = np.delete(families.children, families.heirs)
                self.counted_scale = earlier.scale.take(np.delete(families.parents, families.heirs))

    def _rows_of(self, chosen: Array) -> partial[Placement]:
        return partial(Placement.within, renumbering=renumbering(chosen, len(self.nodes.totals)))

    def run(self) -> Remembered | None:
        dataset, scale = self.dataset, self.scale
        features = np.flatnonzero(self.findings.settings.searched).tolist()
        counts = {feature: self._count(feature) for feature in features}
        # What is not binned goes first: its scores close bins, and need no second round.
        features.sort(key=lambda feature: (counts[feature].binned, counts[feature].width))
        cells = np.array([counts[feature].width for feature in features]) * len(self.chosen)
        cells = np.minimum(cells, self.totals.rows.sum()) * scale.groups * scale.planes
        remember = cells.sum() <= 2 * TALLY_CELLS and not any(c.sparse for c in counts.values())
        planes, rows = dict[int, Array](), self._rows_of(self.counted)
        for some in batches(cells, TALLY_CELLS):
            asked = [counts[feature] for feature in features[some]]
            tallies = self.nodes.placements.fold(
                partial(count_all, asked, rows, len(self.counted), self.counted_scale),
                partial(merge_each, Tally.merge),
                dataset.blocks,
                *([self.binned.numbers] if asked[-1].binned else []),
            )
            threaded = cells[some].mean() > THREADED_CELLS
            tasks = zip(features[some], asked, tallies, strict=True)
            tallies, windows = zip(
                *run_all([partial(self._score, *t) for t in tasks], threaded), strict=True
            )
            if remember:
                planes.update(
                    zip(features[some], (t.by_node(len(self.chosen)) for t in tallies), strict=True)
                )
            self._refine(list(windows), threaded)
        return Remembered(self.chosen, scale, counts, planes) if remember else None

    def _count(self, feature: int) -> Count:
        dataset, slot = self.dataset, int(self.dataset.slots[feature])
        if dataset.wide[feature]:
            bins = self.binned.bins[slot]
            shift = bins.shift_for(bins_wanted(self.findings.settings, self.totals.rows).mean())
            shift = max(shift, self.earlier.counts[feature].shift if self.earlier else 0)
            return Count(slot, True, (bins.missing_bin >> shift) + 1, shift)
        width = int(dataset.missing_keys[feature]) + 1
        cells = width * len(self.chosen) * self.scale.groups
        sparse = cells > max(4 * self.totals.rows.sum() / len(dataset.blocks), SPARSE_CELLS)
        return Count(
            slot,
            False,
            width,
            sparse=bool(sparse and not self.earlier and not dataset.ordered[feature]),
        )

    def _completed(self, feature: int, count: Count, tally: Tally) -> Tally:
        """The sums of the chosen nodes, given those of the counted ones."""
        if self.earlier is None or (families := self.families) is None:
            return tally
        counted = tally.by_node(len(self.counted))
        heirs = self.earlier.planes[feature].take(families.parents[families.heirs], axis=2)
        if merged := count.shift - self.earlier.counts[feature].shift:
            heirs = np.add.reduceat(heirs, np.arange(0, heirs.shape[3], 1 << merged), axis=3)
        if len(self.counted) == len(families.heirs):
            heirs -= counted
        else:
            heirs -= np.add.reduceat(counted, Runs(families.runs.lengths - 1).starts, axis=2)
        place = renumbering(
            np.append(self.counted, families.children[families.heirs]), len(self.nodes.totals)
        )
        planes = np.concatenate((counted, heirs), axis=2).take(place[self.chosen], axis=2)
        return Tally(planes.reshape(*planes.shape[:2], -1))

    def _score(self, feature: int, count: Count, tally: Tally) -> tuple[Tally, Window | None]:
        findings, chosen, scale = self.findings, self.chosen, self.scale
        tally = self._completed(feature, count, tally)
        if tally.cells is None:
            whole = tally.by_node(len(chosen)).sum(axis=-1)
        else:
            whole = Runs.of(tally.cells // count.width).sum(tally.planes)
        scorer = findings.scorer(chosen, scale, scale.sums(whole))
        if self.dataset.ordered[feature]:
            frame = Frame(feature, chosen, scale, scorer, None, scale.slopes(self.totals))
            keys, gappy = np.arange(count.width - 1, dtype=np.uint64), self.dataset.gappy[feature]
            bins = (
                self.binned.bins[count.slot].merged(count.shift)
                if count.binned
                else Bins(keys, keys)
            )
            return tally, Window.first(frame, count, bins, tally, gappy, findings.cuts)
        about = (np.array([feature]), chosen, count.width, tally.used())
        findings.add_levels(split_levels(findings.settings, *about, scale, scorer))
        return tally, None

    def _refine(self, found: list[Window | None], threaded: bool) -> None:
        findings, rows = self.findings, self._rows_of(self.chosen)
        while windows := [window for window in found if window]:
            floors = findings.cuts.floors()[:, self.chosen]
            bounds = [partial(window.open_bins, floors[window.frame.feature]) for window in windows]
            if not (opened := [bins for bins in run_all(bounds, threaded) if bins]):
                return
            answers = self.nodes.placements.fold(
                partial(refine_all, [bins.request for bins in opened], rows, self.scale),
                partial(merge_each, merge_refined),
                self.dataset.blocks,
                self.binned.numbers,
            )
            pairs = list(zip(opened, answers, strict=True))
            found = list(each(lambda pair: pair[0].follow(pair[1], findings.cuts), pairs, threaded))
