"""What the reader and the engine may ask of a partitioned table, and the in-memory answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from splitcli.partitions.threads import each

T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")


class Partitions(ABC, Generic[T]):
    """Values that are never changed, only mapped over.

    A function gets one partition, then the matching one of each of `others`. It must be
    picklable and free of side effects, as a cluster may run it anywhere, and twice.
    """

    in_memory = False
    remote = False

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def stream(self, function: Callable[..., U], *others: Partitions[Any]) -> Iterator[U]:
        """Yield each partition's result here, in order."""

    @abstractmethod
    def map(self, function: Callable[..., U], *others: Partitions[Any]) -> Partitions[U]:
        """Keep each result where the partitions are."""

    @abstractmethod
    def from_values(self, values: Sequence[U]) -> Partitions[U]:
        """Make partitions of this kind from small values."""

    @abstractmethod
    def shuffle(
        self,
        count: int,
        scatter: Callable[..., list[U]],
        gather: Callable[[list[U]], V],
        *others: Partitions[Any],
    ) -> Partitions[V]:
        """`scatter` cuts each partition into `count` pieces; `gather` joins all the i-th."""

    @abstractmethod
    def followed_by(self, other: Partitions[T]) -> Partitions[T]: ...

    def release(self) -> None:
        """Give back the memory; these partitions will not be used again."""

    def drain(self, function: Callable[[T], U]) -> Partitions[U]:
        """`map`, then `release`; in memory, each partition goes as soon as it has been used."""
        return self.map(function)

    def view(self, function: Callable[..., U], *others: Partitions[Any]) -> Partitions[U]:
        """Like `map`, for a function that is cheaper to repeat than its result is to store."""
        return self.map(function, *others)

    def fold(
        self, function: Callable[..., U], merge: Callable[[list[U]], U], *others: Partitions[Any]
    ) -> U:
        """Merge the results in order. `merge` must accept its own results."""
        held: list[U] = []
        for result in self.stream(function, *others):
            held.append(result)
            if len(held) == (8 if self.in_memory else 3):
                held = [merge(held)]
        return merge(held) if len(held) > 1 else held[0]


class Local(Partitions[T]):
    """Partitions that this process can load by position."""

    @abstractmethod
    def load(self, position: int) -> T: ...

    def bound(
        self, function: Callable[..., U], others: Sequence[Partitions[Any]]
    ) -> Callable[[int], U]:
        sources = [source for source in (self, *others) if isinstance(source, Local)]
        return lambda position: function(*(source.load(position) for source in sources))

    def stream(self, function: Callable[..., U], *others: Partitions[Any]) -> Iterator[U]:
        return each(self.bound(function, others), range(len(self)))


class InMemory(Local[T]):
    in_memory = True

    def __init__(self, values: Sequence[T]) -> None:
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def load(self, position: int) -> T:
        return self._values[position]

    def map(self, function: Callable[..., U], *others: Partitions[Any]) -> Partitions[U]:
        return InMemory(list(self.stream(function, *others)))

    def from_values(self, values: Sequence[U]) -> Partitions[U]:
        return InMemory(values)

    def release(self) -> None:
        self._values = ()

    def drain(self, function: Callable[[T], U]) -> Partitions[U]:
        waiting = dict(enumerate(self._values))
        self.release()
        return InMemory(list(each(lambda at: function(waiting.pop(at)), range(len(waiting)))))

    def followed_by(self, other: Partitions[T]) -> Partitions[T]:
        if isinstance(other, InMemory):
            return InMemory([*self._values, *other._values])
        return other.from_values(self._values).followed_by(other)

    def shuffle(
        self,
        count: int,
        scatter: Callable[..., list[U]],
        gather: Callable[[list[U]], V],
        *others: Partitions[Any],
    ) -> Partitions[V]:
        pieces = zip(*self.stream(scatter, *others), strict=True)
        return InMemory([list(group) for group in pieces]).map(gather)


def joined(lists: list[list[T]]) -> list[T]:
    return [item for items in lists for item in items]


def merge_each(merge: Callable[[list[T]], T], lists: list[list[T]]) -> list[T]:
    """Merge lists position by position."""
    return [merge(list(items)) for items in zip(*lists, strict=True)]


def added(arrays: list[Any]) -> Any:
    return sum(arrays[1:], arrays[0])
