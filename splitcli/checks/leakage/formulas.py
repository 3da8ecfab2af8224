"""A target that is a sum, difference, product or ratio of other columns."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from splitcli.checks.leakage.formula_search import PAIR_ROWS, Terms, longer_sums, pairs
from splitcli.checks.leakage.leak import LEAK_CHANCE, Leak
from splitcli.checks.leakage.sample import Sample
from splitcli.checks.significance import log_choose
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import Feature
from splitcli.partitions.base import added
from splitcli.table.columns import Kind
from splitcli.util.arrays import Array
from splitcli.util.structs import struct
from splitcli.util.text import counted

FORMULA_LIMIT = 0.95
SCREEN_LIMIT = 0.8
MOST_DECIMALS = 9
# Fractions may have been kept to six significant digits, or as float32.
RELATIVE_ROUNDING = 5e-6
_Read = Callable[[CodedRows], Array]


@struct
class _Numbers:
    """A column, and how far rounding may have moved its values."""

    read: _Read
    absolute: float
    relative: float

    @classmethod
    def of(cls, read: _Read, sample: Sample, is_target: bool = False) -> _Numbers:
        values = read(sample.coded)
        values = values[~np.isnan(values)]
        exact = (d for d in range(MOST_DECIMALS) if (values.round(d) == values).all())
        decimals = next(exact, MOST_DECIMALS + 300)
        half = 0.5 * 10.0**-decimals
        # A term with only a few steps, such as a count, is exact.
        rounded = is_target or (len(values) and half <= values.std() / 10)
        return cls(read, half if rounded else 0, RELATIVE_ROUNDING if decimals else 1e-12)

    def with_slack(self, coded: CodedRows) -> tuple[Array, Array]:
        values = self.read(coded)
        return values, self.absolute + self.relative * abs(values)


@dataclass(frozen=True)
class _Formula:
    product: bool
    terms: Terms

    def apply(self, columns: dict[int, tuple[Array, Array]]) -> tuple[Array, Array]:
        """Its result, NaN where there is none, and how far rounding may have moved that."""
        result, slack = np.array(float(self.product)), np.array(0.0)
        for place, sign in self.terms:
            values, own = columns[place]
            if not self.product:
                result, slack = result + sign * values, slack + own
                continue
            if sign < 0:
                values, own = 1 / values, own / abs(values) / abs(abs(values) - own)
            result, slack = result * values, slack * (abs(values) + own) + abs(result) * own
        return np.where(np.isfinite(result), result, np.nan), slack


def find_formulas(
    dataset: Dataset, sample: Sample, given: Callable[[str], float | None]
) -> list[Leak]:
    features = [one for one in dataset.features if one.ordered and not one.constant]
    if len(features) < 2 or not dataset.target.feature.ordered:
        return []
    with np.errstate(all="ignore"):
        search = _Search(dataset, sample, features)
        found = {search.pruned(guess) for guess in set(search.guesses()) if search.holds(guess)}
        leaks = (search.verified(one, given) for one in found if len(one.terms) > 1)
        return sorted(filter(None, leaks), key=lambda leak: leak.message)


class _Search:
    def __init__(self, dataset: Dataset, sample: Sample, features: list[Feature]) -> None:
        self.dataset, self.features = dataset, features
        classes, offset = np.array(dataset.target.classes, float), dataset.target.offset
        self.target = _Numbers.of(partial(_target, classes, offset), sample, is_target=True)
        self.numbers = [_Numbers.of(partial(_cells, f, dataset.cells(f)), sample) for f in features]
        self.y, self.y_slack = self.target.with_slack(sample.coded)
        self.columns = dict(enumerate(one.with_slack(sample.coded) for one in self.numbers))
        # If most targets are 0, so is many a product. Only the other rows are evidence.
        self.telling = sample.coded.target != sample.median
        self.usual = classes[int(sample.median)] if len(classes) else sample.median + offset

    def guesses(self) -> Iterator[_Formula]:
        # A copy of the target would hide any formula, and is a leak of its own.
        places = [at for at in self.columns if self._share(_Formula(False, ((at, 1),))) < 0.99]
        if len(places) < 2:
            return
        x, slack = map(np.array, zip(*(self.columns[at] for at in places), strict=True))
        y, y_slack = self.y, self.y_slack
        for product in (False, True):
            if product:
                (x, slack), (y, y_slack) = _logarithms(x, slack), _logarithms(y, y_slack)
            rows = np.flatnonzero(~np.isnan(y))
            few = rows[self.telling[rows]]
            found = pairs(x[:, few], slack[:, few], y[few], y_slack[few])
            for terms in (*found, *longer_sums(x[:, rows], y[rows])):
                if terms:
                    yield _Formula(product, tuple((places[at], sign) for at, sign in terms))

    def _share(self, formula: _Formula) -> float:
        result, slack = formula.apply(self.columns)
        hits = abs(result - self.y) <= slack + self.y_slack
        return hits[self.telling].sum() / max((self.telling & ~np.isnan(result)).sum(), 1)

    def holds(self, formula: _Formula) -> bool:
        """On the sample, and neither by luck nor because rounding would excuse anything."""
        if self._share(formula) < SCREEN_LIMIT:
            return False
        result, slack = formula.apply(self.columns)
        rows = np.flatnonzero(~np.isnan(result))
        result, slack, y = result[rows], (slack + self.y_slack)[rows], self.y[rows]
        hits, vague = abs(result - y) <= slack, abs(result - self.usual) <= slack
        if len(rows) < PAIR_ROWS or vague[self.telling[rows]].mean() > 0.5:
            return False
        ordered = np.sort(y)
        matches = ordered.searchsorted(result + slack, "right") - ordered.searchsorted(
            result - slack
        )
        luck = np.log(np.maximum(matches[hits], 1) / len(rows)).sum()
        luck += log_choose(len(rows), int(hits.sum()))
        return bool(
            luck + len(formula.terms) * math.log(2 * len(self.features)) < math.log(LEAK_CHANCE)
        )

    def pruned(self, formula: _Formula) -> _Formula:
        """Without the terms that make it no truer."""
        for term in formula.terms:
            shorter = replace(formula, terms=tuple(one for one in formula.terms if one != term))
            if shorter.terms and self._share(shorter) >= self._share(formula):
                return self.pruned(shorter)
        return formula

    def verified(self, formula: _Formula, given: Callable[[str], float | None]) -> Leak | None:
        numbers = {at: self.numbers[at] for at, _ in formula.terms}
        count = partial(_count, formula, numbers, self.target)
        hits, rows = self.dataset.coded_rows.fold(count, added).tolist()
        terms = sorted(formula.terms, key=lambda t: (-t[1], -np.nanstd(self.columns[t[0]][0])))
        names = [self.features[at].name for at, _ in terms]
        limits = [limit for name in names if (limit := given(name)) is not None]
        share, limit = hits / rows, max(limits, default=FORMULA_LIMIT)
        if share < limit and (limits or share < SCREEN_LIMIT):
            return None
        up, down = "*/" if formula.product else "+-"
        steps = [f"{up if t[1] > 0 else down} {name}" for t, name in zip(terms, names, strict=True)]
        text = " ".join(steps).removeprefix(f"{up} ")
        text = f"1 {text}" if formula.product and terms[0][1] < 0 else text
        return Leak(
            self.features[terms[0][0]],
            f"is part of a formula: {self.dataset.target.name} = {text}",
            share,
            limit,
            warning=share < limit,
            advice="Remove these columns",
            evidence=(
                f"holds in {hits:,} of {counted(rows, 'row')} ({share:.2f}; limit {limit:.2f})",
            ),
            others=tuple(names[1:]),
        )


def _target(classes: Array, offset: int, coded: CodedRows) -> Array:
    return classes[coded.target] if len(classes) else coded.target + float(offset)


def _cells(feature: Feature, cells: _Read, coded: CodedRows) -> Array:
    """Dates are in days."""
    keys = cells(coded).astype(np.uint64, copy=False)
    values = feature.values(keys)
    if feature.kind is Kind.DATETIME:
        values = (values - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    return np.where((keys != feature.missing_key) & (abs(values) < 1e100), values, np.nan)


def _logarithms(values: Array, slack: Array) -> tuple[Array, Array]:
    sizes = np.where(values == 0, np.nan, abs(values))
    return np.log(sizes), -np.log1p(-np.minimum(slack / sizes, 0.5))


def _count(
    formula: _Formula, numbers: dict[int, _Numbers], target: _Numbers, coded: CodedRows
) -> Array:
    """The rows where it holds, and those where it has a result."""
    with np.errstate(all="ignore"):
        result, slack = formula.apply({at: one.with_slack(coded) for at, one in numbers.items()})
        y, y_slack = target.with_slack(coded)
        return np.array([(abs(result - y) <= slack + y_slack).sum(), (~np.isnan(result)).sum()])
