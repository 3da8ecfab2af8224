"""The files that a folder or a glob stands for."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path

from splitcli.errors import SplitError

WILDCARD = re.compile(r"[*?[]")
# Hidden files, and what Spark, Hive, editors and file managers leave beside the data.
_LITTER = re.compile(
    r"\..*|_[^=]*|~\$.*|.*~|#.*#|.*\.(?:crc|bak|swp|tmp)|.*_\$folder\$|Thumbs\.db|desktop\.ini"
)


def is_glob(path: str) -> bool:
    return bool(WILDCARD.search(path)) and not os.path.lexists(path)


def is_collection(path: str) -> bool:
    return path != "-" and (os.path.isdir(path) or is_glob(path))


def files_in(path: str) -> list[str]:
    """Each file once, in order. Any other path stands for itself."""
    if not is_collection(path):
        return [path]
    try:
        return list(_files(_matches(path) if is_glob(path) else [path], set()))
    except OSError as error:
        raise SplitError(f"cannot read {error.filename}: {error.strerror}.") from error


def _matches(pattern: str) -> list[str]:
    """Litter counts only where the pattern spells it out, as `_raw/*.csv` does."""
    spelt = [part for part in Path(pattern).parts if _LITTER.fullmatch(part)]
    return [
        found
        for found in glob.glob(pattern, recursive=True)
        if all(
            any(fnmatch(part, own) for own in spelt)
            for part in filter(_LITTER.fullmatch, Path(found).parts)
        )
    ]


def _files(paths: Iterable[str], seen: set[str]) -> Iterator[str]:
    for path in sorted(paths, key=_natural_order):
        if (real := os.path.realpath(path, strict=True)) in seen:
            continue
        seen.add(real)
        if os.path.isdir(path):
            names = os.listdir(path)
            if "_delta_log" in names or ".hoodie" in names:
                raise SplitError(
                    f"{path} is a Delta or Hudi table, whose files may hold deleted rows. "
                    "Export it as plain Parquet."
                )
            kept = (name for name in names if not _LITTER.fullmatch(name))
            yield from _files((os.path.join(path, name) for name in kept), seen)
        elif os.path.isfile(path):
            yield path


def _natural_order(path: str) -> tuple[list[list[str | int]], str]:
    """Dask's part.2 comes before its part.10."""
    names = (re.split(r"([0-9]+)", name) for name in path.split(os.sep))
    return [[int(run) if at % 2 else run for at, run in enumerate(name)] for name in names], path
