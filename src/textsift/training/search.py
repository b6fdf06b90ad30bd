"""Chooses among a learner's recipes, on a sample of the rows and of the outputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from textsift.arrays import Integers, Mask
from textsift.learners.protocol import Learner, Trial
from textsift.tasks.base import Targets, Task
from textsift.training.folds import Folds

_FEWEST_CHOOSING_ROWS = 50
_SAMPLE_BYTES, _FEWEST_SAMPLE_ROWS, _MOST_SAMPLE_ROWS = 8_000_000, 3000, 40_000
_MOST_OUTPUTS, _SAMPLED_OUTPUTS = 20, 10
_MOST_OUTPUTS_TO_BLEND = 4
_LUCKY_NATS, _LUCKY_SHARE = 3.0, 0.005
"""A gain in likelihood smaller than these two together is often luck, so the default stays."""


@dataclass(frozen=True)
class Choice:
    recipes: tuple[Any, ...]
    chose: Mask
    """The rows whose scores made the choice, and so must not be used to judge it."""
    compared: int


def no_choice(learner: Learner, rows: int) -> Choice:
    return Choice((learner.candidates()[0],), np.zeros(rows, np.bool_), compared=1)


def _commonest_outputs(targets: Targets) -> list[int]:
    positives = [np.count_nonzero(targets.column(output) > 0) for output in range(targets.outputs)]
    ranked = sorted(range(targets.outputs), key=lambda output: -positives[output])
    return ranked if len(ranked) <= _MOST_OUTPUTS else ranked[:_SAMPLED_OUTPUTS]


def search(
    learner: Learner, task: Task, targets: Targets, folds: Folds, lengths: Integers
) -> Choice:
    """The best recipe and, if the mean of the two does better still, a partner for it."""
    rows = len(lengths)
    affordable = int(np.searchsorted(np.cumsum(lengths), _SAMPLE_BYTES))
    sample = np.arange(rows) < np.clip(affordable, _FEWEST_SAMPLE_ROWS, _MOST_SAMPLE_ROWS)
    validate = sample & np.isin(folds.fold_of, folds.choosing)
    train = np.logical_and.reduce([sample, *(folds.training[fold] for fold in folds.choosing)])
    if min(validate.sum(), train.sum()) < _FEWEST_CHOOSING_ROWS:
        return no_choice(learner, rows)

    recipes = learner.candidates()
    sampled = targets.only(_commonest_outputs(targets))
    trials = [Trial((recipe,), train, validate, rough=True) for recipe in recipes]
    logits = [outcome.scores.logits for outcome in learner.fit(sampled, trials, None)]
    goals = np.stack([sampled.column(output)[validate] for output in range(sampled.outputs)], 1)
    weights = (targets.weights / folds.copies)[validate]
    losses = task.losses(logits, goals, weights)
    losses[0] -= _LUCKY_NATS + _LUCKY_SHARE * abs(losses[0])
    best = partner = int(losses.argmin())
    if targets.outputs <= _MOST_OUTPUTS_TO_BLEND:
        blends = [(logits[best] + other) / 2 for other in logits]
        partner = int(task.losses(blends, goals, weights).argmin())
    chosen = tuple(recipes[number] for number in dict.fromkeys([best, partner]))
    return Choice(chosen, validate, len(recipes))
