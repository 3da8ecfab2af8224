"""What each column of a table holds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from splitcli.columns import Array, Kind
from splitcli.engine.features import Feature
from splitcli.engine.records import Result, finite
from splitcli.engine.rules import threshold_text
from splitcli.engine.survey import survey
from splitcli.engine.values import Ordered, Values
from splitcli.options import FORMAT_VERSION
from splitcli.partitions.base import Partitions, T, added
from splitcli.partitions.threads import THREADED_ROWS, each, stage
from splitcli.table import Columns, Table

BARS = 10
TOP_LEVELS = 5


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
        about: dict[str, Any] = {
            "name": self.name,
            "kind": self.kind.value,
            "missing": self.missing,
        }
        about["distinct"] = self.distinct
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
        columns = [profile.to_dict() for profile in self.columns]
        return {
            "format_version": FORMAT_VERSION,
            "rows": self.rows,
            **self.reading,
            "columns": columns,
        }

    def to_frame(self) -> pd.DataFrame:
        """One row per column."""
        return pd.DataFrame(profile.to_dict() for profile in self.columns)


def inspect(table: Table) -> Inspection:
    stage("Counting values")
    parts = table.columns(table.names)
    features = [Feature.of(name, facts) for name, facts in survey(parts).items()]
    profiles = for_each(parts, partial(_profile, parts), features)
    return Inspection(features[0].facts.rows if features else 0, tuple(profiles), table.reading)


def for_each(
    parts: Partitions[Any], function: Callable[[Feature], T], features: list[Feature]
) -> list[T]:
    """Long features run side by side, unless each needs the threads for a pass over the disk."""
    is_long = bool(features) and features[0].facts.rows > THREADED_ROWS
    return list(each(function, features, threaded=parts.in_memory and is_long))


def filled_keys(feature: Feature, columns: Columns) -> Array:
    column = columns[feature.name]
    keys = np.empty(len(column), np.uint64)
    feature.encode(column, keys)
    return keys[~column.missing] if feature.facts.missing else keys


def _profile(parts: Partitions[Columns], feature: Feature) -> Profile:
    about = (feature.name, feature.kind, feature.facts.missing)
    if feature.kind is Kind.EMPTY:
        return Profile(*about, 0)
    values = Ordered.of(parts, partial(filled_keys, feature), None)
    if feature.hashed:
        return Profile(*about, values.distinct)
    if (extremes := feature.facts.extremes) is None:
        top = values.ranges.fold(_commonest, added).most_common(TOP_LEVELS)
        named = tuple((feature.levels[code].as_py(), rows) for code, rows in top)
        return Profile(*about, values.distinct, top=named)
    low, high = (
        map(threshold_text, extremes) if feature.kind is Kind.DATETIME else extremes.tolist()
    )
    histogram = values.ranges.fold(partial(_histogram, feature), added)
    return Profile(*about, values.distinct, low, high, tuple(histogram.tolist()))


def _commonest(values: Values) -> Counter[int]:
    top = values.take(np.argsort(-values.counts, kind="stable")[:TOP_LEVELS])
    return Counter(dict(zip(top.keys.tolist(), top.counts.tolist(), strict=True)))


def _histogram(feature: Feature, values: Values) -> Array:
    assert feature.facts.extremes is not None
    # Halved, so that the widest range is still a float.
    low, high = np.nan_to_num(feature.facts.extremes.astype(float)) / 2
    position = np.nan_to_num(feature.values(values.keys).astype(float)) / 2 - low
    bar = (position / ((high - low) or 1) * BARS).astype(int).clip(0, BARS - 1)
    return np.bincount(bar, values.counts, BARS).astype(np.int64)
