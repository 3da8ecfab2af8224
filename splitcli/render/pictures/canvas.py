"""SVG elements with plain attributes, and the room that each text and box takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape

from splitcli.render.pictures.lettering import FAMILY, Font
from splitcli.render.pictures.palette import EDGE, INK, MUTED, PAPER
from splitcli.util.structs import struct
from splitcli.util.text import printable

# A page may recolour these by their class.
_NAMED = {"paper": PAPER, "ink": INK, "muted": MUTED}
_ANCHORS = {"start": 0, "middle": 0.5, "end": 1}


@struct
class Box:
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


def number(value: float) -> str:
    return f"{value:z.1f}".removesuffix(".0")


def _attributes(**values: str | float | None) -> str:
    return "".join(
        f' {name.rstrip("_").replace("_", "-")}="{v if isinstance(v, str) else number(v)}"'
        for name, v in values.items()
        if v is not None
    )


def _paint(fill: str, outlined: bool = False) -> str:
    names = " ".join([fill] * (fill in _NAMED) + ["edge"] * outlined)
    stroke = EDGE if outlined else None
    return _attributes(class_=names or None, fill=_NAMED.get(fill, fill), stroke=stroke)


def _escaped(text: str) -> str:
    return escape(printable(text), quote=False)


class Canvas:
    """A `fill` is a colour, or the name of one: paper, ink or muted."""

    def __init__(self) -> None:
        self._elements: list[str] = []
        self.texts: list[tuple[str, Box]] = []

    def rect(self, box: Box, fill: str, radius: float = 0, outlined: bool = False) -> None:
        size = _attributes(x=box.x, y=box.y, width=box.width, height=box.height, rx=radius or None)
        self._elements.append(f"<rect{size}{_paint(fill, outlined)}/>")

    def shape(self, path: str, fill: str) -> None:
        self._elements.append(f'<path d="{path}"{_paint(fill)}/>')

    def line(self, path: str, colour: str, width: float) -> None:
        stroke = _attributes(class_="branch", fill="none", stroke=colour, stroke_width=width)
        self._elements.append(f'<path d="{path}"{stroke}/>')

    def text(
        self, x: float, y: float, text: str, font: Font, fill: str = "ink", anchor: str = "start"
    ) -> None:
        """`y` is its middle. It must be `printable` already, or it was measured wrongly."""
        width = font.width(text)
        box = Box(x - width * _ANCHORS[anchor], y - font.line / 2, width, font.line)
        self.texts.append((text, box))
        about = _attributes(
            x=x,
            y=y + 0.35 * font.size,  # PowerPoint ignores dominant-baseline.
            font_size=font.size,
            font_weight="bold" if font.bold else None,
            text_anchor=None if anchor == "start" else anchor,
        )
        spaces = ' xml:space="preserve"' * ("  " in text)
        self._elements.append(f"<text{about}{_paint(fill)}{spaces}>{_escaped(text)}</text>")

    @contextmanager
    def group(self, kind: str, title: str, **data: str | None) -> Iterator[None]:
        self._elements.append(
            f"<g{_attributes(class_=kind, **data)}><title>{_escaped(title)}</title>"
        )
        yield
        self._elements.append("</g>")

    def svg(self, width: int, height: int, title: str) -> str:
        about = _attributes(width=width, height=height, viewBox=f"0 0 {width} {height}")
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg"{about} font-family="{FAMILY}" '
                f'role="img"><title>{_escaped(title)}</title>',
                f'<rect width="{width}" height="{height}" rx="8"{_paint("paper")}/>',
                *self._elements,
                "</svg>",
            ]
        )
