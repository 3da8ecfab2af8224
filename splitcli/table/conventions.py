"""How a file wrote things that a later, smaller one may not show by itself."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Mending:
    """What the reader did to one column's cells. Exported SQL has to do the same."""

    trimmed: bool = False  # some lost outer spaces
    emptied: tuple[str, ...] = ()  # the words, once trimmed, that were read as missing
    case_folded: bool = False  # a word in lower, UPPER or Title case was one level
    respelled: tuple[tuple[str, str], ...] = ()  # a trimmed cell and its level, in case too
    parsed: bool = False  # its numbers or dates were not written as a database would read them
    zoned: bool = False  # its times had zones, and are now in UTC


class MendedCells(NamedTuple):
    """One column's stray words that were read as missing, or spellings read as another."""

    rows: int
    examples: tuple[str, ...]

    def plus(self, other: MendedCells) -> MendedCells:
        examples = sorted({*self.examples, *other.examples})
        return MendedCells(self.rows + other.rows, tuple(examples[:3]))


NOTHING_MENDED = MendedCells(0, ())


@dataclass(frozen=True)
class Conventions:
    missing_markers: tuple[str, ...]
    # The columns whose dates showed their order.
    day_first: tuple[str, ...]
    month_first: tuple[str, ...]
    date_format: str | None
    mended: dict[str, Mending] = field(default_factory=dict)  # by column, if there was any
    # Those of the markers that were found among numbers, and not named by --na.
    carried_markers: tuple[str, ...] = ()
    as_written: tuple[str, ...] = ()  # the columns named by --categorical
    folded: tuple[str, ...] = ()  # the text columns in which letter case made no new level
    # By date column, the first of the hundred years that two digits stand for.
    centuries: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not all(1 <= year <= 9900 for year in self.centuries.values()):
            raise ValueError("a century is out of range")

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Conventions:
        """From the `attrs` of a DataFrame, which may have none."""
        own = {key: _tuples(record[key]) for key in vars(NO_CONVENTIONS) if key in record}
        own["mended"] = {name: Mending(**one) for name, one in own.get("mended", {}).items()}
        return replace(NO_CONVENTIONS, **own)

    def to_dict(self) -> dict[str, Any]:
        """Keys that have a default are left out while they are empty."""
        record = vars(self) | {
            "mended": {
                name: {key: value for key, value in vars(one).items() if value}
                for name, one in self.mended.items()
            }
        }
        return {key: _lists(value) for key, value in record.items() if value or key in _ALWAYS}

    def mending_only(self, columns: Container[str]) -> Conventions:
        """`mended` names cells, so it is kept only where it is needed."""
        return replace(self, mended={n: one for n, one in self.mended.items() if n in columns})


def _tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _tuples(one) for key, one in value.items()}
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _lists(one) for key, one in value.items()}
    return list(map(_lists, value)) if isinstance(value, tuple) else value


_ALWAYS = ("missing_markers", "day_first", "month_first", "date_format")
NO_CONVENTIONS = Conventions((), (), (), None)
