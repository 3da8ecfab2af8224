"""Columns that are only set once the outcome is known, and are blank or a placeholder till then."""

import math
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from splitcli.checks.leakage.leak import LEAK_CHANCE, Leak
from splitcli.checks.leakage.sample import QUANTILES, Sample
from splitcli.checks.significance import fisher_log_p
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import Feature
from splitcli.partitions.base import added
from splitcli.util.arrays import Array
from splitcli.util.text import counted, figure, percent, quoted

# The share by which rows set outside the event must fall short of what chance would put there.
PURITY = 0.9
STRAY_ROWS = 2
# An event has at most this share of the rows, and the usual class at least this share. Among many
# small classes, a column that marks just one is an ordinary symptom.
RARE = 0.35
# The share of the event's rows that must be set for a failure, and for a warning.
MOST, MANY = 0.4, 0.2
_TAILS = np.array([0.01, 0.02, 0.05, 0.1, 0.15, 0.25, 0.33])


class Events:
    """An event is a class, or a tail of a numeric target."""

    def __init__(self, dataset: Dataset, sample: Sample) -> None:
        self.dataset, self.sample = dataset, sample
        steps = (_TAILS * QUANTILES).astype(int)
        # Short of the median, which may be the value of nearly every row.
        below, above = np.nextafter(sample.median, [-np.inf, np.inf])
        self.lows = np.minimum(sample.quantiles[steps], below)
        self.highs = np.maximum(sample.quantiles[-1 - steps], above)
        self.count = partial(_counts, dataset.classes, self.lows, self.highs)

    @cached_property
    def totals(self) -> Array:
        return self.dataset.coded_rows.fold(partial(_when_set, self.count, None, []), added)

    def leak(self, feature: Feature, given: float | None) -> Leak | None:
        keys = self.dataset.cells(feature)(self.sample.coded)
        values, counts = np.unique(keys[keys != feature.missing_key], return_counts=True)
        found = [self._leak(feature, None, given)] if feature.summary.missing else []
        if len(values) and 4 * counts.max() >= counts.sum() and not feature.hashed:
            found += [self._leak(feature, key, given) for key in values[counts == counts.max()]]
        return min(filter(None, found), key=lambda leak: (leak.warning, -leak.value), default=None)

    def _leak(self, feature: Feature, placeholder: int | None, given: float | None) -> Leak | None:
        unset = [feature.missing_key] + ([] if placeholder is None else [placeholder])
        when_set = partial(_when_set, self.count, self.dataset.cells(feature), unset)
        counts = self.dataset.coded_rows.fold(when_set, added)
        (filled, rows), hits, sizes = (counts[0], self.totals[0]), counts[1:], self.totals[1:]
        if 2 * filled > rows or not filled:
            return None
        expected = np.maximum(filled * (1 - sizes / rows), 1e-9)
        purity, covered = 1 - (filled - hits) / expected, hits / np.maximum(sizes, 1)
        limits = np.clip(1 - STRAY_ROWS / expected, 0.5, PURITY) if given is None else given
        limits = np.broadcast_to(limits, purity.shape)
        has_usual = not self.dataset.classes or sizes.max() >= RARE * rows
        rare = (sizes <= RARE * rows) & has_usual
        fails = rare & (covered >= MOST)
        if placeholder is None and self.dataset.classes and has_usual:
            fails |= filled - hits <= STRAY_ROWS
        events = np.flatnonzero(
            (purity >= limits) & (purity > 0) & (fails | rare & (covered >= MANY))
        )
        for event in sorted(events.tolist(), key=lambda at: (not fails[at], -covered[at])):
            inside, size = int(hits[event]), int(sizes[event])
            chance = fisher_log_p(inside, size, int(filled) - inside, int(rows) - size)
            if chance < math.log(LEAK_CHANCE):
                value, limit = round(float(purity[event]), 9), float(limits[event])
                held = "blank" if placeholder is None else _cell_text(feature, placeholder)
                message = (
                    f"is mostly {held}, and set {'almost ' * bool(filled > inside)}only where "
                    f"{self._name(event)} (purity {value:.2f}; limit {limit:.2f})"
                )
                evidence = (
                    f"set in {inside:,} of those {counted(size, 'row')} ({percent(inside / size)})",
                    f"set in {filled - inside:,} of the other {rows - size:,}",
                )
                return Leak(feature, message, value, limit, not fails[event], evidence=evidence)
        return None

    def _name(self, event: int) -> str:
        target = self.dataset.target
        if target.classes:
            return f"{target.name} = {target.classes[event]}"
        bound = np.append(self.lows, self.highs)[event]
        sign = "<" if event < len(self.lows) else ">"
        sign, bound = (
            (f"{sign}=", bound) if bound in self.sample.quantiles else (sign, self.sample.median)
        )
        return f"{target.name} {sign} {figure(bound + target.offset)}"


def _cell_text(feature: Feature, key: int) -> str:
    if not feature.ordered:
        return quoted(feature.levels[int(key)].as_py())
    (value,) = feature.thresholds(np.array([key], np.uint64))
    return str(value).removesuffix(".0")


def _counts(classes: int, lows: Array, highs: Array, target: Array) -> Array:
    """All the rows, then those of each event."""
    if classes:
        return np.append(len(target), np.bincount(target, minlength=classes))
    tails = [*(target <= low for low in lows), *(target >= high for high in highs)]
    return np.array([len(target), *map(np.count_nonzero, tails)])


def _when_set(
    count: Callable[[Array], Array],
    cells: Callable[[CodedRows], Array] | None,
    unset: list[int],
    coded: CodedRows,
) -> Array:
    if cells is None:
        return count(coded.target)
    keys = cells(coded)
    return count(coded.target[np.logical_and.reduce([keys != key for key in unset])])
