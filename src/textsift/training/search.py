"""Chooses among a learner's recipes, on a sample of the rows and of the outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from textsift.arrays import Floats, Mask
from textsift.learners.protocol import Learner, Trial
from textsift.runtime.workers import Workers
from textsift.tasks.base import Scores, Targets
from textsift.tasks.quality import Estimate, merit
from textsift.training.folds import Folds
from textsift.training.heads import OutOfFold, fit_head
from textsift.training.models import Candidate
from textsift.training.rows import Rows

_FEWEST_CHOOSING_ROWS = 50
_SAMPLE_BYTES, _FEWEST_SAMPLE_ROWS, _MOST_SAMPLE_ROWS = 8_000_000, 3000, 40_000
_MOST_OUTPUTS, _SAMPLED_OUTPUTS = 20, 10
_MOST_OUTPUTS_TO_BLEND = 4
_LUCKY_NATS, _LUCKY_SHARE = 3.0, 0.005
"""A gain in likelihood smaller than these two together is often luck, so the default stays."""
_LUCKY_SHARE_OF_INTERVAL = 0.15


@dataclass(frozen=True)
class Choice:
    recipes: tuple[Any, ...]
    chose: Mask
    """The rows whose scores made the choice, and so must not be used to judge it."""
    compared: int


def _commonest_outputs(targets: Targets) -> list[int]:
    positives = [np.count_nonzero(targets.column(output) > 0) for output in range(targets.outputs)]
    ranked = sorted(range(targets.outputs), key=lambda output: -positives[output])
    return ranked if len(ranked) <= _MOST_OUTPUTS else ranked[:_SAMPLED_OUTPUTS]


def _by_likelihood(
    rows: Rows, sampled: Targets, folds: Folds, validate: Mask
) -> Callable[[list[Scores]], tuple[Floats, float]]:
    goals = np.stack([sampled.column(output)[validate] for output in range(sampled.outputs)], 1)
    weights = (sampled.weights / folds.copies)[validate]

    def judge(candidates: list[Scores]) -> tuple[Floats, float]:
        losses = rows.task.losses([scores.logits for scores in candidates], goals, weights)
        return losses, _LUCKY_NATS + _LUCKY_SHARE * abs(losses[0])

    return judge


def _by_metric(
    rows: Rows, metric: str, validate: Mask, workers: Workers
) -> Callable[[list[Scores]], tuple[Floats, float]]:
    answers = rows.answers[validate]
    halves = np.zeros(np.count_nonzero(validate), np.intp)

    def estimate(scores: Scores) -> Estimate:
        held_out = OutOfFold(scores, answers, np.arange(len(halves)), halves)
        answered = fit_head(rows, held_out, rows.settings.calibrate, workers.alone())[1]
        return answered.measure(rows.task).estimates.get(metric, Estimate(0, 0, 0))

    def judge(candidates: list[Scores]) -> tuple[Floats, float]:
        found = workers.map(estimate, candidates)
        losses = np.array([-merit(metric, one.value) for one in found])
        return losses, _LUCKY_SHARE_OF_INTERVAL * (found[0].high - found[0].low)

    return judge


def choose(
    rows: Rows,
    candidate: Candidate,
    learner: Learner,
    recipe: Any,
    folds: Folds | None,
    workers: Workers,
) -> Choice:
    """The best recipe and, if the mean of the two does better still, a partner for it."""
    as_given = Choice((recipe,), np.zeros(len(rows), np.bool_), compared=1)
    targets, metric = rows.targets, rows.settings.metric
    recipes = learner.neighbours(recipe, targets.outputs) if candidate.family.searches else []
    if folds is None or len(recipes) < 2:
        return as_given
    affordable = int(np.searchsorted(np.cumsum(rows.inputs.texts.lengths), _SAMPLE_BYTES))
    sample = np.arange(len(rows)) < np.clip(affordable, _FEWEST_SAMPLE_ROWS, _MOST_SAMPLE_ROWS)
    validate = sample & np.isin(folds.fold_of, folds.choosing)
    train = np.logical_and.reduce([sample, *(folds.training[fold] for fold in folds.choosing)])
    if min(validate.sum(), train.sum()) < _FEWEST_CHOOSING_ROWS:
        return as_given

    workers.begin("Choosing settings")
    if metric is None:
        sampled = targets.only(_commonest_outputs(targets))
        judge = _by_likelihood(rows, sampled, folds, validate)
    else:
        sampled, judge = targets, _by_metric(rows, metric, validate, workers)
    trials = [Trial((recipe,), train, validate, rough=True) for recipe in recipes]
    scores = [outcome.scores for outcome in learner.fit(sampled, trials, None)]
    losses, luck = judge(scores)
    losses[0] -= luck
    best = partner = int(losses.argmin())
    if targets.outputs <= _MOST_OUTPUTS_TO_BLEND:
        own = scores[best]
        blends = [Scores.mean([own, other], [0.5, 0.5]) for other in scores]
        partner = int(judge(blends)[0].argmin())
    chosen = tuple(recipes[number] for number in dict.fromkeys([best, partner]))
    return Choice(chosen, validate, len(recipes))
