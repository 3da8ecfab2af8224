"""What every result has in common."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar


class Result:
    """Base of what the Python interface returns: it prints as the command would."""

    # Drawing belongs to a later stage, so the package's `__init__` supplies these.
    as_text: ClassVar[Callable[[Result], str]]
    as_html: ClassVar[Callable[[Result], str]]

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        return self.as_html()


def finite(value: Any) -> Any:
    """JSON has no infinity, so write it as text."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
