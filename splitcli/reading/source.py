"""A file, pipe or archive as bytes that can be read from any offset."""

import codecs
import os
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from splitcli.errors import SplitError
from splitcli.partitions.runtime import Runtime
from splitcli.reading.limits import MAX_LINE_BYTES
from splitcli.util.files import PathLike
from splitcli.util.structs import struct

STEP = 1 << 22
KEPT_IN_MEMORY = 1 << 25
LINE_END = re.compile(rb"\r\n?|\n")
_COMPRESSIONS = {
    "gzip": re.compile(rb"\x1f\x8b"),
    "bz2": re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P)"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd"),
}
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "big5hkscs", "euc_jis_2004"),
]
DETECTION_BYTES, DETECTION_LINES = 32_000, 300
_CONTAINERS = {b"PAR1": "parquet", b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook"}
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


@struct
class Source:
    name: str
    size: int
    content: Path | bytes

    def read(self, start: int, stop: int) -> bytes:
        if isinstance(self.content, bytes):
            return self.content[start:stop]
        stop = min(stop, self.size)
        try:
            with self.content.open("rb") as file:
                file.seek(start)
                data = file.read(max(stop - start, 0))
        except OSError as error:
            raise SplitError(
                f"cannot read {self.name}: {error.strerror}. A cluster's workers need it "
                "uncompressed, at the same path."
            ) from error
        if len(data) < stop - start:
            raise SplitError(f"{self.name} shrank while it was being read. Run again.")
        return data

    def steps(self, stop: int) -> Iterator[bytes]:
        return (self.read(start, min(start + STEP, stop)) for start in range(0, stop, STEP))

    @property
    def container(self) -> str | None:
        return _CONTAINERS.get(self.read(0, 4))

    def next_line(self, offset: int) -> int:
        """Where the first line that starts after `offset` starts."""
        size = 1 << 12
        while size < 16 * MAX_LINE_BYTES:
            data = self.read(offset, offset + min(size, MAX_LINE_BYTES + 2))
            # In a long line, `find` is many times quicker than the pattern.
            first = min((at for at in map(data.find, b"\r\n") if at >= 0), default=len(data))
            found = LINE_END.match(data, first)
            ended = offset + len(data) >= self.size
            if found and (found.end() < len(data) or ended):
                return offset + found.end()
            if ended:
                return self.size
            size *= 16
        raise _long_line(self.name)

    def line_at(self, offset: int) -> int:
        """The line number of an offset. It reads the file up to there, so it is for messages."""
        lines, last = 1, b""
        for data in self.steps(offset):
            lines += count_lines(data) - (last + data[:1] == b"\r\n")
            last = data[-1:]
        return lines

    def fault(self, offset: int, problem: str, more_lines: int = 0) -> SplitError:
        return SplitError(f"{self.name}, line {self.line_at(offset) + more_lines:,}: {problem}")


def count_lines(data: bytes) -> int:
    returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    return data.count(b"\n") + returns


def _long_line(name: str) -> SplitError:
    return SplitError(
        f"{name} has a line of over {MAX_LINE_BYTES // 10**6} MB, which is the limit. "
        "Is it a table, with one row to a line?"
    )


def not_text(name: str) -> SplitError:
    return SplitError(
        f"{name} is a binary file. Give CSV, TSV or JSON Lines (plain, gz, bz2 or zst), "
        "Parquet or a workbook."
    )


def guess_encoding(sample: bytes, name: str) -> str:
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    if (guess := found["encoding"]) is None:
        raise not_text(name)
    return guess


def lines_not_ascii(source: Source, spans: list[tuple[int, int]]) -> bytes:
    """What to show chardet, which reads only the start of what it is given."""
    lines = chain.from_iterable(source.read(*span).splitlines(keepends=True) for span in spans)
    sample = b"".join(islice((line for line in lines if not line.isascii()), DETECTION_LINES))
    # In a wide row, the plain cells would drown out the others.
    return re.sub(rb"([\0-\x7f]{40})[\0-\x7f]+([\0-\x7f]{40})", rb"\1\2", sample)


def open_source(path: PathLike, runtime: Runtime) -> Source:
    name = "standard input" if path == "-" else os.fspath(path)
    try:
        if path == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise SplitError("nothing is piped to standard input. Pipe a table or name a file.")
            source = spooled(name, _chunks(sys.stdin.buffer), runtime)
        elif Path(path).is_file() and (size := os.path.getsize(path)):
            with open(path, "rb"):
                source = Source(name, size, Path(path).absolute())
        else:
            with open(path, "rb") as file:
                source = spooled(name, _chunks(file), runtime)
    except FileNotFoundError as error:
        raise SplitError(f"no file {name}. Check the path.") from error
    except OSError as error:
        raise SplitError(f"cannot read {name}: {error.strerror}.") from error
    if codec := _compression(source.read(0, 16)):
        source = spooled(name, _decompressed(source, codec), runtime)
    if source.read(0, len(_LFS_POINTER)) == _LFS_POINTER:
        raise SplitError(f"{name} is a Git LFS pointer, not the data. Fetch it with git lfs pull.")
    return source


def _compression(start: bytes) -> str | None:
    return next((codec for codec, magic in _COMPRESSIONS.items() if magic.match(start)), None)


def _chunks(file: Any) -> Iterator[bytes]:
    """Whatever has arrived: waiting for more would hold up a signal's handler."""
    return iter(lambda: file.read1(STEP), b"")


def arrow_file(source: Source) -> Any:
    content = source.content
    return pa.BufferReader(content) if isinstance(content, bytes) else pa.OSFile(str(content))


def _decompressed(source: Source, codec: str) -> Iterator[bytes]:
    try:
        with pa.CompressedInputStream(arrow_file(source), codec) as stream:
            yield from _chunks(stream)
    except (OSError, pa.ArrowException) as error:
        raise SplitError(
            f"{source.name} is a truncated or damaged {codec} archive. Copy or download it again."
        ) from error


def spooled(name: str, chunks: Iterable[bytes], runtime: Runtime) -> Source:
    """Hold a stream's bytes: in memory if they are few, else in the temporary folder."""
    chunks, held, size = _guarded(name, chunks), [], 0
    for chunk in chunks:
        held.append(chunk)
        if (size := size + len(chunk)) > KEPT_IN_MEMORY:
            return _written(name, chain(held, chunks), runtime)
    return Source(name, size, b"".join(held))


def on_disk(source: Source, runtime: Runtime) -> Source:
    content = source.content
    return _written(source.name, [content], runtime) if isinstance(content, bytes) else source


def _written(name: str, chunks: Iterable[bytes], runtime: Runtime) -> Source:
    from splitcli.partitions.disk import scratch_file

    with scratch_file(runtime.folder()) as file:
        file.writelines(chunks)
        return Source(name, file.tell(), Path(file.name))


def _guarded(name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Stop an endless or hugely compressed stream as soon as it shows that it is no table."""
    unbroken = 0
    for number, chunk in enumerate(chunks):
        packed = chunk[:4] in _CONTAINERS or _compression(chunk)
        if not number and not packed and b"\0" in chunk[:DETECTION_BYTES]:
            guess_encoding(chunk[:DETECTION_BYTES], name)  # It refuses what is not text.
        unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
        if unbroken > MAX_LINE_BYTES:
            raise not_text(name) if b"\0" in chunk else _long_line(name)
        yield chunk


def as_utf8(source: Source, encoding: str, runtime: Runtime) -> Source:
    """For encodings such as UTF-16, whose line ends cannot be found byte by byte."""
    text = codecs.iterdecode(source.steps(source.size), encoding)
    try:
        return spooled(source.name, (piece.encode() for piece in text), runtime)
    except UnicodeError as error:
        raise SplitError(f"{source.name} is not valid {encoding}. Give its --encoding.") from error
