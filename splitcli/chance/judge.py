"""The chance of every feature in many nodes at once."""

from functools import cached_property, partial

import numpy as np

from splitcli.chance.excess import Excesses, weight_powers
from splitcli.chance.patterns import levels_chance, ordered_chance
from splitcli.chance.quantiles import QUANTILE_CODES, quantile_codes, target_codes
from splitcli.dataset.dataset import CodedRows
from splitcli.options import FEWEST_JUDGED, SplitOptions
from splitcli.partitions.base import Partitions, added, merge_each
from splitcli.search.nodes import Frontier, NodeRows, renumbering
from splitcli.search.splitter import Splitter
from splitcli.util.arrays import Array, batches
from splitcli.util.segments import Segments

SIGNIFICANCE = 0.05  # over all the columns
# Beyond these, classes and levels are dealt into so many groups. That costs only power.
MOST_OUTCOMES = 32
MOST_CELLS = 1 << 19  # outcomes × levels
WORK_CELLS = 1 << 16

_Source = tuple[bool, int, int]  # whether a feature has quantile codes; its slot; its width


def is_judged(root: Frontier, options: SplitOptions) -> bool:
    return not options.raw and root.totals.rows[0] >= FEWEST_JUDGED


class Judge:
    """Holds the quantile codes, which serve `root` and all the nodes below it."""

    def __init__(self, splitter: Splitter, root: Frontier) -> None:
        self.dataset, self._binned, self._root = splitter.dataset, splitter.binned, root

    @property
    def limit(self) -> float:
        """A feature beats chance below this."""
        return SIGNIFICANCE / self.dataset.compared

    def chances(self, nodes: Frontier, tested: Array) -> Array:
        """(features, nodes). A feature that is not `tested` gets 1."""
        dataset, count = self.dataset, len(nodes.totals)
        chances = np.ones((len(tested), count))
        parts = min(dataset.classes, MOST_OUTCOMES) or 1
        widths = np.minimum(dataset.missing_keys, MOST_CELLS // parts).astype(np.int64) + 1
        widths[dataset.wide] = QUANTILE_CODES
        features = np.lexsort((widths, dataset.ordered))
        features = features[tested[features]]
        if not len(features):
            return chances
        for group in batches(np.full(count, widths[features].max() * parts), MOST_CELLS):
            chosen = np.arange(count)[group]
            chances[features, group] = self._of_nodes(nodes, chosen, features, widths[features])
        # The tests are good for fewer digits still, and the order of the rows can move the last.
        return np.reshape([float(f"{chance:.4g}") for chance in chances.flat], chances.shape)

    def _of_nodes(self, nodes: Frontier, chosen: Array, features: Array, widths: Array) -> Array:
        dataset, totals = self.dataset, nodes.totals.take(chosen)
        per_weight = totals.rows / totals.weight
        rows = partial(_rows, renumbering(chosen, len(nodes.totals)), per_weight)
        outcomes = min(dataset.classes, MOST_OUTCOMES) or QUANTILE_CODES
        stores = (dataset.coded_rows, self.outcomes)
        powers = nodes.node_rows.fold(partial(_powers, rows, len(chosen), outcomes), added, *stores)
        excesses = Excesses.of(powers, bool(dataset.classes))
        quantiles = [self.quantiles] if dataset.wide[features].any() else []
        sources = list(
            zip(dataset.wide[features], dataset.slots[features], widths.tolist(), strict=True)
        )
        cells, found = widths * len(chosen) * len(excesses.values), list[Array]()
        for some in batches(cells, MOST_CELLS):
            add_up = partial(_add_up, rows, excesses, sources[some])
            sums = nodes.node_rows.fold(add_up, partial(merge_each, added), *stores, *quantiles)
            found += _tested(excesses, sums, dataset.ordered[features[some]], cells[some])
        return np.concatenate(found)

    @cached_property
    def quantiles(self) -> Partitions[Array]:
        return quantile_codes(self.dataset, self._root, self._binned)

    @cached_property
    def outcomes(self) -> Partitions[Array]:
        dataset = self.dataset
        if not dataset.classes:
            return target_codes(dataset, self._root)
        # Rounded, so that the order of the rows cannot break a tie between weights.
        weights = self._root.totals.proportions[:, 0].round(9)
        place, apart = np.argsort(np.argsort(-weights, kind="stable")), MOST_OUTCOMES // 2
        groups = np.where(place < apart, place, apart + place % apart).astype(np.uint8)
        return dataset.coded_rows.map(partial(_class_groups, groups))


def _class_groups(groups: Array, coded: CodedRows) -> Array:
    return groups.take(coded.target)[None]


_Rows = tuple[NodeRows, Array, Array | None]  # and their outcomes and weights


def _rows(
    numbers: Array, per_weight: Array, node_rows: NodeRows, coded: CodedRows, outcomes: Array
) -> _Rows:
    """Of the chosen nodes, with a mean weight of 1 in each."""
    node_rows = node_rows.within(numbers).in_table_order(len(coded), len(per_weight))
    weight = coded.weight
    if weight is not None:
        weight = node_rows.of(weight) * per_weight.take(node_rows.node)
    return node_rows, node_rows.of(outcomes[0]), weight


def _powers(rows: partial[_Rows], nodes: int, outcomes: int, *partition: object) -> Array:
    node_rows, outcome, weight = rows(*partition)
    cell = node_rows.node * outcomes + outcome
    return weight_powers(nodes * outcomes, cell, weight).reshape(-1, nodes, outcomes)


def _add_up(
    rows: partial[_Rows],
    excesses: Excesses,
    sources: list[_Source],
    node_rows: NodeRows,
    coded: CodedRows,
    outcomes: Array,
    quantiles: Array | None = None,
) -> list[Array]:
    node_rows, outcome, weight = rows(node_rows, coded, outcomes)

    def column(wide: bool, slot: int, width: int) -> tuple[Array, int]:
        codes = node_rows.of((quantiles if wide and quantiles is not None else coded.codes)[slot])
        return codes % width if codes.max(initial=0) >= width else codes, width

    columns = (column(*source) for source in sources)
    return list(excesses.add_up(columns, node_rows.node, outcome, weight))


def _tested(excesses: Excesses, added: list[Array], ordered: Array, cells: Array) -> list[Array]:
    """Features of one kind and of like width are tested together."""
    found, alike = [], Segments.of(2 * np.ceil(np.log2(cells)) + ordered)
    for start, stop in zip(alike.starts, alike.ends, strict=True):
        for some in batches(cells[start:stop], WORK_CELLS):
            group = added[start:stop][some]
            *leading, nodes, width = group[-1].shape
            # Empty codes in front change nothing, and leave the missing cells last.
            stacked = np.zeros((*leading, len(group), nodes, width))
            for place, one in enumerate(group):
                stacked[..., place, :, -one.shape[-1] :] = one
            test = ordered_chance if ordered[start] else levels_chance
            found.append(test(excesses.sums(stacked), excesses))
    return found
