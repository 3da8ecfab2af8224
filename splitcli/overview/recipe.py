"""The command, or the Python call, that makes a report."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from splitcli.options import flag
from splitcli.util.names import find_names
from splitcli.util.text import printable


@dataclass(frozen=True)
class Recipe:
    options: Mapping[str, Any]  # only those given
    columns: Sequence[str]  # of the table
    files: Sequence[str] = ()  # none from Python

    def without(self, names: Sequence[str]) -> Self:
        """The same, with these columns left out."""
        options = dict(self.options)
        for key in ("include", "first"):
            named = find_names(options.get(key, ()), self.columns, "the table")
            options[key] = [name for name in named if name not in names]
        if not options["include"]:
            options["exclude"] = [*options.get("exclude", ()), *names]
        return replace(self, options={key: one for key, one in options.items() if one != []})

    def text(self) -> str:
        if not self.files:
            keywords = (
                f"{name}={name if name == 'test' else repr(value)}"
                for name, value in self.options.items()
            )
            return f"splitcli.report(data, {', '.join(keywords)})"
        files = (f"./{file}" if file[:1] == "-" != file else file for file in self.files)
        return " ".join(map(_word, ["splitcli", "report", *files, *self._flags()]))

    def _flags(self) -> Iterator[str]:
        for name, value in self.options.items():
            if isinstance(value, bool):
                yield flag(name if value else f"no_{name}")
            else:
                for one in value if isinstance(value, list | tuple) else [value]:
                    yield from (flag(name), str(one))


def _word(text: str) -> str:
    """Control codes would not survive being copied, so the shell is told their bytes."""
    if printable(text) == text:
        return shlex.quote(text)
    spelled = (chr(b) if bytes([b]).isalnum() else f"\\x{b:02x}" for b in os.fsencode(text))
    return f"$'{''.join(spelled)}'"
