"""Search many nodes at once: small ones by sorting their rows, large ones by bins and bounds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from splitcli.columns import Array
from splitcli.engine.arrays import Runs, batches, sort_order
from splitcli.engine.bins import Binned
from splitcli.engine.cuts import Cuts, Stretches
from splitcli.engine.dataset import Block, Dataset
from splitcli.engine.findings import Findings
from splitcli.engine.levels import split_levels
from splitcli.engine.placement import Nodes, Placement, renumbering
from splitcli.engine.settings import Settings
from splitcli.engine.sums import Integers, Scale, Scorer, Sums
from splitcli.engine.tallies import Batch, Count, Tally, count_all, merge_refined, refine_all
from splitcli.engine.windows import Frame, Window
from splitcli.partitions.base import Partitions, merge_each
from splitcli.partitions.threads import each, run_all

# Sorting wins for a node of up to SMALL_NODE rows, and for any nodes that hold up to SMALL_WAVE
# rows together, where the fixed cost of bins would outweigh their gain.
SMALL_NODE = 768
SMALL_WAVE = 24_000
# Array elements in one task, in the rows fetched at once, and in the sums held at once.
TASK_CELLS = 1 << 17
FETCH_CELLS = 1 << 22
TALLY_CELLS = 1 << 21


class Searcher:
    """Holds what all the searches of one dataset share."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    @cached_property
    def binned(self) -> Binned:
        return Binned.of(self.dataset)

    def search(self, nodes: Nodes, settings: Settings, cuts: Cuts | None = None) -> Findings:
        """The best split of each feature in each node."""
        totals, dataset = nodes.totals, self.dataset
        findings = Findings(dataset, settings, totals, cuts)
        splittable = (findings.impurity > 0) & (totals.rows >= 2 * settings.min_leaf)
        splittable &= settings.searched.any()
        work = totals.rows * np.maximum(totals.classes_present // 8, 1)
        large = splittable & (totals.rows > SMALL_NODE)
        if dataset.blocks.remote:
            large = splittable
        elif work[large].sum() <= SMALL_WAVE:
            large[:] = False
        _SortedSearch(findings, nodes).run(np.flatnonzero(splittable & ~large))
        chosen = np.flatnonzero(large)
        cells = _bins_wanted(settings, totals.rows[chosen]) * max(dataset.classes, 4)
        for some in batches(cells, TALLY_CELLS / 2):
            _BinnedSearch(self, findings, nodes, chosen[some]).run()
        return findings.finish()


def _bins_wanted(settings: Settings, rows: Array) -> Array:
    """Noise moves a running sum by about √rows, so bins must be finer than that to be closed."""
    return np.sqrt(rows) * (12 if settings.every_feature else 2)


def _scorer(findings: Findings, chosen: Array, scale: Scale, total: Sums) -> Scorer:
    settings, units = findings.settings, Scorer.units(scale, findings.impurity[chosen])
    return Scorer(settings.criterion, settings.min_leaf, total, units)


class _SortedSearch:
    def __init__(self, findings: Findings, nodes: Nodes) -> None:
        self.findings, self.nodes, self.dataset = findings, nodes, findings.dataset

    def run(self, chosen: Array) -> None:
        totals, dataset = self.nodes.totals, self.dataset
        # Nodes with few classes stay together, as the work grows with the classes.
        classes = totals.classes_present[chosen]
        order = np.argsort(classes, kind="stable")
        chosen, classes = chosen[order], classes[order]
        budget = FETCH_CELLS * (4 if dataset.blocks.in_memory else 1)
        for some in batches(totals.rows[chosen] * (len(dataset.features) + 4), budget):
            fetch = partial(_fetch, renumbering(chosen[some], len(totals)))
            node, block = self.nodes.placements.fold(fetch, _join_fetched, dataset.blocks)
            if len(node) > 1 and (node[1:] < node[:-1]).any():
                block = block.take(sort_order(node)[0])
            run_all(list(self._tasks(chosen[some], classes[some], block)))

    def _tasks(self, chosen: Array, classes: Array, block: Block) -> Iterator[Callable[[], None]]:
        runs = Runs(self.nodes.totals.rows[chosen])
        alike = Runs.of(np.ceil(np.log2(classes)) * (runs.ends[-1] > SMALL_WAVE // 8))
        for start, stop in zip(alike.starts, alike.ends, strict=True):
            parts = max(1, classes[stop - 1] // 4)
            for some in batches(runs.lengths[start:stop], SMALL_WAVE / parts):
                first, last = start + some.start, start + some.stop - 1
                rows = block.take(slice(runs.starts[first], runs.ends[last]))
                yield from self._node_tasks(chosen[first : last + 1], rows)

    def _node_tasks(self, chosen: Array, block: Block) -> Iterator[Callable[[], None]]:
        findings, dataset = self.findings, self.dataset
        totals = self.nodes.totals.take(chosen)
        runs, scale = Runs(totals.rows), Scale.of(totals, dataset.weighted)
        integers = scale.integers(runs.owner, block.target, block.weight)
        each_row = integers.each()
        scorer = _scorer(findings, chosen, scale, each_row.apply(runs.sum))
        stretches = Stretches.of(runs, chosen, each_row, scorer)
        searched, slots = findings.settings.searched, dataset.slots

        def scan(features: Array) -> None:
            missing = dataset.missing_keys[features] if dataset.gappy[features].any() else None
            stretches.scan(findings.cuts, features, block.keys[slots[features]], missing)

        def group(features: Array) -> None:
            width = int(dataset.missing_keys[features].max()) + 1
            tally = _tally_levels(integers, runs, block.codes[slots[features]], width)
            splits = split_levels(findings.settings, features, chosen, width, tally, scale, scorer)
            findings.level_splits.append(splits)

        cost = len(block) * scale.part_count
        for gappy in (False, True):
            features = np.flatnonzero(searched & dataset.ordered & (dataset.gappy == gappy))
            for some in batches(np.full(len(features), cost), TASK_CELLS):
                yield partial(scan, features[some])
        features = np.flatnonzero(searched & ~dataset.ordered)
        features = features[np.argsort(dataset.level_counts[features], kind="stable")]
        cells = np.minimum(dataset.level_counts[features] * len(runs), len(block))
        for some in batches(len(block) / 2 + cells * scale.part_count * 4, TASK_CELLS):
            yield partial(group, features[some])


def _fetch(numbers: Array, placement: Placement, block: Block) -> tuple[Array, Block]:
    placement = placement.within(numbers)
    if numbers.max() == 0:
        return placement.node, block.take(placement.rows)
    order, node = sort_order(placement.node)
    return node, block.take(placement.positions(order))


def _join_fetched(parts: list[tuple[Array, Block]]) -> tuple[Array, Block]:
    return np.concatenate([node for node, _ in parts]), Block.join([block for _, block in parts])


def _tally_levels(integers: Integers, runs: Runs, codes: Array, width: int) -> tuple[Array, Array]:
    """`codes` is (features, rows)."""
    stride = len(runs) * width
    cells = len(codes) * stride
    cell = codes + runs.owner * width
    cell += np.arange(0, cells, stride)[:, None]
    if cells * integers.scale.groups > 8 * codes.size:
        return integers.tally_sparse(cell, squares=True)
    cell += integers.place(cells)
    return Tally(integers.tally(cell, cells, squares=True)).used()


class _BinnedSearch:
    def __init__(self, searcher: Searcher, findings: Findings, nodes: Nodes, chosen: Array) -> None:
        self.searcher, self.findings, self.chosen = searcher, findings, chosen
        self.dataset, self.totals = searcher.dataset, nodes.totals.take(chosen)
        self.scale = Scale.of(self.totals, self.dataset.weighted)
        choose = partial(Batch.of, renumbering(chosen, len(nodes.totals)), self.scale)
        self.batches: Partitions[Batch] = nodes.placements.view(choose, self.dataset.blocks)

    def run(self) -> None:
        dataset, scale = self.dataset, self.scale
        features = np.flatnonzero(self.findings.settings.searched).tolist()
        counts = {feature: self._count(feature) for feature in features}
        # Categories go first: their scores close bins, and need no second round.
        features.sort(key=lambda feature: (counts[feature].ordered, counts[feature].width))
        cells = np.array([counts[feature].width for feature in features]) * len(self.chosen)
        cells = np.minimum(cells, self.totals.rows.sum()) * scale.groups * scale.planes
        for some in batches(cells, TALLY_CELLS):
            asked = [counts[feature] for feature in features[some]]
            sources = [self.searcher.binned.numbers] if asked[-1].ordered else []
            merge = partial(merge_each, Tally.merge)
            tallies = self.batches.fold(partial(count_all, asked), merge, dataset.blocks, *sources)
            tasks = zip(features[some], asked, tallies, strict=True)
            self._refine(run_all([partial(self._score, *task) for task in tasks]))

    def _count(self, feature: int) -> Count:
        dataset, slot = self.dataset, int(self.dataset.slots[feature])
        if dataset.ordered[feature]:
            bins = self.searcher.binned.bins[slot]
            wanted = _bins_wanted(self.findings.settings, self.totals.rows).mean()
            shift = bins.shift_for(wanted)
            return Count(slot, True, (bins.missing_bin >> shift) + 1, shift)
        width = int(dataset.missing_keys[feature]) + 1
        cells = width * len(self.chosen) * self.scale.groups
        sparse = cells > max(4 * self.totals.rows.sum() / len(dataset.blocks), TASK_CELLS)
        return Count(slot, False, width, sparse=bool(sparse))

    def _score(self, feature: int, count: Count, tally: Tally) -> Window | None:
        findings, chosen, scale = self.findings, self.chosen, self.scale
        if tally.cells is None:
            by_node = tally.planes.reshape(*tally.planes.shape[:2], len(chosen), -1).sum(axis=-1)
        else:
            by_node = Runs.of(tally.cells // count.width).sum(tally.planes)
        scorer = _scorer(findings, chosen, scale, scale.sums(by_node))
        if count.ordered:
            frame = Frame(feature, chosen, scale, scorer, None, scale.slopes(self.totals))
            bins, gappy = self.searcher.binned.bins[count.slot], self.dataset.gappy[feature]
            return Window.first(frame, count, bins, tally, gappy, findings.cuts)
        features = np.array([feature])
        findings.level_splits.append(
            split_levels(
                findings.settings, features, chosen, count.width, tally.used(), scale, scorer
            )
        )
        return None

    def _refine(self, found: list[Window | None]) -> None:
        findings = self.findings
        while windows := [window for window in found if window]:
            floors = findings.floors(self.chosen)
            bounds = [partial(window.open_bins, floors[window.frame.feature]) for window in windows]
            if not (opened := [bins for bins in run_all(bounds) if bins]):
                return
            answers = self.batches.fold(
                partial(refine_all, [bins.request for bins in opened]),
                partial(merge_each, merge_refined),
                self.dataset.blocks,
                self.searcher.binned.numbers,
            )
            pairs = list(zip(opened, answers, strict=True))
            found = list(each(lambda pair: pair[0].follow(pair[1], findings.cuts), pairs))
