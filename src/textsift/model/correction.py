"""What turns a model's probabilities into unbiased counts.

A row's *votes* are a linear map of its probabilities, such that over the held-out rows of a class
they average 1 for that class and 0 for the others. Their mean over any rows then estimates the
shares, whatever those are (Bella et al. 2010, "Quantification via probability estimators").
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from textsift.arrays import Array, Floats
from textsift.tasks.base import Task

MOST_CLASSES = 500
_DRIFT = 0.1
"""The saved model is not quite any fold's, so its errors are known only to about this share."""


@dataclass(frozen=True)
class Correction:
    """For each *question*: which class a row has or, with several labels, whether it has one."""

    votes: Floats
    """[questions, probabilities, answers]"""
    spreads: Floats
    """[questions, true answers, answers]: the variance of the votes."""
    rows: Floats
    """[questions, true answers]"""

    @classmethod
    def learn(cls, shares: Floats, truth: Array) -> Self:
        """shares: [rows, questions, answers]; truth: [rows, questions], with -1 for unknown."""
        from scipy.sparse import csr_array

        parts, eye = [], np.eye(shares.shape[2])
        for own, answers in zip(shares.transpose(1, 0, 2), truth.T, strict=True):
            given = np.flatnonzero(answers >= 0)
            of_class = csr_array(
                (np.ones(len(given)), (answers[given], given)), (len(eye), len(answers))
            )
            rows = np.bincount(answers[given], minlength=len(eye))[:, None]
            # One imagined row that is answered right keeps a rare class apart from the others.
            votes = np.linalg.pinv((of_class @ own + eye) / (rows + 1))
            squares = (of_class @ np.square(own @ votes) + np.square(votes) + eye) / (rows + 1)
            parts.append((votes, np.maximum(squares - eye, 0), rows[:, 0] + 1))
        return cls(*(np.array(part, np.float32) for part in zip(*parts, strict=True)))

    def checked(self, rules: Task) -> Self:
        shape = (len(rules.labels), 2) if rules.name == "multilabel" else (1, len(rules.labels))
        if not (
            self.votes.shape == self.spreads.shape == (*shape, shape[1])
            and self.rows.shape == shape
        ):
            raise ValueError("its corrections do not match its labels")
        return self

    def estimate(self, sums: Floats, rows: Floats) -> tuple[Floats, Floats]:
        """From the sum of `rows` rows' probabilities: each answer's share, and its variance.

        Shares may fall outside 0 to 1. Sums and results are [questions, answers].
        """
        count = np.maximum(rows, 1)[:, None]
        means = sums / count
        shares = np.einsum("qp,qpa->qa", means, self.votes)
        likely = shares.clip(0, 1)
        weights = likely / count + np.square(likely) / self.rows
        # Each class's errors may drift alone. Without any, its rows would get just `votes`.
        drifts = _DRIFT * likely[..., None] * (self.votes - np.eye(self.votes.shape[1]))
        variances = np.einsum("qt,qta->qa", weights, self.spreads)
        return shares, variances + np.square(drifts).sum(axis=1)


def as_questions(rules: Task, shares: Floats) -> Floats:
    """[rows, labels] to [rows, questions, answers]"""
    return np.stack([1 - shares, shares], axis=2) if rules.name == "multilabel" else shares[:, None]
