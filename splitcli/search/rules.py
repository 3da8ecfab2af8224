"""Write coded splits as rules, in the values and levels of the table."""

from dataclasses import replace

import numpy as np

from splitcli.dataset.dataset import Dataset
from splitcli.dataset.features import Feature
from splitcli.search.routing import ChildStats, CodedSplits
from splitcli.search.thresholds import MISSING_LEFT, MISSING_RIGHT, NONE_MISSING
from splitcli.stats.ties import first_heaviest
from splitcli.table.rules import Rule, Threshold, threshold_between
from splitcli.util.arrays import Array


def branch_rules(
    splits: CodedSplits, dataset: Dataset, children: ChildStats, wanted: Array
) -> list[list[Rule]]:
    """The rule of each branch of the `wanted` splits."""
    lower, upper = splits.neighbours(children)
    thresholds: dict[int, Threshold] = {}
    for index, some in splits.by_feature(wanted[upper[wanted] < splits.missing_key[wanted]]):
        sides = map(dataset.features[index].thresholds, (lower[some], upper[some]))
        thresholds.update(zip(some.tolist(), map(threshold_between, *sides), strict=True))
    rules = []
    about = (wanted, splits.feature[wanted], splits.side[wanted])
    for split, index, side in zip(*(array.tolist() for array in about), strict=True):
        feature, start = dataset.features[index], splits.branches.starts[split]
        if feature.ordered:
            rules.append(cut_rules(feature, thresholds.get(split), side))
            continue
        own = level_rules(feature, *splits.levels(split))
        # Only the branch that takes unseen levels may be written as "not".
        weights, is_long = children.totals.weight[start : start + 2], len(own[1].commonest) > 1
        if splits.pool[split] >= 0:
            _write_as_the_rest(own, splits.pool[split] - start)
        elif splits.one_against_rest and is_long and first_heaviest(weights):
            _write_as_the_rest(own, 1)
        rules.append(own)
    return rules


def cut_rules(feature: Feature, threshold: Threshold | None, side: int) -> list[Rule]:
    name = feature.name
    if threshold is None:
        assert side != NONE_MISSING
        return [Rule(name), Rule(name, levels=(), missing=True)]
    flag = feature.summary.flag and bool(0 <= threshold < 1)
    return [
        Rule(name, at_most=threshold, missing=side == MISSING_LEFT, flag=flag),
        Rule(name, above=threshold, missing=side == MISSING_RIGHT, flag=flag),
    ]


def level_rules(feature: Feature, codes: Array, branches: Array, rows: Array) -> list[Rule]:
    names, missing = feature.level_names, feature.missing_key
    groups: list[list[int]] = [[] for _ in range(branches.max() + 1)]
    order = np.argsort(-rows, kind="stable")
    for code, branch in zip(codes[order].tolist(), branches[order].tolist(), strict=True):
        groups[branch].append(code)
    return [
        Rule(
            feature.name,
            levels=tuple([names[code] for code in sorted(group) if code != missing]),
            missing=missing in group,
            boolean=feature.summary.level_type is bool,
            commonest=tuple([names[code] for code in group if code != missing]),
        )
        for group in groups
    ]


def _write_as_the_rest(rules: list[Rule], branch: int) -> None:
    named = [level for rule in rules if rule is not rules[branch] for level in rule.commonest]
    rest = replace(rules[branch], levels=tuple(sorted(named)), commonest=tuple(named), others=True)
    rules[branch] = rest
