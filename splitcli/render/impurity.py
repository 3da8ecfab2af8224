"""Impurity worked out as a textbook would. Nothing here needs pandas."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from splitcli.criteria import criterion_named
from splitcli.criteria.base import Criterion
from splitcli.render.blocks import Block, Drawing, Line, Paragraph, Screen, Together
from splitcli.render.plot import plot, trimmed
from splitcli.stats.node_stats import NodeStats, NodeSummary
from splitcli.util.text import figure

TEXTBOOK = (criterion_named("gini"), criterion_named("entropy"))


def _summary(criterion: Criterion, counts: Sequence[float]) -> NodeSummary:
    return criterion.summaries(NodeStats.of_counts(np.array(counts, float)[:, None]))[0]


def impurity_of(criterion: Criterion, counts: Sequence[float]) -> float:
    return _summary(criterion, counts).impurity


def formula(working: str, screen: Screen) -> str:
    ascii = working.replace("·log₂", "*log2").replace("²", "^2").replace("Σ", "sum ")
    return screen.glyph(working, ascii)


def _working(criterion: Criterion, counts: Sequence[float], screen: Screen) -> str:
    return formula(criterion.formula(_summary(criterion, counts), 0), screen)


def impurity_blocks(counts: Sequence[float], screen: Screen) -> list[Block]:
    criteria = TEXTBOOK
    workings = [
        Paragraph(
            f" = {_working(c, counts, screen)} = {figure(impurity_of(c, counts))}",
            lead=c.name.ljust(7),
        )
        for c in criteria
    ]
    most = " and ".join(figure(impurity_of(c, [1] * len(counts))) for c in criteria)
    limit = Paragraph(f"With {len(counts):,} classes the most they can be is {most}.", "dim")
    if len(counts) != 2:
        return [Together(workings), *([limit] if len(counts) > 2 else [])]
    share = counts[0] / sum(counts)
    left, right = (_curve(criterion, share, screen) for criterion in criteria)
    both = [[*one, ("    ", ""), *other] for one, other in zip(left, right, strict=True)]
    mark = Paragraph(
        f"{screen.glyph('▲', '^')} marks the first class's share, {figure(share)}.", "dim"
    )
    return [Together(workings), Drawing(trimmed(both)), Together([mark, limit])]


def _curve(criterion: Criterion, share: float, screen: Screen) -> list[Line]:
    steps = max(min((screen.width - 18) // 2, 29) - 1, 8)
    peak = impurity_of(criterion, [1, 1])
    heights = [impurity_of(criterion, [at, steps - at]) / peak for at in range(steps + 1)]
    lines = plot(
        heights, f"{peak:.1f}", ("0", "1"), {round(share * steps): screen.glyph("▲", "^")}, screen
    )
    return [[(" " * 5 + criterion.name.ljust(steps + 1), "bold")], *lines]
