"""What a task must say: how to learn it, calibrate it, decide it and measure it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from textsift.arrays import Array, Floats, Integers, Mask
from textsift.data.examples import Examples, Label
from textsift.tasks.curve import Curve
from textsift.tasks.quality import Quality

_DECISIVE = 1e9
FEWEST_TO_BALANCE = 5
"""A label with fewer rows is not learned, and --balance would only scatter it at random."""


@dataclass(frozen=True, slots=True)
class Scores:
    logits: Floats
    """[items, outputs]"""
    known: Mask
    """Whether each item had any feature that the model knows."""
    marks: Array | None = None
    """What else the task needs to know of each item."""

    def __getitem__(self, items: Array | slice) -> "Scores":
        marks = None if self.marks is None else self.marks[items]
        return Scores(self.logits[items], self.known[items], marks)

    @classmethod
    def mean(cls, parts: Sequence["Scores"], weights: Sequence[float]) -> "Scores":
        logits = sum(
            part.logits * np.float32(weight) for part, weight in zip(parts, weights, strict=True)
        )
        return cls(
            np.asarray(logits), np.logical_or.reduce([part.known for part in parts]), parts[0].marks
        )

    @classmethod
    def joined(cls, parts: Sequence["Scores"]) -> "Scores":
        logits, known, marks = zip(
            *((part.logits, part.known, part.marks) for part in parts), strict=True
        )
        joined_marks = None if marks[0] is None else np.concatenate(marks)
        return cls(np.concatenate(logits), np.concatenate(known), joined_marks)


@dataclass(frozen=True)
class Targets:
    """A task as a learner sees it: one column of numbers for each output."""

    outputs: int
    column: Callable[[int], Floats]
    """For classes 1, -1, or 0 where the answer is unknown. Amounts are standardised."""
    classes: bool
    exclusive: bool
    """Whether the outputs compete, so that just one is right for a row."""
    weights: Floats
    right: Integers | None = None
    """If they do, that output. It may be past the last, for a class that only test data has."""

    def matrix(self) -> Floats:
        """[items, outputs]"""
        if self.right is not None:
            return (self.right[:, None] == np.arange(self.outputs)) * np.float32(2) - np.float32(1)
        return np.stack([self.column(output) for output in range(self.outputs)], axis=1)

    def only(self, outputs: Sequence[int]) -> "Targets":
        def column(number: int) -> Floats:
            return self.column(outputs[number])

        return Targets(len(outputs), column, self.classes, self.exclusive, self.weights)

    def at(self, items: Array | slice) -> "Targets":
        right = None if self.right is None else self.right[items]
        return replace(
            self,
            column=lambda output: self.column(output)[items],
            weights=self.weights[items],
            right=right,
        )


@dataclass(frozen=True)
class Head:
    """Turns a learner's logits into calibrated values. Each array has one entry per output."""

    curve: Curve
    prior: Floats
    """The value for a text with no known feature."""
    cutoff: Floats
    """Subtracted from the values to decide, which leaves the probabilities alone."""
    interval: Floats
    """For amounts, the 5th and 95th percentiles of the error; otherwise empty."""
    squash: str | None = None
    """For logits that grow with a text's length, whether the curve takes the arcsinh of "each" or
    of their "gaps" to the highest."""
    thresholds: tuple[tuple[int, float], ...] = ()
    """A user's own, for some labels by number. They are not saved."""

    def squashed(self, logits: Floats) -> Floats:
        if self.squash == "gaps":
            logits = logits - logits.max(axis=1, keepdims=True)
        return np.arcsinh(logits) if self.squash else logits

    def apply(self, scores: Scores) -> Floats:
        values = self.curve(self.squashed(scores.logits))
        if not scores.known.all():
            values[~scores.known] = self.prior
        return values


@dataclass(frozen=True)
class Answers:
    """The right answers for some rows, laid out as `Examples.answers`, and the rows' weights."""

    values: Array
    weights: Floats

    def __getitem__(self, rows: Array | slice) -> "Answers":
        return Answers(self.values[rows], self.weights[rows])


