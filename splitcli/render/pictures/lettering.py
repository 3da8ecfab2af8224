"""Measure, shorten and wrap text. The reader's font is unknown, so widths err on the high side."""

import unicodedata
from bisect import bisect_right
from functools import cache

from splitcli.util.structs import struct

FAMILY = "Arial, Helvetica, 'Liberation Sans', sans-serif"
_MARGIN = 1.04
# Upper limits in ems, for Arial: regular, then bold.
_WIDTHS = {
    "'ijl|": (0.26, 0.28),
    " !,./:;I[\\]ft": (0.28, 0.34),
    '"()*-`r{}': (0.39, 0.48),
    "Jckszvxy^": (0.50, 0.59),
    "0123456789#$?_ae": (0.56, 0.57),
    "bdghnopquLFTZ+<=>~≤≥": (0.60, 0.62),
    "&ABEKPSVXY": (0.67, 0.73),
    "CDHNRUw": (0.73, 0.78),
    "GOQ": (0.78, 0.78),
    "Mm%": (0.89, 0.89),
    "W@…": (1.02, 1.02),
}
_KNOWN = {letter: widths for letters, widths in _WIDTHS.items() for letter in letters}
_LONGEST = 2000  # More characters than this fit nowhere.


@cache
def _ems(letter: str, bold: bool) -> float:
    if letter in _KNOWN:
        return _KNOWN[letter][bold]
    if unicodedata.category(letter) in ("Mn", "Me"):
        return 0.1
    if unicodedata.east_asian_width(letter) in "WF" and letter.isalpha():
        return 1.02
    if (parts := unicodedata.normalize("NFKD", letter)) != letter:
        return sum(_ems(part, bold) for part in parts) + 0.3 * (not parts[0].isascii())
    if letter.isalpha() and letter < "\u0800":  # Greek, Cyrillic, Hebrew, Arabic and the like
        return 1.1 if letter.isupper() else 0.88
    return 1.4 if letter < "\u0800" or "\u2000" <= letter < "\u2e00" else 1.7


@struct
class Font:
    size: float
    bold: bool = False

    @property
    def line(self) -> float:
        return self.size * 1.16

    def width(self, text: str) -> float:
        return sum(_ems(letter, self.bold) for letter in text) * self.size * _MARGIN

    def fitted(self, text: str, room: float) -> str:
        """Without its middle if need be, as long names tend to differ at their ends."""
        if len(text) <= _LONGEST and self.width(text) <= room:
            return text

        def kept(count: int) -> str:
            return text[: count - count // 3] + "…" + text[len(text) - count // 3 :]

        counts = range(1, min(len(text), _LONGEST))
        return kept(bisect_right(counts, room, key=lambda count: self.width(kept(count))))

    def wrapped(self, text: str, room: float, most: int) -> list[str]:
        """In at most so many lines. The last is shortened if it must be."""
        lines: list[str] = []
        while len(lines) < most - 1 and self.width(text[:_LONGEST]) > room:
            counts = range(1, min(len(text), _LONGEST))
            end = max(bisect_right(counts, room, key=lambda count: self.width(text[:count])), 1)
            breaks = (text.rfind(", ", 0, end + 1) + 1, text.rfind(" ", 0, end + 1))
            joints = max(text.rfind(mark, 0, end) + 1 for mark in "_-/")
            end = next((at for at in (*breaks, joints) if at > end // 3), end)
            lines.append(text[:end])
            text = text[end:].removeprefix(" ")
        return [*lines, self.fitted(text, room)]
