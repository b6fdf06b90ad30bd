"""Fits a head to out-of-fold scores, and measures it on rows that it was not fitted to."""

from dataclasses import replace

import numpy as np

from textsift.arrays import Integers, Mask
from textsift.runtime.workers import Workers
from textsift.tasks.base import Answers, Head, Scores, Task
from textsift.tasks.quality import Quality


def fit_head(
    task: Task,
    plain: Head,
    scores: Scores,
    answers: Answers,
    fold_of: Integers,
    judged: Mask,
    calibrate: bool,
    workers: Workers,
) -> tuple[Head, Quality]:
    """The head for the final model, and the quality of the `judged` rows.

    For that quality, the rows of odd folds get a head from the even folds, and the other way round.
    """

    def fit(rows: Integers) -> Head:
        if not len(rows):
            return plain
        own_scores, own_answers, head = scores[rows], answers[rows], plain
        if calibrate:
            head = replace(plain, curve=task.calibrate(plain, own_scores.logits, own_answers))
        return task.tune(head, own_scores, own_answers)

    odd = (fold_of if fold_of.any() else np.arange(len(fold_of))) % 2 == 1
    parts = [np.arange(len(odd)), np.flatnonzero(odd), np.flatnonzero(~odd)]
    final, *halves = workers.map(fit, parts)
    rows = [np.flatnonzero(judged & ~odd), np.flatnonzero(judged & odd)]
    values = [head.apply(scores[part]) for head, part in zip(halves, rows, strict=True)]
    decisions = [task.decide(part - head.cutoff) for head, part in zip(halves, values, strict=True)]
    truth = answers.values[np.concatenate(rows)]
    return final, task.measure(np.concatenate(values), np.concatenate(decisions), truth)
