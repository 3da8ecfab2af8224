"""Find, explain and gate on the exact best decision-tree splits of a table.

The functions load on first use, so that `splitcli --help` need not import pandas.
"""

from typing import TYPE_CHECKING, Any

from splitcli.errors import ReadingNote, SplitError

if TYPE_CHECKING:
    from splitcli.api import (
        baseline,
        check,
        drift,
        explain,
        grow,
        inspect,
        load_baseline,
        load_tree,
        predict,
        rank,
        read_table,
    )

__version__ = "0.1.0"
__all__ = [
    "ReadingNote",
    "SplitError",
    "baseline",
    "check",
    "drift",
    "explain",
    "grow",
    "inspect",
    "load_baseline",
    "load_tree",
    "predict",
    "rank",
    "read_table",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'splitcli' has no attribute {name!r}")
    from splitcli import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
