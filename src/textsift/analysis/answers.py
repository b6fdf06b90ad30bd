"""What a model says of each item, as columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from textsift.arrays import Array, Floats
from textsift.errors import TextsiftError, quoted
from textsift.model.model import Model
from textsift.model.promise import BANDS
from textsift.tasks.base import Scores

Columns = dict[str, Array | list[Any]]


@dataclass(frozen=True)
class Wanted:
    """The columns to add."""

    probabilities: bool = False
    top: int | None = None
    submission: bool = False
    prefix: str = ""
    explain: bool = False

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise TextsiftError(f"--top cannot be {quoted(self.top)}. Give 1 or more.")
        if self.submission and (self.probabilities or self.top or self.explain):
            raise TextsiftError(
                "--submission has fixed columns. Leave out --probabilities, --top and --explain."
            )


def _review(model: Model, shares: Floats, decisions: Array, scores: Scores) -> Columns:
    assert model.promise is not None
    review = model.promise.review(shares, decisions, scores.known)
    columns: Columns = {"needs_review": review.needed}
    if review.bands is not None:
        columns["band"] = BANDS[review.bands].tolist()
    if review.doubtful is not None and decisions.ndim == 2:
        doubtful = np.zeros_like(decisions)
        doubtful[:, model.promise.watched] = review.doubtful
        columns["review_labels"] = model.rules.name_decisions(doubtful)
    return columns


def _runners_up(model: Model, shares: Floats, decisions: Array, top: int) -> Columns:
    # One class is already the prediction, also when --balance chose another than the likeliest.
    single = decisions.ndim == 1
    labels = np.array(model.labels, object)
    columns = Columns()
    ranking = shares + (single and decisions[:, None] == np.arange(len(labels)))
    order = np.argsort(-ranking, axis=1, kind="stable")[:, :top]
    for rank in range(single, order.shape[1]):
        columns[f"prediction_{rank + 1}"] = labels[order[:, rank]].tolist()
        columns[f"confidence_{rank + 1}"] = shares[np.arange(len(order)), order[:, rank]]
    return columns


def answer_columns(model: Model, scores: Scores, wanted: Wanted) -> Columns:
    rules, values = model.rules, model.head.apply(scores)
    decisions = rules.decisions(model.head, values, scores.marks)
    if wanted.submission and not model.labels:
        return {model.layout.label[0]: decisions}
    columns: Columns = {
        "prediction": rules.name_decisions(decisions),
        **rules.certainty(model.head, values, decisions),
    }
    if not (wanted.top or wanted.probabilities or wanted.submission or model.promise):
        return columns
    shares = rules.probabilities(values)
    if wanted.submission:
        return dict(zip(map(str, model.labels), shares.T, strict=True))
    columns |= _review(model, shares, decisions, scores) if model.promise else {}
    columns |= _runners_up(model, shares, decisions, wanted.top) if wanted.top else {}
    if wanted.probabilities:
        columns |= zip((f"p_{label}" for label in model.labels), shares.T, strict=True)
    return columns
