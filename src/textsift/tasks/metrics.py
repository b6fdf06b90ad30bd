"""Metrics and their 95% intervals.

Each metric comes with its *influence*: how far each row pulls it from its value. The standard
error is the length of that vector (the delta method), and a mean of metrics has the mean of
their influences. That gives what a bootstrap would on large samples, in one pass.
"""

from dataclasses import dataclass

import numpy as np

from textsift.arrays import Array, Floats, Mask
from textsift.tasks.quality import Estimate

Z_95 = 1.959964
BINS = 15
_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Statistic:
    value: float
    influence: Floats

    def in_runs(self, starts: Array) -> "Statistic":
        """For rows that rise and fall together, as the tokens of a sentence do."""
        return Statistic(self.value, np.add.reduceat(self.influence, starts))

    def estimate(self, lowest: float = 0.0, highest: float = 1.0) -> Estimate:
        margin = Z_95 * float(np.sqrt(np.square(self.influence).sum()))
        return Estimate(
            self.value,
            max(self.value - margin, lowest),
            min(self.value + margin, highest),
            self.influence,
        )


class MeanOverLabels:
    def __init__(self, rows: int) -> None:
        self._total, self._influence, self.count = 0.0, np.zeros(rows), 0

    def add(self, statistic: Statistic, rows: Mask | slice) -> None:
        self._total += statistic.value
        self._influence[rows] += statistic.influence
        self.count += 1

    def result(self) -> Statistic:
        return Statistic(self._total / self.count, self._influence / self.count)


def mean(values: Array) -> Statistic:
    value = float(values.mean())
    return Statistic(value, (values - value) / len(values))


def ratio(numerators: Array, denominators: Array) -> Statistic:
    """One sum over rows divided by another."""
    total = float(denominators.sum())
    value = float(numerators.sum()) / total
    return Statistic(value, (numerators - value * denominators) / total)


def root(square: Statistic) -> Statistic:
    value = float(np.sqrt(square.value))
    return Statistic(value, square.influence / max(2 * value, 1e-300))


def proportion(hits: Mask) -> Estimate:
    """With Wilson's interval, which stays honest near 0 and 1."""
    value, spread = float(hits.mean()), Z_95**2 / len(hits)
    centre = (value + spread / 2) / (1 + spread)
    margin = float(np.sqrt(spread * value * (1 - value) + spread**2 / 4)) / (1 + spread)
    return Estimate(
        value,
        max(min(centre - margin, value), 0.0),
        min(max(centre + margin, value), 1.0),
        mean(hits).influence,
    )


def log_loss(probability_of_truth: Floats) -> Statistic:
    return mean(-np.log(np.maximum(probability_of_truth, _LEAST_PROBABILITY)))


def roc_auc(truth: Mask, scores: Floats) -> Statistic:
    """The chance that a positive row outscores a negative one, with DeLong's influences."""

    def share_below(others: Floats, own: Floats) -> Floats:
        below = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
        return below / (2 * len(others))

    order = np.argsort(scores)
    positives, negatives = order[truth[order]], order[~truth[order]]
    wins = mean(share_below(scores[negatives], scores[positives]))
    influence = np.empty(len(truth))
    influence[positives] = wins.influence
    influence[negatives] = -mean(share_below(scores[positives], scores[negatives])).influence
    return Statistic(wins.value, influence)


def calibration_gaps(confidence: Floats, right: Mask) -> tuple[Array, Array]:
    """Each row's bin of confidence, and by how many rows each bin is more often right than that."""
    bins = np.clip(np.ceil(confidence * BINS).astype(np.intp) - 1, 0, BINS - 1)
    return bins, np.bincount(bins, right - confidence, BINS)


def calibration_error(confidence: Floats, right: Mask) -> Statistic:
    """The mean gap between confidence and accuracy, over equal-width bins of confidence."""
    bins, gaps = calibration_gaps(confidence, right)
    return mean(np.sign(gaps)[bins] * (right - confidence))


def label_figures(right: int, predicted: int, support: int) -> dict[str, float]:
    return {
        "support": support,
        "predicted": predicted,
        "precision": right / max(predicted, 1),
        "recall": right / max(support, 1),
        "f1": 2 * right / max(support + predicted, 1),
    }


def class_figures(
    decisions: Array, answers: Array, count: int
) -> tuple[list[dict[str, float]], Statistic]:
    """Each class's figures, and macro-F1, in a time that does not grow with the classes."""
    right = decisions == answers
    hits, predicted, support = (
        np.bincount(part, minlength=count) for part in (answers[right], decisions, answers)
    )
    claims = np.maximum(predicted + support, 1)
    f1, used = 2 * hits / claims, np.count_nonzero(predicted + support)
    influence = (2 * right - f1[answers]) / claims[answers] - (f1 / claims)[decisions]
    figures = list(map(label_figures, hits.tolist(), predicted.tolist(), support.tolist()))
    return figures, Statistic(float(f1.sum() / used), influence / used)


class LabelScores:
    """Collects, label by label, what single-label and multi-label tasks measure alike."""

    def __init__(self, rows: int) -> None:
        self._f1, self._auc = MeanOverLabels(rows), MeanOverLabels(rows)
        self._hits, self._claims = np.zeros((2, rows), np.int32)

    def add(
        self, truth: Mask, decided: Mask, scores: Floats | None, rows: Mask | slice = slice(None)
    ) -> dict[str, float]:
        """Add one label, given for `rows`, and return its own figures."""
        hits = (truth & decided).view(np.int8)
        claims = truth.view(np.int8) + decided.view(np.int8)
        self._hits[rows] += hits
        self._claims[rows] += claims
        right, support, predicted = (int(np.count_nonzero(part)) for part in (hits, truth, decided))
        figures = label_figures(right, predicted, support)
        if support or predicted:
            self._f1.add(ratio(2 * hits, claims), rows)
        if scores is not None and 0 < support < len(truth):
            auc = roc_auc(truth, scores)
            self._auc.add(auc, rows)
            figures["roc_auc"] = auc.value
        return figures

    def estimates(self) -> dict[str, Estimate]:
        found = {}
        if self._f1.count:
            found["macro_f1"] = self._f1.result().estimate()
            found["micro_f1"] = ratio(2 * self._hits, self._claims).estimate()
        if self._auc.count:
            found["roc_auc"] = self._auc.result().estimate()
        return found
