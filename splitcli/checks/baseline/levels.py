"""Levels that appear, vanish or change their rates. Rare ones are known only by their slots."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.checks.baseline.changes import LARGE_SHIFT, Change, Proportions
from splitcli.checks.baseline.count import Tally, slots_of
from splitcli.checks.baseline.model import SLOTS, ColumnBaseline
from splitcli.checks.significance import excess_variation, log_chance_above
from splitcli.table.rules import name_text
from splitcli.util.arrays import Array
from splitcli.util.text import listed, percent, quoted, shortened

MANY_CELLS = 50
# A key whose rows share less than this with the baseline's values has moved on.
KEY_OVERLAP = 0.05


def shown(words: Sequence[str]) -> str:
    return listed([quoted(shortened(word, 30)) for word in words], 2)


def _cells(old: ColumnBaseline, new: Tally) -> tuple[Array, Array]:
    """The rows before and now: of each listed level, and then of each slot."""
    if old.profile is None:
        return np.array(old.counts), new.buckets
    sketch = old.profile.sketch
    slots = sorted({*sketch, *new.slots})
    before = [*old.counts[:-1], *(sketch.get(slot, 0) for slot in slots)]
    now = [*new.buckets[:-1], *(new.slots[slot] for slot in slots)]
    return np.array(before, int), np.array(now, int)


def _only_in(own: Array, other: Array) -> Proportions:
    """The rows of levels that the other table lacks. By luck, they have about the share that
    the other's levels of one row have there (Good and Turing's estimate)."""
    lone, only = int(np.count_nonzero(other == 1)), int(own[other == 0].sum())
    return Proportions(lone, int(other.sum()), only, int(own.sum()))


def _is_unseen(old: ColumnBaseline, level: str) -> bool:
    sketch = old.profile.sketch if old.profile else {}
    return level not in old.levels and slots_of([level])[0] not in sketch


def level_changes(old: ColumnBaseline, new: Tally) -> Iterator[Change]:
    if old.moves_on:
        return
    before, now = _cells(old, new)
    if old.profile and old.profile.reach < SLOTS:
        before, now = before[len(old.levels) :], now[len(old.levels) :]
    name, rows = name_text(old.name), _only_in(now, before)
    if old.profile is None:
        rows = Proportions(old.counts[-1], old.filled, int(now[-1]), new.filled)
    unseen = [level for level, _ in new.commonest if _is_unseen(old, level)]
    message = f"has new levels in {percent(rows.now)}" + f": {shown(unseen)}" * bool(unseen)
    # One label for a whole file, and now another, may well be the name of its period.
    relabelled = max(old.counts[:-1], default=0) == old.filled and new.top == new.filled
    change = Change.of_rise("appeared", "unseen-levels", rows, message, f"{name} is a new level")
    yield replace(change, log_p=partial(_lone_log_p, rows), doubtful=relabelled)
    if relabelled:
        return
    rows = _only_in(before, now)
    gone = [level for level, count in zip(old.levels, new.buckets, strict=False) if not count]
    message = f"has lost levels that held {percent(rows.now)}" + f": {shown(gone)}" * bool(gone)
    evidence = f"{rows.new:,} of {rows.new_rows:,} rows before had levels that no row has now"
    change = Change.of_rise("vanished", "unseen-levels", rows, message, name)
    yield replace(change, log_p=partial(_lone_log_p, rows), evidence=evidence)


def _lone_log_p(rows: Proportions) -> float:
    """An estimate from lone rows varies up to twice as much as a count does."""
    return rows.log_p() / (2 if rows.old else 1)


def class_rates(old: ColumnBaseline, new: Tally) -> Iterator[Change]:
    for at, rule in enumerate(old.buckets):
        rows = Proportions(old.counts[at], old.filled, int(new.buckets[at]), new.filled)
        yield rate_change(
            f"class {at}", "target-shift", rows, rule.text(3), "class", len(old.counts)
        )


def rate_change(
    measure: str, check: str, rows: Proportions, rule: str, noun: str, classes: int
) -> Change:
    """A rare class matters by its ratio: it may not double or halve."""
    floor = min(rows.before / (1 if rows.rise > 0 else 2), LARGE_SHIFT)
    message = f"has a {noun} that went from {rows.before:.2%} to {rows.now:.2%}"
    log_p = partial(_of_any_class, rows, classes)
    return Change(measure, check, abs(rows.rise), floor, log_p, message, rows.text(rule))


def _of_any_class(rows: Proportions, classes: int) -> float:
    return rows.log_p() + math.log(classes)


def rare_level_shift(check: str, old: ColumnBaseline, new: Tally) -> Iterator[Change]:
    """Among many small levels, much seems to move by luck; only what exceeds that counts."""
    before, now = (cells[len(old.levels) :] for cells in _cells(old, new))
    if len(before) < MANY_CELLS or not (before.any() and now.any()):
        return
    if old.moves_on and now[before > 0].sum() < _least_overlap(old) * now.sum():
        return
    moved, expected, deviation = excess_variation(before, now)
    if deviation:
        # As a part of what luck leaves in place, and of the rows that have such levels.
        size = (moved - expected) / (1 - expected) * old.counts[-1] / old.filled
        evidence = (
            f"{percent(moved)} of the rows with rare levels would have to change level, "
            f"and luck explains {percent(expected)}"
        )
        log_p = partial(log_chance_above, (moved - expected) / deviation)
        message = "has shifted among its rare levels"
        yield Change("rare shift", check, size, LARGE_SHIFT, log_p, message, evidence)


def _least_overlap(old: ColumnBaseline) -> float:
    """Some new values land in a used slot by luck."""
    assert old.profile is not None
    return KEY_OVERLAP + 1.5 * len(old.profile.sketch) / old.profile.reach
