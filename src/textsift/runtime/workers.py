"""Runs independent pieces of work on threads, with progress and a prompt stop on Ctrl-C."""

import copy
import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from textsift.errors import TextsiftError

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, float | None], None]
"""Told the name of the current stage and the share of it that is done, if that is known."""

_SECONDS_TO_JUDGE_PACE = 3


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, none of them None, each made on a thread while the one before is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def _result(future: Future[Result]) -> Result:
    """Once Polars is loaded, Ctrl-C no longer ends a wait that has no time limit."""
    while not wait([future], 0.1).done:
        pass
    return future.result()


class Workers:
    """Callers cut their work by the size of the data, never by the number of threads,
    and results come back in order. That keeps a model the same at any thread count.
    """

    def __init__(self, threads: int | None = None, progress: Progress | None = None) -> None:
        if threads is not None and not (np.issubdtype(type(threads), np.integer) and threads >= 1):
            raise TextsiftError(f"--threads must be 1 or more, not {threads!r}.")
        self.limit = threads
        self._progress = progress
        self._stage = ""
        self._stopped = threading.Event()
        self._deadline = math.inf

    def alone(self) -> "Workers":
        """For work inside a piece of work: it has one thread, and stops when this does."""
        return self.quietly().at_most(1)

    def at_most(self, threads: int) -> "Workers":
        inner = copy.copy(self)
        inner.limit = min(self.limit or available_cores(), threads)
        return inner

    def quietly(self) -> "Workers":
        """For steps too small to show as progress."""
        inner = copy.copy(self)
        inner._progress = None
        return inner

    def stop_at(self, deadline: float) -> None:
        """From this `time.monotonic` on, `check` raises TimeoutError."""
        self._deadline = deadline
        self._stopped.clear()

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def check_pace(self, started: float, share_done: float) -> None:
        """Gives up early on work, begun at that `time.monotonic`, that would miss the deadline."""
        spent = time.monotonic() - started
        if (
            spent > _SECONDS_TO_JUDGE_PACE
            and spent * (1 - share_done) > share_done * self.seconds_left
        ):
            raise TimeoutError
        self.check()

    def begin(self, stage: str) -> None:
        self._stage = stage
        self.report(None)

    def report(self, share_done: float | None) -> None:
        if self._progress:
            self._progress(self._stage, share_done)

    def check(self) -> None:
        """Long pieces of work call this between kernels, to end once the caller has given up."""
        if time.monotonic() > self._deadline:
            raise TimeoutError
        if self._stopped.is_set():
            raise CancelledError

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        threads = min(self.limit or available_cores(), len(items))
        finished = 0
        lock = threading.Lock()

        def step(item: Item) -> Result:
            nonlocal finished
            self.check()
            result = work(item)
            with lock:
                finished += 1
                self.report(finished / len(items))
            return result

        if threads <= 1:
            return [step(item) for item in items]
        with ThreadPoolExecutor(threads) as pool:
            try:
                return list(map(_result, [pool.submit(step, item) for item in items]))
            except BaseException:
                self._stopped.set()
                raise
