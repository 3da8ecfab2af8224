"""The one kind of condition: it selects rows, and text, SQL and JSON are written from it."""

from __future__ import annotations

import json
import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

import numpy as np

from splitcli.table.columns import Column, Kind
from splitcli.util.arrays import ALL, Array, Rows
from splitcli.util.text import named_count, number_text, printable, quoted

Threshold = int | float | np.datetime64

ALWAYS = "always"  # the rule of a leaf that is the root
# Text that would read as part of the rule is quoted.
_KEYWORDS = r"(?:^|\s)(?:and|AND|or missing|is|in|not)(?:\s|$)"
_UNSAFE_LEVEL = re.compile(r'^$|^\s|\s$|[",{}|]|^missing$|(?:^|\s)(?:and|AND|or missing)(?:\s|$)')
_UNSAFE_NAME = re.compile(r'^$|^\s|\s$|["<>=!{}]|' + _KEYWORDS)
_EXACT = Context(prec=60)
_MIDPOINT_DIGITS = 6
_DAY = np.timedelta64(1, "D")


@dataclass(frozen=True, slots=True)
class Rule:
    """A filled cell passes if it is in (above, at_most], or among `levels` (outside them, if
    `others`). With neither, every filled cell passes; with `levels=()`, none does.
    A missing cell passes if `missing`.
    """

    feature: str
    above: Threshold | None = None
    at_most: Threshold | None = None
    levels: tuple[str, ...] | None = None
    others: bool = False
    missing: bool = False
    boolean: bool = False  # its levels are a DataFrame's True and False
    flag: bool = False  # its column holds only 0 and 1
    commonest: tuple[str, ...] = field(default=(), compare=False)  # its levels, by falling rows

    def select(self, column: Column, rows: Rows = ALL) -> Array:
        values, missing = column.values[rows], column.missing[rows]
        if column.kind is Kind.EMPTY or self.levels == ():
            passes = np.full(len(values), self.others)
        elif self.levels is not None:
            known = column.level_codes
            listed = np.zeros(len(known) + 1, bool)
            listed[[known[level] for level in self.levels if level in known]] = True
            passes = (~listed if self.others else listed)[values]
        else:
            passes = np.ones(len(values), bool)
            if self.at_most is not None:
                passes = _at_most(values, self.at_most)
            if self.above is not None:
                passes &= ~_at_most(values, self.above)
        return passes | missing if self.missing else passes & ~missing

    def text(self, most_levels: int | None = None) -> str:
        """The rule as `--where` takes it, unless `most_levels` shortens it to its commonest."""
        name = name_text(self.feature)
        if self._passes_no_value:
            return f"{name} is missing"
        if self._passes_every_value:
            return f"{name} is not missing"
        if self.levels is None:
            test = self._interval(name)
        elif len(self.levels) == 1:
            test = f"{name} {'!=' if self.others else '='} {level_text(self.levels[0])}"
        else:
            test = f"{name} {'not in' if self.others else 'in'} {self._level_set(most_levels)}"
        return test + (" or missing" if self.missing else "")

    @property
    def levels_by_rows(self) -> list[str]:
        """The commonest first, as far as that is known."""
        own = set(self.levels or ())
        return [one for one in dict.fromkeys((*self.commonest, *(self.levels or ()))) if one in own]

    def _level_set(self, most: int | None) -> str:
        levels = list(self.levels or ()) if most is None else self.levels_by_rows
        count = len(levels) if most is None else named_count(len(levels), most)
        shown = [level_text(level) for level in levels[:count]]
        if len(shown) < len(levels):
            shown.append(f"... {len(levels) - len(shown):,} {'more' if shown else 'levels'}")
        return "{" + ", ".join(shown) + "}"

    def _interval(self, name: str) -> str:
        if self.flag:
            return f"{name} = {int(self.at_most is None)}"
        if self.at_most is None:
            return f"{name} > {threshold_text(self.above)}"
        lower = "" if self.above is None else f"{threshold_text(self.above)} < "
        return f"{lower}{name} <= {threshold_text(self.at_most)}"

    def sql(self, column: str | None = None, moment: str = "'{}'") -> str:
        """In standard SQL. `column` stands in for its name, and `moment` formats a date or time."""
        name = column or sql_name(self.feature)
        if self._passes_no_value:
            return f"{name} IS NULL"
        if self._passes_every_value:
            return "1 = 1" if self.missing else f"{name} IS NOT NULL"
        if self.levels is None:
            sides = ((">", self.above), ("<=", self.at_most))
            limited = (side for side in sides if side[1] is not None)
            test = " AND ".join(_compared(name, *side, moment) for side in limited)
        elif len(self.levels) == 1:
            test = f"{name} {'<>' if self.others else '='} {self._literal(self.levels[0])}"
        else:
            levels = ", ".join(map(self._literal, self.levels))
            test = f"{name} {'NOT IN' if self.others else 'IN'} ({levels})"
        return f"({test} OR {name} IS NULL)" if self.missing else test

    def _literal(self, level: str) -> str:
        return sql_literal(level == "True" if self.boolean else level)

    @property
    def _passes_no_value(self) -> bool:
        return self.levels == () and not self.others

    @property
    def _passes_every_value(self) -> bool:
        unlimited = self.above is None and self.at_most is None
        return (self.levels is None and unlimited) or (self.levels == () and self.others)

    def __and__(self, other: Rule) -> Rule:
        """The rule that passes what both do. They must be about the same feature."""
        missing = self.missing and other.missing
        if self._passes_no_value or other._passes_every_value:
            return replace(self, missing=missing)
        if other._passes_no_value or self._passes_every_value:
            return replace(other, missing=missing)
        if self.levels is None or other.levels is None:
            lows: list[Any] = [rule.above for rule in (self, other) if rule.above is not None]
            highs: list[Any] = [rule.at_most for rule in (self, other) if rule.at_most is not None]
            above, at_most = max(lows, default=None), min(highs, default=None)
            return Rule(
                self.feature, above, at_most, missing=missing, flag=self.flag and other.flag
            )
        mine, theirs = set(self.levels), set(other.levels)
        if self.others:
            levels = mine | theirs if other.others else theirs - mine
        else:
            levels = mine - theirs if other.others else mine & theirs
        others = self.others and other.others
        merged = replace(self, levels=tuple(sorted(levels)), others=others, missing=missing)
        return replace(merged, commonest=other.commonest + self.commonest)

    def to_dict(self) -> dict[str, Any]:
        limits = {"above": self.above, "at_most": self.at_most}
        stored: dict[str, Any] = {
            side: threshold_text(limit) if isinstance(limit, np.datetime64) else limit
            for side, limit in limits.items()
            if limit is not None
        }
        if self.levels is not None:
            stored["not_levels" if self.others else "levels"] = list(self.levels)
        return stored | {"missing": self.missing} | ({"boolean": True} if self.boolean else {})


