"""From options to a finished tree: decide the limits, grow, prune, and write out the nodes."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.analysis.identifiers import identifiers, require_identifiers
from splitcli.chance.judge import Judge, is_judged
from splitcli.dataset.dataset import Dataset
from splitcli.dataset.duplicates import with_copies_together
from splitcli.errors import SplitError
from splitcli.options import (
    DEFAULT_LEAVES,
    DEFAULT_MIN_LEAF,
    MAX_DEPTH,
    SplitMode,
    SplitOptions,
    TreeOptions,
)
from splitcli.results.split import Problem, Split
from splitcli.search.nodes import Frontier
from splitcli.search.params import SearchParams
from splitcli.search.splitter import Splitter
from splitcli.stats.node_stats import NodeSummary
from splitcli.stats.ties import TIE
from splitcli.table.rules import Rule
from splitcli.trees.cross_validation import predictions, prune_by_validation
from splitcli.trees.grower import Layer, Limits, Stop, grow_layers
from splitcli.trees.model import CHANCE_STOP, Node, TreeModel
from splitcli.trees.pruning import prune_at
from splitcli.util.arrays import Array
from splitcli.util.text import counted, quoted

# Under --prune cv, a mean of fewer rows than this predicts badly however the tree is cut back.
VALIDATED_REGRESSION_LEAF = 3
# There, luck with a few rare rows could take the top of the tree from a modest, real effect.
VALIDATED_JUDGED_DEPTHS = 3

_Arrival = tuple[Rule | None, NodeSummary]


def build_tree(
    dataset: Dataset, options: SplitOptions, shape: TreeOptions, charts: bool | None = None
) -> TreeModel:
    """`charts` are summed if asked for; with None, if the whole tree can be drawn."""
    sizes = (shape.max_depth, shape.max_leaves, shape.min_share, shape.ccp_alpha, shape.prune)
    by_default = all(size is None for size in sizes)
    if shape.prune:
        dataset = with_copies_together(dataset)
        options = _in_two(options, 1 if dataset.classes else VALIDATED_REGRESSION_LEAF)
    require_identifiers(dataset, options)
    splitter, root = Splitter(dataset), Frontier.root(dataset)
    careful = is_judged(root, options) and bool(by_default or shape.prune)
    if careful and by_default:
        options = _in_two(options, DEFAULT_MIN_LEAF)
    # Under --raw, --min-leaf is as good a size as any.
    capped = by_default and not (options.raw and options.min_leaf)
    limits = Limits(
        MAX_DEPTH if shape.max_depth is None else shape.max_depth,
        DEFAULT_LEAVES if capped else shape.max_leaves,
        shape.min_share or 0.0,
        first=tuple(_forced_feature(dataset, name) for name in shape.first),
        judge=Judge(splitter, root) if careful else None,
        judged_depths=None if by_default else VALIDATED_JUDGED_DEPTHS,
    )
    skipped = identifiers(splitter, options)
    params = replace(
        SearchParams.of(dataset, options),
        searched=~skipped,
        need_all_features=dataset.target.criterion.is_ratio,
        most_branches=limits.max_leaves or np.inf,
        pooled=careful,
    )
    params = params.with_penalty(dataset) if careful else params
    if len(set(limits.first[:2])) == 2 and limits.max_depth > 1:
        limits = _opened_jointly(splitter, params, limits, root, options)
    thorough = replace(params, need_all_features=params.need_all_features or shape.competitors > 0)
    with_rivals = replace(limits, competitors=shape.competitors)
    layers = grow_layers(splitter, thorough, with_rivals, root)
    if limits.first and not np.isinf(layers[0].priority[0]):
        raise SplitError(
            f"--first {quoted(dataset.features[limits.first[0]].name)} cannot split the root: it "
            f"has one value, levels too small to trust, or no branches of "
            f"{counted(params.min_leaf, 'row')}. Choose another, or give --max-depth."
        )
    pruning = prune_by_validation(splitter, params, limits, layers) if shape.prune else None
    if shape.ccp_alpha:
        prune_at(layers, shape.ccp_alpha)
    nodes, stops = _nodes(dataset, layers, predictions(layers, pruning.shrinkage if pruning else 0))
    used = {node.feature for node in nodes}
    names = [feature.name for feature, skip in zip(dataset.features, skipped, strict=True) if skip]
    names += [feature.name for feature in dataset.hashed]
    too_small = by_default and not (careful or options.raw)
    tree = TreeModel(
        replace(Problem.of(dataset, options), too_small=too_small),
        nodes,
        {feature.name: feature.kind for feature in dataset.features if feature.name in used},
        stopped=_reasons(stops, limits, params.min_leaf, by_default),
        skipped=tuple(sorted(set(names) - used)),
        pruning=pruning,
        notes=dataset.notes,
    )
    if charts is False:
        return tree
    from splitcli.trees.charts import MOST_DRAWN_LEAVES, split_charts

    is_wanted = charts or len(tree.leaves) <= MOST_DRAWN_LEAVES
    return replace(tree, charts=split_charts(dataset, tree)) if is_wanted else tree


def _opened_jointly(
    splitter: Splitter, params: SearchParams, limits: Limits, root: Frontier, options: SplitOptions
) -> Limits:
    """Of two columns that matter together, the first may have no good cut of its own. It takes
    the cut of their grid if two levels then gain more."""
    from splitcli.pairs.finder import joint_axis
    from splitcli.trees.opening import opening_splits

    dataset, pair = splitter.dataset, limits.first[:2]
    impurity = params.criterion.impurity(root.totals)[0]
    any_two_groups = params.split in (SplitMode.AUTO, SplitMode.BINARY)
    if not impurity or not (dataset.ordered[pair[0]] or any_two_groups):
        return limits
    if not (axis := joint_axis(limits.judge or Judge(splitter, root), root, pair, options)):
        return limits
    opening = partial(opening_splits, axis, dataset)
    alone = replace(params, searched=np.zeros_like(params.searched))

    def gain(trial: Limits) -> float:
        layers = grow_layers(splitter, alone, trial, root)
        left = sum(
            (one.impurity * one.totals.weight)[one.stop != Stop.SPLIT].sum() for one in layers
        )
        return float(1 - left / root.totals.weight[0] / impurity)

    plain = Limits(max_depth=2, first=pair)
    is_better = gain(replace(plain, opening=opening)) > gain(plain) + TIE
    return replace(limits, opening=opening) if is_better else limits


def _forced_feature(dataset: Dataset, name: str) -> int:
    if name not in dataset.positions:
        raise SplitError(
            f"--first {quoted(name)} is not a column that this tree can split on: it is the "
            "target, the weight, empty, left out, or has too many levels. Choose another."
        )
    return dataset.positions[name]


def _in_two(options: SplitOptions, min_leaf: int) -> SplitOptions:
    """Unless asked otherwise. A branch for every level would part levels that do not differ."""
    split = SplitMode.BINARY if options.split is SplitMode.AUTO else options.split
    return replace(options, split=split, min_leaf=options.min_leaf or min_leaf)


def _nodes(
    dataset: Dataset, layers: list[Layer], predicted: list[Array]
) -> tuple[tuple[Node, ...], Counter[int]]:
    """The nodes that are left, layer by layer, and why the leaves among them stopped."""
    classes, nodes = dataset.target.classes, list[Node]()
    stops: Counter[int] = Counter()
    alive = np.zeros(1, int)
    arrivals: list[_Arrival] = [(None, dataset.summaries(layers[0].totals)[0])]
    for layer, values in zip(layers, predicted, strict=True):
        stops.update(layer.stop[alive].tolist())
        splitting = alive[layer.stop[alive] == Stop.SPLIT]
        splits = _described(dataset, layer, splitting)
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
            nodes.append(
                Node(
                    rule,
                    group,
                    prediction,
                    children=tuple(range(start, first_child + len(following))),
                    feature=split.feature,
                    gain=split.gain,
                    score=split.score,
                    exact=split.exact,
                    competitors=tuple(rivals),
                )
            )
        if layer.chosen is None or not following:
            break
        kept = np.isin(layer.chosen.nodes, splitting)
        alive, arrivals = np.flatnonzero(layer.chosen.splits.branches.repeat(kept)), following
    return tuple(nodes), stops


def _described(dataset: Dataset, layer: Layer, splitting: Array) -> dict[int, list[Split]]:
    """Each splitting node's split, then its runners-up."""
    described: dict[int, list[Split]] = {}
    if layer.chosen is not None and layer.children is not None:
        for chosen, children in [(layer.chosen, layer.children), *layer.competitors]:
            wanted = np.flatnonzero(np.isin(chosen.nodes, splitting))
            splits = chosen.describe(dataset, children, wanted)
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
        Stop.CHANCE: CHANCE_STOP,
        Stop.PRUNED: "pruning",
        Stop.MIN_SHARE: f"--min-share {limits.min_share:g}",
        Stop.MIN_LEAF: f"--min-leaf {min_leaf}",
        Stop.NO_GAIN: "no split scores above zero",
    }
    return tuple(reason for stop, reason in reasons.items() if stops[stop])
