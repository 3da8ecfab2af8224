"""JSON Lines: an object to a row. One pass finds the keys, and a second reads the cells."""

from __future__ import annotations

import json
from codecs import BOM_UTF8
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise, repeat
from types import NoneType
from typing import Any

import pyarrow as pa

from splitcli.errors import SplitError
from splitcli.partitions.base import InMemory
from splitcli.partitions.runtime import Runtime
from splitcli.reading.limits import MAX_COLUMNS
from splitcli.reading.pieces import Cells, OpenedFile, Piece, column_name
from splitcli.reading.source import Source
from splitcli.util.structs import struct

PIECE_BYTES = 1 << 20  # As Python's objects, it takes twenty times that.
# An object with more keys is a map from data to data, and stays JSON text; so does a deeper one.
MOST_NESTED_KEYS, MOST_DEPTH = 1000, 20
_STRETCHES_PER_TASK = 16
# A number keeps its digits, as bytes, which tells it from a string.
_DECODER = json.JSONDecoder(parse_int=str.encode, parse_float=str.encode, parse_constant=str.encode)
_EACH_LINE = "Give JSON Lines, with one whole object to a line."

Record = dict[str, Any]


@dataclass
class _Shape:
    """What the values under one key are like."""

    keys: dict[str, _Shape] = field(default_factory=dict)  # of the objects among them
    has_others: bool = False  # values that are neither objects nor null
    is_map: bool = False

    @classmethod
    def of(cls, values: list[Any], depth: int = 0) -> _Shape:
        types = set(map(type, values))
        objects = _objects(values) if dict in types else []
        keys = dict.fromkeys(chain.from_iterable(objects))
        if len(keys) > _most_keys(depth):
            return cls(is_map=True)
        shapes = {key: cls.of(_under(key, objects), depth + 1) for key in keys}
        return cls(shapes, bool(types - {dict, NoneType}))

    def absorb(self, other: _Shape, depth: int = 0) -> None:
        for key, shape in other.keys.items():
            self.keys.setdefault(key, _Shape()).absorb(shape, depth + 1)
        self.has_others |= other.has_others
        if self.is_map or other.is_map or len(self.keys) > _most_keys(depth):
            self.keys, self.is_map = {}, True

    def names(self, prefix: str = "") -> Iterator[str]:
        for key, shape in self.keys.items():
            if shape.has_others or not shape.keys:
                yield prefix + key
            yield from shape.names(f"{prefix}{key}.")

    def columns(self, objects: list[Record]) -> Iterator[pa.Array]:
        """In the order of `names`."""
        for key, shape in self.keys.items():
            values = _under(key, objects)
            if not shape.keys:
                yield _column(values)
                continue
            if shape.has_others:
                yield _column([None if type(value) is dict else value for value in values])
            yield from shape.columns([value if type(value) is dict else {} for value in values])


def _most_keys(depth: int) -> int:
    return MAX_COLUMNS if not depth else MOST_NESTED_KEYS if depth < MOST_DEPTH else 0


def _objects(values: list[Any]) -> list[Record]:
    return [value for value in values if type(value) is dict]


def _under(key: str, objects: list[Record]) -> list[Any]:
    return list(map(dict.get, objects, repeat(key)))


def _column(values: list[Any]) -> pa.Array:
    is_plain = set(map(type, values)) <= {bytes, NoneType}
    return pa.array(values if is_plain else list(map(_cell, values)), pa.string())


def _cell(value: Any) -> bytes | None:
    if value is None or type(value) is bytes:
        return value
    text = str(value) if isinstance(value, str | bool) else _json_text(value)
    return text.encode(errors="backslashreplace")  # JSON can spell half of an emoji.


def _json_text(value: Any) -> str:
    if type(value) is list:
        return f"[{', '.join(map(_json_text, value))}]"
    if type(value) is dict:
        pairs = (f"{_json_text(key)}: {_json_text(own)}" for key, own in value.items())
        return f"{{{', '.join(pairs)}}}"
    return value.decode() if type(value) is bytes else json.dumps(value, ensure_ascii=False)


