"""A number for each text."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from textsift.arrays import Array, Floats, Integers
from textsift.data.examples import Examples, Label
from textsift.errors import TextsiftError
from textsift.tasks import metrics
from textsift.tasks.base import Answers, Head, Scores, Targets, Task
from textsift.tasks.calibration import fit_line
from textsift.tasks.curve import Curve
from textsift.tasks.quality import Quality

_STRATA = 20
_TAIL = 0.05


class Regression(Task):
    name = "regression"
    objectives = ("rmse", "r2", "mae")

    @property
    def outputs(self) -> int:
        return 1

    def targets(self, answers: Answers, plain: Head) -> Targets:
        line = plain.curve
        standardised = ((answers.values - line.offset) / line.slope).astype(np.float32)
        return Targets(1, lambda _: standardised, False, False, answers.weights)

    def losses(self, candidates: Sequence[Floats], goals: Floats, weights: Floats) -> Floats:
        return np.array([fit_line(logits[:, 0], goals[:, 0], weights)[2] for logits in candidates])

    def strata(self, answers: Array) -> Integers:
        return np.searchsorted(np.quantile(answers, np.linspace(0, 1, _STRATA)), answers)

    def plain_head(self, answers: Answers, balance: bool) -> Head:
        if balance:
            raise TextsiftError("--balance is for classes, but the task is regression. Remove it.")
        mean = np.array([np.average(answers.values, weights=answers.weights)])
        line = Curve.line(mean, np.array([answers.values.std()]))
        return Head(line, mean, np.zeros(1), np.empty(0))

    def calibrate(self, plain: Head, logits: Floats, answers: Answers) -> Curve:
        mean, spread = plain.curve.offset, plain.curve.slope
        offset, slope, _ = fit_line(logits[:, 0], (answers.values - mean) / spread, answers.weights)
        return Curve.line(mean + spread * offset, spread * slope)

    def tune(self, head: Head, scores: Scores, answers: Answers, metric: str | None) -> Head:
        """A conformal interval: percentiles of the out-of-fold errors, rounded outwards."""
        errors = np.sort(answers.values - head.apply(scores)[:, 0])
        outside = max(int(_TAIL * (len(errors) + 1)) - 1, 0)
        interval = [min(errors[outside], 0), max(errors[-1 - outside], 0)]
        return replace(head, interval=np.array(interval, np.float64))

    def decide(self, margins: Floats, marks: Array | None = None) -> Array:
        return margins[:, 0]

    def name_decisions(self, decisions: Array) -> list[Any]:
        return decisions.tolist()

    def probabilities(self, values: Floats) -> Floats:
        raise TextsiftError("This model predicts numbers, so it has no labels or probabilities.")

    def certainty(self, head: Head, values: Floats, decisions: Array) -> dict[str, Floats]:
        below, above = head.interval if len(head.interval) else (np.nan, np.nan)
        return {"low": decisions + below, "high": decisions + above}

    def align(self, examples: Examples, places: Integers) -> Array:
        return examples.answers

    def doubts(self, values: Floats, decisions: Array, answers: Array) -> Floats:
        """Above 0 for errors past three times the usual one."""
        errors = np.abs(answers - decisions)
        return np.tanh(errors / (3 * np.sqrt(np.square(errors).mean()) + 1e-300) - 1)

    def measure(
        self, values: Floats, decisions: Array, answers: Array, unseen: Sequence[Label] = ()
    ) -> Quality:
        errors, variation = answers - decisions, (answers - answers.mean()) ** 2
        estimates = {}
        if answers.min() < answers.max() and variation.any():
            explained = metrics.ratio(variation - errors**2, variation)
            estimates["r2"] = explained.estimate(lowest=-np.inf)
        estimates["mae"] = metrics.mean(np.abs(errors)).estimate(highest=np.inf)
        estimates["rmse"] = metrics.root(metrics.mean(errors**2)).estimate(highest=np.inf)
        return Quality(len(answers), estimates)
