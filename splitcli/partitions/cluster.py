"""Partitions on a Dask cluster. Dask schedules, retries and spills; this only names the work."""

from __future__ import annotations

import asyncio
import logging
import operator
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import metadata
from multiprocessing import resource_tracker
from typing import Any

from splitcli._version import __version__
from splitcli.errors import SplitError
from splitcli.partitions.base import Partitions, T, U, V
from splitcli.partitions.machine import usable_cores
from splitcli.partitions.threads import JOBS, advance
from splitcli.util.signals import STOP_SIGNALS

try:
    import dask
    import distributed
    from distributed.comm.core import CommClosedError
except ImportError as error:
    raise SplitError(
        "clusters need the dask extra. From splitcli's source folder: pip install '.[dask]'"
    ) from error

CONNECT_SECONDS = 10
WORKER_SECONDS = 30
FAN_IN = 8
STREAM_AHEAD = 8


class OnCluster(Partitions[T]):
    remote = True

    def __init__(self, client: distributed.Client, futures: list[Any]) -> None:
        self.client, self.futures = client, futures

    def __len__(self) -> int:
        return len(self.futures)

    def _submit(self, function: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
        # As a task of its own, the function is sent once, and can be sent again if a worker dies.
        shared = self.client.submit(_Opaque(function).get, pure=False)
        return self.client.map(_call, [shared] * len(arguments[0]), *arguments, pure=False)

    def map(self, function: Callable[..., U], *others: Partitions[Any]) -> OnCluster[U]:
        sources = [source.futures for source in (self, *others) if isinstance(source, OnCluster)]
        return OnCluster(self.client, self._submit(function, *sources))

    def stream(self, function: Callable[..., U], *others: Partitions[Any]) -> Iterator[U]:
        futures = self.map(function, *others).futures
        for start in range(0, len(futures), STREAM_AHEAD):
            advance(start, len(futures))
            yield from self._gather(futures[start : start + STREAM_AHEAD])

    def fold(
        self, function: Callable[..., U], merge: Callable[[list[U]], U], *others: Partitions[Any]
    ) -> U:
        futures = self.map(function, *others).futures
        while len(futures) > 1:
            groups = [futures[at : at + FAN_IN] for at in range(0, len(futures), FAN_IN)]
            futures = self._submit(partial(_merged, merge), groups)
        return self._gather(futures)[0]

    def _gather(self, futures: list[Any]) -> list[Any]:
        try:
            with _connected(self.client):
                while True:
                    try:
                        distributed.wait(futures, timeout=WORKER_SECONDS)
                        return self.client.gather(futures)
                    except TimeoutError:
                        _wait_for_workers(self.client)
        except distributed.KilledWorker as error:
            raise SplitError(
                "the same task keeps killing the cluster's workers. Give them more memory."
            ) from error

    def from_values(self, values: Sequence[U]) -> Partitions[U]:
        submit = partial(self.client.submit, pure=False)
        return OnCluster(self.client, [submit(_Opaque(value).get) for value in values])

    def followed_by(self, other: Partitions[T]) -> Partitions[T]:
        other = other if other.remote else self.from_values(list(other.stream(lambda part: part)))
        assert isinstance(other, OnCluster)
        return OnCluster(self.client, self.futures + other.futures)

    def shuffle(
        self,
        count: int,
        scatter: Callable[..., list[U]],
        gather: Callable[[list[U]], V],
        *others: Partitions[Any],
    ) -> Partitions[V]:
        cut = self.map(scatter, *others).futures
        pieces = [
            self.client.map(operator.getitem, cut, [place] * len(cut), pure=False)
            for place in range(count)
        ]
        return OnCluster(self.client, self._submit(gather, pieces))


class _Opaque:
    """Keeps Dask from searching a value for tasks and futures."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def get(self) -> Any:
        return self.value


def _call(function: Callable[..., U], *arguments: Any) -> U:
    return function(*arguments)


def _merged(merge: Callable[[list[U]], U], values: list[U]) -> U:
    return merge(values) if len(values) > 1 else values[0]


@contextmanager
def connect(scheduler: str, folder: Callable[[], Any]) -> Iterator[OnCluster[Any]]:
    with ExitStack() as stack:
        # Dask logs a traceback for each fault that it also raises.
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.ERROR)
        if scheduler == "local":
            with _signals_held():
                stack.enter_context(dask.config.set({"temporary-directory": str(folder())}))
                cluster = distributed.LocalCluster(
                    n_workers=JOBS.get() or usable_cores(),
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address="127.0.0.1:0",
                    scheduler_kwargs={"dashboard": False},
                    silence_logs=logging.CRITICAL,
                )
                client = stack.enter_context(_client(stack.enter_context(cluster)))
        else:
            client = stack.enter_context(_client(scheduler))
        with _connected(client):
            yield _checked(client, [])


def _client(address: Any) -> distributed.Client:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS)
    except Exception as error:  # What Dask raises depends on what it finds at the address.
        raise SplitError(
            f"no Dask scheduler answers at {address}. Give tcp://HOST:PORT as "
            "'dask scheduler' prints it, or --scheduler local."
        ) from error


@contextmanager
def _connected(client: distributed.Client) -> Iterator[None]:
    """Each of Dask's calls fails in its own way once the scheduler has gone."""
    try:
        yield
    except SplitError:
        raise
    except (Exception, asyncio.CancelledError) as error:
        lost = (CommClosedError, distributed.client.FutureCancelledError)
        if client.status == "running" and not isinstance(error, lost):
            raise
        raise SplitError("lost the connection to the scheduler. Check it is running.") from error


@contextmanager
def _signals_held() -> Iterator[None]:
    """Deliver them at the end, as a cluster that is half started cannot be stopped.

    Workers inherit a blocked Ctrl-C, so it reaches only the client, which stops them quietly.
    """
    held: list[int] = []

    def deliver() -> None:
        for number in held:
            signal.raise_signal(number)

    with ExitStack() as stack:
        stack.callback(deliver)
        for number in STOP_SIGNALS:
            before = signal.signal(number, lambda caught, _frame: held.append(caught))
            stack.callback(signal.signal, number, before)
        if hasattr(signal, "pthread_sigmask"):
            resource_tracker.ensure_running()  # Starting it would unblock Ctrl-C.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


def _wait_for_workers(client: distributed.Client) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError as error:
        raise SplitError("the cluster has no workers. Start some with 'dask worker'.") from error


def _checked(client: distributed.Client, futures: list[Any]) -> OnCluster[Any]:
    _wait_for_workers(client)
    # A function of the standard library, as a worker without the package could not load ours.
    found = client.run(metadata.version, "split-analyzer", on_error="return")
    versions = {f"the worker at {address}": version for address, version in found.items()}
    try:
        versions["the scheduler"] = client.run_on_scheduler(metadata.version, "split-analyzer")
    except ImportError as error:
        versions["the scheduler"] = error
    for machine, version in versions.items():
        # Any other error is a worker on its way out, whose work will be done again.
        if isinstance(version, ImportError | str) and version != __version__:
            raise SplitError(
                f"{machine} lacks split-analyzer {__version__}. "
                "Install the same version on every worker and on the scheduler."
            )
    return OnCluster(client, futures)


def dask_partitions(frame: Any) -> Partitions[Any]:
    """A Dask DataFrame's partitions, on the current client."""
    try:
        client = distributed.get_client()
    except ValueError as error:
        raise SplitError(
            "a Dask DataFrame needs a cluster. Create a dask.distributed.Client first."
        ) from error
    with _connected(client):
        return _checked(client, client.compute(list(frame.to_delayed())))
