"""Decide what is being predicted, and refuse a target or weights that cannot serve."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import ROUND_UP, Context
from functools import partial

import numpy as np
import pandas as pd

from splitcli.criteria import DEFAULTS, criterion_named
from splitcli.criteria.base import Criterion, Task
from splitcli.dataset.features import Feature
from splitcli.errors import SplitError
from splitcli.options import SplitOptions
from splitcli.partitions.base import Partitions, added
from splitcli.stats.fixed_point import MOST_WEIGHT_OVER_LIGHTEST
from splitcli.table.columns import Column, Kind
from splitcli.table.summary import ColumnSummary
from splitcli.table.table import Columns
from splitcli.util.arrays import ALL, Array, Rows
from splitcli.util.names import find_name
from splitcli.util.structs import struct
from splitcli.util.text import counted, quoted

MAX_CLASSES = 1000
FEW_WHOLE_NUMBERS = 10
# Squares of sums of these stay within the range of a float.
LARGEST, SMALLEST = 1e100, 1e-100

Label = str | int | float | bool


@struct
class Target:
    feature: Feature
    criterion: Criterion
    classes: tuple[Label, ...] = ()
    # Subtracted from whole numbers that are too large for a float to tell apart.
    offset: int = 0
    positive: Label | None = None  # the class that --positive names
    class_weights: tuple[float, ...] = ()
    heavy_few: tuple[Label, ...] = ()  # the classes of few rows that those make heavy

    @property
    def name(self) -> str:
        return self.feature.name

    @property
    def task(self) -> Task:
        return self.criterion.task

    def encode(self, column: Column) -> Array:
        """Each row's place in `classes`, or its number."""
        if not self.classes:
            values = column.values - self.offset if self.offset else column.values
            return values.astype(np.float64, copy=False)
        if self.feature.ordered:
            return np.searchsorted(np.array(self.classes), column.values).astype(np.uint16)
        codes = np.empty(len(column), np.uint16)
        self.feature.encode(column, codes)
        return codes


@struct
class RowFilter:
    """Selects the rows that have a target and some weight."""

    target: str
    weight: str | None

    def __call__(self, columns: Columns) -> Rows:
        unusable = columns[self.target].missing
        if self.weight is not None:
            weight = columns[self.weight]
            unusable = unusable | ((weight.values == 0) & ~weight.missing)
        return np.flatnonzero(~unusable) if unusable.any() else ALL


def check_weights(name: str, summary: ColumnSummary) -> None:
    """`summary` covers the rows that have a target and a weight other than zero."""
    remedy = "Give every row a finite weight of 0 or more"
    if summary.missing:
        fault = f"has {counted(summary.missing, 'missing cell')}"
    elif summary.kind is not Kind.NUMERIC or summary.extremes is None:
        fault = "does not hold numbers"
    else:
        low, high = summary.extremes.tolist()
        if low < 0 or high == np.inf:
            fault = f"holds {low if low < 0 else high}"
        elif low < SMALLEST or high > LARGEST:
            fault = f"holds {high if high > LARGEST else low}"
            remedy = f"Rescale it, so that the weights above 0 lie from {SMALLEST} to {LARGEST}"
        else:
            return
    raise SplitError(f"the weight column {quoted(name)} {fault}. {remedy}.")


def check_weight_total(name: str, parts: Partitions[Columns], usable: RowFilter) -> None:
    total = parts.fold(partial(_total_weight, name, usable), added)
    least = total / MOST_WEIGHT_OVER_LIGHTEST
    too_light, light = (
        parts.fold(partial(_count_lighter, name, usable, limit), added)
        for limit in (least, 1000 * least)
    )
    # Weights that spread down to 0 always leave a few such rows, and the next lightest drown them.
    if 10 * too_light > light:
        # Rounded up to two digits, so that the remedy works as printed.
        floor = float(Context(prec=2, rounding=ROUND_UP).create_decimal(least))
        raise SplitError(
            f"the weight column {quoted(name)} adds up to {total:g}, over "
            f"{MOST_WEIGHT_OVER_LIGHTEST:g} times the weight of {counted(too_light, 'row')}, so "
            f"gains would lose their digits. Set the weights under {floor:g} to 0, or cap the "
            "heaviest."
        )


def _total_weight(name: str, usable: RowFilter, columns: Columns) -> float:
    return float(columns[name].values[usable(columns)].sum(dtype=np.float64))


def _count_lighter(name: str, usable: RowFilter, least: float, columns: Columns) -> int:
    return int(np.count_nonzero(columns[name].values[usable(columns)] < np.float64(least)))


