"""Learn how far each column moves: each period is measured against those before it, as the
next will be, and the first against the rest."""

import statistics
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np

from splitcli.checks.baseline.count import (
    Tally,
    numbers,
    round_stably,
    rounded_range,
    tally,
    with_counts,
)
from splitcli.checks.baseline.measures import cell_changes, value_changes
from splitcli.checks.baseline.model import Baseline, ColumnBaseline, Period
from splitcli.checks.baseline.repeats import FEWEST_OF_A_PERIOD, Repeats, more_repeats
from splitcli.checks.baseline.weakening import holds
from splitcli.checks.report import FEWEST_ROWS
from splitcli.errors import SplitError
from splitcli.partitions.base import Partitions, added
from splitcli.table.columns import Kind
from splitcli.table.conventions import NOTHING_MENDED
from splitcli.table.rules import Rule
from splitcli.table.summary import ColumnSummary
from splitcli.table.table import Columns, take_rows
from splitcli.util.text import quoted

MOST_PERIODS = 36  # the latest are measured; all are in the counts
_BACKWARDS = ("back", "stale")  # the first period is before the rest, and that is no movement


def with_movement(
    baseline: Baseline, name: str, parts: Partitions[Columns], summary: dict[str, ColumnSummary]
) -> Baseline:
    sizes = parts.fold(partial(_sizes, name), added)
    usual = statistics.median_high(sizes.values()) if sizes else 0
    if usual < FEWEST_ROWS:
        raise SplitError(
            f"most periods of {quoted(name)} have under {FEWEST_ROWS} rows. "
            "Give --period a coarser column, such as the month."
        )
    # A period that has only begun says little, and would allow too much.
    keys = [
        key for key in sorted(sizes) if sizes[key] >= max(FEWEST_OF_A_PERIOD * usual, FEWEST_ROWS)
    ]
    keys = keys[-MOST_PERIODS:]
    usual = statistics.median_high(sizes[key] for key in keys)
    period = Period(name, len(sizes), usual, min(sizes[key] for key in keys))
    columns = [replace(c, follows_period=c.name == name) for c in baseline.all_columns]
    baseline = replace(baseline, period=period)
    if len(keys) < 2:
        note = f"{quoted(name)} has one period, so no limits were learnt. Give it several."
        return replace(baseline.with_columns(columns), notes=(*baseline.notes, note))
    periods = [parts.view(partial(_rows_in, name, key)) for key in keys]
    groups = [tally(one, columns, baseline.task) for one in periods]
    if isinstance(keys[0], str):
        periods, groups = _in_order_of_time(columns, periods, groups)
    by_column = list(zip(*groups, strict=True))
    columns = [_as_it_moves(c, own) for c, own in zip(columns, by_column, strict=True)]
    movement: list[dict[str, float]] = [{} for _ in columns]
    repeats: dict[str, float] = {}
    for at, one in enumerate(periods):
        others = [
            _made_from(c, own[:at] or own[1:]) for c, own in zip(columns, by_column, strict=True)
        ]
        for old, new, moved in zip(others, tally(one, others), movement, strict=True):
            task = baseline.task if baseline.target and old is others[0] else None
            moving = old.moves_on and not old.has_levels
            for change in chain(
                cell_changes(old, new, NOTHING_MENDED, []), value_changes(old, new, moving, task)
            ):
                if at or change.measure not in _BACKWARDS:
                    _note(moved, change.measure, change.value)
        if baseline.repeats:
            found = Repeats.of(one, summary)
            rest = baseline.repeats - found.extra, baseline.rows - found.rows, period.count - 1
            _note(repeats, "repeats", more_repeats(*rest, found, "row").value)
    columns = [
        replace(c, movement=dict(sorted(m.items()))) for c, m in zip(columns, movement, strict=True)
    ]
    return replace(baseline.with_columns(columns), movement=repeats)


def _note(movement: dict[str, float], measure: str, value: float) -> None:
    if value > max(movement.get(measure, 0), 1e-9):
        movement[measure] = min(round_stably(value, 3), 1.0)


def _sizes(name: str, columns: Columns) -> Counter[Any]:
    column = columns[name]
    cells = numbers(column)[~column.missing] if column.levels is None else column.present
    values, rows = (found.tolist() for found in np.unique(cells, return_counts=True))
    keys = values if column.levels is None else [column.level_names[code] for code in values]
    return Counter(dict(zip(keys, rows, strict=True)))


def _rows_in(name: str, key: str | float, columns: Columns) -> Columns:
    column = columns[name]
    if isinstance(key, str):
        chosen = Rule(name, levels=(key,)).select(column)
    else:
        chosen = (numbers(column) == key) & ~column.missing
    return take_rows(columns, np.flatnonzero(chosen))


def _in_order_of_time(
    columns: list[ColumnBaseline], periods: list[Partitions[Columns]], groups: list[list[Tally]]
) -> tuple[list[Partitions[Columns]], list[list[Tally]]]:
    """Names such as "April" do not sort by time, but the dates in their rows do."""
    dated = [at for at, column in enumerate(columns) if column.kind is Kind.DATETIME]
    order = sorted(
        range(len(groups)), key=lambda i: max((groups[i][at].high for at in dated), default=0)
    )
    return [periods[i] for i in order], [groups[i] for i in order]


def _as_it_moves(column: ColumnBaseline, periods: tuple[Tally, ...]) -> ColumnBaseline:
    """The periods show which columns are labels of them or counters, and which rules last."""
    filled = [one for one in periods if one.filled]
    if len(filled) > 1 and all(one.top == one.filled for one in filled):
        labels = {one.commonest[0][0] for one in filled}
        column = replace(column, follows_period=column.follows_period or len(labels) > 1)
    elif column.kind is Kind.NUMERIC and len(filled) > 2 and not column.has_levels:
        rises = all(a.high <= b.low for a, b in pairwise(filled))
        whole = not any(one.fractional for one in filled)
        column = replace(column, moves_on=column.moves_on or (rises and whole))
    lasts = all(holds(column, with_counts(column, one)) for one in periods)
    return column if lasts and not column.follows_period else column.without_rule()


def _made_from(column: ColumnBaseline, periods: tuple[Tally, ...]) -> ColumnBaseline:
    """What the baseline would be with only these periods."""
    rest = Tally.merge([replace(one, branches=None) for one in periods])
    column = with_counts(column, rest)
    assert column.profile is not None
    known = rounded_range(rest.low, rest.high, column.kind)
    return replace(column, profile=replace(column.profile, range=known))
