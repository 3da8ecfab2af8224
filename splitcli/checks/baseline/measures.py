"""The ways in which a column can differ from its baseline, the most telling first."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.checks.baseline.changes import LARGE_SHIFT, Change, Proportions
from splitcli.checks.baseline.count import DISTANCES, Tally, slots_of
from splitcli.checks.baseline.levels import class_rates, level_changes, rare_level_shift, shown
from splitcli.checks.baseline.model import COMMON_SHARE, ColumnBaseline, Profile, day_text
from splitcli.checks.serials import in_calendar
from splitcli.checks.significance import fisher_log_p, shift_log_p
from splitcli.criteria.base import Task
from splitcli.table.columns import Kind
from splitcli.table.conventions import MendedCells
from splitcli.table.rules import Rule, name_text
from splitcli.util.text import number_text, percent

COLLAPSE = 0.9  # of its variety or its decimals
SPIKE = 0.02  # of the rows, on a value that had few
UNITS_DECADES = 0.7  # a factor of five
UNITS_SHIFT = 0.3
SENTINEL_GAP = 0.1  # of the known range, between it and a value outside it
MOST_DAYS_AHEAD = 20 * 365
RANGE_ROWS = 20
LATEST = 0.04  # of the rows
UNITS = "Check its source and its units"


def cell_changes(
    old: ColumnBaseline, new: Tally, mended: MendedCells, markers: list[str]
) -> Iterator[Change]:
    """Cells that hold no value, or held another spelling. `markers` are those new to the column."""
    name, rows, had = name_text(old.name), new.filled + new.missing, 0
    if old.profile:
        had = old.profile.mended
    # A frame may have been filled in since it was read.
    cells = Proportions(
        had,
        old.rows,
        min(mended.rows, new.filled if old.kind is Kind.CATEGORICAL else new.missing),
        rows,
    )
    if cells.new:
        words = f"{shown(mended.examples)} in {percent(cells.now)}"
        if old.kind is Kind.CATEGORICAL:
            message = f"has new spellings: {words}"
            # As written they are new levels, so they have the allowance of those.
            rule = f"{name} is respelled"
            yield Change.of_rise("appeared", "unseen-levels", cells, message, rule)
        else:
            yield stray_words(old, cells, mended.examples)
    gaps = Proportions(old.missing, old.rows, new.missing, rows)
    if old.kind is not Kind.CATEGORICAL:
        gaps = replace(
            gaps, old=max(gaps.old - had, 0) if cells.new else gaps.old, new=gaps.new - cells.new
        )
    what = f"{shown(markers)}, and is missing" if markers else "missing cells"
    check, message = (
        "stray-words" if markers else "new-missing",
        f"has {what} in {percent(gaps.now)}",
    )
    yield Change.of_rise("missing", check, gaps, message, f"{name} is missing")


def stray_words(old: ColumnBaseline, cells: Proportions, words: tuple[str, ...]) -> Change:
    noun = "date" if old.kind is Kind.DATETIME else "number"
    message = f"has {shown(words)} in {percent(cells.now)}"
    rule = f"{name_text(old.name)} is not a {noun}"
    return Change.of_rise("mended", "stray-words", cells, message, rule)


def value_changes(
    old: ColumnBaseline, new: Tally, moving: bool, task: Task | None
) -> Iterator[Change]:
    """`moving` says that it has done no more than move on. `task` is given for the target."""
    if not (old.filled and new.filled):
        return
    profile, shift = old.profile, "target-shift" if task else "shift"
    classes = task is Task.CLASSIFICATION
    if moving or old.follows_period:
        if profile and profile.range and not old.has_levels:
            yield from _out_of_sequence(old, profile, new)
        return
    if profile and not classes:
        yield from _constant(old, profile, new)
    if old.has_levels:
        yield from level_changes(old, new)
    elif profile and profile.range:
        yield from _sentinel(old, profile, new)
        yield from _units(shift, old, profile, new)
        yield from _far_values(old, profile, new)
        yield from _decimals(old, profile, new)
    if profile and not classes:
        yield from _spike(shift, old, profile, new)
    yield _shift(shift, old, new)
    if classes:
        yield from class_rates(old, new)
    if old.has_levels:
        yield from rare_level_shift(shift, old, new)


def _value_text(old: ColumnBaseline, value: float | str) -> str:
    if isinstance(value, str):
        return shown([value])
    return day_text(value) if old.kind is Kind.DATETIME else number_text(float(f"{value:.10g}"))


def _span(old: ColumnBaseline, low: float, high: float) -> str:
    return " to ".join(dict.fromkeys(_value_text(old, end) for end in (low, high)))


def _outside(old: ColumnBaseline, profile: Profile) -> str:
    assert profile.range is not None
    return f"{name_text(old.name)} is outside {_span(old, *profile.range)}"


def _constant(old: ColumnBaseline, profile: Profile, new: Tally) -> Iterator[Change]:
    for value, count in new.commonest[:1]:
        rows = Proportions(old.filled - profile.top, old.filled, new.filled - count, new.filled)
        message = f"has collapsed: {_value_text(old, value)} in {percent(1 - rows.now)}"
        evidence = rows.text(f"{name_text(old.name)} is not its commonest value")
        yield Change("constant", "collapsed", rows.lost, COLLAPSE, rows.log_p, message, evidence)


def _decimals(old: ColumnBaseline, profile: Profile, new: Tally) -> Iterator[Change]:
    rows = Proportions(profile.fractional, old.filled, new.fractional, new.filled)
    evidence = rows.text(f"{name_text(old.name)} has decimals")
    message = "has lost its decimals"
    yield Change("decimals", "collapsed", rows.lost, COLLAPSE, rows.log_p, message, evidence)


def _beyond_log_p(old: ColumnBaseline, rows: Proportions, distance: float) -> float:
    """Even in a very heavy tail, values thin out by the root of their distance, as if the old
    table had been that much longer without meeting one. A range that rests on a few rows, as in
    a sparse column, is no yardstick."""
    assert old.profile is not None
    is_known = not rows.old and old.filled - old.profile.top >= RANGE_ROWS
    longer = math.sqrt(1 + min(distance, DISTANCES[-1])) if is_known else 1
    return fisher_log_p(rows.old, round(rows.old_rows * longer), rows.new, rows.new_rows)


def _sentinel(old: ColumnBaseline, profile: Profile, new: Tally) -> Iterator[Change]:
    """One value that stands apart from the known range, and holds most of the rows outside it."""
    assert profile.range is not None
    low, high = profile.bounds
    for value, count in new.commonest:
        distance = max(low - value, value - high) / (high - low)
        apart = distance > SENTINEL_GAP or value < 0 <= profile.range[0]
        if apart and 2 * count > (new.below if value < low else new.above):
            rows = Proportions(profile.infinite, old.filled, count, new.filled)
            message = f"has {_value_text(old, value)} in {percent(rows.now)}"
            change = Change.of_rise(
                "sentinel", "out-of-range", rows, message, _outside(old, profile)
            )
            # Where values seldom repeat, that they all fell on one is as telling as a long way.
            distance = max(distance, old.filled / max(profile.top, 1) - 1)
            yield replace(change, log_p=partial(_beyond_log_p, old, rows, distance))


def _far_values(old: ColumnBaseline, profile: Profile, new: Tally) -> Iterator[Change]:
    assert profile.range is not None
    counts = [Proportions(profile.infinite, old.filled, int(n), new.filled) for n in new.far]
    extent = f", now from {_span(old, new.low, new.high)}" * (new.low <= new.high)
    message = f"is far out of range in {percent(counts[0].now)}{extent}"
    change = Change.of_rise("range", "out-of-range", counts[0], message, _outside(old, profile))
    yield replace(
        change, log_p=lambda: min(map(partial(_beyond_log_p, old), counts, DISTANCES)), advice=UNITS
    )
    if profile.range[0] >= 0:
        yield _negative(old, new)


def _negative(old: ColumnBaseline, new: Tally) -> Change:
    rows = Proportions(0, old.filled, new.negative, new.filled)
    message = f"is negative in {percent(rows.now)}, down to {_value_text(old, new.low)}"
    return Change.of_rise("negative", "out-of-range", rows, message, f"{name_text(old.name)} < 0")


def _out_of_sequence(old: ColumnBaseline, profile: Profile, new: Tally) -> Iterator[Change]:
    """Dates may not go back, nor leap ahead. A counter may start again, but not below zero."""
    assert profile.range is not None
    first, last = profile.range
    is_date, width = old.kind is Kind.DATETIME, last - first + 1
    if first >= 0 and not is_date:
        yield _negative(old, new)
    if is_date or in_calendar(first, last):
        rows = Proportions(0, old.filled, new.below, new.filled)
        message = f"goes back in {percent(rows.now)}, as far as {_value_text(old, new.low)}"
        change = Change.of_rise("back", "out-of-range", rows, message, _outside(old, profile))
        distance = max(first - new.low, 0) / width
        yield replace(change, log_p=partial(_beyond_log_p, old, rows, distance))
        yield from _stale(old, new)
    if is_date and (ahead := new.high - last) > max(MOST_DAYS_AHEAD, 10 * width):
        rows = Proportions(0, old.filled, new.common[new.high] or int(new.far[1]), new.filled)
        message = f"leaps ahead in {percent(rows.now)}, as far as {day_text(new.high)}"
        change = Change.of_rise("ahead", "out-of-range", rows, message, _outside(old, profile))
        yield replace(change, log_p=partial(_beyond_log_p, old, rows, ahead / width))


def _stale(old: ColumnBaseline, new: Tally) -> Iterator[Change]:
    """An earlier file, sent again, stops short of the baseline's latest dates."""
    for at in reversed(range(len(old.cuts))):
        before, now = sum(old.counts[at + 1 :]), int(new.buckets[at + 1 :].sum())
        if before >= LATEST * old.filled:
            rows = Proportions(before, old.filled, now, new.filled)
            message = f"goes back: it ends at {_value_text(old, new.high)}"
            evidence = rows.text(Rule(old.name, above=old.cuts[at]).text())
            yield Change("stale", "out-of-range", float(not now), 0, rows.log_p, message, evidence)
            return


