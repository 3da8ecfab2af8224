"""The table of formats. Each loads on first use, and escapes users' text in its own way."""

from collections.abc import Callable, Iterable
from pkgutil import resolve_name
from typing import Any

from splitcli.util.structs import struct


@struct
class Format:
    writer: str  # module:function, which takes a result and a Display, and yields text
    commands: tuple[str, ...]
    drawn: bool = False  # for a terminal: with its colours, and in its encoding

    def load(self) -> Callable[[Any, Any], Iterable[str]]:
        return resolve_name(f"{__name__}.{self.writer}")


DIALECTS = (
    *("standard", "sqlite", "duckdb", "postgres", "mysql"),
    *("spark", "bigquery", "snowflake", "tsql"),
)
_GATES = ("check", "drift")
_REPORTS = ("explain", "impurity", "inspect", *_GATES)
# A command's first format is its default.
FORMATS = {
    "table": Format("text:write", ("rank", "bins"), drawn=True),
    "text": Format("text:write", ("tree", *_REPORTS), drawn=True),
    "json": Format("json:write", ("rank", "tree", "bins", *_REPORTS)),
    "csv": Format("csv:write", ("rank", "tree", "bins")),
    "markdown": Format("markdown:write", ("rank", "tree", "bins", *_REPORTS)),
    "rules": Format("rules:write", ("tree",)),
    "sql": Format("sql:write", ("tree", "bins")),
    "svg": Format("svg:write", ("tree",)),
    "dot": Format("graphs:write_dot", ("tree",)),
    "mermaid": Format("graphs:write_mermaid", ("tree",)),
    "junit": Format("junit:write", _GATES),
    "github": Format("github:write", _GATES),
}


def formats_of(command: str) -> list[str]:
    return [name for name, format in FORMATS.items() if command in format.commands]
