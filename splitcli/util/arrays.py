"""Small helpers for arrays, and for records whose fields are arrays."""

from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rows = Array | slice
ALL = slice(None)
R = TypeVar("R")


def taken(array: Array, rows: Rows) -> Array:
    """Along the last axis. "wrap" is quicker than checking that the rows are in range: they are."""
    return array[..., rows] if isinstance(rows, slice) else array.take(rows, axis=-1, mode="wrap")


def take_fields(record: R, rows: Rows) -> R:
    """Some rows of a dataclass whose fields are arrays or None."""
    return type(record)(*(a if a is None else taken(a, rows) for a in vars(record).values()))


def concat_fields(records: list[R]) -> R:
    fields = zip(*(vars(record).values() for record in records), strict=True)
    return type(records[0])(*(a[0] if a[0] is None else np.concatenate(a, axis=-1) for a in fields))


def mix(keys: Array) -> Array:
    """Scramble unsigned integers, one to one (the SplitMix64 finaliser)."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def batches(costs: Array, budget: float) -> Iterator[slice]:
    """Cut a sequence into slices whose costs fit the budget; a costlier item stands alone."""
    ends, start = np.cumsum(costs), 0
    while start < len(costs):
        stop = int(np.searchsorted(ends, ends[start] - costs[start] + budget, "right"))
        yield slice(start, max(stop, start + 1))
        start = max(stop, start + 1)
