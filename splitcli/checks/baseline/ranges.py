"""Values outside the known range, and dates and periods that are out of sequence."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from splitcli.checks.baseline.changes import Change, Proportions
from splitcli.checks.baseline.count import DISTANCES, Tally
from splitcli.checks.baseline.levels import shown
from splitcli.checks.baseline.model import ColumnBaseline, Profile, day_text
from splitcli.checks.serials import LONGEST_CYCLE, in_calendar
from splitcli.checks.significance import fisher_log_p
from splitcli.table.columns import Kind
from splitcli.table.rules import Rule, name_text
from splitcli.util.text import number_text, percent

SENTINEL_GAP = 0.1  # of the known range, between it and a value outside it
MOST_DAYS_AHEAD = 20 * 365
RANGE_ROWS = 20
LATEST = 0.04  # of the rows
UNITS = "Check its source and its units"


def value_text(old: ColumnBaseline, value: float | str) -> str:
    if isinstance(value, str):
        return shown([value])
    return day_text(value) if old.kind is Kind.DATETIME else number_text(float(f"{value:.10g}"))


def span_text(old: ColumnBaseline, low: float, high: float) -> str:
    return " to ".join(dict.fromkeys(value_text(old, end) for end in (low, high)))


def _outside(old: ColumnBaseline, profile: Profile) -> str:
    assert profile.range is not None
    return f"{name_text(old.name)} is outside {span_text(old, *profile.range)}"


def _beyond_log_p(old: ColumnBaseline, rows: Proportions, distance: float) -> float:
    """Even in a very heavy tail, values thin out by the root of their distance, as if the old
    table had been that much longer without meeting one. A range that rests on a few rows, as in
    a sparse column, is no yardstick."""
    assert old.profile is not None
    is_known = not rows.old and old.filled - old.profile.top >= RANGE_ROWS
    longer = math.sqrt(1 + min(distance, DISTANCES[-1])) if is_known else 1
    return fisher_log_p(rows.old, round(rows.old_rows * longer), rows.new, rows.new_rows)


def sentinel(old: ColumnBaseline, profile: Profile, new: Tally) -> Iterator[Change]:
    """One value that stands apart from the known range, and holds most of the rows outside it."""
    assert profile.range is not None
    low, high = profile.bounds
    for value, count in new.commonest:
        distance = max(low - value, value - high) / (high - low)
        apart = distance > SENTINEL_GAP or value < 0 <= profile.range[0]
        if apart and 2 * count > (new.below if value < low else new.above):
            rows = Proportions(profile.infinite, old.filled, count, new.filled)
            message = f"has {value_text(old, value)} in {percent(rows.now)}"
            change = Change.of_rise(
                "sentinel", "out-of-range", rows, message, _outside(old, profile)
            )
            # Where values seldom repeat, that they all fell on one is as telling as a long way.
            distance = max(distance, old.filled / max(profile.top, 1) - 1)
            yield replace(change, log_p=partial(_beyond_log_p, old, rows, distance))


def far_values(old: ColumnBaseline, profile: Profile, new: Tally) -> Iterator[Change]:
    assert profile.range is not None
    counts = [Proportions(profile.infinite, old.filled, int(n), new.filled) for n in new.far]
    extent = f", now from {span_text(old, new.low, new.high)}" * (new.low <= new.high)
    message = f"is far out of range in {percent(counts[0].now)}{extent}"
    change = Change.of_rise("range", "out-of-range", counts[0], message, _outside(old, profile))
    yield replace(
        change, log_p=lambda: min(map(partial(_beyond_log_p, old), counts, DISTANCES)), advice=UNITS
    )
    if profile.range[0] >= 0:
        yield _negative(old, new)


def _negative(old: ColumnBaseline, new: Tally) -> Change:
    rows = Proportions(0, old.filled, new.negative, new.filled)
    message = f"is negative in {percent(rows.now)}, down to {value_text(old, new.low)}"
    return Change.of_rise("negative", "out-of-range", rows, message, f"{name_text(old.name)} < 0")


def out_of_sequence(old: ColumnBaseline, profile: Profile, new: Tally) -> Iterator[Change]:
    """Dates may not go back, nor leap ahead. A counter may start again, but not below zero."""
    assert profile.range is not None
    first, last = profile.range
    is_date, width = old.kind is Kind.DATETIME, last - first + 1
    if first >= 0 and not is_date:
        yield _negative(old, new)
    if is_date or in_calendar(first, last):
        yield _back(old, profile, new, new.below)
        yield from _stale(old, new)
    if is_date and new.high - last > max(MOST_DAYS_AHEAD, 10 * width):
        yield _ahead(old, profile, new)


def period_changes(old: ColumnBaseline, new: Tally) -> Iterator[Change]:
    """A period's number rises a little. One as small as a month or a week may start again."""
    profile = old.profile
    if old.kind is not Kind.NUMERIC or not (profile and profile.range and new.filled):
        return
    first, last = profile.range
    may_cycle = first >= 0 and last <= LONGEST_CYCLE
    if not may_cycle:
        yield _back(old, profile, new, new.below)
        yield from _stale(old, new)
    elif new.low < min(first, 1):
        yield _back(old, profile, new, new.common[new.low])
    if new.high > last + abs(last) + LONGEST_CYCLE:
        yield _ahead(old, profile, new)


def _back(old: ColumnBaseline, profile: Profile, new: Tally, count: int) -> Change:
    assert profile.range is not None
    message = f"goes back in {percent(count / new.filled)}, as far as {value_text(old, new.low)}"
    return _departure("back", message, old, new, count, max(profile.range[0] - new.low, 0))


def _ahead(old: ColumnBaseline, profile: Profile, new: Tally) -> Change:
    assert profile.range is not None
    count = new.common[new.high] or int(new.far[1])
    message = f"leaps ahead in {percent(count / new.filled)}, as far as {value_text(old, new.high)}"
    return _departure("ahead", message, old, new, count, new.high - profile.range[1])


def _departure(
    measure: str, message: str, old: ColumnBaseline, new: Tally, count: int, distance: float
) -> Change:
    assert old.profile is not None and old.profile.range is not None
    (first, last), rows = old.profile.range, Proportions(0, old.filled, count, new.filled)
    change = Change.of_rise(measure, "out-of-range", rows, message, _outside(old, old.profile))
    return replace(change, log_p=partial(_beyond_log_p, old, rows, distance / (last - first + 1)))


def _stale(old: ColumnBaseline, new: Tally) -> Iterator[Change]:
    """An earlier file, sent again, stops short of the baseline's latest dates."""
    for at in reversed(range(len(old.cuts))):
        before, now = sum(old.counts[at + 1 :]), int(new.buckets[at + 1 :].sum())
        if before >= LATEST * old.filled:
            rows = Proportions(before, old.filled, now, new.filled)
            message = f"goes back: it ends at {value_text(old, new.high)}"
            evidence = rows.text(Rule(old.name, above=old.cuts[at]).text())
            yield Change("stale", "out-of-range", float(not now), 0, rows.log_p, message, evidence)
            return
