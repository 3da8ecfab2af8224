"""What every command that reads a table does around its own work."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from splitcli.cli.terminal import progress, say, screen_for, show, write
from splitcli.errors import SplitError
from splitcli.options import Options, ReadOptions, RunOptions
from splitcli.partitions.runtime import SURE_LIMIT, Runtime
from splitcli.util.files import refuse_overwrite

if TYPE_CHECKING:
    from splitcli.reading.reader import Expected
    from splitcli.render.blocks import Block
    from splitcli.table.table import Table


class Session:
    """Checks the options before anything slow happens. `keywords` are those left for the API."""

    def __init__(
        self,
        options: dict[str, Any],
        inputs: Sequence[str | None],
        *records: type[Options],
        also_writes: str | None = None,
    ) -> None:
        self.keywords = {name: value for name, value in options.items() if value is not None}
        self.output: str | None = self.keywords.pop("output", None)
        self._ascii = self.keywords.pop("ascii", False)
        self.reading = ReadOptions.take(self.keywords)
        self.runtime = Runtime(RunOptions.take(self.keywords))
        config = self.keywords.pop("config", None)
        for record in records:
            record.take(dict(self.keywords))
        if "" in (*inputs, self.output, also_writes):
            raise SplitError("a file name is empty. Is a variable unset?")
        if list(inputs).count("-") > 1:
            raise SplitError("standard input (-) can be read only once. Name a file for the other.")
        refuse_overwrite([self.output, also_writes], [*inputs, config])
        self.screen = screen_for(self.output, self._ascii)
        self._notes: list[str] = []
        if (self.runtime.limit or SURE_LIMIT) < SURE_LIMIT:
            self.note([f"a large table may need more than {self.runtime.options.memory_limit}."])

    def require_target(self) -> None:
        if "target" not in self.keywords:
            raise SplitError("no target. Name the column to predict with --target.")

    @contextmanager
    def working(self, bar: bool = True) -> Iterator[None]:
        """Notes wait for the progress bar to go, but come before any error."""
        try:
            with self.runtime, progress(bar):
                yield
        finally:
            for note in dict.fromkeys(self._notes):
                say(note)

    def read(
        self, files: Sequence[str], expected: Expected | None = None, once: bool = False
    ) -> Table:
        import pyarrow

        from splitcli.reading.reader import read_files

        # Arrow's default allocator holds on to about 50 MB more while a large file is parsed.
        if "jemalloc" in pyarrow.supported_memory_backends():
            pyarrow.set_memory_pool(pyarrow.jemalloc_memory_pool())
        table = read_files(files, self.reading, self.runtime, expected)
        self.note(table.notes)
        return replace(table, single_use=once)

    def note(self, notes: Iterable[str]) -> None:
        self._notes += notes

    def print(self, blocks: Iterable[Block], as_markdown: bool = False) -> None:
        from splitcli.render.blocks import markdown_of

        if as_markdown:
            write([markdown_of(blocks)], self.output)
        else:
            show(blocks, self.screen, self.output)

    def print_json(self, document: dict[str, Any]) -> None:
        from splitcli.render.escapes import json_text

        write([json_text(document)], self.output)
