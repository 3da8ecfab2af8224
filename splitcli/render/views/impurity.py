"""Impurity worked out as a textbook would. Nothing here needs pandas."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from splitcli.criteria import criterion_named
from splitcli.criteria.base import Criterion
from splitcli.options import FORMAT_VERSION
from splitcli.render.blocks import Block, Drawing, Line, Paragraph, Together, footnotes
from splitcli.render.display import Display
from splitcli.render.plot import plot
from splitcli.results.base import Result
from splitcli.stats.node_stats import NodeStats, NodeSummary
from splitcli.util.text import figure

TEXTBOOK = (criterion_named("gini"), criterion_named("entropy"))


@dataclass(frozen=True, repr=False)
class ClassCounts(Result):
    counts: Sequence[float]

    def to_dict(self) -> dict[str, Any]:
        counts = [int(count) if count.is_integer() else count for count in self.counts]
        impurities = {criterion.name: _impurity(criterion, self.counts) for criterion in TEXTBOOK}
        return {"format_version": FORMAT_VERSION, "counts": counts, **impurities}


def _summary(criterion: Criterion, counts: Sequence[float]) -> NodeSummary:
    stats = NodeStats.of_counts(np.array(counts, float)[:, None])
    return stats.summaries(criterion.impurity(stats))[0]


def _impurity(criterion: Criterion, counts: Sequence[float]) -> float:
    return _summary(criterion, counts).impurity


def _working(criterion: Criterion, counts: Sequence[float], display: Display) -> Paragraph:
    node = _summary(criterion, counts)
    working = display.formula(criterion.formula(node, 0, figure))
    return Paragraph(f" = {working} = {figure(node.impurity)}", lead=criterion.name.ljust(7))


def impurity_blocks(given: ClassCounts, display: Display) -> list[Block]:
    counts = given.counts
    workings = [_working(criterion, counts, display) for criterion in TEXTBOOK]
    most = " and ".join(figure(_impurity(c, [1] * len(counts))) for c in TEXTBOOK)
    limit = f"With {len(counts):,} classes the most they can be is {most}."
    if len(counts) != 2:
        return [Together(workings), *footnotes([limit] * (len(counts) > 2))]
    share = counts[0] / sum(counts)
    left, right = (_curve(criterion, share, display) for criterion in TEXTBOOK)
    both = [[*one, ("    ", ""), *other] for one, other in zip(left, right, strict=True)]
    mark = f"{display.glyph('▲', '^')} marks the first class's share, {figure(share)}."
    return [Together(workings), Drawing(both), *footnotes([mark, limit])]


def _curve(criterion: Criterion, share: float, display: Display) -> list[Line]:
    steps = max(min((display.width - 18) // 2, 29) - 1, 8)
    peak = _impurity(criterion, [1, 1])
    heights = [_impurity(criterion, [at, steps - at]) / peak for at in range(steps + 1)]
    marks = {round(share * steps): display.glyph("▲", "^")}
    lines = plot(heights, f"{peak:.1f}", ("0", "1"), marks, display)
    return [[(" " * 5 + criterion.name.ljust(steps + 1), "bold")], *lines]
