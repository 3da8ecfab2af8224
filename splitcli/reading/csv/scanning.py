"""One quick pass over a text file, to find where it can be cut."""

from functools import partial
from itertools import pairwise
from typing import Any

from splitcli.partitions.base import Partitions, joined
from splitcli.reading.csv.quoting import QuoteEffect, end_of_record, quote_effect
from splitcli.reading.limits import MAX_CELL_BYTES
from splitcli.reading.source import Source
from splitcli.util.structs import struct

_RANGES_PER_TASK = 4
_NUL = "a NUL byte, so this is not text. Save it again as CSV."
UNCLOSED = 'a quote opens here and is never closed. Close it, or write it as "" inside quotes.'


@struct
class _Stretch:
    start: int
    effect: QuoteEffect
    cut_if_inside: int | None
    nul: int  # where its first NUL byte is, or -1


def find_cuts(source: Source, offsets: list[int], sep: bytes, home: Partitions[Any]) -> list[int]:
    """A record boundary near each of `offsets`, then the end. The first is one already."""
    ranges = list(pairwise([*offsets, source.size]))
    tasks = [ranges[at : at + _RANGES_PER_TASK] for at in range(0, len(ranges), _RANGES_PER_TASK)]
    stretches = home.from_values(tasks).fold(partial(_stretches, source, offsets[0], sep), joined)
    cuts, inside, opening = [], False, 0
    for stretch in stretches:
        if stretch.nul >= 0:
            raise source.fault(stretch.start + stretch.nul, _NUL)
        if not inside or stretch.cut_if_inside is not None:
            cuts.append(stretch.start + ((stretch.cut_if_inside or 0) if inside else 0))
        if inside and stretch.start - opening > 2 * MAX_CELL_BYTES:
            break
        inside = stretch.effect.after(inside)
        if stretch.effect.last_opening is not None:
            opening = stretch.start + stretch.effect.last_opening
    if inside:
        raise source.fault(opening, UNCLOSED)
    return sorted({*cuts, source.size})


def _stretches(
    source: Source, first: int, sep: bytes, ranges: list[tuple[int, int]]
) -> list[_Stretch]:
    found = []
    for start, stop in ranges:
        start = start if start == first else source.next_line(start)
        data = source.read(start, source.next_line(stop) if stop < source.size else stop)
        effect, cut = quote_effect(data, sep), end_of_record(data, sep)
        found.append(_Stretch(start, effect, cut_if_inside=cut, nul=data.find(b"\0")))
    return found
