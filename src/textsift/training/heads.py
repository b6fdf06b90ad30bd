"""Fits a head to out-of-fold scores, and answers each row by a head that was not fitted to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from textsift.arrays import Array, Floats, Integers, Mask, inverse
from textsift.data.examples import Inputs, Label
from textsift.model.model import Model
from textsift.runtime.workers import Workers
from textsift.tasks.base import Answers, Head, Scores, Task
from textsift.tasks.quality import Quality
from textsift.training.folds import Folds
from textsift.training.rows import Rows

_LEAST_SPREAD, _USUAL_SPREAD, _MOST_SPREAD = 0.4, 2.0, 6.0
_ROWS_FOR_SPREAD = 2000


@dataclass(frozen=True)
class OutOfFold:
    """The items of the validated rows."""

    scores: Scores
    answers: Answers
    rows: Integers
    fold_of: Integers

    @property
    def odd(self) -> Mask:
        """About half of the items, in whole folds if there are several."""
        return (self.fold_of if self.fold_of.any() else self.rows) % 2 == 1

    @classmethod
    def of(cls, parts: Sequence[Scores], rows: Rows, folds: Folds) -> "OutOfFold":
        """`parts` are the scores of each fold."""
        items = rows.inputs.items(folds.validated)
        row_of = rows.inputs.spread(np.arange(len(rows)))[items]
        fold_of = folds.fold_of[row_of]
        scores = parts[0]
        if len(parts) > 1:
            by_fold = np.argsort(fold_of.astype(np.int8), kind="stable")
            scores = Scores.joined(parts)[inverse(by_fold)]
        # Copies of a text are one piece of evidence on how far to trust the score of a new one.
        weights = rows.answers.weights[items] / folds.copies[row_of]
        return cls(scores, Answers(rows.answers.values[items], weights), row_of, fold_of)


@dataclass(frozen=True)
class Answered:
    """Calibrated values and decisions, beside the right answers."""

    values: Floats
    decisions: Array
    truth: Array
    known: Mask

    @classmethod
    def by(cls, task: Task, head: Head, scores: Scores, truth: Array) -> "Answered":
        values = head.apply(scores)
        decisions = task.decisions(head, values, scores.marks)
        return cls(task.condense(values, scores.marks, truth), decisions, truth, scores.known)

    @classmethod
    def by_model(
        cls,
        model: Model,
        inputs: Inputs,
        truth: Array,
        threads: int | None,
        head: Head | None = None,
    ) -> "Answered":
        def answer(scores: Scores, rows: slice) -> Answered:
            return cls.by(model.rules, head or model.head, scores, truth[inputs.items(rows)])

        return cls.joined(model.in_pieces(answer, inputs, threads))

    @classmethod
    def joined(cls, parts: Sequence["Answered"]) -> "Answered":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, rows: Array | slice) -> "Answered":
        return Answered(*(part[rows] for part in vars(self).values()))

    def measure(self, task: Task, unseen: Sequence[Label] = ()) -> Quality:
        return task.measure(self.values, self.decisions, self.truth, unseen)


@dataclass(frozen=True)
class Judged:
    """Some items of a dataset, as a model answered them."""

    items: Integers
    answered: Answered
    uncalibrated: Callable[[], Answered] | None = None


def _calibrated(rows: Rows, logits: Floats, answers: Answers) -> Head:
    """The curves expect logits of a usual size. Naive Bayes gives hundreds, a small C tenths."""
    head, factor = rows.plain, np.float32(1)
    spread = float(logits[:_ROWS_FOR_SPREAD].std()) if rows.targets.classes else _USUAL_SPREAD
    if spread > _MOST_SPREAD:
        head = replace(head, squash="gaps" if rows.targets.exclusive else "each")
    elif 1e-6 < spread < _LEAST_SPREAD:
        factor = np.float32(_USUAL_SPREAD / spread)
    curve = rows.task.calibrate(head, head.squashed(logits) * factor, answers)
    return replace(head, curve=curve.of_scaled(float(factor)))


def fit_head(
    rows: Rows, held_out: OutOfFold, calibrate: bool, workers: Workers
) -> tuple[Head, Answered]:
    """The head for the final model, and the answers to report.

    For those, the rows of odd folds get a head from the even folds, and the other way round.
    """
    scores, answers, odd = held_out.scores, held_out.answers, held_out.odd
    task, settings = rows.task, rows.settings

    def fit(part: Mask) -> Head:
        head, known = rows.plain, np.flatnonzero(part & scores.known)
        if calibrate and len(known):
            head = _calibrated(rows, scores.logits[known], answers[known])
        if settings.balance or not part.any():
            return head
        chosen = np.flatnonzero(part)
        metric = settings.metric if settings.calibrate else None
        return task.tune(head, scores[chosen], answers[chosen], metric)

    threads = workers if calibrate else workers.alone()
    final, *halves = threads.map(fit, [np.ones_like(odd), odd, ~odd])
    places = [np.flatnonzero(part) for part in (~odd, odd)]
    parts = [
        Answered.by(task, head, scores[part], answers.values[part])
        for head, part in zip(halves, places, strict=True)
    ]
    return final, Answered.joined(parts)[inverse(np.concatenate(places))]
