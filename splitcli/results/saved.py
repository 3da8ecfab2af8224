"""Files that users keep: versioned JSON, one record to a line, checked as it is read."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from splitcli.errors import SplitError
from splitcli.table.columns import Kind
from splitcli.table.conventions import Conventions
from splitcli.table.rules import Rule, Threshold
from splitcli.util.files import PathLike

T = TypeVar("T")
MAX_BYTES = 1 << 30


def stored_text(document: dict[str, Any], open_depth: int = 2) -> str:
    """JSON whose outer containers have a line per item, so that a change makes a small diff."""

    def write(value: Any, depth: int) -> str:
        items = value.values() if isinstance(value, dict) else value
        nested = isinstance(value, dict | list) and any(isinstance(i, dict | list) for i in items)
        if depth == open_depth or not nested:
            return json.dumps(value, ensure_ascii=False, allow_nan=False)
        keys = [f"{write(key, depth)}: " for key in value] if isinstance(value, dict) else []
        pad, (opening, closing) = "  " * depth, "{}" if keys else "[]"
        lines = (
            f"{pad}  {keys[i] if keys else ''}{write(v, depth + 1)}" for i, v in enumerate(items)
        )
        return opening + "\n" + ",\n".join(lines) + "\n" + pad + closing

    return write(document, 0) + "\n"


def load_stored(
    path: PathLike, noun: str, version: int, remedy: str, build: Callable[[dict[str, Any]], T]
) -> T:
    """`build` may raise any of the usual errors on a document that is not as it should be."""
    try:
        with Path(path).open("rb") as file:
            start = file.read(4096)
            # Do not read on through a large table given in the wrong place.
            document = json.loads(start + file.read(MAX_BYTES)) if b"{" in start[:64] else None
        if not isinstance(document, dict) or document.get("format") != f"splitcli {noun}":
            raise SplitError(f"{path} is not a saved splitcli {noun}. {remedy}")
        found = field(document, "format_version", int)
        if found > version:
            raise SplitError(
                f"{path} has format version {found}, and this splitcli reads up to {version}. "
                "Upgrade splitcli."
            )
        require(found >= 1, "its format version is below 1")
        return build(document)
    except OSError as error:
        raise SplitError(f"cannot read {path}: {error.strerror}. {remedy}") from error
    except SplitError:
        raise
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise SplitError(f"{path} is damaged: {error}. {remedy}") from error


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def checked(value: Any, name: str, *types: type) -> Any:
    """`float` admits whole numbers too, and only finite ones."""
    allowed = (*types, int) if float in types else types
    require(type(value) in allowed, f'"{name}" has the wrong type')
    if isinstance(value, int | float):
        require(math.isfinite(value), f'"{name}" is not finite')
    elif isinstance(value, str):
        value.encode()
    return value


def field(record: Any, name: str, *types: type) -> Any:
    require(isinstance(record, dict) and name in record, f'"{name}" is missing')
    return checked(record[name], name, *types)


def items(record: Any, name: str, *types: type) -> tuple[Any, ...]:
    return tuple(checked(item, name, *types) for item in field(record, name, list))


def load_conventions(document: dict[str, Any]) -> Conventions:
    record = field(document, "conventions", dict)
    for key in ("missing_markers", "day_first", "month_first"):
        items(record, key, str)
    field(record, "date_format", str, type(None))
    return Conventions.from_dict(record)


def load_threshold(value: Any, kind: Kind) -> Threshold:
    if kind is Kind.DATETIME:
        require(
            checked(value, "date", str)[:1].isdigit() and "+" not in value, "a date is unreadable"
        )
        return np.datetime64(value.rstrip("Z"))
    require(kind is Kind.NUMERIC, "a column of categories has a threshold")
    return checked(value, "threshold", float)


def load_rule(feature: str, kind: Kind, record: Any) -> Rule:
    """Undo `Rule.to_dict`."""
    missing = field(record, "missing", bool)
    known = {"missing", "above", "at_most", "levels", "not_levels", "boolean"}
    require(record.keys() <= known, "a rule has an unknown part")
    if key := next((key for key in ("levels", "not_levels") if key in record), None):
        levels = items(record, key, str)
        unmixed = not record.keys() & {"above", "at_most"}
        require(unmixed and (kind is Kind.CATEGORICAL or not levels), "a rule is mixed up")
        boolean = checked(record.get("boolean", False), "boolean", bool)
        return Rule(feature, None, None, levels, key == "not_levels", missing, boolean)
    above, at_most = (
        load_threshold(record[side], kind) if side in record else None
        for side in ("above", "at_most")
    )
    return Rule(feature, above, at_most, missing=missing)
