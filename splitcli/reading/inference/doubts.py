"""When a column that holds numbers is text all the same."""

import re

from splitcli.reading.inference.evidence import Evidence
from splitcli.reading.precision import EXACT_INTEGERS

# Words among numbers count as missing up to this share of the cells; many different ones, which
# are codes, only up to the second.
STRAY_SHARE, CODE_SHARE = 0.1, 0.001
MOST_MARKERS, MOST_STRAY_WORDS = 2, 10
# Whole numbers this close together lose little as levels, where a word keeps its meaning.
FEW_NUMBERS = 10
# Beside fewer values than this, a common word is one level among others.
FEWEST_VALUES = 5


def are_few(strays: int, cells: int, share: float = STRAY_SHARE) -> bool:
    """A short column may have one, too."""
    return strays <= share * cells or (strays == 1 and cells >= 5)


def has_few_numbers(evidence: Evidence) -> bool:
    return not evidence.fractional and evidence.high - evidence.low < FEW_NUMBERS


def strays_are_markers(evidence: Evidence, reading: str) -> bool:
    """One or two words without a digit, such as `**` or `ND`, beside a variety of values."""
    words = evidence.strays.get(reading, {})
    kinds = {word.lower() for word in words}
    if evidence.wordy or len(kinds) > MOST_MARKERS or any(map(_has_digit, words)):
        return False
    if evidence.has_numbers:
        return False  # As text it is read again, and its values can then be counted.
    if (levels := evidence.distinct) is None:
        return True
    values = len(levels) - len({*words, *evidence.markers, *evidence.emptied})
    return values >= FEWEST_VALUES if _has_letters(evidence, reading) else values > len(kinds)


def strays_are_missing(evidence: Evidence, mark: str) -> bool:
    """Whether the cells that are not numbers leave the column numeric."""
    if not (strays := evidence.filled - evidence.fitting[mark]):
        return True
    if has_few_numbers(evidence) and _has_letters(evidence, mark):
        return False
    words = evidence.strays.get(mark, {})
    are_codes = evidence.wordy or len(words) > MOST_STRAY_WORDS
    are_codes |= not evidence.fractional and sum(map(_has_digit, words)) > MOST_MARKERS
    share = CODE_SHARE if are_codes else STRAY_SHARE
    return are_few(strays, evidence.filled, share) or strays_are_markers(evidence, mark)


def _has_digit(word: str) -> bool:
    return bool(re.search(r"\d", word))


def _has_letters(evidence: Evidence, reading: str) -> bool:
    """Or digits: the strays are more than signs."""
    return evidence.wordy or any(re.search(r"[^\W_]", w) for w in evidence.strays.get(reading, ()))


def are_codes(evidence: Evidence) -> bool:
    """Whole numbers with leading zeros, or past a signed 64-bit integer."""
    return not evidence.fractional and (evidence.coded or evidence.high >= 2**63)


def may_merge(evidence: Evidence) -> bool:
    is_wide = evidence.wide or max(evidence.high, -evidence.low) > EXACT_INTEGERS
    return (is_wide and evidence.fractional) or (evidence.bounded and has_few_numbers(evidence))


def listed_answers(evidence: Evidence) -> tuple[str, float]:
    """A cell such as "1,2", and the share of the numbers so joined that also stand alone.

    That is 0 if a cell repeats a number, as no list of answers would.
    """
    levels = set() if evidence.distinct is None else set(evidence.distinct.to_pylist())
    lists = {level: level.split(",") for level in levels if "," in level}
    if not lists or any(len(set(some)) < len(some) for some in lists.values()):
        return "", 0
    parts = set().union(*lists.values())
    return min(lists), len(parts & levels) / len(parts)
