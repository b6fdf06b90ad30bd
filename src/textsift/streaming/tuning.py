"""Shares the candidates of a search among workers, and trains the best on all the rows."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Generic

import numpy as np

from textsift.arrays import Integers, inverse
from textsift.data.dataset import Dataset
from textsift.errors import holding_notices
from textsift.runtime.workers import Workers
from textsift.streaming.executors import Executor, Result
from textsift.streaming.training import Streamed, Wrap, train_streamed
from textsift.training.finalists import Finalist
from textsift.training.grid import combinations, usual_models
from textsift.training.models import Candidate, model_for
from textsift.training.settings import Settings
from textsift.training.train import Order, Trained, assemble, prepare
from textsift.training.tune import Tried, by_reading, ranked, try_out

Entry = tuple[str, dict[str, Any]]
"""A model, and its values from the grid."""


@dataclass(frozen=True)
class Search:
    dataset: Callable[[], Dataset]
    dev: Dataset | None
    models: Sequence[str]
    grid: Mapping[str, Any]
    options: Mapping[str, object]
    settings: Settings
    end: float
    """The `time.time` to stop at, which unlike a monotonic one means the same on any machine."""

    def candidates(self, task: str) -> tuple[list[Candidate], list[Entry]]:
        models = [model_for(name, task) for name in self.models]
        usual = models or usual_models(task, {**self.grid, **self.options})
        found = combinations(usual, self.grid, self.options)
        return [own for own, _ in found], [(own.model, values) for own, values in found]


@dataclass(frozen=True)
class Found(Generic[Result]):
    made: Result
    metric: str
    entries: list[Entry]
    tried: list[Tried]
    """The best first."""
    fold_of: Integers


@dataclass(frozen=True)
class _Share:
    metric: str
    entries: list[Entry]
    tried: list[Tried]
    finalist: Finalist | None

    def joined(self, other: "_Share") -> "_Share":
        own, its = self.finalist, other.finalist
        finalist = own.against(its) if own and its else own or its
        return replace(self, tried=self.tried + other.tried, finalist=finalist)


def _share(search: Search, refit: bool, parts: int, part: int, workers: Workers) -> _Share:
    """Candidates with the same features take about as long, so they are dealt round.

    Each part refits its own best while it has the features, and no other need make them again.
    """
    dataset = search.dataset()
    candidates, entries = search.candidates(dataset.task)
    entrants = np.concatenate(by_reading(candidates, range(len(candidates))))[part::parts].tolist()
    rows, room = prepare(dataset, search.dev, candidates, search.settings)
    metric = search.settings.metric or rows.task.objectives[0]
    deadline = time.monotonic() + search.end - time.time()
    contest = try_out(rows, candidates, entrants, metric, deadline, room, workers)
    return _Share(metric, entries, contest.tried, Finalist.of(contest) if refit else None)


def _found(search: Search, wrap: Wrap[Result], whole: _Share, workers: Workers) -> Found[Result]:
    tried, best = ranked(whole.tried, whole.metric), whole.finalist
    assert best is not None
    with holding_notices():
        dataset = search.dataset()
        rows, _ = prepare(dataset, search.dev, search.candidates(dataset.task)[0], search.settings)
    fitted = best.validated(rows)
    made = wrap(Trained(dataset, assemble(dataset, rows, fitted), fitted), workers)
    return Found(made, whole.metric, whole.entries, tried, best.folds.fold_of[inverse(rows.order)])


def run_search(
    search: Search, streamed: Streamed | None, wrap: Wrap[Result], executor: Executor
) -> Found[Result]:
    """Streamed data is searched on its sample."""
    parts = range(executor.width)
    work = partial(_share, search, streamed is None, len(parts))
    if streamed is None:
        return executor.reduce("Trying", work, parts, _Share.joined, partial(_found, search, wrap))
    whole = reduce(_Share.joined, executor.map("Trying", work, parts))
    tried = ranked(whole.tried, whole.metric)
    model, values = whole.entries[tried[0].number]
    order = Order(model, {**search.options, **values}, search.settings)
    made = train_streamed(streamed, order, wrap, executor)
    return Found(made, whole.metric, whole.entries, tried, np.empty(0, np.intp))
