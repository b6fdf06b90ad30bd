"""Fits a head to out-of-fold scores, and measures it on rows that it was not fitted to."""

from dataclasses import dataclass, replace

import numpy as np

from textsift.arrays import Integers, Mask
from textsift.runtime.workers import Workers
from textsift.tasks.base import Answers, Head, Scores, Task
from textsift.tasks.quality import Quality
from textsift.training.settings import Settings


@dataclass(frozen=True)
class OutOfFold:
    """The validated rows."""

    scores: Scores
    answers: Answers
    fold_of: Integers
    judged: Mask
    """The rows that played no part in choosing the recipe."""


def fit_head(
    task: Task, plain: Head, held_out: OutOfFold, settings: Settings, workers: Workers
) -> tuple[Head, Quality]:
    """The head for the final model, and the quality of the judged rows.

    For that quality, the rows of odd folds get a head from the even folds, and the other way round.
    """
    scores, answers, fold_of = held_out.scores, held_out.answers, held_out.fold_of

    def fit(part: Mask) -> Head:
        head, known = plain, np.flatnonzero(part & scores.known)
        if settings.calibrate and len(known):
            head = replace(plain, curve=task.calibrate(plain, scores.logits[known], answers[known]))
        if settings.balance or not part.any():
            return head
        rows = np.flatnonzero(part)
        return task.tune(head, scores[rows], answers[rows])

    odd = (fold_of if fold_of.any() else np.arange(len(fold_of))) % 2 == 1
    final, *halves = workers.map(fit, [np.ones_like(odd), odd, ~odd])
    rows = [np.flatnonzero(held_out.judged & part) for part in (~odd, odd)]
    values = [head.apply(scores[part]) for head, part in zip(halves, rows, strict=True)]
    decisions = [task.decide(part - head.cutoff) for head, part in zip(halves, values, strict=True)]
    truth = answers.values[np.concatenate(rows)]
    return final, task.measure(np.concatenate(values), np.concatenate(decisions), truth)
