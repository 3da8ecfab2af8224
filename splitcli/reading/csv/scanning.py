"""One quick pass over a text file, for how it is quoted, where to cut it, and what is not ASCII."""

from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from splitcli.partitions.base import Partitions, joined
from splitcli.partitions.threads import each
from splitcli.reading.csv.quoting import (
    Dialect,
    QuoteEffect,
    Quoting,
    end_of_record,
    is_well_quoted,
    quote_effect,
)
from splitcli.reading.limits import MAX_CELL_BYTES
from splitcli.reading.source import Source
from splitcli.util.structs import struct

_RANGES_PER_TASK = 4
_NUL = "a NUL byte, so this is not text. Save it again as CSV."
UNCLOSED = 'a quote opens here and is never closed. Close it, or write it as "" inside quotes.'


@struct
class _Stretch:
    start: int
    stop: int
    is_ascii: bool
    effect: QuoteEffect
    cut_if_inside: int | None
    nul: int  # where its first NUL byte is, or -1
    quotings: list[Quoting]  # the other ways in which its quotes may be meant


@struct
class Scan:
    dialect: Dialect  # with its quoting
    cuts: list[int]  # a record boundary near each offset, then the end
    not_ascii: list[tuple[int, int]]  # spans of whole lines


def scan_file(source: Source, offsets: list[int], dialect: Dialect, home: Partitions[Any]) -> Scan:
    """Quotes are read the standard way, unless the file breaks the standard and another fits."""
    ranges = list(pairwise([*offsets, source.size]))
    tasks = [ranges[at : at + _RANGES_PER_TASK] for at in range(0, len(ranges), _RANGES_PER_TASK)]

    def scan(dialect: Dialect) -> list[_Stretch]:
        return home.from_values(tasks).fold(
            partial(_stretches, source, offsets[0], dialect), joined
        )

    stretches = scan(dialect)
    others = [way for way in Quoting if any(way in stretch.quotings for stretch in stretches)]
    in_tabs = Quoting.WITHIN_TABS in others
    if others and not _fits(source, stretches, dialect, in_tabs):
        for quoting in others:
            found = scan(other := replace(dialect, quoting=quoting))
            if _fits(source, found, other, False):
                dialect, stretches = other, found
                break
    not_ascii = [(one.start, one.stop) for one in stretches if not one.is_ascii]
    return Scan(dialect, _cuts(source, stretches), not_ascii)


def _fits(source: Source, stretches: list[_Stretch], dialect: Dialect, in_tabs: bool) -> bool:
    """Whether the quotes pair up. With `in_tabs` that is chance, if each line has as many tabs."""
    inside = list(accumulate(stretches, lambda was, one: one.effect.after(was), initial=False))

    def examine(at: int) -> tuple[bool, set[int]]:
        data = dialect.masked(source.read(stretches[at].start, stretches[at].stop))
        tabs = {line.count(b"\t") for line in data.splitlines() if line} if in_tabs else set()
        return is_well_quoted(
            b'"' * inside[at] + data + b'"' * inside[at + 1], dialect.written
        ), tabs

    paired, tabs = zip(*each(examine, range(len(stretches))), strict=True)
    counts = set().union(*tabs)
    return all(paired) and not inside[-1] and not (len(counts) == 1 and 0 not in counts)


def _cuts(source: Source, stretches: list[_Stretch]) -> list[int]:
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
    source: Source, first: int, dialect: Dialect, ranges: list[tuple[int, int]]
) -> list[_Stretch]:
    found = []
    for start, stop in ranges:
        start = start if start == first else source.next_line(start)
        stop = source.next_line(stop) if stop < source.size else stop
        data = source.read(start, stop)
        masked, sep = dialect.masked(data), dialect.written
        effect, cut = quote_effect(masked, sep), end_of_record(masked, sep)
        quotings = [reading.quoting for reading in dialect.readings(data)[1:]]
        found.append(_Stretch(start, stop, data.isascii(), effect, cut, data.find(b"\0"), quotings))
    return found