@struct
class _Stretch:
    source: Source
    start: int
    stop: int
    encoding: str

    def records(self) -> list[Record]:
        lines = self.source.read(self.start, self.stop).splitlines()
        filled = list(filter(bytes.strip, lines))
        try:
            # As one array, the lines are parsed in half the time.
            records = _DECODER.decode((b"[%s]" % b",\n".join(filled)).decode(self.encoding))
        except (ValueError, RecursionError):
            records = []
        if len(records) == len(filled) == len(_objects(records)):
            return records
        return [self._record(line, at) for at, line in enumerate(lines) if line.strip()]

    def _record(self, line: bytes, at: int) -> Record:
        try:
            if type(record := _DECODER.decode(line.decode(self.encoding))) is dict:
                return record
            problem = f"this is no JSON object. {_EACH_LINE}"
        except UnicodeDecodeError as error:
            byte = line[error.start]
            problem = f"the byte {byte:#x} is not valid {self.encoding}. Give its --encoding."
        except json.JSONDecodeError as error:
            problem = f"the JSON breaks at character {error.pos + 1:,}. {_EACH_LINE}"
        except RecursionError:
            raise _too_deep(self.source) from None
        raise self.source.fault(self.start, problem, at)


def _too_deep(source: Source) -> SplitError:
    return SplitError(f"{source.name} has JSON nested hundreds of levels deep. Flatten it.")


@struct
class _Rows:
    stretch: _Stretch
    shape: _Shape
    rows: range  # of the stretch
    width: int

    @property
    def cells(self) -> float:
        return len(self.rows) * self.width

    def read(self, keep_empty_rows: bool, as_text: Container[int]) -> Cells:
        records = self.stretch.records()[self.rows.start : self.rows.stop]
        try:
            return Cells(list(self.shape.columns(records)))
        except RecursionError:
            raise _too_deep(self.stretch.source) from None

    def divided(self, cells: int, runtime: Runtime) -> list[Piece]:
        """Short lines with rare keys make many more cells than bytes."""
        step = max(cells // self.width, 1)
        parts = (self.rows[at : at + step] for at in range(0, len(self.rows), step))
        return [_Rows(self.stretch, self.shape, rows, self.width) for rows in parts] or [self]


def _stretches(source: Source, encoding: str) -> list[_Stretch]:
    cuts = [len(BOM_UTF8) if source.read(0, len(BOM_UTF8)) == BOM_UTF8 else 0]
    while cuts[-1] < source.size:
        near = cuts[-1] + PIECE_BYTES
        cuts.append(source.next_line(near) if near < source.size else source.size)
    return [_Stretch(source, start, stop, encoding) for start, stop in pairwise(cuts)]


_Scan = tuple[_Shape, list[int]]  # the keys of some stretches, and the rows of each


def _scanned(stretches: list[_Stretch]) -> _Scan:
    records = (stretch.records() for stretch in stretches)
    return _merged([(_Shape.of(some), [len(some)]) for some in records])


def _merged(scans: list[_Scan]) -> _Scan:
    whole = _Shape()
    for shape, _ in scans:
        whole.absorb(shape)
    return whole, [count for _, rows in scans for count in rows]


def open_json_lines(
    sources: list[Source], encoding: str, runtime: Runtime, one_row_will_do: bool
) -> list[OpenedFile]:
    """Each file gets the columns of them all."""
    by_file = [_stretches(source, encoding) for source in sources]
    every, step = list(chain.from_iterable(by_file)), _STRETCHES_PER_TASK
    tasks = [every[at : at + step] for at in range(0, len(every), step)]
    cluster = runtime.cluster() if len(tasks) > 1 else None
    home = InMemory(tasks) if cluster is None else cluster.from_values(tasks)
    shape, counts = home.fold(_scanned, _merged)
    names = [column_name(name.encode(errors="backslashreplace").decode()) for name in shape.names()]
    first = sources[0].name
    if shape.is_map or len(names) > MAX_COLUMNS:
        raise SplitError(f"{first} has over {MAX_COLUMNS:,} keys, which is the limit. Drop some.")
    if not names:
        raise SplitError(f"{first} has nothing but empty objects. Give a table.")
    if sum(counts) == 1 and not one_row_will_do:
        values = every[counts.index(1)].records()[0].values()
        if any(isinstance(value, list | dict) for value in values):
            raise SplitError(f"{first} is a single JSON document. {_EACH_LINE}")
    rows = dict(zip(every, map(range, counts), strict=True))
    return [
        OpenedFile(
            source.name,
            names,
            [_Rows(stretch, shape, rows[stretch], len(names)) for stretch in stretches],
            [],
            {"format": "jsonl"},
        )
        for source, stretches in zip(sources, by_file, strict=True)
    ]
