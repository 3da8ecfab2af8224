"""How the target moves across each column: its best bins, best column first."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from splitcli.analysis.ranking import Ranking
from splitcli.binning.binner import Binner
from splitcli.binning.describe import describe
from splitcli.errors import SplitError
from splitcli.options import BinOptions
from splitcli.partitions.threads import stage
from splitcli.results.base import Result
from splitcli.results.bins import Bin, ColumnBins
from splitcli.results.split import Problem, Split
from splitcli.search.nodes import Frontier
from splitcli.search.splitter import Splitter
from splitcli.stats.node_stats import NodeSummary
from splitcli.table.columns import Kind
from splitcli.table.conventions import NO_CONVENTIONS, Conventions
from splitcli.table.rules import Rule
from splitcli.util.text import quoted

LEAST_REAL = 0.8  # If luck explains more of a ranked gain than this leaves, the bins say so.


@dataclass(frozen=True, repr=False)
class Binning(Result):
    problem: Problem
    node: NodeSummary
    features: tuple[ColumnBins, ...]
    options: BinOptions
    notes: tuple[str, ...] = ()
    conventions: Conventions = NO_CONVENTIONS  # what reading did, for SQL

    def top(self, count: int | None) -> Binning:
        return replace(self, features=self.features[:count])

    def to_dict(self) -> dict[str, Any]:
        problem = self.problem
        features = {"features": [column.to_dict(problem) for column in self.features]}
        return problem.to_dict() | problem.describe(self.node) | vars(self.options) | features

    def rows(self) -> Iterator[dict[str, Any]]:
        """A column that is not binned has one row, for its note."""
        for place, column in enumerate(self.features, 1):
            about = column.summary(self.problem)
            bins = [self._cells(number, one) for number, one in enumerate(column.bins, 1)]
            for cells in bins or [dict.fromkeys(self._cells(0, Bin(Rule(""), self.node)))]:
                yield {"rank": place, "feature": column.feature} | cells | about

    def _cells(self, number: int, one: Bin) -> dict[str, Any]:
        problem, group = self.problem, one.group
        cells: dict[str, Any] = {"bin": number, "rule": one.rule.text(), "rows": group.rows}
        if problem.weight is not None:
            cells["weight"] = group.weight
        if problem.classes:
            cells["class"] = str(problem.shown_label(group))
        outcome = "rate" if problem.classes else "mean"
        return cells | {outcome: problem.outcome(group), "woe": one.woe}

    def to_frame(self) -> pd.DataFrame:
        """One row per bin."""
        return pd.DataFrame(self.rows())


def find_bins(splitter: Splitter, ranking: Ranking, options: BinOptions) -> Binning:
    """`ranking` is of the same dataset. It says which columns beat chance or are identifiers."""
    dataset, problem, node = splitter.dataset, ranking.problem, ranking.node
    if options.monotone and problem.by_majority and len(problem.classes) > 2:
        raise SplitError(
            f"--monotone needs one rate to follow, and {quoted(problem.target)} has "
            f"{len(problem.classes):,} classes. Name one with --positive."
        )
    stage("Binning")
    found: dict[str, ColumnBins] = {}
    if node.impurity:
        root, positions = Frontier.root(dataset), dataset.positions
        names = (split.feature for split in ranking.features if not split.identifier)
        wanted = sorted(positions[name] for name in names if name in positions)
        for batch in Binner(splitter, root, problem, options).run(wanted):
            found |= {one.feature: one for one in describe(batch, dataset, root, problem)}
    fewest = options.fewest_rows(node.rows)
    columns = [
        _judged(found.get(split.feature), split, problem, fewest) for split in ranking.features
    ]
    return Binning(problem, node, tuple(sorted(columns, key=_place)), options, ranking.notes)


def _judged(column: ColumnBins | None, split: Split, problem: Problem, fewest: int) -> ColumnBins:
    groups = [branch.group for branch in split.branches] * (len(problem.classes) == 2)
    parts_classes = split.significant is not False and any(
        group.rows >= fewest and not all(group.counts) for group in groups
    )
    if column is None:
        iv = 0.0 if len(problem.classes) == 2 else None
        note = "identifier" if split.identifier else split.note
        column = ColumnBins(split.feature, split.kind, iv=iv, note=note)
    elif split.kind is Kind.CATEGORICAL and split.corrected_share < LEAST_REAL * split.share:
        note = "placed lower, as luck among its many levels explains much of its gain"
        column = replace(column, note=note, real=split.corrected_share / split.share)
    elif parts_classes:
        note = "some of its rows hold one class only, which no bin may; rank shows them"
        column = replace(column, note=note, separates=len(column.bins) == 1)
    elif len(column.bins) == 1:
        note = "no bins within the limits" if split.branches else split.note
        column = replace(column, note=note)
    return replace(column, identifier=split.identifier, **split.verdict())


def _place(column: ColumnBins) -> tuple[bool, bool, float, float, str]:
    strength, share = round(column.strength * column.real, 10), round(column.share, 10)
    strength = math.inf if column.separates else strength
    return column.identifier, column.significant is False, -strength, -share, column.feature
