"""Dates, serial numbers and identifiers, whose values are new in every table."""

from __future__ import annotations

from splitcli.columns import Kind
from splitcli.engine.features import Feature, is_identifier
from splitcli.engine.survey import Facts

# Seconds and milliseconds since 1970, from 2001 to 2039.
_EPOCH_RANGES = ((1e9, 2.2e9), (1e12, 2.2e12))
# A serial number that spreads this much wider, row for row, has changed its unit.
MOST_STRETCH = 20


def _epoch(low: float, high: float) -> tuple[float, float] | None:
    return next((limits for limits in _EPOCH_RANGES if limits[0] <= low <= high < limits[1]), None)


def _whole(low: float, high: float) -> bool:
    return float(low).is_integer() and float(high).is_integer()


def moves_on(feature: Feature, distinct: int) -> bool:
    rows, extremes = feature.facts.present, feature.facts.extremes
    if extremes is None:
        return feature.kind is Kind.CATEGORICAL and is_identifier(distinct, rows)
    if feature.kind is Kind.DATETIME:
        return True
    low, high = extremes.tolist()
    # Measurements this closely packed would have repeated.
    packed = distinct == rows <= high - low + 1 <= max(rows**2 / 8, rows)
    return bool(_epoch(low, high)) or (_whole(low, high) and packed)


def simply_moved(low: float, high: float, rows: int, now: Facts) -> bool:
    """Whether a serial number that had so many rows from `low` to `high` still looks like one."""
    if now.kind is not Kind.NUMERIC or now.extremes is None:
        return True
    least, greatest = now.extremes.tolist()
    if epoch := _epoch(low, high):
        return _epoch(least, greatest) == epoch
    room = MOST_STRETCH * (high - low + 1) * max(now.present / rows, 1)
    return _whole(least, greatest) and greatest - least <= room