class Task(ABC):
    name: ClassVar[str]
    objectives: tuple[str, ...] = (
        "log_loss",
        "log_likelihood",
        "accuracy",
        "macro_f1",
        "micro_f1",
        "roc_auc",
        "brier",
        "ece",
    )
    """The metrics, starting with the one to rank models by when the user names none."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self.labels = tuple(labels)
        self._label_array = np.array(self.labels, dtype=object)

    @property
    def outputs(self) -> int:
        return len(self.labels)

    @abstractmethod
    def targets(self, answers: Answers, plain: Head) -> Targets:
        """`plain` is the training rows' head."""

    @abstractmethod
    def losses(self, candidates: Sequence[Floats], goals: Floats, weights: Floats) -> Floats:
        """Each candidate's negative log-likelihood once calibrated.

        Candidates are logits and `goals` are target columns, all [rows, outputs].
        """

    @abstractmethod
    def strata(self, answers: Array) -> Integers:
        """Rows with the same number are spread evenly over the folds."""

    @abstractmethod
    def plain_head(self, answers: Answers, balance: bool) -> Head:
        """The head that leaves a learner's scores as they are, from all the training answers."""

    @abstractmethod
    def calibrate(self, plain: Head, logits: Floats, answers: Answers) -> Curve:
        """Fit the head's curve to out-of-fold logits."""

    def tune(self, head: Head, scores: Scores, answers: Answers, metric: str | None) -> Head:
        """Fit what else the decisions need to out-of-fold scores, for `metric` if it is given."""
        return head

    @abstractmethod
    def decide(self, margins: Floats, marks: Array | None = None) -> Array:
        """From calibrated values less their cutoffs, to the layout of `Examples.answers`."""

    def _per_output(self, per_label: Floats) -> Floats:
        return per_label

    def decisions(self, head: Head, values: Floats, marks: Array | None) -> Array:
        """A label with a threshold is given when it reaches it, and never when it does not."""
        margins = values - head.cutoff
        if head.thresholds:
            shares = self.probabilities(values)
            pushes = np.zeros_like(shares)
            for label, threshold in head.thresholds:
                pushes[:, label] = np.where(shares[:, label] >= threshold, _DECISIVE, -_DECISIVE)
            margins = margins + self._per_output(pushes)
        return self.decide(margins, marks)

    @abstractmethod
    def name_decisions(self, decisions: Array) -> list[Any]: ...

    @abstractmethod
    def probabilities(self, values: Floats) -> Floats:
        """[rows, labels]"""

    @abstractmethod
    def certainty(self, head: Head, values: Floats, decisions: Array) -> dict[str, Floats]:
        """The columns that go beside a prediction to say how far to trust it."""

    @abstractmethod
    def align(self, examples: Examples, places: Integers) -> Array:
        """The answers of other examples, whose label number n is number places[n] here."""

    def condense(self, values: Floats, marks: Array | None, answers: Array) -> Floats:
        """As much of the calibrated values as `measure` needs."""
        return values

    @abstractmethod
    def measure(
        self, values: Floats, decisions: Array, answers: Array, unseen: Sequence[Label] = ()
    ) -> Quality:
        """`answers` may number the `unseen` labels after the task's own."""

    @abstractmethod
    def doubts(self, values: Floats, decisions: Array, answers: Array) -> Floats:
        """How surely the model contradicts each answer, from -1 to 1. `values` are condensed."""

    def forecasts(self, values: Floats, answers: Array) -> tuple[Floats, Mask] | None:
        """Probabilities, and whether what they forecast came true."""
        return None

    def label_scores(
        self, values: Floats, answers: Array, labels: Iterable[int]
    ) -> Iterator[tuple[Floats, Mask]]:
        """Each label's probability in the rows with an answer for it, and whether it applies."""
        return iter(())

    def baseline(
        self, prior: Floats, answers: Array, unseen: Sequence[Label] = ()
    ) -> dict[str, float]:
        """The metrics of giving every row the prior."""
        values = np.tile(prior, (len(answers), 1))
        return self.measure(values, self.decide(values), answers, unseen).metrics
