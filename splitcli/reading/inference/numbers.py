"""Numbers as people write them: `PATTERNS` says what one is, and the rest are quicker or looser."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitcli.reading.inference.markers import MARKERS
from splitcli.reading.precision import loses_digits, offsets_and_bytes
from splitcli.util.arrays import Array
from splitcli.util.structs import struct

_SPACE = "[ \xa0\u202f\u2009]"
_MINUS = "[-−–]"
_CURRENCY = r"(?:(?:US|[ACR])?\$|[€£¥￥₹₩₽₺₪¢]|USD|EUR|GBP|CHF|JPY|kr\.?|zł|Kč)"
_INFINITY = r"(?i:inf(?:inity)?|∞)"
PLAIN = r"^[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?$"
_BELOW_OR_ABOVE = "[<>]=?|[≤≥]"
BOUND = rf"^(?:{_BELOW_OR_ABOVE})|\+$"
# Numbers that may be something else: a code such as 3E4, and two answers such as 1,2.
POWER = r"^\d+[eE]\d+$"
NO_DECIMAL_COMMA = r"^(?:[^,]*|(?:\d|[1-9]\d),(?:\d|[1-9]\d))$"
_FIGURE = re.compile(
    r"[<>]?[-+−(]?(?:[$€£¥₹] ?)?[-+−]?[.,]?\d[\d.,:/' \xa0\u202f+-]*"
    r"(?:[eET][-+]?\d[\d:.+-]*)? ?(?:[%$€£Z)]|[AP]M)?"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9} \d\d?, \d{4}"
)


def _pattern(decimal: str) -> str:
    point, group = re.escape(decimal), re.escape(",.".replace(decimal, ""))
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{group}\d{{3}})+|(?:(?:{_SPACE}|['’])\d{{3}})+)"
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if decimal == "." else ""
    digits = rf"(?:(?:{grouped}{indian}|\d+)(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"
    sign, before = rf"(?:\+|{_MINUS})", rf"{_CURRENCY}{_SPACE}*"
    after = rf"(?:{_SPACE}?(?:%|{_CURRENCY}))?"
    signed = rf"(?:{sign}?(?:{before})?|{before}{sign}){digits}{after}"
    negative = rf"(?:{before})?(?:\((?:{before})?{digits}{after}\)|{digits}{_MINUS}{after})"
    bound = rf"(?:{_BELOW_OR_ABOVE}){_SPACE}?{signed}|(?:{before})?{digits}{after}{_SPACE}?\+"
    return rf"^(?:{signed}|{negative}|{bound}|{sign}?{_INFINITY})$"


PATTERNS = {decimal: _pattern(decimal) for decimal in ".,"}


def decimal_votes(cells: list[str]) -> dict[str, int]:
    """How many of a few cells can be read with only this decimal mark.

    This vote on the first rows picks the mark to parse with. Where it is not evident,
    `KindInference` votes again, by column, on the whole file.
    """
    marked = [cell for cell in cells if len(cell) < 40 and ("." in cell or "," in cell)]
    marked = [cell for cell in marked if re.search(r"\d[.,]\d", cell)]
    # Most files are settled by plain decimals, without compiling the full patterns.
    if plain := [
        cell for cell in marked if re.fullmatch(r"-?\d+[.,](?:\d\d?|\d{4,})|-?0[.,]\d+", cell)
    ]:
        return {mark: sum(mark in cell for cell in plain) for mark in ".,"}
    fits = [[bool(re.match(PATTERNS[mark], cell)) for mark in ".,"] for cell in marked]
    return {".": fits.count([True, False]), ",": fits.count([False, True])}


def is_plain(cell: str) -> bool:
    return bool(re.match(PLAIN, cell, re.ASCII))


def is_figure(cell: str) -> bool:
    """Looks like a number or a date."""
    return bool(_FIGURE.fullmatch(cell))


def bare_decimals(cells: Sequence[str], decimal: str) -> bool:
    """Whether they are all digits or empty, and some surely have this decimal mark."""
    text, bare = "\n".join(cells) + "\n", rf"(?:-?[0-9]*+(?:{re.escape(decimal)}[0-9]++)?\n)*+"
    if decimal not in text or not re.fullmatch(bare, text):
        return False
    return decimal == "." or not all(re.match(NO_DECIMAL_COMMA, cell) for cell in cells)


@struct
class Plain:
    """A column of bare numbers and missing cells, which needs no second look."""

    numbers: pa.Array | pa.ChunkedArray
    markers: frozenset[str] = frozenset()
    trimmed: bool = False


def plain_numbers(cells: pa.Array, decimal: str | None, na: frozenset[str]) -> Plain | None:
    """The quick path: None unless each cell is missing, or a bare number."""
    if cells.null_count == len(cells):
        return Plain(pa.nulls(len(cells), pa.int64()))
    first = (cells[0].as_py() or "").strip()
    if first and first not in MARKERS and first not in na and not is_plain(first):
        return None
    if not na and (numbers := _cast(cells, decimal)) is not None:
        return Plain(numbers)
    written, cells = cells, pc.ascii_trim_whitespace(cells)
    marked = pc.is_in(cells, pa.array(["", *MARKERS, *na]))
    markers = frozenset(pc.unique(cells.filter(marked)).to_pylist())
    numbers = _cast(pc.if_else(marked, None, cells), decimal)
    if numbers is None or numbers.null_count == len(cells):
        return None
    return Plain(numbers, markers, not cells.equals(written))


def _cast(cells: pa.Array, decimal: str | None) -> pa.Array | None:
    offsets, data = offsets_and_bytes(cells)
    if offsets[0] == offsets[-1]:
        return None
    low, high = data.min(), data.max()
    # Arrow is slow to fail, and would take hexadecimal, so the bytes are checked first.
    if low < ord("+") or (high > ord("9") and ((data > ord("9")) & (data | 32 != ord("e"))).any()):
        return None
    whole = high <= ord("9") and (low >= ord("0") or not ((data | 2) == ord(".")).any())
    if whole:
        zeros = np.flatnonzero(data.take(offsets[:-1], mode="clip") == ord("0"))
        if (offsets[zeros + 1] - offsets[zeros] > 1).any():
            return None
    elif _all(cells, POWER):
        return None
    if not whole and decimal != ".":
        if decimal is None or (data == ord(".")).any() or _all(cells, NO_DECIMAL_COMMA):
            return None
        data = data + (data == ord(",")).view(np.uint8) * np.uint8(ord(".") - ord(","))
        buffers = [*cells.buffers()[:2], pa.py_buffer(data)]
        cells = pa.Array.from_buffers(pa.string(), len(cells), buffers, offset=cells.offset)
    try:
        numbers = pc.cast(cells, pa.int64() if whole else pa.float64())
    except pa.ArrowInvalid:
        return None
    return None if not whole and loses_digits(cells, numbers) else numbers


def _all(cells: pa.Array, pattern: str) -> bool:
    """The first few nearly always settle it."""
    found = (pc.match_substring_regex(some, pattern) for some in (cells[:50], cells))
    return all(pc.all(some, min_count=0).as_py() for some in found)


def flags(texts: pa.Array, pattern: str) -> Array:
    found = pc.match_substring_regex(texts, pattern)
    return (found.fill_null(False) if found.null_count else found).to_numpy(zero_copy_only=False)


def narrowed(texts: pa.Array) -> pa.Array:
    """Full-width digits and marks as their ASCII forms, and the dashes that stand for zeros."""
    if flags(texts, r"\D[-–] ?\D{0,3}$").any():
        texts = pc.replace_substring_regex(texts, rf"(\d)[.,][-–]+( ?{_CURRENCY}?)$", r"\1\2")
        texts = pc.replace_substring_regex(texts, rf"^({_CURRENCY}) *-$", r"\10")
    if flags(texts, "[０-９]").any():
        for wide, narrow in zip(
            "０１２３４５６７８９．，－＋％／：", "0123456789.,-+%/:", strict=True
        ):
            texts = pc.replace_substring(texts, wide, narrow)
    return texts


def signs_of(texts: pa.Array) -> set[str]:
    """The currencies and percent signs in use; "" stands for a number without any."""
    found = pc.extract_regex(texts, rf"(?P<sign>%|{_CURRENCY})")
    return set(pc.unique(pc.struct_field(found, 0).fill_null("")).to_pylist())


def parse_numbers(texts: pa.Array, decimal: str) -> Array:
    """The values of texts that all fit `PATTERNS[decimal]`: integers if they are whole and fit."""
    negative = flags(texts, rf"^[^\d]*(?:\(|{_MINUS})|\d[.,]?{_MINUS}")
    other = re.escape(",.".replace(decimal, ""))
    decoration = rf"{_CURRENCY}|{_SPACE}|['’%()<>=≤≥]|{other}"
    bare = pc.utf8_trim(pc.replace_substring_regex(texts, decoration, ""), "+-−–")
    bare = pc.replace_substring(pc.replace_substring(bare, ",", "."), "∞", "inf")
    signed = pc.if_else(negative, pc.utf8_replace_slice(bare, 0, 0, "-"), bare)
    if pc.all(pc.ascii_is_decimal(bare), min_count=0).as_py():
        for whole in (pa.int64(), pa.uint64()):
            try:
                return signed.cast(whole).to_numpy()
            except pa.ArrowInvalid:
                continue
    return signed.cast(pa.float64()).to_numpy()
