"""Dates, serial numbers and identifiers, whose values are new in every table."""

from typing import Any

from splitcli.dataset.features import Feature, is_identifier
from splitcli.table.columns import Kind
from splitcli.table.summary import ColumnSummary

# Dates written as numbers: 20240131, and seconds or milliseconds since 1970 from 2001 to 2039.
_CALENDARS = ((19_000_101, 21_000_101), (1e9, 2.2e9), (1e12, 2.2e12))
# A key, such as an order's number, has many values with a few rows each.
KEY_VALUES = 100
# Fewer words than this are as likely a fixed list, such as the countries.
KEY_LEVELS = 250
MOST_ROWS_PER_KEY = 5
# A serial number that spreads this much wider, row for row, has changed its unit.
MOST_STRETCH = 20
# The last quarter, day of the week, month, day of the month and week.
_CYCLES = (4, 7, 12, 28, 29, 30, 31, 52, 53)
LONGEST_CYCLE = max(_CYCLES)


def _calendar(low: float, high: float) -> tuple[float, float] | None:
    found = next((limits for limits in _CALENDARS if limits[0] <= low <= high < limits[1]), None)
    has_months = all(100 < end % 10_000 < 1232 for end in (low, high))
    return found if found != _CALENDARS[0] or has_months else None


def in_calendar(low: float, high: float) -> bool:
    """Whether a column that moves on, within this rounded range, holds dates as numbers."""
    return any(start <= low <= high < end for start, end in _CALENDARS)


def _whole(low: float, high: float) -> bool:
    return float(low).is_integer() and float(high).is_integer()


def moves_on(feature: Feature, distinct: int) -> bool:
    rows, extremes = feature.summary.present, feature.summary.extremes
    is_key = distinct >= KEY_VALUES and rows <= MOST_ROWS_PER_KEY * distinct
    if extremes is None:
        is_key &= distinct >= KEY_LEVELS
        return feature.kind is Kind.CATEGORICAL and (is_key or is_identifier(distinct, rows))
    if feature.kind is Kind.DATETIME:
        return True
    low, high = extremes.tolist()
    span = high - low + 1
    # Measurements this closely packed would have repeated far more, or left more gaps.
    seldom_repeats = 8 * (rows - distinct + 1) <= rows**2 / span and distinct >= 0.9 * rows
    packed = seldom_repeats or (is_key and distinct >= 0.99 * span)
    return bool(_calendar(low, high)) or (_whole(low, high) and distinct <= span and packed)


def next_period(value: float, now: ColumnSummary) -> bool:
    """Whether a column that held one whole number has gone on as a year or a month does."""
    if now.extremes is None:
        return True
    least, greatest = now.extremes.tolist()
    if not (_whole(least, greatest) and _whole(value, value) and value > 0):
        return False
    starts_again = least == greatest == 1 and value in _CYCLES
    return starts_again or (value < least and greatest <= 1.5 * value + 2)


def simply_moved(low: Any, high: Any, rows: int, now: ColumnSummary) -> bool:
    """Whether a column that had so many rows from `low` to `high` has done no more than move on."""
    if now.extremes is None:
        return True
    is_date = now.kind is Kind.DATETIME
    least, greatest = now.extremes if is_date else now.extremes.tolist()
    calendar = not is_date and _calendar(low, high)
    # One day's batch has one date, but not one from before the baseline.
    if least == greatest and low < high and (greatest < low or not (is_date or calendar)):
        return False
    if is_date or calendar:
        return is_date or _calendar(least, greatest) == calendar
    room = MOST_STRETCH * (high - low + 1) * max(now.present / rows, 1)
    return _whole(least, greatest) and greatest - least <= room
