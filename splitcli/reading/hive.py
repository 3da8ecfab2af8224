"""Hive's `key=value` folders as columns."""

import os
import re
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from splitcli.partitions.runtime import Runtime
from splitcli.reading.paths import WILDCARD, is_collection, is_glob
from splitcli.reading.pieces import Cells, OpenedFile, Piece
from splitcli.util.names import matches, unique_names
from splitcli.util.structs import struct

_PAIR = re.compile(r"([^=]+)=(.*)")
_MISSING = ("", "__HIVE_DEFAULT_PARTITION__")


@struct
class _Labelled:
    """A piece, followed by columns that each hold one value."""

    piece: Piece
    values: list[str | None]
    growth: float  # of its width

    @property
    def cells(self) -> float:
        return self.piece.cells * self.growth

    def read(self, keep_empty_rows: bool, as_text: Container[int]) -> Cells:
        cells = self.piece.read(keep_empty_rows, as_text)
        rows = len(cells.columns[0])
        added = [pa.repeat(pa.scalar(value, pa.string()), rows) for value in self.values]
        return replace(cells, columns=cells.columns + added)

    def divided(self, cells: int, runtime: Runtime) -> list[Piece]:
        parts = self.piece.divided(int(cells / self.growth), runtime)
        return [replace(self, piece=part) for part in parts]


def with_folder_columns(
    files: list[OpenedFile], given: Sequence[str], needed: Collection[str]
) -> list[OpenedFile]:
    """`given` are the paths that led to the files, whose names are their paths.

    A folder that all of those spell out only says where the table is: were it a column, `day=2`
    would always have drifted from `day=1`. It counts if a tree or a baseline has `needed` it.
    """
    folders = [Path(os.path.abspath(file.name)).parent.parts for file in files]
    depth = _table_depth(given, folders[0])
    pairs = list(map(_pairs, folders))
    inside = {key for parts in folders for key in _pairs(parts[depth:])}
    every = dict.fromkeys(key for own in pairs for key in own)
    keys = [key for key in every if key in inside or matches(key, needed)]
    return [
        _labelled(file, {key: own.get(key) for key in keys if not matches(key, file.names)})
        for file, own in zip(files, pairs, strict=True)
    ]


def _table_depth(given: Sequence[str], first: Sequence[str]) -> int:
    """How many folders lead to the table."""
    levels = zip(*map(_spelt_folders, given), strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    # If a shell expanded table/*/*/*, the first key may happen to have a single value.
    if len(given) > 1 and _pairs(first[depth : depth + 1]):
        while _pairs(first[depth - 1 : depth]):
            depth -= 1
    return depth


def _spelt_folders(path: str) -> tuple[str, ...]:
    if is_glob(path):
        path = os.path.dirname(WILDCARD.split(path)[0])
    elif not is_collection(path):
        path = os.path.dirname(path)
    return Path(os.path.abspath(path)).parts


def _pairs(folders: Iterable[str]) -> dict[str, str | None]:
    found = filter(None, map(_PAIR.fullmatch, folders))
    return {_text(pair[1]): None if pair[2] in _MISSING else _text(pair[2]) for pair in found}


def _text(name: str) -> str:
    return unquote(os.fsencode(name), errors="backslashreplace")


def _labelled(file: OpenedFile, values: dict[str, str | None]) -> OpenedFile:
    if not values:
        return file
    # Beside named columns, those of a file without a header would pass for a row index.
    names = [*(file.names if any(file.names) else unique_names(file.names)), *values]
    growth = len(names) / len(file.names)
    pieces: list[Piece] = [_Labelled(piece, [*values.values()], growth) for piece in file.pieces]
    return replace(file, names=names, pieces=pieces)
