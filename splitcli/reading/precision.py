"""Digits that a float would lose."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

EXACT_INTEGERS = 2**53
# Sixteen digits or more, where a float keeps fifteen apart for certain.
WIDE = r"^[^eE]*[1-9](?:\D?\d){15}[^eE]*$"
SHORTEST_WIDE = 16
_BLOCK = 1 << 19  # bytes, which stay in the processor's cache
_EXACT = pa.decimal128(37, 26)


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


def loses_digits(cells: pa.Array) -> bool:
    """Whether a bare number is wide, and not just a float that was printed at length."""
    # `WIDE` itself would take longer than all the rest.
    significant = pc.ascii_ltrim(cells, "+-0.")
    digits = pc.subtract(pc.binary_length(significant), pc.count_substring(significant, "."))
    wide = cells.filter(pc.greater_equal(digits, SHORTEST_WIDE))
    wide = wide.filter(pc.invert(pc.match_substring(pc.ascii_lower(wide), "e")))
    try:
        printed = wide.cast(pa.float64()).cast(_EXACT)
        error = pc.subtract(wide.cast(_EXACT), printed).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return True
    places = pc.binary_length(wide).to_numpy() - pc.find_substring(wide, ".").to_numpy() - 1
    return bool((abs(error) > 0.501 * 0.1**places).any())


def rounds_integers(pieces: list[pa.Array]) -> bool:
    """Whether joining these integers and floats would round any of the integers."""
    whole = [piece for piece in pieces if piece.type == pa.int64()]
    if not whole or all(p.type == pa.int64() or p.null_count == len(p) for p in pieces):
        return False
    ends = (end for piece in whole for end in pc.min_max(piece).as_py().values())
    return any(abs(end or 0) > EXACT_INTEGERS for end in ends)
