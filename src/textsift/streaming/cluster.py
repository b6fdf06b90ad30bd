"""Runs work on Dask, and puts its failures in a user's terms."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import dask
import distributed

from textsift.errors import TextsiftError, holding_notices, notify, quoted
from textsift.runtime.workers import Workers, available_cores
from textsift.streaming.executors import Item, Part, Result

_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER = 10, 60
# Tasks and results are pickles, and shuffled rows are Arrow files of Polars' types.
_MUST_MATCH = ("textsift", "distributed", "polars")

Outcome = tuple[Any, list[str]]
"""A result or a TextsiftError, and the notices on the way."""


@contextmanager
def _own_cluster(processes: int) -> Iterator[Any]:
    """A scheduler runs any code that it is sent, so only the holder of a fresh key may reach it."""
    settings = {
        "distributed.nanny.pre-spawn-environ.POLARS_MAX_THREADS": 1,
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
    }
    with (
        dask.config.set(settings),
        distributed.LocalCluster(
            n_workers=processes,
            threads_per_worker=1,
            host="127.0.0.1",
            security=True,
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=None,
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


@contextmanager
def connected(cluster: Any, processes: int | None) -> Iterator[Any]:
    if isinstance(cluster, distributed.Client):
        yield cluster
        return
    if not (isinstance(cluster, str) and cluster.strip()):
        raise TextsiftError(
            f"cluster cannot be {quoted(cluster)}. Give 'local', an address or a Client."
        )
    with ExitStack() as stack, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="distributed")
        if cluster == "local":
            cluster = stack.enter_context(_own_cluster(processes or available_cores()))
        try:
            client = distributed.Client(cluster, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError, TypeError):
            raise TextsiftError(
                f"No Dask scheduler answers at {quoted(cluster)}. Give --cluster the address that "
                "`dask scheduler` prints, such as tcp://10.0.0.5:8786, or local."
            ) from None
        yield stack.enter_context(client)


def _versions_here() -> Callable[[], dict[str, str | None]]:
    """A nested function travels as code, so it also runs where textsift is missing."""
    names = _MUST_MATCH

    def versions() -> dict[str, str | None]:
        import importlib.util
        import platform

        found: dict[str, str | None] = {"Python": platform.python_version().rpartition(".")[0]}
        for name in names:
            found[name] = __import__(name).__version__ if importlib.util.find_spec(name) else None
        return found

    return versions


def _check_versions(client: Any) -> None:
    versions = _versions_here()
    own = versions()
    for worker, found in client.run(versions, on_error="return").items():
        if isinstance(found, OSError):  # It has just died, which the scheduler will see to.
            continue
        for name, version in own.items():
            its = "another" if isinstance(found, BaseException) else found[name]
            if its != version:
                raise TextsiftError(
                    f"The worker at {worker} has {f'{name} {its}' if its else f'no {name}'}, but "
                    f"this is {name} {version}. Install the same version everywhere."
                )


def _run(work: Callable[[Item, Workers], Result], item: Item, alone: bool) -> Outcome:
    """A user's mistake comes back as a value, or the worker would log it with its arguments."""
    threads = distributed.get_worker().state.nthreads if alone else 1
    with holding_notices() as notices:
        try:
            return work(item, Workers(threads)), notices
        except TextsiftError as error:
            return error.with_traceback(None), notices


def _joined(join: Callable[[Part, Part], Part], *outcomes: Outcome) -> Outcome:
    (one, notices), (other, more) = outcomes
    errors = [part for part in (one, other) if isinstance(part, TextsiftError)]
    return errors[0] if errors else join(one, other), notices + more


def _finish(finish: Callable[[Part, Workers], Result], outcome: Outcome) -> Outcome:
    whole, notices = outcome
    result, more = (whole, []) if isinstance(whole, TextsiftError) else _run(finish, whole, True)
    return result, notices + more


def _fetched(future: Any) -> Any:
    result, notices = future.result()
    for message in dict.fromkeys(notices):
        notify(message)
    if isinstance(result, TextsiftError):
        raise result
    return result


class Cluster:
    remote = True

    def __init__(self, client: Any, workers: Workers) -> None:
        self._client, self._workers = client, workers
        with self._explained():
            self._wait_for_a_worker()
            _check_versions(client)

    @property
    def width(self) -> int:
        with self._explained():
            return max(sum(self._client.nthreads().values()), 1)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker:
            raise TextsiftError(
                "Several workers died on the same piece of work. Look in their logs. If they ran "
                "out of memory, give a smaller --memory, or fewer threads to each."
            ) from None
        except (distributed.comm.CommClosedError, distributed.client.FutureCancelledError):
            raise TextsiftError(
                "The Dask scheduler has gone. Start it, and run this again."
            ) from None

    def _wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError:
            raise TextsiftError(
                f"The cluster has had no worker for {_SECONDS_FOR_A_WORKER} seconds. Start some "
                "with `dask worker ADDRESS`, and run this again."
            ) from None

    def _finished(self, futures: list[Any]) -> Iterator[Any]:
        waiting = distributed.as_completed(futures, loop=self._client.loop)
        checked, done = time.monotonic(), 0
        while not waiting.is_empty():
            for future in waiting.next_batch(block=False):
                yield future
                done += 1
                self._workers.report(done / len(futures))
            time.sleep(0.02)
            if time.monotonic() - checked > _SECONDS_TO_CONNECT:
                self._wait_for_a_worker()
                checked = time.monotonic()

    @contextmanager
    def _started(
        self, stage: str, work: Callable[[Item, Workers], Any], items: Sequence[Item]
    ) -> Iterator[list[Any]]:
        """A future for each item. They, and any that are added to them, are released at the end."""
        self._workers.begin(stage)
        client = self._client
        with self._explained(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # As a task of its own, the work and any model in it reach each worker once.
            shared = client.submit(_same, work, pure=False)
            futures = [
                client.submit(_run, shared, item, len(items) == 1, pure=False) for item in items
            ]
            try:
                yield futures
            finally:
                for future in (shared, *futures):
                    future.release()

    def map(
        self, stage: str, work: Callable[[Item, Workers], Result], items: Sequence[Item]
    ) -> list[Result]:
        with self._started(stage, work, items) as futures:
            results = {future.key: _fetched(future) for future in self._finished(futures)}
            return [results[future.key] for future in futures]

    def reduce(
        self,
        stage: str,
        work: Callable[[Item, Workers], Part],
        items: Sequence[Item],
        join: Callable[[Part, Part], Part],
        finish: Callable[[Part, Workers], Result],
    ) -> Result:
        submit = partial(self._client.submit, pure=False)
        with self._started(stage, work, items) as futures:
            for at in range(0, 2 * len(items) - 2, 2):  # In pairs, so that no worker holds many.
                futures.append(submit(_joined, join, *futures[at : at + 2]))
            futures.append(submit(_finish, finish, futures[-1]))
            for _ in self._finished(futures):
                pass
            result: Result = _fetched(futures[-1])
            return result


def _same(work: Item) -> Item:
    return work
