"""Shares the candidates of a search among workers, and trains the best on all the rows."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

import numpy as np

from textsift.arrays import Integers
from textsift.data.dataset import Dataset
from textsift.runtime.workers import Workers
from textsift.streaming.executors import Executor, Result, once
from textsift.streaming.training import Streamed, Wrap, train_streamed
from textsift.training.grid import combinations, usual_models
from textsift.training.models import Candidate, model_for
from textsift.training.settings import Settings
from textsift.training.train import Order, Trained, assemble, prepare
from textsift.training.tune import Contest, Tried, by_reading, finalists, fit_best, ranked, try_out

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

    def contest(
        self, dataset: Dataset, entrants: Sequence[int], end: float, workers: Workers
    ) -> Contest:
        candidates, _ = self.candidates(dataset.task)
        rows, room = prepare(dataset, self.dev, candidates, self.settings)
        metric = self.settings.metric or rows.task.objectives[0]
        deadline = time.monotonic() + end - time.time()
        return try_out(rows, candidates, entrants, metric, deadline, room, workers)


@dataclass(frozen=True)
class Found(Generic[Result]):
    made: Result
    metric: str
    entries: list[Entry]
    tried: list[Tried]
    """The best first."""
    fold_of: Integers


def _share(
    search: Search, parts: int, part: int, workers: Workers
) -> tuple[str, list[Entry], list[Tried]]:
    """Candidates with the same features take about as long, so they are dealt round."""
    dataset = search.dataset()
    candidates, entries = search.candidates(dataset.task)
    numbers = np.concatenate(by_reading(candidates, range(len(candidates))))
    contest = search.contest(dataset, numbers[part::parts].tolist(), search.end, workers)
    return contest.metric, entries, contest.tried


def _final(
    search: Search, earlier: list[Tried], metric: str, wrap: Wrap[Result], workers: Workers
) -> Found[Result]:
    dataset = search.dataset()
    _, entries = search.candidates(dataset.task)
    entrants = finalists(earlier, metric) if earlier else range(len(entries))
    contest = search.contest(dataset, entrants, math.inf if earlier else search.end, workers)
    tuned = fit_best(contest)
    trained = Trained(dataset, assemble(dataset, contest.rows, tuned.fitted), tuned.fitted)
    return Found(
        wrap(trained, workers), contest.metric, entries, earlier or tuned.tried, tuned.fold_of
    )


def run_search(
    search: Search, streamed: Streamed | None, wrap: Wrap[Result], executor: Executor
) -> Found[Result]:
    """Streamed data is searched on its sample."""
    if (width := executor.width) == 1 and streamed is None:
        return once(executor, "Trying", partial(_final, search, [], "", wrap))
    shares = executor.map("Trying", partial(_share, search, width), range(width))
    metric, entries, _ = shares[0]
    tried = ranked((own for _, _, part in shares for own in part), metric)
    if streamed is None:
        return once(executor, "Fitting the best", partial(_final, search, tried, metric, wrap))
    model, values = entries[tried[0].number]
    order = Order(model, {**search.options, **values}, search.settings)
    made = train_streamed(streamed, order, wrap, executor)
    return Found(made, metric, entries, tried, np.empty(0, np.intp))
