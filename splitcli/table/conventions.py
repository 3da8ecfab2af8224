"""How a file wrote things that a later, smaller one may not show by itself."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Mending:
    """What the reader did to one column's cells. Exported SQL has to do the same."""

    trimmed: bool = False  # some lost outer white space
    emptied: tuple[str, ...] = ()  # the words, once trimmed, that were read as missing
    case_folded: bool = False  # a word in lower, UPPER or Title case was one level
    respelled: tuple[tuple[str, str], ...] = ()  # other changes: a trimmed cell, and its level
    parsed: bool = False  # its numbers or dates were not written as a database would read them
    zoned: bool = False  # its times had zones, and are now in UTC


@dataclass(frozen=True)
class Conventions:
    missing_markers: tuple[str, ...]
    # The columns whose dates showed their order.
    day_first: tuple[str, ...]
    month_first: tuple[str, ...]
    date_format: str | None
    mended: dict[str, Mending] = field(default_factory=dict)  # by column, if there was any

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Conventions:
        """From the `attrs` of a DataFrame, which may have none."""
        lists = (
            tuple(record.get(key, ())) for key in ("missing_markers", "day_first", "month_first")
        )
        markers, day_first, month_first = lists
        return cls(markers, day_first, month_first, record.get("date_format"))

    def to_dict(self) -> dict[str, Any]:
        return {
            key: list(v) if isinstance(v, tuple) else v
            for key, v in vars(self).items()
            if key != "mended"
        }


NO_CONVENTIONS = Conventions.from_dict({})
