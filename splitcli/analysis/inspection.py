"""What each column of a table holds."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from splitcli.dataset.features import Feature, filled_keys, for_each
from splitcli.options import FORMAT_VERSION
from splitcli.partitions.base import Partitions, added
from splitcli.partitions.threads import stage
from splitcli.results.base import Result, finite
from splitcli.table.columns import Kind
from splitcli.table.rules import threshold_text
from splitcli.table.summary import summarise_columns
from splitcli.table.table import Columns, Table
from splitcli.table.value_counts import ValueCounts, ValueSums
from splitcli.util.arrays import Array

BARS = 10
TOP_LEVELS = 30  # about what a wide terminal can show


@dataclass(frozen=True)
class Profile:
    name: str
    kind: Kind
    missing: int
    distinct: int
    low: Any = None
    high: Any = None
    histogram: tuple[int, ...] = ()  # in equal steps from low to high
    top: tuple[tuple[str, int], ...] = ()

    def to_dict(self) -> dict[str, Any]:
        about: dict[str, Any] = {"name": self.name, "kind": self.kind.value}
        about |= {"missing": self.missing, "distinct": self.distinct}
        if self.histogram:
            about |= {"min": finite(self.low), "max": finite(self.high)}
            about["histogram"] = list(self.histogram)
        if self.top:
            about["top"] = [{"level": level, "rows": rows} for level, rows in self.top]
        return about


@dataclass(frozen=True, repr=False)
class Inspection(Result):
    rows: int
    columns: tuple[Profile, ...]
    reading: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        about = {"format_version": FORMAT_VERSION, "rows": self.rows, **self.reading}
        return about | {"columns": [profile.to_dict() for profile in self.columns]}

    def to_frame(self) -> pd.DataFrame:
        """One row per column."""
        return pd.DataFrame(profile.to_dict() for profile in self.columns)


def inspect(table: Table) -> Inspection:
    stage("Counting values")
    parts = table.columns(table.names)
    features = [Feature.of(name, summary) for name, summary in summarise_columns(parts).items()]
    profiles = for_each(parts, partial(_profile, parts), features)
    return Inspection(features[0].summary.rows if features else 0, tuple(profiles), table.reading)


def _profile(parts: Partitions[Columns], feature: Feature) -> Profile:
    profile = partial(Profile, feature.name, feature.kind, feature.summary.missing)
    if feature.kind is Kind.EMPTY:
        return profile(distinct=0)
    values = ValueCounts.of(parts, partial(filled_keys, feature), None)
    if feature.hashed:
        return profile(distinct=values.distinct)
    if (extremes := feature.summary.extremes) is None:
        top = values.ranges.fold(_commonest, added).most_common(TOP_LEVELS)
        named = tuple((feature.levels[code].as_py(), rows) for code, rows in top)
        return profile(distinct=values.distinct, top=named)
    is_date = feature.kind is Kind.DATETIME
    low, high = map(threshold_text, extremes) if is_date else extremes.tolist()
    histogram = tuple(values.ranges.fold(partial(_histogram, feature), added).tolist())
    return profile(distinct=values.distinct, low=low, high=high, histogram=histogram)


def _commonest(values: ValueSums) -> Counter[int]:
    top = values.take(np.argsort(-values.counts, kind="stable")[:TOP_LEVELS])
    return Counter(dict(zip(top.keys.tolist(), top.counts.tolist(), strict=True)))


def _histogram(feature: Feature, values: ValueSums) -> Array:
    assert feature.summary.extremes is not None
    # Halved, so that the widest range is still a float.
    low, high = np.nan_to_num(feature.summary.extremes.astype(float)) / 2
    position = np.nan_to_num(feature.values(values.keys).astype(float)) / 2 - low
    bar = (position / ((high - low) or 1) * BARS).astype(int).clip(0, BARS - 1)
    return np.bincount(bar, values.counts, BARS).astype(np.int64)
