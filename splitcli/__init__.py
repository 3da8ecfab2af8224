"""Find, explain and gate on the exact best decision-tree splits of a table.

The functions load on first use, so that `splitcli --help` need not import pandas.
"""

from typing import TYPE_CHECKING, Any

from splitcli._version import __version__ as __version__
from splitcli.errors import ReadingNote, SplitError
from splitcli.results.base import Result

if TYPE_CHECKING:
    from splitcli.api import (
        baseline,
        bins,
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
        report,
    )

__all__ = [
    "ReadingNote",
    "SplitError",
    "baseline",
    "bins",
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
    "report",
]


def _as_text(result: Result) -> str:
    from splitcli.render.formats.text import plain_text

    return plain_text(result)


def _as_html(result: Result) -> str:
    from splitcli.render.html.writer import fragment

    return fragment(result)


Result.as_text = _as_text
Result.as_html = _as_html


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'splitcli' has no attribute {name!r}")
    from splitcli import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
