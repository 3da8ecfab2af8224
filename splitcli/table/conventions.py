"""How a file wrote things that a later, smaller one may not show by itself."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Conventions:
    missing_markers: tuple[str, ...]
    # The columns whose dates showed their order.
    day_first: tuple[str, ...]
    month_first: tuple[str, ...]
    date_format: str | None

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Conventions:
        """From the `attrs` of a DataFrame, which may have none."""
        lists = (
            tuple(record.get(key, ())) for key in ("missing_markers", "day_first", "month_first")
        )
        markers, day_first, month_first = lists
        return cls(markers, day_first, month_first, record.get("date_format"))

    def to_dict(self) -> dict[str, Any]:
        return {key: list(v) if isinstance(v, tuple) else v for key, v in vars(self).items()}


NO_CONVENTIONS = Conventions.from_dict({})
