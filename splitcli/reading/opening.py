"""Open each input by what it holds."""

from collections.abc import Sequence
from dataclasses import replace

from splitcli.errors import SplitError
from splitcli.options import ReadOptions
from splitcli.partitions.runtime import Runtime
from splitcli.reading.csv.delimited import open_delimited
from splitcli.reading.pieces import OpenedFile
from splitcli.reading.source import open_source
from splitcli.util.files import PathLike


def open_files(
    paths: Sequence[PathLike], options: ReadOptions, runtime: Runtime
) -> list[OpenedFile]:
    if not paths or list(paths).count("-") > 1:
        raise SplitError("name at least one file, and standard input (-) at most once.")
    return [_open(path, options, runtime) for path in paths]


def _open(path: PathLike, options: ReadOptions, runtime: Runtime) -> OpenedFile:
    source = open_source(path, runtime)
    container = source.container
    if options.sheet is not None and container != "workbook":
        raise SplitError(f"{source.name} is not a workbook. Drop --sheet.")
    if container == "parquet":
        from splitcli.reading.parquet import open_parquet

        return open_parquet(source)
    if container is None:
        return open_delimited(source, options, runtime)
    from splitcli.reading.workbook import sheet_as_csv

    text, sheet, notes = sheet_as_csv(source, options.sheet, options.decimal or ".")
    opened = open_delimited(text, replace(options, sep=",", encoding="utf-8"), runtime)
    about = {key: opened.about[key] for key in ("header", "lines_above", "lines_below")}
    about = {"format": "workbook", "sheet": sheet} | about
    return replace(opened, notes=notes + opened.notes, about=about)
