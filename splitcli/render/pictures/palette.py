"""The colour of a rate, a mean or a class. Colour-blind readers can tell them apart."""

from collections.abc import Iterable
from typing import Self

from splitcli.util.structs import struct

PAPER, INK, MUTED, EDGE = "#ffffff", "#1b2430", "#5c6673", "#c5cbd3"
NEUTRAL = "#d3d5d9"
# From far below the usual, through it, to far above: blue and orange differ for every kind of eye.
RAMP = ("#1c5a9c", "#4f93cb", "#9cc3e2", NEUTRAL, "#f5bd8c", "#ea8740", "#b8480c")
# Okabe and Ito's, then three of Paul Tol's.
CLASS_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#f0e442", "#332288", "#882255", "#999933"),
)
OTHER_CLASSES = "#a9aeb6"


@struct
class Ramp:
    """Rates or means: blue below the whole table's, grey at it, and orange above."""

    low: float
    usual: float
    high: float

    @classmethod
    def of(cls, usual: float, values: Iterable[float]) -> Self:
        values = [usual, *values]
        return cls(min(values), usual, max(values))

    def colour(self, value: float) -> str:
        below, above = self.usual - self.low, self.high - self.usual
        # A side that barely strays from the usual stays pale.
        reach = max(above if value > self.usual else below, max(below, above) / 3)
        strength = min(max((value - self.usual) / reach, -1), 1) if reach else 0
        position = (strength + 1) / 2 * (len(RAMP) - 1)
        step = min(int(position), len(RAMP) - 2)
        return mixed(RAMP[step], RAMP[step + 1], position - step)


def class_colour(rank: int) -> str:
    """Classes past the last colour share a grey."""
    return CLASS_COLOURS[rank] if rank < len(CLASS_COLOURS) else OTHER_CLASSES


def mixed(start: str, end: str, share: float) -> str:
    pairs = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    return "#" + bytes(round(one + (other - one) * share) for one, other in pairs).hex()


def text_colour(background: str) -> str:
    """Black or white. On the middle tones, where their contrast is alike, white reads better."""
    red, green, blue = ((part / 255) ** 2.2 for part in bytes.fromhex(background[1:]))
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.22 else "#ffffff"
