"""Decides where training runs: in memory, streamed through it, or on a cluster."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from textsift.api.read import Unread
from textsift.data.dataset import Dataset, Roles
from textsift.data.destination import Location
from textsift.data.reader import locations_in, open_sources, open_table, sources_at
from textsift.data.settling import settled
from textsift.data.shards import Shard, shards_of
from textsift.data.table import Table, size_of
from textsift.errors import TextsiftError, notify
from textsift.runtime.workers import Workers
from textsift.streaming.executors import Executor, Local, on_cluster, remote_shards
from textsift.streaming.sample import Sample, outputs_of, take_sample
from textsift.streaming.scratch import scratch_folder
from textsift.streaming.spill import Opener, shuffle
from textsift.streaming.training import Streamed
from textsift.training.footprint import Budget
from textsift.training.models import FAMILIES, family_named


@dataclass(frozen=True)
class Scale:
    """The user's options for data that is large."""

    stream: bool
    memory: int | str | None
    cluster: Any
    scratch: Location | None

    @property
    def bounded(self) -> bool:
        return self.stream or self.memory is not None

    @property
    def asked(self) -> bool:
        return self.bounded or self.cluster is not None


@dataclass(frozen=True)
class Placed:
    dataset: Callable[[], Dataset]
    """To be called where the work runs. If the data is `streamed`, this is only its sample."""
    executor: Executor
    streamed: Streamed | None = None


def _obstacle(models: Sequence[Any], roles: Roles) -> str | None:
    """What cannot be streamed, as far as the options tell."""
    if others := [model for model in models if not family_named(model).streams]:
        return f"the model {others[0]!r}"
    if roles.task == "tagging":
        return "tagging"
    if roles.feature or roles.category:
        return "--feature"
    return "--date" if roles.date else None


def _cannot_stream(obstacle: str) -> TextsiftError:
    able = ", ".join(name for name, family in FAMILIES.items() if family.streams)
    return TextsiftError(
        f"Training needs all the rows in memory for {obstacle}. Leave out --stream, --memory and "
        f"--cluster, or stream whole texts with one of {able}."
    )


def _in_memory(table: Table, unread: Unread) -> Dataset | None:
    """None if it would not fit, but could be streamed."""
    machine = Budget.of_machine()
    loaded = table if table.tokens else table.fits(machine.largest_table)
    if loaded is None:
        return None
    dataset = settled(loaded, unread.roles, unread.literal)
    size = size_of(dataset.table.collect())
    fits = machine.share_that_fits(size, len(dataset), outputs_of(dataset)) >= 1
    return dataset if fits or dataset.task == "tagging" else None


def _here(unread: Unread, roomy: bool) -> Dataset | list[Opener]:
    """If `roomy`, a dataset unless it is too large. Standard input and URLs are read only once."""
    if locations := locations_in(unread.data):
        sources = sources_at(locations)
        roomy &= sum(source.size() for source in sources) < Budget.of_machine().largest_table
        if not roomy and (shards := shards_of(sources)):
            return list(shards)
        table = open_sources(str(locations[0]), sources, unread.options)
    else:
        sources, table = [], open_table(unread.data, unread.options)
    if roomy and (dataset := _in_memory(table, unread)) is not None:
        return dataset
    return [*shards_of(sources)] or [lambda _: table]


def _whole(sample: Sample) -> Dataset:
    dataset = sample.dataset()
    dataset.notify_skipped()
    return dataset


@contextmanager
def placed(
    unread: Unread,
    models: Sequence[Any],
    scale: Scale,
    seed: int,
    spare: Callable[[Sequence[Path]], None],
    workers: Workers,
) -> Iterator[Placed]:
    """`spare` is told the files that are read, before any long work."""
    budget, obstacle = Budget.given(scale.memory), _obstacle(models, unread.roles)
    if obstacle and scale.bounded:
        raise _cannot_stream(obstacle)
    with ExitStack() as stack:
        executor: Executor = Local(workers, budget.readers)
        found: Dataset | Sequence[Opener]
        if scale.cluster is not None:
            executor = stack.enter_context(on_cluster(scale.cluster, workers))
            found = remote_shards(unread.data, executor)
        elif obstacle:
            found = settled(open_table(unread.data, unread.options), unread.roles, unread.literal)
        else:
            found = _here(unread, roomy=not scale.asked)
        if isinstance(found, Dataset):
            spare(found.table.paths)
            yield Placed(lambda: found, executor)
            return
        paths = [path for shard in found if isinstance(shard, Shard) for path in shard.paths]
        spare(paths)
        name = str(locations_in(unread.data)[0]) if paths else found[0](unread.options).name
        if not scale.asked:
            notify(f"The data would not fit in memory, so it is streamed through {budget} of it.")
        far = executor.remote and scale.cluster != "local"
        parent = scale.scratch or (paths[0].parent if far else tempfile.gettempdir())
        folder = stack.enter_context(scratch_folder(Path(parent).expanduser().absolute(), executor))
        spill = shuffle(name, found, unread.options, folder, budget.bucket, seed, executor)
        sample = take_sample(spill, unread.roles, unread.literal, budget, executor)
        if sample.whole:
            if scale.bounded:
                notify(f"All the rows fit in {budget}, so they are fitted together in memory.")
            yield Placed(partial(_whole, sample) if executor.remote else sample.dataset, executor)
            return
        if obstacle or sample.roles.task == "tagging":
            raise _cannot_stream(obstacle or "tagging")
        yield Placed(sample.dataset, executor, Streamed(sample, budget, folder))