def _at_most(values: Array, threshold: Threshold) -> Array:
    """Compare exactly, also where one side is an integer that no float holds."""
    if isinstance(threshold, np.datetime64):
        if threshold.dtype == "datetime64[ns]":  # as nanoseconds, far dates would wrap around
            threshold = threshold.astype(values.dtype)
        # A bare date stands for the whole of its day.
        return values < threshold + _DAY if _is_day(threshold) else values <= threshold
    if values.dtype.kind != "f":
        return values <= math.floor(threshold)
    nearest = float(threshold)
    return values <= nearest if nearest <= threshold else values < nearest


def _is_day(threshold: Threshold | None) -> bool:
    return isinstance(threshold, np.datetime64) and threshold.dtype == "datetime64[D]"


def _compared(name: str, sign: str, limit: Any, moment: str) -> str:
    """As text, a date sorts before the same date with any time, so compare with the next day."""
    if not isinstance(limit, np.datetime64):
        return f"{name} {sign} {sql_literal(limit)}"
    if _is_day(limit):
        sign, limit = {"<=": "<", ">": ">="}[sign], limit + _DAY
    elif limit.dtype == "datetime64[ms]":
        limit = limit.astype("datetime64[us]")
    # An offset can only follow a time.
    time = " 00:00:00" if _is_day(limit) and "+" in moment else ""
    return f"{name} {sign} {moment.format(threshold_text(limit) + time)}"


def threshold_between(lower: Any, upper: Any) -> Threshold:
    """The midpoint as a person would write it, or if that is long, the shortest number that cuts
    in the same place. It is the lower value if nothing lies between."""
    if isinstance(lower, np.datetime64):
        return lower + (upper - lower) // 2
    if lower == -math.inf:
        below = math.nextafter(upper, -math.inf)
        return 0.0 if upper == math.inf else max(below, -sys.float_info.max)
    if upper == math.inf:
        return lower
    low, high = _as_written(lower), _as_written(upper)
    for choice in _thresholds_by_preference(low, high):
        whole = isinstance(lower, int) and choice == int(choice)
        number = int(choice) if whole else float(choice)
        if low <= choice < high and lower <= number < upper:
            return number
    return lower


def _thresholds_by_preference(low: Decimal, high: Decimal) -> Iterator[Decimal]:
    """Some lie outside the gap."""
    middle = _EXACT.divide(_EXACT.add(low, high), 2)
    if Context(prec=_MIDPOINT_DIGITS).plus(middle) == middle:
        yield middle
    yield Decimal(0)
    for digits in range(1, 21):
        around = [Context(digits, way).plus(middle) for way in (ROUND_FLOOR, ROUND_CEILING)]
        yield from sorted(around, key=lambda one: (one == low, abs(one - middle)))


def _as_written(value: float) -> Decimal:
    """The 0.10000000149011612 of a 32-bit column was written as 0.1."""
    text = repr(value)
    is_long = isinstance(value, float) and len(text) > 16
    was_single = is_long and abs(value) < 1e38 and float(np.float32(value)) == value
    return Decimal(str(np.float32(value)) if was_single else text)


def threshold_text(threshold: Threshold | None) -> str:
    if isinstance(threshold, np.datetime64):
        return str(threshold).replace("T", " ")
    return number_text(threshold or 0)


def sql_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_literal(value: object) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        return number_text(value).replace("inf", "9e999")
    return "'" + str(value).replace("'", "''") + "'"


def level_text(level: str) -> str:
    return _quoted_if(_UNSAFE_LEVEL, level)


def name_text(name: str) -> str:
    return _quoted_if(_UNSAFE_NAME, name)


def _quoted_if(unsafe: re.Pattern[str], text: str) -> str:
    plain = not unsafe.search(text) and printable(text) == text
    return text if plain else quoted(text)


def unquoted(text: str) -> str:
    """Undo `level_text` or `name_text`."""
    return json.loads(text, strict=False) if text.startswith('"') else text
