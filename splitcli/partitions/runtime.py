"""Decide where a table's partitions live, and clean up after them."""

import math
import re
import sys
import tempfile
from contextlib import ExitStack
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Self

from splitcli.errors import SplitError
from splitcli.options import RunOptions
from splitcli.partitions.base import InMemory, Partitions
from splitcli.partitions.machine import free_memory
from splitcli.partitions.threads import JOBS, jobs
from splitcli.util.structs import struct
from splitcli.util.text import quoted

MB = 10**6
# The interpreter with its libraries, and the sums that a search holds whatever the table's size.
OVERHEAD = 300 * MB
# Below this a limit is met where the table allows, which wide rows and long texts may not.
SURE_LIMIT = 500 * MB
LEAST_LIMIT = 200 * MB
# For each cell: its typed value, its key, its bin and working copies. A table of numbers needs
# a third of this, but one of long, distinct texts needs it all.
BYTES_PER_CELL = 75
BYTES_PER_STREAMED_CELL = 50
SMALLEST_PARTITION = 1_000_000
PARTITION_CELLS = 3_600_000
# What a table on disk leaves for sums that grow with its rows. In memory, BYTES_PER_CELL has them.
SPARE_BYTES: ContextVar[float] = ContextVar("spare bytes", default=math.inf)


@struct
class Home:
    partitions: Partitions[Any]
    cells: int  # in one partition


class Runtime(ExitStack):
    """Lives as long as one command or call. With `in_memory`, a table is read as one frame."""

    def __init__(self, options: RunOptions | None = None, in_memory: bool = False) -> None:
        super().__init__()
        self.options, self.in_memory = options or RunOptions(), in_memory
        asked = self.options.memory_limit
        self.limit = None if asked is None else parse_size(asked)
        self._cells_in_memory = 0.0
        self._folder: Path | None = None
        self._cluster: Partitions[Any] | None = None

    def __enter__(self) -> Self:
        self.callback(JOBS.reset, JOBS.set(self.options.jobs or JOBS.get()))
        return self

    def folder(self) -> Path:
        """A folder that only this user can enter, removed on the way out."""
        if self._folder is None:
            try:
                folder = tempfile.TemporaryDirectory(prefix="splitcli-", ignore_cleanup_errors=True)
            except OSError as error:
                raise SplitError(
                    f"cannot make a temporary folder: {error.strerror}. "
                    "Set TMPDIR to a folder that you can write to."
                ) from error
            self._folder = Path(self.enter_context(folder))
        return self._folder

    def cluster(self) -> Partitions[Any] | None:
        if self.options.scheduler and self._cluster is None:
            from splitcli.partitions.cluster import connect

            self._cluster = self.enter_context(connect(self.options.scheduler, self.folder))
        return self._cluster

    def fits(self, cells: float, limit: float) -> bool:
        needed = (self._cells_in_memory + cells) * BYTES_PER_CELL
        return needed <= max(limit - OVERHEAD, SMALLEST_PARTITION * BYTES_PER_STREAMED_CELL)

    def home(self, cells: float) -> Home:
        """Where a table of about this size goes."""
        if (cluster := self.cluster()) is not None:
            return Home(cluster, PARTITION_CELLS)
        if self.in_memory:
            return Home(InMemory([]), sys.maxsize)
        limit = self.limit or LEAST_LIMIT
        if self.limit is None and not self.fits(cells, limit):
            limit = max(int(free_memory() * 0.8), limit)
        if self.fits(cells, limit):
            self._cells_in_memory += cells
            return Home(InMemory([]), PARTITION_CELLS)
        from splitcli.partitions.disk import OnDisk

        at_once = max((limit - OVERHEAD) / BYTES_PER_STREAMED_CELL, SMALLEST_PARTITION)
        size = min(PARTITION_CELLS, max(int(at_once / 2), SMALLEST_PARTITION))
        # The size ignores the number of threads, so that the figures do too.
        self.callback(JOBS.reset, JOBS.set(min(jobs(), int(at_once / size))))
        self.callback(SPARE_BYTES.reset, SPARE_BYTES.set(at_once * BYTES_PER_STREAMED_CELL))
        return Home(OnDisk(self.folder(), 0, [].__getitem__), size)


def parse_size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([kmgt])(i?)b?", str(text).strip().lower())
    if not found:
        raise SplitError(
            f"--memory-limit takes a size such as 600MB or 4GB, not {quoted(str(text))}."
        )
    size = float(found[1]) * (1024 if found[3] else 1000) ** ("kmgt".index(found[2]) + 1)
    if size < LEAST_LIMIT:
        raise SplitError(
            f"--memory-limit must be at least {LEAST_LIMIT // MB}MB, as Python and pandas "
            "alone take much of that."
        )
    return int(size)
