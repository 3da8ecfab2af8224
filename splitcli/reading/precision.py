"""Digits that a float would lose."""

from fractions import Fraction
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.util.arrays import Array

EXACT_INTEGERS = 2**53
# Sixteen digits or more, where a float keeps fifteen apart for certain.
WIDE = r"^[^eE]*[1-9](?:[^\deE]?\d){15}"
SHORTEST_WIDE = 16
_BLOCK = 1 << 19  # bytes, which stay in the processor's cache
_LAST = 10_000
_MOST_PLACES = 280  # past which a product could overflow


def may_be_wide(data: bytes, decimal: str) -> bool:
    """A quick look at delimited text: whether sixteen digits or marks stand in a row."""
    text = np.frombuffer(data, np.uint8)
    for start in range(0, len(text), _BLOCK):
        block = text[start : start + _BLOCK + SHORTEST_WIDE]
        run = block - np.uint8(ord(decimal)) <= ord("9") - ord(decimal)
        # Any such run covers three whole words of four bytes, which are quicker to look for.
        words = run[: len(run) // 4 * 4].view(np.uint32) == 0x01010101
        if not (words[:-2] & words[1:-1] & words[2:]).any():
            continue
        for step in (1, 2, 4, 8):
            run = run[:-step] & run[step:]
        if run.any():
            return True
    return False


def loses_digits(cells: pa.Array, numbers: pa.Array) -> bool:
    """Whether a bare number may be wide, and not just its float printed at length.

    A float is within a few units of the last place of its text, so the last digits settle it.
    """
    lengths = np.diff(offsets_and_bytes(cells)[0])
    if not len(long := np.flatnonzero(lengths >= SHORTEST_WIDE)):
        return False
    places, written = _last_digits(cells, long)
    if abs(places).max() > _MOST_PLACES:
        return True
    values = numbers.to_numpy(zero_copy_only=False)[long]
    rounded, rest = _shifted(abs(values), places.astype(int))
    if not (rounded < 2.0**64).all():
        return True
    whole = rounded.astype(np.uint64)
    error = whole % _LAST + (rounded - whole) + rest - written
    error -= _LAST * np.rint(error / _LAST)
    return bool(((abs(error) > 0.501) & (rounded >= 10.0 ** (SHORTEST_WIDE - 1))).any())


def _last_digits(cells: pa.Array, rows: Array) -> tuple[Array, Array]:
    """The decimal places of these numbers, and their last four digits."""
    offsets, data = offsets_and_bytes(cells)
    stop = offsets[1:][rows]
    point, power = (_find(marks, offsets)[rows] for marks in (data == ord("."), data > ord("9")))
    end = np.where(power < 0, stop, power)
    places = np.where(point < 0, 0.0, end - point - 1)
    if (powered := power >= 0).any():
        parts = pc.split_pattern(pc.ascii_lower(cells.take(rows[powered])), "e")
        places[powered] -= pc.list_element(parts, 1).cast(pa.float64()).to_numpy()
    digits = np.zeros(len(rows), np.int16)
    for back in range(4, 0, -1):
        at = end - back
        digits = digits * 10 + (data.take(at - (at <= point), mode="clip") & 15)
    return places, digits


def _find(marks: Array, offsets: Array) -> Array:
    """Where each cell's one marked byte is, or -1."""
    found = np.flatnonzero(marks[offsets[0] :]) + offsets[0]
    if len(found) == len(offsets) - 1 and ((offsets[:-1] <= found) & (found < offsets[1:])).all():
        return found
    places = np.full(len(offsets) - 1, -1)
    places[offsets.searchsorted(found, "right") - 1] = found
    return places


@cache
def _power_of_ten(place: int) -> tuple[float, float]:
    """As a float, and what that rounds away."""
    exact = Fraction(10) ** place
    return float(exact), float(exact - Fraction(float(exact)))


def _shifted(numbers: Array, places: Array) -> tuple[Array, Array]:
    """numbers × 10^places as a float, and what that rounds away (Dekker's exact product)."""

    def halves(values: Array) -> tuple[Array, Array]:
        spread = values * (2.0**27 + 1)
        return (high := spread - (spread - values)), values - high

    tens = np.array(list(map(_power_of_ten, range(places.min(), places.max() + 1))))
    ten, ten_rest = tens.T.take(places - places.min(), axis=1)
    with np.errstate(over="ignore", invalid="ignore"):
        (a, b), (c, d), rounded = halves(numbers), halves(ten), numbers * ten
        return rounded, a * c - rounded + a * d + b * c + b * d + numbers * ten_rest


def offsets_and_bytes(cells: pa.Array) -> tuple[Array, Array]:
    _, offset_buffer, data_buffer = cells.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(cells) + 1, cells.offset * 4)
    return offsets, np.frombuffer(data_buffer or b"", np.uint8, offsets[-1])


def rounds_integers(pieces: list[pa.Array]) -> bool:
    """Whether joining these integers and floats would round any of the integers."""
    whole = [piece for piece in pieces if piece.type == pa.int64()]
    if not whole or all(p.type == pa.int64() or p.null_count == len(p) for p in pieces):
        return False
    ends = (end for piece in whole for end in pc.min_max(piece).as_py().values())
    return any(abs(end or 0) > EXACT_INTEGERS for end in ends)
