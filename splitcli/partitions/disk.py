"""Partitions in a private folder, mapped into memory only while they are in use."""

import mmap
import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from splitcli.errors import SplitError
from splitcli.partitions.base import Local, Partitions, T, U, V

_ALIGNMENT = 64


@contextmanager
def scratch_file(folder: Path) -> Iterator[IO[bytes]]:
    """A new file that stays until its folder goes."""
    try:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            yield file
    except OSError as error:
        if error.errno is None:
            raise
        raise SplitError(
            f"cannot write temporary files in {folder.parent}: {error.strerror}. "
            "Free some space there, or set TMPDIR to a larger disk."
        ) from error


class SpillFile:
    """Values in one file. Their arrays are stored raw, so loading copies nothing."""

    def __init__(self, folder: Path, values: Sequence[Any]) -> None:
        self.spans: list[list[tuple[int, int]]] = []
        with scratch_file(folder) as file:
            self.path = Path(file.name)
            for value in values:
                buffers: list[pickle.PickleBuffer] = []
                skeleton = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
                spans = []
                for data in (memoryview(skeleton), *(buffer.raw() for buffer in buffers)):
                    file.write(bytes(-file.tell() % _ALIGNMENT))
                    spans.append((file.tell(), file.tell() + len(data)))
                    file.write(data)
                self.spans.append(spans)
        weakref.finalize(self, _remove, self.path)

    def load(self, position: int) -> Any:
        with self.path.open("rb") as file:
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        return self._unpickled(position, data, 0)

    def read(self, position: int) -> Any:
        """A copy. For a small value this is quicker than `load`, and keeps no file open."""
        first, last = self.spans[position][0][0], self.spans[position][-1][1]
        with self.path.open("rb") as file:
            file.seek(first)
            file.readinto(data := bytearray(last - first))
        return self._unpickled(position, memoryview(data), first)

    def _unpickled(self, position: int, data: memoryview, offset: int) -> Any:
        spans = self.spans[position]
        skeleton, *buffers = (data[start - offset : stop - offset] for start, stop in spans)
        # Safe to unpickle: only this process can write to the folder.
        return pickle.loads(skeleton, buffers=buffers)


def _remove(path: Path) -> None:
    if os.name == "posix":  # Elsewhere a mapped file cannot go before its folder does.
        path.unlink(missing_ok=True)


class OnDisk(Local[T]):
    def __init__(self, folder: Path, count: int, load: Callable[[int], T]) -> None:
        self.folder, self._count, self._load = folder, count, load

    def __len__(self) -> int:
        return self._count

    def load(self, position: int) -> T:
        return self._load(position)

    def view(self, function: Callable[..., U], *others: Partitions[Any]) -> Partitions[U]:
        return OnDisk(self.folder, len(self), self.bound(function, others))

    def map(self, function: Callable[..., U], *others: Partitions[Any]) -> Partitions[U]:
        files = self._store(lambda *parts: [function(*parts)], others)
        return OnDisk(self.folder, len(files), lambda position: files[position].load(0))

    def from_values(self, values: Sequence[U]) -> Partitions[U]:
        return OnDisk(self.folder, len(values), values.__getitem__)

    def followed_by(self, other: Partitions[T]) -> Partitions[T]:
        assert isinstance(other, Local)
        count = len(self)
        return OnDisk(
            self.folder,
            count + len(other),
            lambda at: self.load(at) if at < count else other.load(at - count),
        )

    def shuffle(
        self,
        count: int,
        scatter: Callable[..., list[U]],
        gather: Callable[[list[U]], V],
        *others: Partitions[Any],
    ) -> Partitions[V]:
        files = self._store(scatter, others)
        return OnDisk(self.folder, count, lambda at: [file.read(at) for file in files]).map(gather)

    def _store(
        self, function: Callable[..., Sequence[Any]], others: Sequence[Partitions[Any]]
    ) -> list[SpillFile]:
        return list(self.stream(lambda *parts: SpillFile(self.folder, function(*parts)), *others))
