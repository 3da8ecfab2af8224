"""Hive's `key=value` folders as columns."""

import os
import re
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from splitcli.partitions.runtime import Runtime
from splitcli.reading.paths import WILDCARD, is_collection, is_glob
from splitcli.reading.pieces import Cells, OpenedFile, Piece
from splitcli.util.names import matches, unique_names
from splitcli.util.structs import struct
from splitcli.util.text import quoted

_PAIR = re.compile(r"([^=]+)=(.*)")
_APART = "_folder"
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
    both = list(zip(files, pairs, strict=True))
    # Where a file's own column says otherwise, the folder's value gets a column of another name.
    apart = [key for key in every if matches(key + _APART, needed)]
    apart += [
        key
        for key in keys
        if key not in apart and any(_disagrees(file, key, own) for file, own in both)
    ]
    labelled = []
    for file, own in both:
        values = {key: own.get(key) for key in keys} | {key + _APART: own.get(key) for key in apart}
        new = {name: value for name, value in values.items() if not matches(name, file.names)}
        notes = [
            f"{file.name}: its folder and its column {quoted(key)} do not always agree, so the "
            f"folder is read as {quoted(key + _APART)}."
            for key in apart
            if not matches(key + _APART, needed)
        ]
        labelled.append(replace(_labelled(file, new), notes=file.notes + notes))
    return labelled


def _disagrees(file: OpenedFile, key: str, folders: dict[str, str | None]) -> bool:
    places = [file.names.index(name) for name in matches(key, file.names) if key in folders]
    return any(
        _meaning(cell) != _meaning(folders[key])
        for at in places
        for piece in file.pieces
        for cell in piece.read(False, places).columns[at].unique().to_pylist()
    )


def _meaning(value: object) -> Decimal | str:
    """A folder may spell 2 as 02, True as true, and a midnight as its day."""
    text = "" if value is None else str(value).strip().lower()
    return Decimal(text) if re.fullmatch(r"-?\d+\.?\d*", text) else text.removesuffix(" 00:00:00")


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
