"""Any number of labels for each text. Answers are 1, 0, or -1 where unknown."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from textsift.arrays import Array, Floats, Integers, Mask
from textsift.data.examples import Examples, Label
from textsift.tasks import metrics
from textsift.tasks.base import FEWEST_TO_BALANCE, Answers, Head, Scores, Targets, Task
from textsift.tasks.calibration import fit_sigmoids, logit, sigmoid, sigmoid_losses
from textsift.tasks.curve import Curve
from textsift.tasks.quality import Quality

_SIGNS = np.array([-1, 1, 0], np.float32)
_LOWEST_THRESHOLD = 0.1
"""F1 alone would put a rare label that cannot be learned on a flood of rows."""


def _f1_threshold(probabilities: Floats, truth: Mask, weights: Floats) -> float:
    """For calibrated probabilities, F1 peaks at a threshold of half that peak.

    Half the best F1 seen varies far less from sample to sample than the place where it was
    seen (Lipton et al. 2014, "Thresholding classifiers to maximize F1 score").
    """
    if not truth.any():
        return 0.5
    order = np.argsort(-probabilities)
    hits = np.cumsum((weights * truth)[order])
    predicted = np.cumsum(weights[order])
    return max(float((hits / (predicted + hits[-1])).max()), _LOWEST_THRESHOLD)


class Multilabel(Task):
    name = "multilabel"

    def targets(self, answers: Answers, plain: Head) -> Targets:
        def column(output: int) -> Floats:
            return _SIGNS[answers.values[:, output]]

        return Targets(self.outputs, column, True, False, answers.weights)

    def losses(self, candidates: Sequence[Floats], goals: Floats, weights: Floats) -> Floats:
        return sigmoid_losses(candidates, goals, weights)

    def strata(self, answers: Array) -> Integers:
        """Each row's rarest label, since rare labels are the ones that folds could miss."""
        present = answers == 1
        by_rarity = np.argsort(present.sum(axis=0), kind="stable")
        return np.where(present.any(axis=1), present[:, by_rarity].argmax(axis=1), -1)

    def plain_head(self, answers: Answers, balance: bool) -> Head:
        positive = np.einsum("i,ik->k", answers.weights, answers.values == 1, dtype=np.float64)
        given = np.einsum("i,ik->k", answers.weights, answers.values >= 0, dtype=np.float64)
        prior = logit(positive / np.maximum(given, 1e-12))
        rarer = np.minimum(*((answers.values == flag).sum(axis=0) for flag in (0, 1)))
        cutoff = np.where(balance & (rarer >= FEWEST_TO_BALANCE), prior, 0)
        return Head(Curve.identity(self.outputs), prior, cutoff, np.empty(0))

    def _columns(self, values: Floats, answers: Answers) -> Iterator[tuple[Floats, Mask, Floats]]:
        for output in range(self.outputs):
            given = np.flatnonzero(answers.values[:, output] >= 0)
            yield values[given, output], answers.values[given, output] == 1, answers.weights[given]

    def calibrate(self, plain: Head, logits: Floats, answers: Answers) -> Curve:
        return fit_sigmoids(self._columns(logits, answers))[0]

    def tune(self, head: Head, scores: Scores, answers: Answers, metric: str | None) -> Head:
        if metric == "accuracy":
            return head
        if metric == "micro_f1":
            given = answers.values >= 0
            weights = np.broadcast_to(answers.weights[:, None], given.shape)[given]
            shared = _f1_threshold(
                sigmoid(head.apply(scores)[given]), answers.values[given] == 1, weights
            )
            return replace(head, cutoff=logit(np.full(self.outputs, shared)))
        columns = self._columns(sigmoid(head.apply(scores)), answers)
        return replace(head, cutoff=logit(np.array([_f1_threshold(*column) for column in columns])))

    def decide(self, margins: Floats, marks: Array | None = None) -> Array:
        return margins > 0

    def name_decisions(self, decisions: Array) -> list[Any]:
        names = self._label_array[np.nonzero(decisions)[1]].tolist()
        bounds = [0, *np.cumsum(decisions.sum(axis=1)).tolist()]
        return [names[start:end] for start, end in pairwise(bounds)]

    def probabilities(self, values: Floats) -> Floats:
        return sigmoid(values)

    def certainty(self, head: Head, values: Floats, decisions: Array) -> dict[str, Floats]:
        return {"confidence": sigmoid(np.where(decisions, values, -values).min(axis=1))}

    def align(self, examples: Examples, places: Integers) -> Array:
        width = max(self.outputs, places.max(initial=0) + 1)
        answers = np.full((len(examples.answers), width), 0 if examples.exhaustive else -1, np.int8)
        for column, place in zip(examples.answers.T, places, strict=True):
            np.maximum(answers[:, place], column, out=answers[:, place])
        return answers

    def label_doubts(self, values: Floats, answers: Array) -> Floats:
        """[rows, labels]"""
        own = answers[:, : self.outputs]
        return np.tanh(values / 2) * -_SIGNS[own] - (own < 0)

    def doubts(self, values: Floats, decisions: Array, answers: Array) -> Floats:
        return self.label_doubts(values, answers).max(axis=1)

    def forecasts(self, values: Floats, answers: Array) -> tuple[Floats, Mask]:
        own = answers[:, : self.outputs]
        return sigmoid(values[own >= 0]), own[own >= 0] == 1

    def label_scores(
        self, values: Floats, answers: Array, labels: Iterable[int]
    ) -> Iterator[tuple[Floats, Mask]]:
        for label in labels:
            given = answers[:, label] >= 0
            yield sigmoid(values[given, label]), answers[given, label] == 1

    def measure(
        self, values: Floats, decisions: Array, answers: Array, unseen: Sequence[Label] = ()
    ) -> Quality:
        rows = len(answers)
        decisions = np.pad(decisions, ((0, 0), (0, len(unseen))))
        scores = metrics.LabelScores(rows)
        means = {name: metrics.MeanOverLabels(rows) for name in ("log_loss", "brier", "ece")}
        per_label = {}
        for number, label in enumerate([*self.labels, *unseen]):
            given = answers[:, number] >= 0
            truth, decided = answers[given, number] == 1, decisions[given, number]
            if number >= self.outputs or not given.any():
                per_label[label] = scores.add(truth, decided, None, given)
                continue
            odds = values[given, number]
            per_label[label] = scores.add(truth, decided, odds, given)
            of_truth = sigmoid(np.where(truth, odds, -odds))
            for name, statistic in (
                ("log_loss", metrics.log_loss(of_truth)),
                ("brier", metrics.mean((1 - of_truth) ** 2)),
                ("ece", metrics.calibration_error(sigmoid(np.abs(odds)), (odds > 0) == truth)),
            ):
                means[name].add(statistic, given)
                per_label[label][name] = statistic.value
        all_right = ((decisions == answers) | (answers < 0)).all(axis=1)
        estimates = {"accuracy": metrics.proportion(all_right), **scores.estimates()}
        for name, mean in means.items():
            if mean.count:
                highest = np.inf if name == "log_loss" else 1
                estimates[name] = mean.result().estimate(highest=highest)
        return Quality(rows, estimates, per_label)
