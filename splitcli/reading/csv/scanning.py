"""One quick pass over a text file: where it can be cut, and what shows its encoding."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from splitcli.partitions.base import Partitions, joined
from splitcli.reading.csv.quoting import QuoteEffect, end_of_record, quote_effect
from splitcli.reading.limits import MAX_CELL_BYTES
from splitcli.reading.source import Source

EVIDENCE_CELLS = 300
_CONTEXT = 40
_ODD_CELL = re.compile(rb"[^\x00-\x1f,;0-9]*[\x80-\xff][^\x00-\x1f,;]*")
_RANGES_PER_TASK = 4
UNCLOSED = 'a quote opens here and is never closed. Close it, or write it as "" inside quotes.'


@dataclass(frozen=True)
class Scan:
    cuts: list[int]  # record boundaries, from the start to the end
    evidence: list[bytes]  # cells that are not ASCII


@dataclass(frozen=True)
class _Stretch:
    start: int
    effect: QuoteEffect
    cut_if_inside: int | None
    evidence: list[bytes]
    nul: int


def scan(source: Source, offsets: list[int], sep: bytes, home: Partitions[Any]) -> Scan:
    """Cut near each of `offsets`; the first is a record boundary already."""
    ranges = list(pairwise([*offsets, source.size]))
    tasks = [ranges[at : at + _RANGES_PER_TASK] for at in range(0, len(ranges), _RANGES_PER_TASK)]
    stretches = home.from_values(tasks).fold(partial(_stretches, source, offsets[0], sep), joined)
    cuts, inside, opening = [], False, 0
    for stretch in stretches:
        if stretch.nul >= 0:
            raise source.fault(
                stretch.nul, "a NUL byte, so this is not text. Save it again as CSV."
            )
        if not inside or stretch.cut_if_inside is not None:
            cuts.append(stretch.start + ((stretch.cut_if_inside or 0) if inside else 0))
        if inside and stretch.start - opening > 2 * MAX_CELL_BYTES:
            break
        inside = stretch.effect.after(inside)
        if stretch.effect.last_opening is not None:
            opening = stretch.start + stretch.effect.last_opening
    if inside:
        raise source.fault(opening, UNCLOSED)
    evidence = [cell for stretch in stretches for cell in stretch.evidence]
    return Scan(sorted({*cuts, source.size}), evidence)


def _stretches(
    source: Source, first: int, sep: bytes, ranges: list[tuple[int, int]]
) -> list[_Stretch]:
    found = []
    for start, stop in ranges:
        start = start if start == first else source.next_line(start)
        data = source.read(start, source.next_line(stop) if stop < source.size else stop)
        nul = data.find(b"\0")
        about = (quote_effect(data, sep), end_of_record(data, sep), odd_cells(data))
        found.append(_Stretch(start, *about, start + nul if nul >= 0 else -1))
    return found


def odd_cells(data: bytes) -> list[bytes]:
    """The first cells that are not ASCII, which are all that says anything about the encoding."""
    if data.isascii():
        return []
    odd = np.flatnonzero(np.frombuffer(data, np.uint8) > 127)
    cells: list[bytes] = []
    stop = 0
    while len(cells) < EVIDENCE_CELLS and (index := odd.searchsorted(stop)) < len(odd):
        found = _ODD_CELL.search(data, max(stop, odd[index] - _CONTEXT))
        assert found is not None
        cells.append(found[0])
        stop = found.end()
    return cells
