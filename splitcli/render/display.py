"""Where a result is shown, and how much of it."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from splitcli.render.blocks import Field, bar_field, plain
from splitcli.util.structs import struct
from splitcli.util.text import counted

MOST_ROWS = 100  # rich lays out only about a thousand rows in a second.


@struct
class Display:
    width: int = 80
    ascii: bool = False
    colour: bool = False
    every_row: bool = False  # of a table with a row for each column
    importance: bool = False  # of a tree's features
    gating: bool = False  # drift decides the exit status
    dialect: str = "standard"  # of SQL
    file: str | None = None  # that annotations point to

    def glyph(self, unicode: str, ascii: str) -> str:
        return ascii if self.ascii else unicode

    def formula(self, working: str) -> str:
        ascii = working.replace("·log₂", "*log2").replace("²", "^2").replace("Σ", "sum ")
        ascii = ascii.replace("·", "*")
        return self.glyph(working, ascii)

    def bar(self, share: float, width: int) -> str:
        whole, eighths = divmod(round(min(max(share, 0), 1) * width * 8), 8)
        if self.ascii:
            return "#" * (whole + (eighths >= 4))
        return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()

    def bars(self, shares: Iterable[float], width: int) -> Field:
        return bar_field(self.bar(share, width) for share in shares)

    def scaled_bars(self, values: Sequence[float], width: int) -> list[str]:
        """From zero, at one scale that fills the width. Negative values run to its left."""
        low, high = min(0, *values), max(0, *values)
        span = high - low or 1
        zero = round(-low / span * width)
        bars = []
        for value in values:
            if value >= 0:
                bars.append(" " * zero + self.bar(value / span, width)[: width - zero])
            else:
                # Fonts have no eighths that start from the right.
                bars.append((self.glyph("░", "-") * round(-value / span * width)).rjust(zero))
        return [bar.rstrip() for bar in bars]

    def room_beside(self, fields: Iterable[Field], least: int) -> int:
        """The width that is left for one more field."""
        used = (f.gap + max(cell_len(plain(c)) for c in (f.title, *f.cells)) for f in fields)
        return max(self.width - sum(used), least)

    def first_rows(
        self, count: int, remedy: str = "--top {count} or --format markdown", most: int = MOST_ROWS
    ) -> tuple[int, list[str]]:
        """How many of so many columns to list, and a note on any others."""
        if self.every_row or count <= most:
            return count, []
        others = counted(count - most, "more column")
        return most, [f"{others} not shown; {remedy.format(count=count)} lists them all."]