def moved_share(before: np.ndarray, now: np.ndarray) -> float:
    """The share of the rows that would have to change bucket: the total variation."""
    return float(np.abs(now / max(now.sum(), 1) - before / max(before.sum(), 1)).sum() / 2)


def _units(check: str, old: ColumnBaseline, profile: Profile, new: Tally) -> Iterator[Change]:
    """Zeros are the same in any unit, so a sparse column is judged by its other cells."""
    if not (profile.decades and new.decades):
        return
    powers = sorted({*profile.decades, *new.decades})
    before, now = (np.array([d.get(p, 0) for p in powers]) for d in (profile.decades, new.decades))
    step = np.average(powers, weights=now) - np.average(powers, weights=before)
    if abs(step) >= UNITS_DECADES:
        factor = f"{float(f'{10 ** abs(step):.1g}'):,.0f}"
        message = f"is about {factor} times {'larger' if step > 0 else 'smaller'}"
        assert profile.range is not None
        spans = f"{_span(old, *profile.range)} before, {_span(old, new.low, new.high)} now"
        evidence, log_p = f"{name_text(old.name)}: {spans}", partial(shift_log_p, before, now, True)
        size = moved_share(before, now)
        yield Change("units", check, size, UNITS_SHIFT, log_p, message, evidence, UNITS)