def describe_target(
    feature: Feature,
    parts: Partitions[Columns],
    usable: RowFilter,
    options: SplitOptions,
    weightless: int,
) -> Target:
    """`weightless` rows have a target, but were left out for their weight of 0."""
    name, summary = quoted(feature.name), feature.summary
    if feature.kind is Kind.DATETIME:
        raise SplitError(f"the target {name} holds dates. Choose a column of classes or numbers.")
    task = options.task or options.criterion_task
    asked = f"--criterion {options.criterion}" if options.criterion else f"--task {task}"
    if feature.ordered:
        values = parts.fold(partial(_distinct, usable), _merge_distinct).tolist()
        classes = [_whole_if_possible(value) for value in values]
        task = task or _usual_task(classes, summary.rows)
    else:
        few = summary.levels is not None and len(summary.levels) <= MAX_CLASSES
        names = feature.level_names if few else [""] * (MAX_CLASSES + 1)
        classes = [_restored(level, summary.level_type) for level in names] if few else list(names)
    if len(classes) == 1:
        rows = f" outside the {counted(weightless, 'row')} of weight 0" if weightless else ""
        remedy = "Choose another --target" + " or --weight" * bool(weightless)
        raise SplitError(
            f"the target {name} is always {quoted(str(classes[0]))}{rows}, so there is nothing to "
            f"split. {remedy}."
        )
    if task is Task.REGRESSION:
        if summary.extremes is None:
            raise SplitError(
                f"{asked} needs a numeric target, but {name} holds text. Drop the option."
            )
        if options.positive is not None:
            raise SplitError(
                f"--positive names a class, but {name} is taken as numbers. "
                "Drop it, or use --task classification."
            )
        criterion, offset = _criterion(options, task), _offset(name, summary.extremes)
        if criterion.from_zero and (low := summary.extremes[0]) < 0:
            raise SplitError(
                f"{asked} is for counts and rates, but {name} holds {low:g}. "
                "Leave out the negative rows, or use --criterion variance."
            )
        return Target(feature, criterion, offset=0 if criterion.from_zero else offset)
    if len(classes) > MAX_CLASSES:
        remedy = f"Drop {asked} to treat it as numbers" if feature.ordered else "Choose another"
        raise SplitError(f"the target {name} has over {MAX_CLASSES:,} classes. {remedy}.")
    continuous = summary.rows < 2 * len(classes) and float in map(type, classes)
    if continuous and len(classes) > 2 and not options.task:
        raise SplitError(
            f"{asked} is for classes, but {name} holds measurements that rarely repeat. "
            "Use --criterion variance, or --task classification if each value is a class."
        )
    positive = (
        None
        if options.positive is None
        else find_class(options.positive, classes, name, "--positive")
    )
    criterion = _criterion(options, Task.CLASSIFICATION)
    return Target(feature, criterion, tuple(classes), positive=positive)


def find_class(wanted: Label, classes: Sequence[Label], target: str, flag: str) -> Label:
    """By name, or by value: 1.0 is the class 1."""
    by_name = {str(label): label for label in classes}
    if str(wanted) not in by_name:
        with suppress(ValueError, TypeError):
            return classes[classes.index(float(wanted))]
    return by_name[find_name(str(wanted), by_name, f"the target {target}", f"{flag} class")]


def _criterion(options: SplitOptions, task: Task) -> Criterion:
    return criterion_named(options.criterion or DEFAULTS[task])


def _usual_task(values: list[Label], rows: int) -> Task:
    whole = all(isinstance(value, int) for value in values)
    few = whole and len(values) <= FEW_WHOLE_NUMBERS and rows >= 2 * len(values)
    return Task.CLASSIFICATION if few or len(values) == 2 else Task.REGRESSION


def _offset(name: str, extremes: Array) -> int:
    low, high = extremes.tolist()
    if max(-low, high) > LARGEST or high - low < SMALLEST:
        raise SplitError(
            f"the target {name} runs from {low} to {high}, so its variance cannot be computed. "
            "Remove infinite values, or rescale it."
        )
    return low if isinstance(low, int) and max(-low, high) > 2**53 > high - low else 0


def _whole_if_possible(value: float) -> Label:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _restored(level: str, level_type: type) -> Label:
    return level == "True" if level_type is bool else level_type(level)


def _distinct(usable: RowFilter, columns: Columns) -> Array:
    """The sorted distinct targets, or enough of them to show that there are too many."""
    values = columns[usable.target].values[usable(columns)]
    early = pd.unique(values[: 4 * MAX_CLASSES])
    return _merge_distinct([early if len(early) > MAX_CLASSES else pd.unique(values)])


def _merge_distinct(parts: list[Array]) -> Array:
    filled = [part for part in parts if len(part)] or parts
    return np.unique(np.concatenate(filled))[: MAX_CLASSES + 1]
