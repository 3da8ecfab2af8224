"""What a column's cells could be, as counts that add up across partitions."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.reading.inference.dates import Dates, years_of
from splitcli.reading.inference.numbers import (
    BOUND,
    NO_DECIMAL_COMMA,
    PLAIN,
    POWER,
    flags,
    narrowed,
    parse_numbers,
    signs_of,
)
from splitcli.reading.inference.untyped import Numbers, Untyped, Words
from splitcli.reading.precision import WIDE
from splitcli.table.conventions import NOTHING_MENDED, MendedCells
from splitcli.util.arrays import Array

EXAMPLES = 20
MOST_COMPARED_LEVELS = 50_000
MOST_RESPELLINGS = 1_000
DAY_FIRST, MONTH_FIRST = "day first", "month first"


@dataclass
class Evidence:
    """A *reading* is a decimal mark or an order of day and month."""

    filled: int = 0  # cells that are neither empty nor a marker
    fitting: Counter[str] = field(default_factory=Counter)  # cells, by reading
    # The first cells that do not fit, by reading: the row of each text.
    strays: dict[str, dict[str, int]] = field(default_factory=dict)
    # A cell that two readings would give different values, by "number" or "date".
    two_ways: dict[str, str] = field(default_factory=dict)
    markers: set[str] = field(default_factory=set)
    signs: set[str] = field(default_factory=set)
    trusted_decimals: set[str] = field(default_factory=set)
    trimmed: bool = False
    emptied: set[str] = field(default_factory=set)
    respelled: dict[str, str] = field(default_factory=dict)
    tidied: MendedCells = NOTHING_MENDED
    dressed_numbers: bool = False  # some have more than digits, a sign and a decimal mark
    dressed_dates: bool = False
    zoned: bool = False
    wordy: bool = False  # it has more words than `strays` lists
    coded: bool = False  # some digits have leading zeros, or pass 64 bits
    wide: bool = False  # some numbers have more digits than a float keeps
    bounded: bool = False  # some numbers are bounds, such as <5
    unbounded: bool = False
    not_powers: bool = False  # some numbers are not of the form 3E4
    decimal_comma: bool = False  # a comma is more than a join of two small numbers
    short_years: set[int] = field(default_factory=set)
    full_years: set[int] = field(default_factory=set)  # the extremes, at least
    has_year: bool = False  # some date surely has one
    nanoseconds: bool = False
    fractional: bool = False
    low: float = np.inf
    high: float = -np.inf
    has_numbers: bool = False  # in some partition, whose text is gone
    levels: list[pa.Array] | None = field(default_factory=list)

    @cached_property
    def distinct(self) -> pa.Array | None:
        """The texts of the whole column, unless they are too many."""
        if self.levels is None:
            return None
        distinct = pc.unique(pa.chunked_array(self.levels, pa.string()))
        return distinct if len(distinct) <= MOST_COMPARED_LEVELS else None

    def absorb(self, other: Evidence, rows_before: int) -> None:
        self.filled += other.filled
        self.fitting += other.fitting
        for reading, cells in other.strays.items():
            own = self.strays.setdefault(reading, {})
            for text, row in cells.items():
                if len(own) <= EXAMPLES:
                    own.setdefault(text, row + rows_before)
        self.two_ways = other.two_ways | self.two_ways
        for name in _UNITED:
            setattr(self, name, getattr(self, name) | getattr(other, name))
        self.respelled = first_respellings(self.respelled | other.respelled)
        self.tidied = self.tidied.plus(other.tidied)
        self.low, self.high = min(self.low, other.low), max(self.high, other.high)
        if self.levels is None or other.levels is None:
            self.levels = None
        elif len(levels := self.levels + other.levels) < 16:
            self.levels = levels
        else:
            distinct = pc.unique(pa.chunked_array(levels))
            self.levels = [distinct] if len(distinct) <= MOST_COMPARED_LEVELS else None


# The flags and sets, which hold of a column if they hold of any partition.
_UNITED = [name for name, value in vars(Evidence()).items() if isinstance(value, bool | set)]


def first_respellings(respelled: dict[str, str]) -> dict[str, str]:
    return dict(sorted(respelled.items())[:MOST_RESPELLINGS])


@dataclass
class TableEvidence:
    rows: int
    columns: list[Evidence]
    left_out: Counter[str]

    @classmethod
    def of(cls, part: Untyped) -> TableEvidence:
        columns = [
            _of_numbers(column) if isinstance(column, Numbers) else _of_words(column)
            for column in part.columns
        ]
        return cls(part.rows, columns, part.left_out)

    @staticmethod
    def merge(parts: list[TableEvidence]) -> TableEvidence:
        merged = TableEvidence(0, [Evidence() for _ in parts[0].columns], Counter())
        for part in parts:
            for own, other in zip(merged.columns, part.columns, strict=True):
                own.absorb(other, merged.rows)
            merged.rows += part.rows
            merged.left_out += part.left_out
        return merged


def _of_numbers(column: Numbers) -> Evidence:
    filled = len(column.values) - int(np.count_nonzero(column.missing))
    evidence = Evidence(
        filled,
        markers=set(column.markers - {""}),
        trimmed=column.trimmed,
        emptied=set(column.markers & {""}),
        has_numbers=bool(filled or column.markers),
    )
    if filled:
        evidence.fitting = Counter(dict.fromkeys(".,", filled))
        evidence.trusted_decimals, evidence.signs = set(column.decimals), {""}
        evidence.unbounded = evidence.not_powers = True
        evidence.decimal_comma = "," in column.decimals
        _note_range(evidence, column.values, column.missing)
    return evidence


def _note_range(evidence: Evidence, values: Array, missing: Array | None = None) -> None:
    """The range matters only for whole numbers."""
    if values.dtype.kind == "f":
        evidence.fractional = True
    elif len(values := values[~missing] if missing is not None and missing.any() else values):
        evidence.low, evidence.high = values.min().item(), values.max().item()


def _of_words(column: Words) -> Evidence:
    texts = column.texts
    if not (column.fits or column.untidy or column.marker.any()) and len(texts) > EXAMPLES:
        # Plainly text, as most such columns are: no text needs counting.
        levels = [texts] if len(texts) <= MOST_COMPARED_LEVELS else None
        return Evidence(int(np.count_nonzero(column.codes >= 0)), wordy=True, levels=levels)
    counts = column.counts()
    filled = (counts > 0) & ~column.marker
    evidence = Evidence(
        int(counts[filled].sum()), levels=[texts] if len(texts) <= MOST_COMPARED_LEVELS else None
    )
    evidence.trimmed, evidence.emptied = column.trimmed, set(column.emptied)
    evidence.respelled = first_respellings(column.respelled)
    evidence.tidied = column.tidied
    if column.marker.any():
        evidence.markers = set(texts.filter(column.marker).to_pylist())
    readings = dict(column.fits)
    if column.dates is not None:
        one, other = column.dates.day_first, column.dates.month_first
        readings |= {DAY_FIRST: ~np.isnat(one), MONTH_FIRST: ~np.isnat(other)}
        _note_two_ways(evidence, "date", texts, column.dates.ambiguous)
        _note_dates(evidence, column.dates)
    evidence.fitting = Counter(
        {reading: int(counts[fits].sum()) for reading, fits in readings.items()}
    )
    # With few words, this partition may be the stray end of a column of numbers or dates.
    worth_listing = evidence.fitting.total() or np.count_nonzero(filled) <= EXAMPLES
    evidence.wordy = not worth_listing
    listed: dict[bytes, dict[str, int]] = {}
    for reading in (".", ",", DAY_FIRST, MONTH_FIRST) if worth_listing else ():
        strays = np.flatnonzero(filled & ~readings[reading] if reading in readings else filled)
        strays = strays[: EXAMPLES + 1]
        if (key := strays.tobytes()) not in listed:
            listed[key] = _first_rows(column, strays)
        evidence.strays[reading] = listed[key]
    if evidence.fitting["."] or evidence.fitting[","]:
        _note_numbers(evidence, column)
    return evidence


def _first_rows(column: Words, places: Array) -> dict[str, int]:
    texts = column.texts.take(places).to_pylist()
    return {
        text: int((column.codes == place).argmax())
        for text, place in zip(texts, places.tolist(), strict=True)
    }


def _note_two_ways(evidence: Evidence, kind: str, texts: pa.Array, differs: Array) -> None:
    if differs.any():
        evidence.two_ways[kind] = texts[int(differs.argmax())].as_py()


def _note_dates(evidence: Evidence, dates: Dates) -> None:
    moments = np.where(np.isnat(dates.day_first), dates.month_first, dates.day_first)
    read, short = ~np.isnat(moments), dates.short_year >= 0
    evidence.short_years = set(dates.short_year[short].tolist())
    if (full := moments[read & ~short]).size:
        # Placeholders such as 9999-12-31 say nothing of the century, so the rest count too.
        recent = full[(full >= np.datetime64("1900")) & (full < np.datetime64("2100"))]
        ends = [end for some in (full, recent) if some.size for end in (some.min(), some.max())]
        evidence.full_years = set(years_of(np.array(ends)).tolist())
    evidence.has_year = bool((read & ~dates.maybe_day).any())
    evidence.nanoseconds = bool(dates.nanoseconds[read].any())
    evidence.dressed_dates, evidence.zoned = dates.dressed, dates.zoned


def _note_numbers(evidence: Evidence, column: Words) -> None:
    either = column.fits["."] | column.fits[","]
    texts, both = (
        narrowed(column.texts.filter(either)),
        (column.fits["."] & column.fits[","])[either],
    )
    plain = flags(column.texts.filter(either), PLAIN)
    has_comma, bound = bool(flags(texts, ",").any()), flags(texts, BOUND)
    evidence.dressed_numbers = has_comma or not plain.all()
    evidence.coded, evidence.signs = bool(flags(texts, r"^0\d+$").any()), signs_of(texts)
    evidence.bounded, evidence.unbounded = bool(bound.any()), not bound.all()
    evidence.wide = bool(flags(texts, WIDE).any())
    evidence.not_powers = not flags(texts, POWER).all()
    if has_comma:
        commas = texts.filter(~column.fits["."][either])
        evidence.decimal_comma = not flags(commas, NO_DECIMAL_COMMA).all()
    _note_two_ways(evidence, "number", texts, both & flags(texts, r"\d[.,]\d"))
    if not both.all() or "number" in evidence.two_ways:
        evidence.fractional = True
        return
    values = parse_numbers(texts, ".")
    if values.dtype.kind == "f" and not flags(texts, r"[.,]|\d[eE][-+]?\d|^\D*$").any():
        evidence.coded = True
    else:
        _note_range(evidence, values)
