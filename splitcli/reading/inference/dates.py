"""Dates and times in their usual spellings, as UTC. Everything here works on whole arrays."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.errors import SplitError
from splitcli.reading.inference.numbers import flags
from splitcli.util.arrays import Array
from splitcli.util.structs import struct
from splitcli.util.text import quoted

MOMENT, FINE_MOMENT = "datetime64[us]", "datetime64[ns]"
FINE_YEARS = range(1678, 2262)  # those that nanoseconds reach
# Two-digit years lie between this and 99 years later, unless they run across its edge.
USUAL_CENTURY = 1940
POSIX_CENTURY = 1969
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_ZONE_HOURS |= {"jst": 9, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6}
_ZONE_HOURS |= {"pst": -8, "pdt": -7}

_NAME = (
    "(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    rf"[ \x{{202f}}]?(?P<half>[ap]\.?m\.?)? ?(?P<zone>{'|'.join(_ZONE_HOURS)})?"
    r"(?:(?P<sign>[-+])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?)?"
)
# The forms whose day and month could be either way round come last.
_FORMS = [
    r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
    r"(?P<year>\d{4})[.年] ?(?P<month>\d\d?)[.月] ?(?P<day>\d\d?)[.日]?",
    r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)",
    rf"{_WEEKDAY}{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
    rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
    rf"{_NAME}(?:[-/ ]| ?'){_YEAR}",
    rf"(?P<day>\d\d?)[-/](?P<month>\d\d?)[-/]{_YEAR}",
    rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",
]
_EITHER_WAY = _FORMS[-2:]
_FAR_YEAR = r"(?:[03-9]\d|1[0-6]|2[2-9])\d\d"
_ISO = r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)?"
_ZONED_ISO = rf"{_ISO}\d*(?:Z| ?[-+]\d\d(?::?\d\d)?)?$"
_ZONED = rf"(?i):\d\d[^-+]*(?:[-+]\d[\d:]*|{'|'.join(_ZONE_HOURS)})$"
# Text that is worth trying: it starts like a number, a month or a weekday, and has a digit.
_WORDS = r"[acr]\$|us[$d]|eur|gbp|chf|jpy|kr|zł|kč|mon|tue|wed|thu|fri|sat|sun|" + "|".join(_MONTHS)
LIKELY = rf"(?i)^(?:[-+−–(.,<>≤≥\d０-９$€£¥￥₹₩₽₺₪¢∞]|inf|(?:{_WORDS}).*\d)"


@struct
class Dates:
    """Both readings of some texts; NaT where a reading fails."""

    day_first: Array
    month_first: Array
    ambiguous: Array  # both readings fit, and the text does not say which date it is
    maybe_day: Array  # its year could be a day, as in Jan-12
    short_year: Array  # its year if that has two digits, or -1; `moments` gives it a century
    nanoseconds: Array  # past the microsecond
    dressed: bool  # some are not in ISO form
    zoned: bool

    def spread(self, places: Array, size: int) -> "Dates":
        """These as some of `size` texts."""
        fills = {"M": "NaT", "b": False, "i": -1, "u": 0}
        arrays: dict[str, Any] = {}
        for name, some in vars(self).items():
            if isinstance(some, np.ndarray):
                arrays[name] = np.full(size, fills[some.dtype.kind], some.dtype)
                arrays[name][places] = some
        return replace(self, **arrays)

    def moments(self, day_first: bool, century: int, unit: str) -> Array:
        moments = (self.day_first if day_first else self.month_first).copy()
        if (short := np.flatnonzero(self.short_year >= 0)).size:
            years, months = self.short_year[short].astype(int), moments[short].astype("M8[M]")
            shift = 12 * (full_year(years, century) - full_year(years, POSIX_CENTURY))
            moments[short] = months + shift.astype("m8[M]") + (moments[short] - months)
        return moments if unit == MOMENT else moments + self.nanoseconds.astype("m8[ns]")


def full_year(short: Any, century: int) -> Any:
    return century + (short - century) % 100


def span_of(short_years: Collection[int]) -> tuple[int, int]:
    """The first and last year that these stand for, so that a run of years stays in order."""
    years = sorted(full_year(year, USUAL_CENTURY) for year in short_years)
    gap, last = max(((after - year, year) for year, after in pairwise(years)), default=(0, 0))
    if gap < 2 * (years[0] + 100 - years[-1]):
        return years[0], years[-1]
    first = last + gap - 100
    is_early = (first + last) // 2 < USUAL_CENTURY
    return first + 100 * is_early, last + 100 * is_early


def _to_microseconds(iso: pa.Array) -> pa.Array:
    length = len("2024-01-01 00:00:00.000000")
    iso = pc.ascii_rtrim(iso, "Z")
    is_longer = pc.max(pc.binary_length(iso)).as_py() > length
    return pc.utf8_slice_codeunits(iso, 0, length) if is_longer else iso


def _nanoseconds(texts: pa.Array) -> Array:
    nanoseconds = np.zeros(len(texts), np.uint16)
    long = np.flatnonzero(pc.binary_length(texts).to_numpy() > len("1/1/24 0:00:00.000000"))
    if (fine := long[flags(texts.take(long), r"[.,]\d{6}0{0,2}[1-9]")]).size:
        digits = pc.extract_regex(texts.take(fine), r"[.,]\d{6}(?P<rest>\d{1,3})").field(0)
        nanoseconds[fine] = pc.utf8_rpad(digits, 3, "0").cast(pa.uint16()).to_numpy()
    return nanoseconds


def parse_dates(texts: pa.Array, date_format: str | None) -> Dates:
    day_first = np.full(len(texts), "NaT", MOMENT)
    short_year, maybe_day = np.full(len(texts), -1, np.int8), np.zeros(len(texts), bool)
    if date_format is not None:
        day_first[:] = with_format(texts, date_format)
        if "%y" in date_format:
            short_year[:] = np.where(np.isnat(day_first), -1, years_of(day_first) % 100)
    left = np.flatnonzero(np.isnat(day_first))
    if (iso := left[flags(texts.take(left), _ISO + "Z?$")]).size:
        try:
            day_first[iso] = _to_microseconds(texts.take(iso)).cast(pa.timestamp("us")).to_numpy()
            left = np.flatnonzero(np.isnat(day_first))
        except pa.ArrowInvalid:
            pass  # An impossible date: the general forms will single it out.
    month_first, maybe_year_first = day_first.copy(), np.zeros(len(texts), bool)
    not_iso = left if date_format is None else np.arange(len(texts))
    left = left[flags(texts.take(left), r"\d[-/.年 ] ?\d+[-/.月]|\d{4}-\d\d$|[A-Za-z]{3}")]
    for form in _FORMS:
        if not left.size:
            break
        pattern = f"(?i)^{form}{_TIME}$"
        fits = flags(texts.take(left), pattern)
        if fits.any():
            fields, rows = _Fields(pc.extract_regex(texts.take(left[fits]), pattern)), left[fits]
            day_first[rows] = month_first[rows] = fields.moments(swapped=False)
            short_year[rows] = short = fields.short_year
            maybe_day[rows] = ("day" not in fields.fields) & (short >= 1) & (short <= 31)
            if form in _EITHER_WAY:
                month_first[rows] = fields.moments(swapped=True)
                # 24-03-01 may also start with its year, so it settles nothing.
                unsure = rows[flags(texts.take(rows), r"^\d\d-\d\d-(?:[0-2]\d|3[01])\b")]
                unsure = unsure[np.isnat(month_first[unsure])]
                month_first[unsure], maybe_year_first[unsure] = day_first[unsure], True
            left = left[~fits]
    both = ~np.isnat(day_first) & ~np.isnat(month_first)
    neither = np.isnat(day_first) & np.isnat(month_first)
    others = texts.take(not_iso[~neither[not_iso]])
    return Dates(
        day_first,
        month_first,
        both & ((day_first != month_first) | maybe_year_first),
        maybe_day,
        np.where(neither, np.int8(-1), short_year),
        _nanoseconds(texts),
        dressed=not flags(others, _ZONED_ISO).all(),
        zoned=bool(flags(others, _ZONED).any() or pc.ends_with(texts.take(iso), "Z").true_count),
    )


def years_of(moments: Array) -> Array:
    return moments.astype("datetime64[Y]").astype(np.int64) + 1970


def with_format(texts: pa.Array, date_format: str) -> Array:
    import pandas as pd

    try:
        read = pd.to_datetime(texts.to_pandas(), format=date_format, errors="coerce", utc=True)
    except Exception as error:  # pandas lets errors from `re` through, among others
        raise SplitError(
            f"--date-format {quoted(date_format)} is no strftime format. Try one like %d/%m/%Y."
        ) from error
    moments = read.dt.tz_localize(None).to_numpy(MOMENT, copy=True)
    if "%Y" in date_format:
        # Where pandas counts nanoseconds, as version 2 always does, it cannot reach 9999-12-31.
        left = np.flatnonzero(np.isnat(moments) & flags(texts, _far_shape(date_format)))
        for at, text in zip(left, texts.take(left).to_pylist(), strict=True):
            with suppress(ValueError):
                moments[at] = _moment(text, date_format)
    return moments


def _far_shape(date_format: str) -> str:
    """A loose pattern, which spares other text the slow reading."""
    parts = re.findall(r"%:?.|\s|.", date_format)
    loose = (
        _FAR_YEAR if part == "%Y" else ".*" if part[0] == "%" or part.isspace() else re.escape(part)
        for part in parts
    )
    return f"(?is)^{''.join(loose)}$"


def _moment(text: str, date_format: str) -> np.datetime64:
    text = re.sub(r"(?<=[.,]\d{6})\d+", "", text) if "%f" in date_format else text
    moment = datetime.strptime(text, date_format)
    offset = np.timedelta64(moment.utcoffset() or timedelta())
    return np.datetime64(moment.replace(tzinfo=None)) - offset


class _Fields:
    def __init__(self, found: pa.StructArray) -> None:
        self.size = len(found)
        self.fields = {field.name: found.field(field.name) for field in found.type}
        self.time = self._time()
        is_short = pc.binary_length(self.fields["year"]).to_numpy() == 2
        self.short_year = np.where(is_short, self.number("year"), -1)

    def number(self, name: str, default: int = 0) -> Array:
        if (texts := self.fields.get(name)) is None:
            return np.full(self.size, default)
        return pc.if_else(pc.equal(texts, ""), str(default), texts).cast(pa.int64()).to_numpy()

    def choice(self, name: str, choices: list[str], length: int) -> Array:
        """The place in `choices` of each text's start, or -1."""
        starts = pc.utf8_lower(pc.utf8_slice_codeunits(self.fields[name], 0, length))
        return pc.index_in(starts, pa.array(choices, starts.type)).fill_null(-1).to_numpy()

    def _time(self) -> Array:
        hour, minute, second = (self.number(name) for name in ("hour", "minute", "second"))
        half = self.choice("half", ["a", "p"], 1)
        valid = (hour <= np.where(half < 0, 24, 12)) & (minute < 60) & (second <= 60)
        hour = np.where(half < 0, hour, hour % 12 + 12 * half)
        zone = np.array([*_ZONE_HOURS.values(), 0])[self.choice("zone", list(_ZONE_HOURS), 4)]
        offset = self.number("zone_hour") * 60 + self.number("zone_minute")
        offset = zone * 60 + np.where(self.choice("sign", ["-"], 1) == 0, -offset, offset)
        digits = pc.utf8_slice_codeunits(pc.utf8_rpad(self.fields["fraction"], 6, "0"), 0, 6)
        seconds = (hour * 60 + minute - offset) * 60 + second
        time = (seconds * 10**6 + digits.cast(pa.int64()).to_numpy()).astype("timedelta64[us]")
        return np.where(valid, time, np.timedelta64("NaT", "us"))

    def moments(self, swapped: bool) -> Array:
        month, day = self.choice("month", _MONTHS, 3) + 1, self.number("day", 1)
        month = month if month.all() else self.number("month")
        day, month = (month, day) if swapped else (day, month)
        year = self.number("year")
        year = np.where(self.short_year < 0, year, full_year(year, POSIX_CENTURY))
        months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
        days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
        valid = (month >= 1) & (month <= 12) & (year > 0) & (days.astype(months.dtype) == months)
        return np.where(valid, days + self.time, np.datetime64("NaT", "us"))
