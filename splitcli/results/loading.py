"""Read a saved tree or baseline. msgspec checks its types; import this only to read one."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
import numpy as np
from msgspec import UNSET, Meta, Struct, UnsetType

from splitcli.errors import SplitError
from splitcli.table.columns import Kind
from splitcli.table.rules import Rule, Threshold
from splitcli.util.files import PathLike

S = TypeVar("S")
T = TypeVar("T")
MAX_BYTES = 1 << 30

Count = Annotated[int, Meta(ge=0, lt=2**53)]
RowCount = Annotated[int, Meta(gt=0, lt=2**53)]
StoredThreshold = int | float | str


class _Versioned(Struct):
    format_version: Annotated[int, Meta(ge=1)]


class StoredRule(Struct, forbid_unknown_fields=True):
    """What `Rule.to_dict` writes."""

    missing: bool
    above: StoredThreshold | UnsetType = UNSET
    at_most: StoredThreshold | UnsetType = UNSET
    levels: tuple[str, ...] | UnsetType = UNSET
    not_levels: tuple[str, ...] | UnsetType = UNSET
    boolean: bool = False

    def on(self, feature: str, kind: Kind) -> Rule:
        above, at_most = (
            None if limit is UNSET else load_threshold(limit, kind)
            for limit in (self.above, self.at_most)
        )
        levels = self.not_levels if self.levels is UNSET else self.levels
        if levels is UNSET:
            return Rule(feature, above, at_most, missing=self.missing)
        unmixed = above is None and at_most is None and (kind is Kind.CATEGORICAL or not levels)
        require(unmixed, "a rule is mixed up")
        others = self.levels is UNSET
        return Rule(
            feature, levels=levels, others=others, missing=self.missing, boolean=self.boolean
        )


def load_stored(
    path: PathLike,
    schema: type[S],
    build: Callable[[S], T],
    *,
    noun: str,
    version: int,
    remedy: str,
) -> T:
    """`build` checks how the fields agree, with `require`."""
    try:
        with Path(path).open("rb") as file:
            start, document = file.read(4096), None
            # Do not read on through a large table given in the wrong place.
            if b"{" in start[:64]:
                text = (start + file.read(MAX_BYTES)).decode(json.detect_encoding(start))
                document = msgspec.json.decode(text)
        if not isinstance(document, dict) or document.get("format") != f"splitcli {noun}":
            raise SplitError(f"{path} is not a saved splitcli {noun}. {remedy}")
        if (found := msgspec.convert(document, _Versioned).format_version) > version:
            raise SplitError(
                f"{path} has format version {found}, and this splitcli reads up to {version}. "
                "Upgrade splitcli."
            )
        return build(msgspec.convert(document, schema))
    except OSError as error:
        raise SplitError(f"cannot read {path}: {error.strerror}. {remedy}") from error
    except SplitError:
        raise
    except (msgspec.MsgspecError, ValueError, OverflowError, RecursionError) as error:
        raise SplitError(f"{path} is damaged: {error}. {remedy}") from error


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def load_threshold(value: StoredThreshold, kind: Kind) -> Threshold:
    if isinstance(value, str):
        is_date = kind is Kind.DATETIME and value[:1].isdigit() and "+" not in value
        require(is_date, "a threshold is unreadable")
        return np.datetime64(value.rstrip("Z"))
    require(kind is Kind.NUMERIC and math.isfinite(value), "a threshold does not fit its column")
    return value
