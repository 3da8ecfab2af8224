"""From options to a finished tree: decide the limits, grow, prune, and write out the nodes."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from splitcli.columns import Array
from splitcli.engine.copies import with_copies_together
from splitcli.engine.dataset import Dataset
from splitcli.engine.hashed import require_identifiers
from splitcli.engine.placement import Nodes
from splitcli.engine.ranking import identifiers, problem_of
from splitcli.engine.records import Group, Split, groups_of
from splitcli.engine.rules import Rule
from splitcli.engine.search import Searcher
from splitcli.engine.settings import Settings
from splitcli.options import (
    DEFAULT_LEAVES,
    MAX_DEPTH,
    Criterion,
    SplitMode,
    SplitOptions,
    TreeOptions,
)
from splitcli.trees.growth import Level, Limits, Stop, grow_levels
from splitcli.trees.model import Node, Tree
from splitcli.trees.pruning import prune_at
from splitcli.trees.validation import predictions, prune_by_validation

# Under --prune cv, a mean of fewer rows than this predicts badly however the tree is cut back.
VALIDATED_REGRESSION_LEAF = 3

_Arrival = tuple[Rule | None, Group]


def build_tree(dataset: Dataset, options: SplitOptions, shape: TreeOptions) -> Tree:
    sizes = (shape.max_depth, shape.max_leaves, shape.min_share, shape.ccp_alpha, shape.prune)
    by_default = options.min_leaf is None and all(size is None for size in sizes)
    limits = Limits(
        MAX_DEPTH if shape.max_depth is None else shape.max_depth,
        DEFAULT_LEAVES if by_default else shape.max_leaves,
        shape.min_share or 0.0,
    )
    if shape.prune:
        dataset, options = with_copies_together(dataset), _for_validation(dataset, options)
    require_identifiers(dataset, options)
    searcher = Searcher(dataset)
    skipped = identifiers(searcher, options)
    settings = replace(
        Settings.of(dataset, options),
        searched=~skipped,
        every_feature=dataset.target.criterion is Criterion.GAIN_RATIO,
        most_branches=limits.max_leaves or np.inf,
    )
    thorough = replace(settings, every_feature=settings.every_feature or shape.competitors > 0)
    with_rivals = replace(limits, competitors=shape.competitors)
    levels = grow_levels(searcher, thorough, with_rivals, Nodes.root(dataset))
    pruning = prune_by_validation(searcher, settings, limits, levels) if shape.prune else None
    if shape.ccp_alpha:
        prune_at(levels, shape.ccp_alpha)
    nodes, stops = _nodes(dataset, levels, predictions(levels, pruning.shrinkage if pruning else 0))
    used = {node.feature for node in nodes}
    names = [feature.name for feature, skip in zip(dataset.features, skipped, strict=True) if skip]
    names += [feature.name for feature in dataset.hashed]
    return Tree(
        problem_of(dataset, options),
        nodes,
        {feature.name: feature.kind for feature in dataset.features if feature.name in used},
        stopped=_reasons(stops, limits, settings.min_leaf, by_default),
        skipped=tuple(sorted(names)),
        pruning=pruning,
        notes=tuple(dataset.notes),
    )


def _for_validation(dataset: Dataset, options: SplitOptions) -> SplitOptions:
    split = SplitMode.BINARY if options.split is SplitMode.AUTO else options.split
    min_leaf = options.min_leaf or (1 if dataset.classes else VALIDATED_REGRESSION_LEAF)
    return replace(options, split=split, min_leaf=min_leaf)


def _nodes(
    dataset: Dataset, levels: list[Level], predicted: list[Array]
) -> tuple[tuple[Node, ...], Counter[int]]:
    """The nodes that are left, level by level, and why the leaves among them stopped."""
    classes, nodes = dataset.target.classes, list[Node]()
    stops: Counter[int] = Counter()
    alive = np.zeros(1, int)
    arrivals: list[_Arrival] = [(None, groups_of(levels[0].totals, dataset.target.criterion)[0])]
    for level, values in zip(levels, predicted, strict=True):
        stops.update(level.stop[alive].tolist())
        splitting = alive[level.stop[alive] == Stop.SPLIT]
        splits = _described(dataset, level, splitting)
        first_child, following = len(nodes) + len(alive), list[_Arrival]()
        about = zip(alive.tolist(), arrivals, values[alive].tolist(), strict=True)
        for index, (rule, group), value in about:
            prediction = classes[value] if classes else value + dataset.target.offset
            if index not in splits:
                nodes.append(Node(rule, group, prediction))
                continue
            split, *rivals = splits[index]
            start = first_child + len(following)
            following += [(branch.rule, branch.group) for branch in split.branches]
            children = tuple(range(start, first_child + len(following)))
            figures = (split.feature, split.gain, split.score, split.exact)
            nodes.append(Node(rule, group, prediction, children, *figures, tuple(rivals)))
        if level.chosen is None or not following:
            break
        kept = np.isin(level.chosen.nodes, splitting)
        alive, arrivals = np.flatnonzero(level.chosen.splits.branches.spread(kept)), following
    return tuple(nodes), stops


def _described(dataset: Dataset, level: Level, splitting: Array) -> dict[int, list[Split]]:
    """Each splitting node's split, then its runners-up."""
    described: dict[int, list[Split]] = {}
    if level.chosen is not None and level.measured is not None:
        for chosen, measured in [(level.chosen, level.measured), *level.competitors]:
            wanted = np.flatnonzero(np.isin(chosen.nodes, splitting))
            splits = chosen.describe(dataset, measured, wanted)
            for node, split in zip(chosen.nodes[wanted].tolist(), splits, strict=True):
                described.setdefault(node, []).append(split)
    return described


def _reasons(
    stops: Counter[int], limits: Limits, min_leaf: int, by_default: bool
) -> tuple[str, ...]:
    if stops.keys() <= {Stop.SPLIT, Stop.PURE}:
        return ("every leaf is pure",)
    deepest = limits.max_depth == MAX_DEPTH
    reasons = {
        Stop.MAX_LEAVES: f"the default limit of {DEFAULT_LEAVES} leaves (any size option lifts it)"
        if by_default
        else f"--max-leaves {limits.max_leaves}",
        Stop.MAX_DEPTH: f"the depth limit of {MAX_DEPTH}"
        if deepest
        else f"--max-depth {limits.max_depth}",
        Stop.PRUNED: "pruning",
        Stop.MIN_SHARE: f"--min-share {limits.min_share:g}",
        Stop.MIN_LEAF: f"--min-leaf {min_leaf}",
        Stop.NO_GAIN: "no split scores above zero",
    }
    return tuple(reason for stop, reason in reasons.items() if stops[stop])
