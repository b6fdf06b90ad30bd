"""Cross-validates many candidates on the same folds."""

import math
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from textsift.arrays import Floats
from textsift.errors import TextsiftError
from textsift.learners.protocol import Learner
from textsift.runtime.workers import Workers
from textsift.tasks.base import Head
from textsift.tasks.quality import merit
from textsift.training.fit import calibrates, fold_trials, judged
from textsift.training.folds import Folds
from textsift.training.heads import Answered, Judged, OutOfFold, fit_head
from textsift.training.models import Candidate
from textsift.training.rows import Rows
from textsift.training.search import Choice, choose

_TRAINING_ROWS_SCORED = 5000

Standing = tuple[float, bool, int]
"""The higher, the better. No two candidates have the same."""


@dataclass(frozen=True)
class Tried:
    number: int
    """The candidate's place among all of them."""
    seconds: float
    by_fold: Floats
    """The metric in each fold, or NaN where it is undefined."""
    on_training: float
    error: TextsiftError | None = None

    def mean(self, without: int | None = None) -> float:
        values = self.by_fold if without is None else np.delete(self.by_fold, without)
        defined = values[~np.isnan(values)]
        return float(defined.mean()) if len(defined) else math.nan

    def standing(self, metric: str, without: int | None = None) -> Standing:
        mean = math.nan if self.error else self.mean(without)
        return -math.inf if math.isnan(mean) else merit(metric, mean), not self.error, -self.number


def ranked(tried: Iterable[Tried], metric: str) -> list[Tried]:
    """The best first. It is an error if none has a result."""
    found = sorted(tried, key=lambda own: own.standing(metric), reverse=True)
    if found[0].error:
        raise found[0].error
    if math.isnan(found[0].mean()):
        raise TextsiftError(f"No fold has the rows to measure {metric}. Choose another --metric.")
    return found


@dataclass(frozen=True)
class Leader:
    tried: Tried
    learner: Learner
    choice: Choice
    head: Head
    judged: Judged


class Contest:
    """Keeps the best candidate so far, and for each fold the answers of the best on the others."""

    def __init__(
        self,
        rows: Rows,
        candidates: Sequence[Candidate],
        metric: str,
        scorer_bytes: int | None,
        workers: Workers,
    ) -> None:
        self.rows = rows
        self.metric = metric
        self.scorer_bytes = scorer_bytes
        self.workers = workers
        self.candidates = candidates
        self.tried: list[Tried] = []
        self.folds: Folds | None = None
        self.leader: Leader | None = None
        self.unbiased: dict[int, tuple[Standing, Answered]] = {}

    def _value(self, answered: Answered) -> float:
        return answered.measure(self.rows.task).metrics.get(self.metric, math.nan)

    def enter(self, number: int, candidate: Candidate, learner: Learner, recipe: object) -> None:
        rows, metric, started = self.rows, self.metric, time.perf_counter()
        folds = self.folds = self.folds or rows.folds(learner.fingerprints, self.candidates)
        choice = choose(rows, candidate, learner, recipe, folds, self.workers)
        first, *trials = fold_trials(choice, folds)
        trained_on = first.train & (np.cumsum(first.train) <= _TRAINING_ROWS_SCORED)
        scored = first.validate | trained_on
        trials.insert(0, replace(first, validate=scored))
        both, *others = (one.scores for one in learner.fit(rows.targets, trials, self.scorer_bytes))
        validated = rows.inputs.spread(first.validate)[rows.inputs.spread(scored)]
        held_out = OutOfFold.of([both[validated], *others], rows, folds)
        head, answered = fit_head(rows, held_out, calibrates(rows, candidate), self.workers)
        own = Answered.by(rows.task, head, both[~validated], rows.answers_of(trained_on).values)
        places = [np.flatnonzero(held_out.fold_of == fold) for fold in range(len(folds))]
        by_fold = np.array([self._value(answered[part]) for part in places])
        tried = Tried(number, time.perf_counter() - started, by_fold, self._value(own))
        self.tried.append(tried)
        if self.leader is None or tried.standing(metric) > self.leader.tried.standing(metric):
            self.leader = Leader(
                tried, learner, choice, head, judged(rows, folds, held_out, answered)
            )
        chose = choice.chose[held_out.rows]
        for fold, part in enumerate(places):
            elsewhere = tried.standing(metric, without=fold)
            if fold not in self.unbiased or elsewhere > self.unbiased[fold][0]:
                self.unbiased[fold] = elsewhere, answered[part[~chose[part]]]

    def fail(self, number: int, error: TextsiftError) -> None:
        self.tried.append(Tried(number, 0.0, np.empty(0), math.nan, error))


def by_reading(candidates: Sequence[Candidate], numbers: Sequence[int]) -> list[list[int]]:
    groups: dict[object, list[int]] = {}
    for number in numbers:
        groups.setdefault(candidates[number].options.reading, []).append(number)
    return list(groups.values())


def _run(contest: Contest, entrants: Sequence[int], deadline: float) -> None:
    """The deadline applies once one candidate has a result."""
    workers, candidates = contest.workers, contest.candidates
    for numbers in by_reading(candidates, entrants):
        workers.check()
        workers.begin("Finding features")
        try:
            learner = contest.rows.learner([candidates[number] for number in numbers], workers)
        except TextsiftError as error:
            for number in numbers:
                contest.fail(number, error)
            continue
        for number, recipe in zip(numbers, learner.recipes(), strict=True):
            workers.stop_at(deadline if contest.leader else math.inf)
            workers.check()
            workers.begin(f"Trying {len(contest.tried) + 1:,} of {len(candidates):,}")
            try:
                contest.enter(number, candidates[number], learner, recipe)
            except TextsiftError as error:
                contest.fail(number, error)
        workers.stop_at(deadline if contest.leader else math.inf)


def try_out(
    rows: Rows,
    candidates: Sequence[Candidate],
    entrants: Sequence[int],
    metric: str,
    deadline: float,
    scorer_bytes: int | None,
    workers: Workers,
) -> Contest:
    """The folds are the same whichever of the candidates are the `entrants`."""
    contest = Contest(rows, candidates, metric, scorer_bytes, workers)
    if len({candidate.options.reading for candidate in candidates}) > 1:
        contest.folds = rows.folds(rows.common_fingerprints(candidates, workers), candidates)
    with suppress(TimeoutError):
        _run(contest, entrants, deadline)
    workers.stop_at(math.inf)
    return contest
