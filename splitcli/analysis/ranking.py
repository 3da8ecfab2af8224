"""Every feature's best split of the table, best first."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from splitcli.analysis.identifiers import identifier_shares, identifiers
from splitcli.chance.judge import Judge, is_judged
from splitcli.dataset.features import Feature
from splitcli.options import SplitOptions
from splitcli.partitions.threads import stage
from splitcli.results.base import Result
from splitcli.results.split import Problem, Split
from splitcli.search.best_splits import BestSplits
from splitcli.search.nodes import Frontier
from splitcli.search.params import SearchParams
from splitcli.search.splitter import Splitter
from splitcli.search.thresholds import BestCuts
from splitcli.stats.node_stats import NodeSummary
from splitcli.stats.ties import TIE

if TYPE_CHECKING:
    from splitcli.pairs.finder import Pairs


@dataclass(frozen=True, repr=False)
class Ranking(Result):
    problem: Problem
    node: NodeSummary
    features: tuple[Split, ...]
    notes: tuple[str, ...] = ()
    pairs: Pairs | None = None  # if they were asked for

    def top(self, count: int | None) -> Ranking:
        pairs = self.pairs and self.pairs.top(count)
        return replace(self, features=self.features[:count], pairs=pairs)

    def to_dict(self) -> dict[str, Any]:
        features = [split.to_dict(self.problem) for split in self.features]
        about = self.problem.to_dict() | self.problem.describe(self.node) | {"features": features}
        return about | (self.pairs.to_dict(self.problem) if self.pairs else {})

    def rows(self) -> Iterator[dict[str, Any]]:
        criterion = self.problem.criterion.name
        for place, split in enumerate(self.features, 1):
            rules = " | ".join(branch.rule.text() for branch in split.branches)
            row = {"rank": place, **split.summary(), "split": rules, "criterion": criterion}
            yield row | split.verdict() | self.problem.contrast(split)

    def to_frame(self) -> pd.DataFrame:
        """One row per feature."""
        return pd.DataFrame(self.rows())


def rank(
    splitter: Splitter, options: SplitOptions, cuts: BestCuts | None = None, pairs: bool = False
) -> Ranking:
    stage("Searching")
    dataset = splitter.dataset
    root = Frontier.root(dataset)
    params, judged = SearchParams.of(dataset, options), is_judged(root, options)
    best = splitter.search(root, params.with_penalty(dataset) if judged else params, cuts)
    is_identifier = identifiers(splitter, options)
    judge = Judge(splitter, root)
    chances = judge.chances(root, ~is_identifier & (best.share[:, 0] > 0))[:, 0].tolist()
    (node,) = dataset.summaries(root.totals)
    splits = best.root_splits(root)
    found = [
        splits.get(index)
        or Split(feature.name, feature.kind, node.impurity, note=_why_not(feature, best, index))
        for index, feature in enumerate(dataset.features)
    ]
    preferred = best.preferred(~is_identifier)[:, 0]
    found = list(map(_marked, found, dataset.features, is_identifier.tolist(), preferred.tolist()))
    for feature in dataset.empty:
        found.append(Split(feature.name, feature.kind, node.impurity, note="every cell is missing"))
    for feature, share in zip(dataset.hashed, identifier_shares(dataset, options), strict=True):
        gain, note = share * node.impurity, "identifier; too many levels to list"
        found.append(
            Split(
                feature.name,
                feature.kind,
                node.impurity - gain,
                gain,
                share,
                exact=dataset.classes <= 2,
                identifier=True,
                note=note,
            )
        )
    untested = len(found) - len(chances)
    found = [
        replace(split, chance=chance, significant=chance < judge.limit if judged else None)
        for split, chance in zip(found, chances + [1.0] * untested, strict=True)
    ]
    ordered = _in_order(found, preferred.tolist() + [False] * untested, node)
    problem = replace(Problem.of(dataset, options), too_small=not (judged or options.raw))
    if not pairs:
        return Ranking(problem, node, ordered, dataset.notes)
    from splitcli.pairs.finder import find_pairs

    return Ranking(problem, node, ordered, dataset.notes, find_pairs(judge, root, ordered, options))


def _why_not(feature: Feature, best: BestSplits, index: int) -> str:
    if feature.constant:
        return "only one value"
    if not best.impurity[0]:
        return "the target has one value here"
    if best.possible[index, 0]:
        return "no split gains anything"
    if best.params.criterion.from_zero:
        return "no split leaves enough rows, and more than zeros, in each branch"
    if best.params.min_leaf > 1:
        return f"no split leaves {best.params.min_leaf:,} rows in each branch"
    return "only one value here"


def _marked(split: Split, feature: Feature, identifier: bool, preferred: bool) -> Split:
    notes = [split.note] if split.note else []
    if feature.counter:
        notes.append("row counter")
    if identifier:
        notes.append("identifier")
    elif split.branches and not preferred:
        notes.append("gains less than the mean")
    if not split.exact:
        notes.append("grouping found by a heuristic")
    note = "; ".join(notes) or None
    return replace(split, identifier=identifier, row_counter=feature.counter, note=note)


def _tier(split: Split, preferred: bool) -> tuple[int, float]:
    if split.identifier:
        return 4, 0
    if split.significant is False:
        return 2 + (not split.branches), split.chance or 0
    return int(not (preferred and split.score)), 0


def _in_order(found: list[Split], preferred: list[bool], node: NodeSummary) -> tuple[Split, ...]:
    """By tier, then score; scores too close to tell apart go by name."""
    tiers = map(_tier, found, preferred)
    ranked = sorted(zip(tiers, found, strict=True), key=lambda pair: (pair[0], -pair[1].score))
    ties: list[tuple[tuple[int, float], float, list[Split]]] = []
    for tier, split in ranked:
        if not ties or tier != ties[-1][0] or ties[-1][1] - split.score > TIE * node.impurity:
            ties.append((tier, split.score, []))
        ties[-1][2].append(split)
    return tuple(
        replace(split, tied=True) if len(equals) > 1 and split.score else split
        for _, _, equals in ties
        for split in sorted(equals, key=lambda split: split.feature)
    )
