"""Which spellings of a level are the same."""

from collections.abc import Iterable
from itertools import pairwise


def folded(level: str) -> str:
    """The level in lower case, if each of its words is in lower, UPPER or Title case.

    Case is meant in a mixed form such as `hId`, and in a letter alone or doubled, such as the
    genotype `Aa`, so those come back as they are.
    """
    lower = level.lower()
    has_word = any(a != b and a.islower() and b.islower() for a, b in pairwise(lower))
    regular = all(w in (w.lower(), w.upper(), w.title(), w.capitalize()) for w in level.split())
    return lower if has_word and regular else level


def by_folded(levels: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for level in sorted(levels):
        groups.setdefault(folded(level), []).append(level)
    return groups
