"""Open each input by what it holds."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from splitcli.errors import SplitError
from splitcli.options import ReadOptions
from splitcli.partitions.runtime import Runtime
from splitcli.reading.csv.delimited import open_delimited
from splitcli.reading.hive import with_folder_columns
from splitcli.reading.paths import files_in, is_collection, is_glob
from splitcli.reading.pieces import OpenedFile
from splitcli.reading.source import KEPT_IN_MEMORY, Source, on_disk, open_source
from splitcli.util.files import PathLike
from splitcli.util.text import counted

# What a shell makes of a job's `output/*`: its bookkeeping, and parts that may be empty.
_BOOKKEEPING = re.compile(r"_(?:SUCCESS|(?:common_)?metadata|(?:started|committed)_\w+)")
_PART = re.compile(r"part[-.]|\d{6}_\d")
_JSON_LINE = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{[ \t]*["}]')
_START_BYTES = 1 << 10


def open_files(
    paths: Sequence[PathLike],
    options: ReadOptions,
    runtime: Runtime,
    needed: Collection[str] = (),
    every_row: bool = False,
) -> list[OpenedFile]:
    """`needed` are the columns that a saved tree or a baseline will look for."""
    given = [os.fspath(path) for path in paths]
    if not given or given.count("-") > 1:
        raise SplitError("name at least one file, and standard input (-) at most once.")
    given = [path for path in given if not _BOOKKEEPING.fullmatch(os.path.basename(path))] or given
    sources = list(_sources(given, runtime))
    if not sources:
        raise _empty(given[0])
    files = _open_json_lines(sources, options, runtime, needed)
    opened = [files.get(source) or _open(source, options, runtime, every_row) for source in sources]
    return _with_notes_merged(with_folder_columns(opened, given, needed))


def _sources(given: list[str], runtime: Runtime) -> Iterator[Source]:
    held = 0
    for path in given:
        may_be_empty = is_collection(path) or _PART.match(os.path.basename(path))
        if not (files := files_in(path)):
            problem = "no file matches" if is_glob(path) else "no data file in the folder"
            raise SplitError(f"{problem} {path}. Check the path.")
        for file in files:
            source = open_source(file, runtime)
            if source.size > _START_BYTES or source.read(0, _START_BYTES).strip():
                # Thousands of small archives must not fill the memory either.
                held += source.size if isinstance(source.content, bytes) else 0
                yield source if held <= KEPT_IN_MEMORY else on_disk(source, runtime)
            elif not may_be_empty:
                raise _empty(source.name)


def _empty(name: str) -> SplitError:
    return SplitError(f"{name} is empty. Give a table with a header and some rows.")


def _open_json_lines(
    sources: list[Source], options: ReadOptions, runtime: Runtime, needed: Collection[str]
) -> dict[Source, OpenedFile]:
    """These are opened together, as a key may be absent from a whole file."""
    if options.sep or options.sheet is not None:
        return {}
    found = [source for source in sources if _JSON_LINE.match(source.read(0, _START_BYTES))]
    if not found:
        return {}
    from splitcli.reading.typed.json_lines import open_json_lines

    opened = open_json_lines(found, options.encoding or "utf-8", runtime, bool(needed))
    return dict(zip(found, opened, strict=True))


def _open(source: Source, options: ReadOptions, runtime: Runtime, every_row: bool) -> OpenedFile:
    container = source.container
    if options.sheet is not None and container != "workbook":
        raise SplitError(f"{source.name} is not a workbook. Drop --sheet.")
    if container == "parquet":
        from splitcli.reading.typed.parquet import open_parquet

        return open_parquet(source)
    if container is None:
        return open_delimited(source, options, runtime, every_row)
    from splitcli.reading.typed.workbook import sheet_as_csv

    text, sheet, notes = sheet_as_csv(source, options)
    opened = open_delimited(text, replace(options, sep=",", encoding="utf-8"), runtime, every_row)
    about = {key: opened.about[key] for key in ("header", "lines_above", "lines_below")}
    about = {"format": "workbook", "sheet": sheet} | about
    return replace(opened, notes=notes + opened.notes, about=about)


def _with_notes_merged(files: list[OpenedFile]) -> list[OpenedFile]:
    """Say once what is true of many files."""
    names: dict[str, list[str]] = {}
    for file in files:
        for note in file.notes:
            names.setdefault(note.removeprefix(f"{file.name}: "), []).append(file.name)
    notes = [
        first + f" and {counted(len(others), 'more file')}" * bool(others) + f": {note}"
        for note, (first, *others) in names.items()
    ]
    return [replace(file, notes=[] if at else notes) for at, file in enumerate(files)]
