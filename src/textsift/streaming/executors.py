"""Where the work on shards runs. It is the same work on one machine and on many."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any, Protocol, TypeVar

from textsift.data.reader import locations_in, sources_at
from textsift.data.shards import Shard, shards_of
from textsift.errors import TextsiftError
from textsift.runtime.extras import require
from textsift.runtime.workers import Workers

Item = TypeVar("Item")
Part = TypeVar("Part")
Result = TypeVar("Result")


class Executor(Protocol):
    remote: bool
    """Whether work runs in other processes, which may be on other machines."""

    @property
    def width(self) -> int:
        """How many copies of a model should learn side by side."""

    def map(
        self, stage: str, work: Callable[[Item, Workers], Result], items: Sequence[Item]
    ) -> list[Result]:
        """The work may be run again if it is cut off, so it must change none of its inputs."""

    def reduce(
        self,
        stage: str,
        work: Callable[[Item, Workers], Part],
        items: Sequence[Item],
        join: Callable[[Part, Part], Part],
        finish: Callable[[Part, Workers], Result],
    ) -> Result:
        """As `map`, but the parts are joined and finished where work runs, and never sent back."""


def once(executor: Executor, stage: str, work: Callable[[Workers], Result]) -> Result:
    return executor.map(stage, _call, [work])[0]


def _call(work: Callable[[Workers], Result], workers: Workers) -> Result:
    return work(workers)


class Local:
    """One model learns on all the threads, so that their number cannot change it."""

    remote, width = False, 1

    def __init__(self, workers: Workers, most_at_once: int) -> None:
        self._workers, self._most_at_once = workers, most_at_once

    def map(
        self, stage: str, work: Callable[[Item, Workers], Result], items: Sequence[Item]
    ) -> list[Result]:
        self._workers.begin(stage)
        inner = self._workers if len(items) == 1 else self._workers.alone()
        outer = self._workers.at_most(self._most_at_once)
        return outer.map(lambda item: work(item, inner), items)

    def reduce(
        self,
        stage: str,
        work: Callable[[Item, Workers], Part],
        items: Sequence[Item],
        join: Callable[[Part, Part], Part],
        finish: Callable[[Part, Workers], Result],
    ) -> Result:
        return finish(reduce(join, self.map(stage, work, items)), self._workers)


@contextmanager
def on_cluster(cluster: Any, workers: Workers) -> Iterator[Executor]:
    """`cluster` is "local", a scheduler's address, or a `distributed.Client`."""
    require("cluster", "--cluster")
    from textsift.streaming.cluster import Cluster, connected

    with connected(cluster, workers.limit) as client:
        yield Cluster(client, workers)


def _list_shards(locations: list[str], _: Workers) -> list[Shard]:
    return shards_of(sources_at(locations))


def remote_shards(data: Any, executor: Executor) -> list[Shard]:
    """A worker lists them, since only the workers need to see the files."""
    locations = [os.path.expanduser(location) for location in locations_in(data)]
    on_disk = locations and not any(own == "-" or "://" in own for own in locations)
    work = partial(_list_shards, list(map(os.path.abspath, locations)))
    if not (shards := once(executor, "Listing the files", work) if on_disk else []):
        raise TextsiftError(
            "On a cluster the workers read the data themselves. Save it to a path that they share, "
            "and give that."
        )
    return shards
