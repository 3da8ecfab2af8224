"""Where a result is shown, and how much of it."""

from collections.abc import Iterable

from rich.cells import cell_len

from splitcli.render.blocks import Field, plain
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
    file: str | None = None  # that annotations point to

    def glyph(self, unicode: str, ascii: str) -> str:
        return ascii if self.ascii else unicode

    def formula(self, working: str) -> str:
        ascii = working.replace("·log₂", "*log2").replace("²", "^2").replace("Σ", "sum ")
        return self.glyph(working, ascii)

    def bar(self, share: float, width: int) -> str:
        whole, eighths = divmod(round(min(max(share, 0), 1) * width * 8), 8)
        if self.ascii:
            return "#" * (whole + (eighths >= 4))
        return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()

    def bars(self, shares: Iterable[float], width: int) -> Field:
        return Field("", [self.bar(share, width) for share in shares], style="cyan", gap=1)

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
