"""The few kinds of block that every report is made of, as terminal lines or as Markdown.

rich measures and colours the text. Its own Table and Tree are not used: one cuts numbers short
and is slow on long tables, and the other drops deep nodes.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from splitcli.render.escapes import markdown
from splitcli.util.text import printable

Span = tuple[str, str]  # text, and a rich style
Line = list[Span]
GAP = "  "
NARROWEST = 14


@dataclass(frozen=True)
class Screen:
    width: int = 80
    ascii: bool = False

    def glyph(self, unicode: str, ascii: str) -> str:
        return ascii if self.ascii else unicode

    def bar(self, share: float, width: int) -> str:
        whole, eighths = divmod(round(min(max(share, 0), 1) * width * 8), 8)
        if self.ascii:
            return "#" * (whole + (eighths >= 4))
        return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()


def width_of(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def wrapped(text: str, width: int) -> list[str]:
    """Break at spaces only, so that no number or name is ever cut."""
    if width_of(text) <= width:
        return [text]
    first, *words = text.split(" ")
    lines = [first]
    for word in words:
        if width_of(lines[-1]) + 1 + width_of(word) <= width:
            lines[-1] += " " + word
        else:
            lines.append(word)
    return lines


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: str = ""
    lead: str = ""  # in bold, before the text

    def lines(self, screen: Screen) -> Iterator[Line]:
        lead = printable(self.lead)
        for line in wrapped(lead + printable(self.text), screen.width):
            yield [(line[: len(lead)], "bold"), (line[len(lead) :], self.style)]
            lead = ""

    def markdown(self) -> str:
        return (f"**{markdown(self.lead)}**" if self.lead else "") + markdown(self.text)


@dataclass(frozen=True)
class Drawing:
    """Lines that keep their shape."""

    drawn: Iterable[Line]

    def lines(self, screen: Screen) -> Iterator[Line]:
        for line in self.drawn:
            yield [(printable(text), style) for text, style in line]

    def markdown(self) -> str:
        return "\n".join("    " + plain(line) for line in self.lines(Screen()))


@dataclass(frozen=True)
class Field:
    title: str
    cells: Sequence[str]
    right: bool = False
    style: str = ""
    gap: str = GAP
    folds: bool = False  # it holds names, which may break anywhere if they must

    @property
    def width(self) -> int:
        return max(map(width_of, (self.title, *self.cells)))


@dataclass(frozen=True)
class Grid:
    """If it is too wide, its widest left-aligned fields wrap."""

    fields: Sequence[Field]

    def lines(self, screen: Screen) -> Iterator[Line]:
        fields = self.fields
        columns = [[printable(cell) for cell in (field.title, *field.cells)] for field in fields]
        widths = self._widths(columns, screen.width)
        for number, cells in enumerate(zip(*columns, strict=True)):
            for parts in zip_longest(*map(_folded, cells, widths), fillvalue=""):
                line: Line = []
                for field, text, width in zip(fields, parts, widths, strict=True):
                    padding = " " * (width - width_of(text))
                    text = padding + text if field.right else text + padding
                    line.append(
                        ((field.gap if line else "") + text, field.style if number else "dim")
                    )
                yield _trimmed(line)

    def _widths(self, columns: list[list[str]], most: int) -> list[int]:
        widths = [max(map(width_of, column)) for column in columns]
        if (excess := sum(widths) + sum(len(field.gap) for field in self.fields[1:]) - most) <= 0:
            return widths
        least = {
            at: NARROWEST
            if field.folds
            else max(
                NARROWEST, *(width_of(word) for cell in columns[at] for word in cell.split(" "))
            )
            for at, field in enumerate(self.fields)
            if not field.right
        }
        for _ in range(min(excess, 10_000)):
            if not (spare := [at for at in least if widths[at] > least[at]]):
                break
            widths[max(spare, key=widths.__getitem__)] -= 1
        return widths

    def markdown(self) -> str:
        fields = [field for field in self.fields if field.title]
        rows = zip(*([markdown(c) for c in (f.title, *f.cells)] for f in fields), strict=True)
        head, *body = ("| " + " | ".join(row) + " |" for row in rows)
        rule = "|" + "|".join("---:" if field.right else "---" for field in fields) + "|"
        return "\n".join([head, rule, *body])


@dataclass(frozen=True)
class Together:
    """Blocks with no blank line between them."""

    blocks: Sequence[Block]

    def lines(self, screen: Screen) -> Iterator[Line]:
        for block in self.blocks:
            yield from block.lines(screen)

    def markdown(self) -> str:
        return markdown_of(self.blocks).rstrip("\n")


Block = Paragraph | Drawing | Grid | Together


def _folded(text: str, width: int) -> list[str]:
    lines = wrapped(text, width)
    return [
        part
        for line in lines
        for part in (chop_cells(line, width) if width_of(line) > width else [line])
    ]


def _trimmed(line: Line) -> Line:
    while len(line) > 1 and not line[-1][0].strip():
        line.pop()
    return [*line[:-1], (line[-1][0].rstrip(), line[-1][1])]


def footnotes(texts: Iterable[str]) -> list[Block]:
    notes = [Paragraph(text, "dim") for text in texts]
    return [Together(notes)] if notes else []


def lines_of(blocks: Iterable[Block], screen: Screen) -> Iterator[Line]:
    for number, block in enumerate(blocks):
        if number:
            yield []
        yield from block.lines(screen)


def plain(line: Line) -> str:
    return "".join([text for text, _ in line])


def markdown_of(blocks: Iterable[Block]) -> str:
    return "\n\n".join(block.markdown() for block in blocks) + "\n"
