"""A small filled plot in characters."""

from collections.abc import Sequence

from splitcli.render.blocks import Line
from splitcli.render.display import Display

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_ROWS = 7


def columns(heights: Sequence[float], rows: int, display: Display) -> list[str]:
    """`heights` run from 0 to 1. The lines run from the top."""
    shades = display.glyph(_EIGHTHS, " ...::|##")
    eighths = [max(round(height * rows * 8), height > 0) for height in heights]
    return [
        "".join(shades[min(max(e - 8 * row, 0), 8)] for e in eighths)
        for row in reversed(range(rows))
    ]


def plot(
    heights: list[float], top: str, ends: tuple[str, str], marks: dict[int, str], display: Display
) -> list[Line]:
    """`marks` go under their columns, on the axis. All lines are equally wide."""
    width, margin = len(heights), len(top)
    labels = [top, *[""] * (_ROWS - 1)]
    side = display.glyph("│", "|")
    lines = [
        [(f"{label:>{margin}} {side}", "dim"), (text, "cyan")]
        for label, text in zip(labels, columns(heights, _ROWS, display), strict=True)
    ]
    axis = [
        (marks[at], "bold") if at in marks else (display.glyph("─", "-"), "dim")
        for at in range(width)
    ]
    lines.append([(f"{'0':>{margin}} {display.glyph('└', '+')}", "dim"), *axis])
    low, high = ends
    scale = low + high.rjust(max(width - len(low), len(high) + 1))
    return [*lines, [(" " * (margin + 2) + scale, "dim")]]
