"""One class for each text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from textsift.arrays import Array, Floats, Integers, Mask
from textsift.data.examples import Examples, Label
from textsift.tasks import metrics
from textsift.tasks.base import FEWEST_TO_BALANCE, Answers, Head, Scores, Targets, Task
from textsift.tasks.calibration import fit_sigmoids, fit_softmax, sigmoid, sigmoid_losses, softmax
from textsift.tasks.curve import Curve
from textsift.tasks.quality import Confusion, Quality

_MOST_LABELS_IN_CONFUSION = 1000
_UNEVEN_LOG_PRIORS = 0.35


def confusion(labels: list[Label], decisions: Array, answers: Array) -> Confusion | None:
    if len(labels) > _MOST_LABELS_IN_CONFUSION:
        return None
    pairs = np.bincount(answers * len(labels) + decisions, minlength=len(labels) ** 2)
    return Confusion(labels, pairs.reshape(len(labels), -1).tolist())


class Multiclass(Task):
    name = "multiclass"

    def targets(self, answers: Answers, plain: Head) -> Targets:
        first = len(self.labels) - self.outputs

        def column(output: int) -> Floats:
            return (answers.values == first + output) * np.float32(2) - np.float32(1)

        right = None if first else answers.values
        return Targets(self.outputs, column, True, not first, answers.weights, right)

    def losses(self, candidates: Sequence[Floats], goals: Floats, weights: Floats) -> Floats:
        """The goals may cover only some of the classes; rows of the others are left out."""
        rows = np.flatnonzero(goals.max(axis=1) > 0)
        if not len(rows):
            return np.zeros(len(candidates))
        classes = goals[rows].argmax(axis=1)
        priors = np.log((np.bincount(classes, minlength=goals.shape[1]) + 1) / len(rows))
        fits = (fit_softmax(logits[rows], classes, weights[rows], priors) for logits in candidates)
        return np.array([loss for _, loss in fits])

    def strata(self, answers: Array) -> Integers:
        return answers

    def plain_head(self, answers: Answers, balance: bool) -> Head:
        totals = np.bincount(answers.values, answers.weights, len(self.labels)) + 1e-9
        prior = np.log(totals / totals.sum())
        learned = np.bincount(answers.values, minlength=len(prior)) >= FEWEST_TO_BALANCE
        cutoff = np.where(learned & balance, prior, prior.max()) - prior.max()
        curve = Curve.identity(self.outputs)
        return Head(curve, self._per_output(prior), self._per_output(cutoff), np.empty(0))

    def calibrate(self, plain: Head, logits: Floats, answers: Answers) -> Curve:
        """Classes of very different sizes get scores on different scales, so each needs a curve of
        its own before they compete. Among classes of like size that would only add noise.
        """
        classes, weights = answers.values, answers.weights
        if plain.prior.std() < _UNEVEN_LOG_PRIORS:
            return fit_softmax(logits, classes, weights, plain.prior)[0]
        own, _ = fit_sigmoids(
            (column, classes == at, weights) for at, column in enumerate(logits.T)
        )
        shared, _ = fit_softmax(own(logits).astype(np.float32), classes, weights, plain.prior)
        return own.then(shared)

    def tune(self, head: Head, scores: Scores, answers: Answers, metric: str | None) -> Head:
        """Macro-F1 gains from going part of the way to balanced decisions."""
        if metric != "macro_f1":
            return head
        values = head.apply(scores)
        balanced = self.plain_head(answers, balance=True).cutoff

        def macro_f1(share: float) -> float:
            decisions = self.decide(values - share * balanced)
            hits, claims, truths = (
                np.bincount(classes, weights, len(self.labels))
                for classes, weights in (
                    (decisions, answers.weights * (decisions == answers.values)),
                    (decisions, answers.weights),
                    (answers.values, answers.weights),
                )
            )
            return float((2 * hits / np.maximum(claims + truths, 1e-12)).sum())

        return replace(head, cutoff=max(np.linspace(0, 1, 11), key=macro_f1) * balanced)

    def decide(self, margins: Floats, marks: Array | None = None) -> Array:
        return margins.argmax(axis=1)

    def name_decisions(self, decisions: Array) -> list[Any]:
        return self._label_array[decisions].tolist()

    def probabilities(self, values: Floats) -> Floats:
        return softmax(values)

    def certainty(self, head: Head, values: Floats, decisions: Array) -> dict[str, Floats]:
        return {"confidence": self.probabilities(values)[np.arange(len(values)), decisions]}

    def align(self, examples: Examples, places: Integers) -> Array:
        return places[examples.answers]

    def doubts(self, values: Floats, decisions: Array, answers: Array) -> Floats:
        shares = self.probabilities(values)
        given = answers[:, None] == np.arange(len(self.labels))
        return (shares * ~given).max(axis=1) - (shares * given).sum(axis=1)

    def forecasts(self, values: Floats, answers: Array) -> tuple[Floats, Mask]:
        shares = self.probabilities(values)
        if len(self.labels) == 2:
            return shares[:, 1], answers == 1
        return shares.max(axis=1), shares.argmax(axis=1) == answers

    def label_scores(
        self, values: Floats, answers: Array, labels: Iterable[int]
    ) -> Iterator[tuple[Floats, Mask]]:
        shares = self.probabilities(values)
        return ((shares[:, label], answers == label) for label in labels)

    def _brier(self, squared_distances: Floats) -> metrics.Statistic:
        return metrics.mean(squared_distances)

    def measure(
        self, values: Floats, decisions: Array, answers: Array, unseen: Sequence[Label] = ()
    ) -> Quality:
        labels, rows = [*self.labels, *unseen], len(answers)
        shares = self.probabilities(values)
        seen = answers < len(self.labels)
        of_truth = shares[np.arange(rows), answers * seen] * seen
        distances = np.einsum("ik,ik->i", shares, shares) - 2 * of_truth + 1
        columns = [*np.ascontiguousarray(shares.T), *[None] * len(unseen)]
        scores = metrics.LabelScores(rows)
        per_label = {
            label: scores.add(answers == number, decisions == number, columns[number])
            for number, label in enumerate(labels)
        }
        top_is_right = shares.argmax(axis=1) == answers
        estimates = {
            "accuracy": metrics.proportion(decisions == answers),
            **scores.estimates(),
            "log_loss": metrics.log_loss(of_truth).estimate(highest=np.inf),
            "brier": self._brier(np.maximum(distances, 0)).estimate(highest=2),
            "ece": metrics.calibration_error(shares.max(axis=1), top_is_right).estimate(),
        }
        return Quality(rows, estimates, per_label, confusion(labels, decisions, answers))


class Binary(Multiclass):
    """Two classes need one output: the log odds of the second."""

    name = "binary"

    @property
    def outputs(self) -> int:
        return 1

    def losses(self, candidates: Sequence[Floats], goals: Floats, weights: Floats) -> Floats:
        return sigmoid_losses(candidates, goals, weights)

    def _per_output(self, per_label: Floats) -> Floats:
        return np.diff(per_label)

    def calibrate(self, plain: Head, logits: Floats, answers: Answers) -> Curve:
        return fit_sigmoids([(logits[:, 0], answers.values == 1, answers.weights)])[0]

    def decide(self, margins: Floats, marks: Array | None = None) -> Array:
        return (margins[:, 0] > 0).astype(np.intp)

    def probabilities(self, values: Floats) -> Floats:
        return sigmoid(values * (-1, 1))

    def _brier(self, squared_distances: Floats) -> metrics.Statistic:
        return metrics.mean(squared_distances / 2)
