"""Impurity worked out as a textbook would. Nothing here needs pandas."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from splitcli.engine.criteria import class_impurity, uses_entropy
from splitcli.options import Criterion
from splitcli.render.blocks import Block, Drawing, Line, Paragraph, Screen, Together
from splitcli.render.plot import plot, trimmed
from splitcli.words import amount, figure

MOST_TERMS = 6


def impurity_of(criterion: Criterion, counts: Sequence[float]) -> float:
    return float(class_impurity(criterion, np.array(counts) / sum(counts)))


def formula(criterion: Criterion, counts: Sequence[float], screen: Screen) -> str:
    """The definition with the numbers put in. Empty classes add nothing, and are left out."""
    filled = list(filter(None, counts))
    filled = sorted(filled, reverse=True) if len(filled) > MOST_TERMS else filled
    shares = [f"({amount(count)}/{amount(sum(counts))})" for count in filled[:MOST_TERMS]]
    rest = " - ..." if len(filled) > MOST_TERMS else ""
    if uses_entropy(criterion):
        log = screen.glyph("·log₂", "*log2")
        return "-" + " - ".join(f"{share}{log}{share}" for share in shares) + rest
    return "1 - " + " - ".join(share + screen.glyph("²", "^2") for share in shares) + rest


def impurity_blocks(counts: Sequence[float], screen: Screen) -> list[Block]:
    criteria = (Criterion.GINI, Criterion.ENTROPY)
    workings = [
        Paragraph(
            f" = {formula(c, counts, screen)} = {figure(impurity_of(c, counts))}",
            lead=c.value.ljust(7),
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
    return [[(" " * 5 + criterion.value.ljust(steps + 1), "bold")], *lines]
