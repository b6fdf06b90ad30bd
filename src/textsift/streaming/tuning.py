"""Shares the candidates of a search among workers, and trains the best on all the rows."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic

import numpy as np

from textsift.arrays import Integers
from textsift.data.dataset import Dataset
from textsift.data.destination import replacing
from textsift.runtime.workers import Workers
from textsift.streaming.executors import Executor, Result, once
from textsift.streaming.training import Streamed, Wrap, train_streamed
from textsift.training.grid import combinations, usual_models
from textsift.training.heads import Answered
from textsift.training.models import Candidate, model_for
from textsift.training.settings import Settings
from textsift.training.train import Order, Trained, assemble, prepare
from textsift.training.tune import Contest, Tried, by_reading, fit_best, ranked, try_out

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


@dataclass(frozen=True)
class _Share:
    metric: str
    entries: list[Entry]
    tried: list[Tried]
    unbiased: dict[int, tuple[float, Path]]
    """As in a `Contest`, but the answers are in files, since they grow with the rows."""


def _share(search: Search, folder: Path | None, parts: int, part: int, workers: Workers) -> _Share:
    """Candidates with the same features take about as long, so they are dealt round."""
    dataset = search.dataset()
    candidates, entries = search.candidates(dataset.task)
    numbers = np.concatenate(by_reading(candidates, range(len(candidates))))
    contest = search.contest(dataset, numbers[part::parts].tolist(), search.end, workers)
    unbiased = {}
    if folder is not None:
        for fold, (merit, answered) in contest.unbiased.items():
            with replacing(path := folder / f"answers-{part}-{fold}", durable=False) as file:
                np.savez(file, **vars(answered))
            unbiased[fold] = merit, path
    return _Share(contest.metric, entries, contest.tried, unbiased)


def _final(
    search: Search, shares: Sequence[_Share], wrap: Wrap[Result], workers: Workers
) -> Found[Result]:
    """After `shares`, only their best is tried again. Without any, this is the whole search."""
    dataset = search.dataset()
    _, entries = search.candidates(dataset.task)
    earlier = _ranked(shares) if shares else []
    entrants = [earlier[0].number] if earlier else range(len(entries))
    contest = search.contest(dataset, entrants, math.inf if earlier else search.end, workers)
    for share in shares:
        for fold, (merit, path) in share.unbiased.items():
            if merit > contest.unbiased[fold][0]:
                with np.load(path) as arrays:
                    contest.unbiased[fold] = merit, Answered(**arrays)
    tuned = fit_best(contest)
    trained = Trained(dataset, assemble(dataset, contest.rows, tuned.fitted), tuned.fitted)
    return Found(
        wrap(trained, workers), contest.metric, entries, earlier or tuned.tried, tuned.fold_of
    )


def _ranked(shares: Sequence[_Share]) -> list[Tried]:
    return ranked((own for share in shares for own in share.tried), shares[0].metric)


def run_search(
    search: Search,
    streamed: Streamed | None,
    folder: Path | None,
    wrap: Wrap[Result],
    executor: Executor,
) -> Found[Result]:
    """Streamed data is searched on its sample. Other data, if spread, needs a scratch `folder`."""
    if (width := executor.width) == 1 and streamed is None:
        return once(executor, "Trying", partial(_final, search, [], wrap))
    shares = executor.map("Trying", partial(_share, search, folder, width), range(width))
    if streamed is None:
        return once(executor, "Fitting the best", partial(_final, search, shares, wrap))
    metric, entries, tried = shares[0].metric, shares[0].entries, _ranked(shares)
    model, values = entries[tried[0].number]
    order = Order(model, {**search.options, **values}, search.settings)
    made = train_streamed(streamed, order, wrap, executor)
    return Found(made, metric, entries, tried, np.empty(0, np.intp))
