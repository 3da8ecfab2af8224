"""Find the name that a user meant."""

import unicodedata
from collections.abc import Collection, Sequence

from splitcli.errors import SplitError
from splitcli.util.text import listed, quoted, shortened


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


def split_names(entries: Sequence[str], names: Collection[str]) -> list[str]:
    """An entry that is none of `names` may be a comma-separated list."""
    lists = ([entry] if matches(entry, names) else entry.split(",") for entry in entries)
    return [name for some in lists for name in some]


def find_names(wanted: Sequence[str], names: Collection[str], place: str) -> list[str]:
    return [find_name(name, names, place) for name in split_names(wanted, names)]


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
