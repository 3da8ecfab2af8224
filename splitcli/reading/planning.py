"""Deal the pieces of some files into partitions, where there is room for them."""

from itertools import pairwise

import numpy as np

from splitcli.errors import SplitError
from splitcli.partitions.base import Partitions
from splitcli.partitions.runtime import Runtime
from splitcli.partitions.threads import THREADED_ROWS
from splitcli.reading.inference.untyped import ReadTask
from splitcli.reading.pieces import OpenedFile
from splitcli.util.names import matches, unique_names
from splitcli.util.text import listed, quoted


def plan(files: list[OpenedFile], names: list[str], runtime: Runtime) -> Partitions[list[ReadTask]]:
    home = runtime.home(sum(piece.cells for file in files for piece in file.pieces))
    tasks = []
    for file in files:
        order = None if file.names == files[0].names else _order(file, names, files[0].name)
        pieces = file.pieces
        if not (home.partitions.in_memory or home.partitions.remote):
            pieces = [part for piece in pieces for part in piece.divided(home.cells, runtime)]
        tasks += [ReadTask(piece, order) for piece in pieces]
    cells = np.array([task.piece.cells for task in tasks])
    count = int(cells.sum() / home.cells) + 1
    if home.partitions.in_memory:
        # Each partition costs some time per column, so a wide table with few rows stays whole.
        count = min(count, int(cells.sum() / len(names)) // THREADED_ROWS + 1)
    # An even number keeps two cores equally busy.
    count += count % 2 * (count > 1)
    middles = cells.cumsum() - cells / 2
    cuts = middles.searchsorted(cells.sum() * np.arange(1, count) / count).tolist()
    spans = pairwise(sorted({0, *cuts, len(tasks)}))
    return home.partitions.from_values([tasks[start:stop] for start, stop in spans])


def _order(file: OpenedFile, names: list[str], first: str) -> list[int]:
    """Where the first file's columns are in this one."""
    own = {name: at for at, name in enumerate(unique_names(file.names))}
    found = {name: matches(name, own) for name in names}
    lacking = [quoted(name) for name, some in found.items() if len(some) != 1]
    used = {some[0] for some in found.values() if some}
    if lacking or len(used) < len(own):
        extra = [quoted(name) for name in own if name not in used]
        difference = f"lacks {listed(lacking)}" if lacking else f"also has {listed(extra)}"
        raise SplitError(f"{file.name} {difference}. Give files with the same columns as {first}.")
    return [own[some[0]] for some in found.values()]
