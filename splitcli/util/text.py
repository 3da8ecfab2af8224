"""Names, numbers and lists as they appear in messages."""

import json
import re
import shlex
from collections.abc import Sequence

_UNPRINTABLE = re.compile(
    # Control codes, line separators, and the marks that reorder text on screen;
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
    # and what starts a command in a CI log: ##[ anywhere, and :: wherever a line could begin.
    r"|#(?=#(?:vso)?\[)|:(?<!\S:)(?=:\w)"
)


def printable(text: str) -> str:
    """Write control codes as JSON escapes, so that a terminal or a CI log shows them instead of
    obeying."""
    return _UNPRINTABLE.sub(_escape, text)


def _escape(found: re.Match[str]) -> str:
    short = json.dumps(found[0])[1:-1]
    return short if short != found[0] else f"\\u{ord(short):04x}"


def quoted(text: str) -> str:
    return printable(json.dumps(text, ensure_ascii=False))


def shell_word(text: str) -> str:
    return printable(shlex.quote(text))


def shortened(text: str, width: int = 60) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def named_count(count: int, most: int) -> int:
    """How many of a list to name. Naming the last one is no longer than saying "1 more"."""
    return count if count <= most + 1 else most


def listed(items: Sequence[str], most: int = 5) -> str:
    most = named_count(len(items), most)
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


def number_text(value: float) -> str:
    """The shortest text that reads back as this number."""
    return repr(value + 0).removesuffix(".0")


def fraction_terms(template: str, counts: Sequence[float], most: int = 6) -> list[str]:
    """A formula's term for each count's fraction of their sum. Zeros add nothing, and go."""
    filled = list(filter(None, counts))
    filled = sorted(filled, reverse=True) if len(filled) > most else filled
    terms = [template.format(f"({amount(n)}/{amount(sum(counts))})") for n in filled[:most]]
    return terms + ["..."] * (len(filled) > most)