def _spike(check: str, old: ColumnBaseline, profile: Profile, new: Tally) -> Iterator[Change]:
    """A value or unlisted level with far more rows than it can have had, such as a default."""
    for value, count in [pair for pair in new.commonest if pair[0] not in old.levels][:1]:
        most = profile.top or math.ceil(COMMON_SHARE * old.filled)
        if old.has_levels:
            most, check = min(most, old.counts[-1]), "unseen-levels"
            if (slot := int(slots_of([value])[0])) < profile.reach:
                most = profile.sketch.get(slot, 0)
        rows = Proportions(most, old.filled, count, new.filled)
        text = _value_text(old, value)
        log_p = partial(_best_of, 1 / COMMON_SHARE, rows)
        evidence = rows.text(f"{name_text(old.name)} = {text} (before, at most)")
        floor = max(SPIKE, rows.before)
        yield Change(
            "spike", check, rows.rise, floor, log_p, f"has {text} in {percent(rows.now)}", evidence
        )


def _best_of(tries: float, rows: Proportions) -> float:
    return rows.log_p() + math.log(tries)


def _shift(check: str, old: ColumnBaseline, new: Tally) -> Change:
    before, now, rules = np.array(old.counts), new.buckets, old.buckets
    size, log_p = moved_share(before, now), partial(shift_log_p, before, now, bool(old.cuts))
    if old.cuts:
        rules = [Rule(old.name, at_most=cut) for cut in old.cuts]
        before, now = before.cumsum()[:-1], now.cumsum()[:-1]
    at = int(np.abs(now / new.filled - before / old.filled).argmax())
    rows = Proportions(int(before[at]), old.filled, int(now[at]), new.filled)
    evidence = rows.text(rules[at].text(3))
    return Change("shift", check, size, LARGE_SHIFT, log_p, "has shifted", evidence, UNITS)
