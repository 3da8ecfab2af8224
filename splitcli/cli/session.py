"""What every command that reads a table does around its own work."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from itertools import islice
from typing import TYPE_CHECKING, Any

from splitcli.cli.flags import OutputOptions
from splitcli.cli.terminal import display_for, progress, say, write
from splitcli.errors import SplitError
from splitcli.options import ReadOptions, RunOptions
from splitcli.partitions.runtime import SURE_LIMIT, Runtime
from splitcli.reading.paths import files_in
from splitcli.render.formats import FORMATS
from splitcli.results.base import Result
from splitcli.util.files import refuse_overwrite

if TYPE_CHECKING:
    from splitcli.reading.reader import Expected
    from splitcli.table.table import Table

_PIECES_AT_ONCE = 2000


@contextmanager
def _importing(*modules: str) -> Iterator[None]:
    """On another thread meanwhile, as an import uses only one core."""
    with ThreadPoolExecutor(1) as pool:
        for module in modules:  # One that fails does so again where it is needed.
            pool.submit(import_module, module)
        yield


class Session:
    """Checks the flags for reading, running and output before anything slow happens."""

    def __init__(
        self,
        given: Mapping[str, object],
        inputs: Sequence[str | None],
        also_writes: str | None = None,
    ) -> None:
        self.reading, self.runtime = ReadOptions.of(given), Runtime(RunOptions.of(given))
        writing = OutputOptions.of(given)
        self.output, self._ascii = writing.output, writing.ascii
        if "" in (*inputs, self.output, also_writes):
            raise SplitError("a file name is empty. Is a variable unset?")
        if list(inputs).count("-") > 1:
            raise SplitError("standard input (-) can be read only once. Name a file for the other.")
        if self.output or also_writes:
            files = [file for path in inputs if path for file in files_in(path)]
            refuse_overwrite([self.output, also_writes], [*files, writing.config])
        self._notes: list[str] = []
        if (self.runtime.limit or SURE_LIMIT) < SURE_LIMIT:
            self.note([f"a large table may need more than {self.runtime.options.memory_limit}."])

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
        with _importing("pandas", "splitcli.api"):
            table = read_files(files, self.reading, self.runtime, expected)
        self.note(table.notes)
        return replace(table, single_use=once)

    def note(self, notes: Iterable[str]) -> None:
        self._notes += notes

    def emit(self, result: Result, format: str, **details: Any) -> None:
        """`details` are those of `Display`."""
        display = replace(display_for(self.output, self._ascii), **details)
        pieces = iter(FORMATS[format].load()(result, display))
        batches = iter(lambda: "".join(islice(pieces, _PIECES_AT_ONCE)), "")
        write(batches, self.output, FORMATS[format].drawn)

    def summarise(self, result: Result) -> None:
        """If the output went to a file, print this too."""
        if self.output not in (None, "-"):
            write(FORMATS["text"].load()(result, display_for(None, self._ascii)), drawn=True)
