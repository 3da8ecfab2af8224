"""The ways in which a column can differ from its baseline, the most telling first."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.checks.baseline.changes import LARGE_SHIFT, Change, Proportions
from splitcli.checks.baseline.count import Tally, slots_of
from splitcli.checks.baseline.levels import (
    class_rates,
    level_changes,
    rare_level_shift,
    rate_change,
    shown,
)
from splitcli.checks.baseline.model import COMMON_SHARE, ColumnBaseline, Profile
from splitcli.checks.baseline.ranges import (
    UNITS,
    far_values,
    out_of_sequence,
    sentinel,
    span_text,
    value_text,
)
from splitcli.checks.significance import shift_log_p
from splitcli.criteria.base import Task
from splitcli.table.columns import Kind
from splitcli.table.conventions import MendedCells
from splitcli.table.rules import Rule, name_text
from splitcli.util.text import percent

COLLAPSE = 0.9  # of its variety or its decimals
SPIKE = 0.02  # of the rows, on a value that had few
UNITS_DECADES = 0.7  # a factor of five
UNITS_SHIFT = 0.3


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
            yield from out_of_sequence(old, profile, new)
            # A batch may have one date, but no more rows than a date had.
            if not old.follows_period and new.top > 2 * _most_of_a_value(old, profile):
                yield from _constant(old, profile, new)
        return
    if profile and not classes:
        yield from _constant(old, profile, new)
    if old.has_levels:
        yield from level_changes(old, new)
    elif profile and profile.range:
        yield from sentinel(old, profile, new)
        yield from _units(shift, old, profile, new)
        yield from far_values(old, profile, new)
        yield from _decimals(old, profile, new)
    if profile and not classes:
        yield from _spike(shift, old, profile, new)
    yield _shift(shift, old, new)
    if classes:
        yield from class_rates(old, new)
    elif profile:
        yield from _flag_rate(shift, old, profile, new)
    if old.has_levels:
        yield from rare_level_shift(shift, old, new)


def _most_of_a_value(old: ColumnBaseline, profile: Profile) -> int:
    return profile.top or math.ceil(COMMON_SHARE * old.filled)


def _constant(old: ColumnBaseline, profile: Profile, new: Tally) -> Iterator[Change]:
    for value, count in new.commonest[:1]:
        rows = Proportions(old.filled - profile.top, old.filled, new.filled - count, new.filled)
        message = f"has collapsed: {value_text(old, value)} in {percent(1 - rows.now)}"
        evidence = rows.text(f"{name_text(old.name)} is not its commonest value")
        yield Change("constant", "collapsed", rows.lost, COLLAPSE, rows.log_p, message, evidence)


def _decimals(old: ColumnBaseline, profile: Profile, new: Tally) -> Iterator[Change]:
    rows = Proportions(profile.fractional, old.filled, new.fractional, new.filled)
    evidence = rows.text(f"{name_text(old.name)} has decimals")
    message = "has lost its decimals"
    yield Change("decimals", "collapsed", rows.lost, COLLAPSE, rows.log_p, message, evidence)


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
    assert profile.range is not None
    largest = max(map(abs, profile.range)), max(-new.low, new.high)
    # Powers of ten are too coarse to size a narrow column, which its largest value does well.
    if abs(step) >= UNITS_DECADES and len(profile.decades) < 3 and min(largest) > 0:
        step = math.log10(largest[1] / largest[0])
    if abs(step) >= UNITS_DECADES:
        factor = f"{float(f'{10 ** abs(step):.1g}'):,.0f}"
        message = f"is about {factor} times {'larger' if step > 0 else 'smaller'}"
        spans = f"{span_text(old, *profile.range)} before, {span_text(old, new.low, new.high)} now"
        evidence, log_p = f"{name_text(old.name)}: {spans}", partial(shift_log_p, before, now, True)
        size = moved_share(before, now)
        yield Change("units", check, size, UNITS_SHIFT, log_p, message, evidence, UNITS)


def _flag_rate(check: str, old: ColumnBaseline, profile: Profile, new: Tally) -> Iterator[Change]:
    """A column of two values may be a target that was not named, so it is held to the same."""
    if old.levels and len(old.levels) + len(profile.sketch) == 2:
        before, now, value = old.counts[0], int(new.buckets[0]), shown(old.levels[:1])
    elif profile.range == (0, 1) and not profile.fractional:
        before, now, value = sum(profile.decades.values()), new.decades.total(), "1"
    else:
        return
    rows, test = Proportions(before, old.filled, now, new.filled), "="
    if rows.before > 0.5:
        rows, test = (
            Proportions(old.filled - before, old.filled, new.filled - now, new.filled),
            "!=",
        )
    yield rate_change("rate", check, rows, f"{name_text(old.name)} {test} {value}", "value", 2)


def _spike(check: str, old: ColumnBaseline, profile: Profile, new: Tally) -> Iterator[Change]:
    """A value or unlisted level with far more rows than it can have had, such as a default."""
    for value, count in [pair for pair in new.commonest if pair[0] not in old.levels][:1]:
        most = _most_of_a_value(old, profile)
        if old.has_levels:
            most, check = min(most, old.counts[-1]), "unseen-levels"
            if (slot := int(slots_of([value])[0])) < profile.reach:
                most = profile.sketch.get(slot, 0)
        rows = Proportions(most, old.filled, count, new.filled)
        text = value_text(old, value)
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
