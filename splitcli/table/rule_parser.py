"""Parse the conditions that a tree prints back into rules. Nothing is ever evaluated as code."""

import math
import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from splitcli.errors import SplitError
from splitcli.table.columns import Kind
from splitcli.table.rules import ALWAYS, Rule, Threshold, unquoted
from splitcli.table.summary import ColumnSummary
from splitcli.util.names import find_name
from splitcli.util.structs import struct
from splitcli.util.text import quoted, shortened

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_NAME = rf'(?P<name>{_QUOTED}|[^"<>=!{{}}]+?)'
_AND = re.compile(rf"{_QUOTED}|\{{(?:{_QUOTED}|[^{{}}\"])*+\}}|(?P<and> and | AND )")
_FORMS = [
    re.compile(form, re.DOTALL)
    for form in (
        rf"{_NAME} is (?P<sign>missing|not missing)",
        rf"{_NAME} (?P<sign>in|not in) ?\{{(?P<value>.*)\}}",
        rf"(?P<above>[-+0-9][-+0-9.:eET ]*)< ?{_NAME} ?(?P<sign><=)(?P<value>[^<>]+)",
        rf"{_NAME} ?(?P<sign><=|>=|!=|==|=|<|>)(?P<value>.+)",
    )
]
_LEVEL = re.compile(rf'\s*+({_QUOTED}|[^",]++)\s*+(?:,|$)')
_EXAMPLES = "Write it like 'age <= 30', 'city = Oslo', 'city in {Oslo, Cork}' or 'age is missing'."


@struct
class Condition:
    """A parsed condition whose values have not yet met their column."""

    name: str
    sign: str
    values: list[str]
    missing: bool
    above: str | None = None

    def rule(self, summary: ColumnSummary) -> Rule:
        name, missing = self.name, self.missing
        if self.sign in ("missing", "not missing"):
            wanted = self.sign == "missing"
            return Rule(name, levels=() if wanted else None, missing=wanted or missing)
        if summary.kind in (Kind.CATEGORICAL, Kind.EMPTY):
            if self.sign[0] in "<>":
                raise SplitError(f"{quoted(name)} holds categories, so use =, != or in, not <, >.")
            levels = tuple(sorted({find_level(value, name, summary) for value in self.values}))
            return Rule(name, levels=levels, others=self.sign in ("!=", "not in"), missing=missing)
        if self.sign in ("!=", "in", "not in"):
            raise SplitError(f"{quoted(name)} is {summary.kind}, so use <=, <, >, >= or =.")
        limit = parse_threshold(self.values[0], name, summary.kind)
        below = _just_below(limit, summary)
        above = self.above and parse_threshold(self.above, name, summary.kind)
        ranges: dict[str, tuple[Threshold | None, Threshold | None]] = {
            "<=": (None if isinstance(above, str) else above, limit),
            "<": (None, below),
            ">": (limit, None),
            ">=": (below, None),
        }
        return Rule(name, *ranges.get(self.sign, (below, limit)), missing=missing)


def parse_conditions(text: str, find: Callable[[str], str]) -> list[Condition]:
    """Parse conditions joined by "and". `find` turns a written name into a column's."""
    if text == ALWAYS:
        return []
    cuts = [found.start() for found in _AND.finditer(text) if found["and"]]
    starts = [0] + [cut + len(" and ") for cut in cuts]
    pieces = [text[start:stop] for start, stop in zip(starts, [*cuts, len(text)], strict=True)]
    parsed = [_parse(piece.strip(), find) for piece in pieces]
    # In "sector = food and drink", the "and" belongs to the level.
    conditions = parsed if all(parsed) else [_parse(text.strip(), find)]
    if not all(conditions):
        raise SplitError(f"cannot read the condition {quoted(shortened(text))}. {_EXAMPLES}")
    return [condition for condition in conditions if condition]


def _parse(text: str, find: Callable[[str], str]) -> Condition | None:
    body = text.removesuffix(" or missing")
    found = next(filter(None, (form.fullmatch(body) for form in _FORMS)), None)
    if not found:
        return None
    value = (found.groupdict().get("value") or "").strip()
    if found["sign"] in ("=", "==") and value == "missing":
        return Condition(find(found["name"].strip()), "missing", [], True)
    values = _levels(value) if found["sign"].endswith("in") else [value]
    if not values:
        return None
    try:
        name, values = unquoted(found["name"].strip()), [unquoted(v.strip()) for v in values]
    except ValueError:
        return None
    return Condition(
        find(name), found["sign"], values, body != text, found.groupdict().get("above")
    )


def _levels(text: str) -> list[str] | None:
    levels, position = [], 0
    while position < len(text):
        if not (found := _LEVEL.match(text, position)):
            return None
        levels.append(found[1])
        position = found.end()
    return levels


def find_level(wanted: str, name: str, summary: ColumnSummary) -> str:
    levels = summary.levels
    if levels is None or (wanted.isprintable() and pc.index(levels, wanted).as_py() >= 0):
        return wanted
    if re.fullmatch(r"'.*'", wanted):
        return find_level(wanted[1:-1], name, summary)
    if re.search(" or .*=", wanted):
        raise SplitError(f"--where has no \"or\". For several levels, write '{name} in {{a, b}}'.")
    return find_name(wanted, levels.to_pylist(), f"column {quoted(name)}", "level")


def _moment(text: str) -> np.datetime64:
    """In UTC. pandas reads only the time of day, as version 2 cannot reach 9999-12-31."""
    clock = pd.to_datetime(f"1970-01-01{text[10:]}", format="ISO8601", utc=True).tz_localize(None)
    day = np.datetime64(text[:10])
    if clock.nanosecond:
        return (pd.Timestamp(day) + (clock - pd.Timestamp(0))).to_datetime64()
    return day + (np.datetime64(clock.isoformat()) - np.datetime64(0, "D"))


def parse_threshold(text: str, name: str, kind: Kind) -> Threshold:
    text = text.strip()
    try:
        if kind is Kind.DATETIME and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return np.datetime64(text)
        if kind is Kind.DATETIME and re.match(r"\d{4}-\d\d-\d\d", text):
            return _moment(text)
        if kind is Kind.NUMERIC and math.isfinite(number := float(text)):
            return int(text) if re.fullmatch(r"[-+]?\d+", text) else number
    except ValueError:
        pass
    example = "a date such as 2024-01-31" if kind is Kind.DATETIME else "a number such as 2.5"
    raise SplitError(f"{quoted(name)} is {kind}: give {example}, not {quoted(shortened(text))}.")


def _just_below(limit: Threshold, summary: ColumnSummary) -> Threshold:
    """A threshold under `limit` with no value of the column's type between the two."""
    assert summary.extremes is not None
    if isinstance(limit, np.datetime64):
        unit = np.promote_types(limit.dtype, summary.extremes.dtype)
        return limit.astype(unit) - np.timedelta64(1, np.datetime_data(unit)[0])  # type: ignore[call-overload]
    if summary.extremes.dtype.kind == "f":
        return math.nextafter(limit, -math.inf)
    return math.ceil(limit) - 1
