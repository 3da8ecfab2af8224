"""Names, numbers and lists as they appear in messages, and finding the name that a user meant."""

import json
import math
import re
import shlex
import unicodedata
from collections.abc import Collection, Sequence

from splitcli.errors import SplitError

# Control codes, line separators, and the marks that reorder text on screen.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Write control codes as JSON escapes, so that a terminal shows them instead of obeying."""
    return _UNPRINTABLE.sub(
        lambda found: json.dumps(found[0])[1:-1].replace("\x7f", r"\u007f"), text
    )


def quoted(text: str) -> str:
    return printable(json.dumps(text, ensure_ascii=False))


def shell_word(text: str) -> str:
    return printable(shlex.quote(text))


def shortened(text: str, width: int = 60) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 5) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def figure(value: float) -> str:
    """Round for display: three decimals for everyday sizes, else at least four digits."""
    size = abs(value)
    if size == 0 or 0.001 <= size < 100:
        return f"{value:.3f}"
    if 100 <= size < 1e15:
        return f"{value:,.{1 if size < 10_000 else 0}f}"
    return f"{value:.2e}"


def brief(value: float) -> str:
    """`figure`, for a table that cannot spare more than nine characters."""
    return f"{value:.3e}".replace("e+0", "e").replace("e+", "e") if value >= 1e7 else figure(value)


def measurement(value: float, variance: float) -> str:
    """A target's value, with enough digits to show differences of its usual size."""
    decimals = 2 - math.floor(math.log10(variance) / 2) if variance > 0 else 99
    if decimals > 9 or abs(value) >= 1e15:
        return f"{value:.6g}"
    return f"{value:,.{max(decimals, 0)}f}"


def amount(value: float) -> str:
    """A count or a weight: whole if it is whole."""
    if float(value).is_integer() and abs(value) < 1e15:
        return f"{value:,.0f}"
    text = figure(value)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def percent(share: float) -> str:
    """A share that never rounds to all or nothing unless it is."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def _loose(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\xa0", " ").strip().casefold()


def matches(wanted: str, names: Collection[str]) -> list[str]:
    """The name itself, or else those that differ only in case and outer spaces."""
    if wanted in names:
        return [wanted]
    return [name for name in names if _loose(name) == _loose(wanted)]


def find_name(wanted: str, names: Collection[str], place: str, noun: str = "column") -> str:
    found = matches(wanted, names)
    if len(found) == 1:
        return found[0]
    if found:
        choices = listed([quoted(name) for name in found])
        raise SplitError(f"{quoted(wanted)} could be {choices} in {place}. Give the exact name.")
    raise SplitError(f"no {noun} {quoted(wanted)} in {place}. {suggestion(wanted, names)}")


def find_names(wanted: Sequence[str], names: Collection[str], place: str) -> list[str]:
    """Find each column; an entry that names none may be a comma-separated list."""
    entries = [[entry] if matches(entry, names) else entry.split(",") for entry in wanted]
    return [find_name(name, names, place) for entry in entries for name in entry]


def suggestion(wanted: str, names: Collection[str]) -> str:
    from difflib import get_close_matches

    by_loose = {_loose(name): name for name in names}
    if close := get_close_matches(_loose(wanted), by_loose, n=1):
        return f"Did you mean {quoted(by_loose[close[0]])}?"
    return f"Choose from {listed([quoted(shortened(name)) for name in names], 8)}."


def unique_names(written: Sequence[str]) -> list[str]:
    """Call a blank name column_N, and number the repeats of a name from 2."""
    names, given = [], set(written)
    taken: set[str] = set()
    repeats: dict[str, int] = {}
    for position, original in enumerate(written, 1):
        name = stem = original or f"column_{position}"
        while name in taken or (name != original and name in given):
            repeats[stem] = repeats.get(stem, 1) + 1
            name = f"{stem}_{repeats[stem]}"
        taken.add(name)
        names.append(name)
    return names
