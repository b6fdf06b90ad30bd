"""What is in the data, before any model."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from textsift.analysis.histograms import doubling_histogram, histogram, spread
from textsift.analysis.result import Result
from textsift.analysis.words import WordCounts, distinctive, label_matrix
from textsift.arrays import Array
from textsift.data.examples import Examples, Inputs
from textsift.runtime.workers import Workers
from textsift.text.cleaning import Cleaning
from textsift.text.texts import Texts
from textsift.text.tokens import tokenize

_COMMONEST, _DISTINCTIVE, _MOST_CORRELATED = 20, 10, 60
_SAMPLES, _LOOKED_AT, _SHOWN_CHARACTERS = 3, 200, 300


@dataclass(frozen=True, repr=False)
class Exploration(Result):
    """Each key of `found` is also an attribute."""

    kind: ClassVar[str] = "exploration"

    found: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["found"][name]
        except KeyError:
            raise AttributeError(name) from None

    def __repr__(self) -> str:
        return f"<Exploration of {self.rows:,} rows: {', '.join(self.found)}>"

    def to_dict(self) -> dict[str, Any]:
        return self.found


def _cleaning_samples(inputs: Inputs, cleaning: Cleaning) -> list[dict[str, str]]:
    """Of the first texts, some that cleaning changes most."""
    before = [text[:_SHOWN_CHARACTERS] for text in inputs.texts[:_LOOKED_AT].strings()]
    after = [
        " ".join(tokenize(text)) for text in cleaning.apply(Texts.from_strings(before)).strings()
    ]
    changes = [
        len(set(tokenize(one)) ^ set(other.split()))
        for one, other in zip(before, after, strict=True)
    ]
    return [
        {"before": before[at], "after": after[at]}
        for at in np.argsort(np.negative(changes), kind="stable")[:_SAMPLES]
    ]


def describe_texts(
    inputs: Inputs, examples: Examples | None, cleaning: Cleaning, applied: bool, workers: Workers
) -> dict[str, Any]:
    """Unless it is `applied`, the cleaning is only shown."""
    if not inputs.texts.lengths.any():
        return {}
    whole = inputs.bounds is None
    counts = WordCounts.of(
        Inputs(cleaning.apply(inputs.texts)) if applied and whole else inputs, workers
    )
    found = {
        "lengths": {**spread(counts.lengths), "histogram": doubling_histogram(counts.lengths)},
        "vocabulary": len(counts.totals),
        "words_seen_once": int((counts.totals == 1).sum()),
        "frequent": counts.commonest(_COMMONEST),
    }
    if examples is not None:
        found["distinctive"] = distinctive(counts, *label_matrix(examples), _DISTINCTIVE)
    if whole:
        found["cleaning"] = {
            "options": cleaning.describe(),
            "samples": _cleaning_samples(inputs, cleaning),
        }
    return found


def label_rates(examples: Examples, name: str) -> dict[Any, Array]:
    """For each label, the commonest first: 1, 0 or NaN in each row. Or else the amounts."""
    answers = examples.answers
    if not examples.labels:
        return {name: answers}
    if examples.inputs.bounds is not None:
        return {}
    sizes = label_matrix(examples)[1].sum(axis=0)
    return {
        examples.labels[at]: np.where(answers[:, at] < 0, np.nan, answers[:, at])
        if answers.ndim == 2
        else (answers == at).astype(np.float64)
        for at in np.argsort(-sizes, kind="stable")[:_MOST_CORRELATED]
    }


def describe_labels(examples: Examples, counts: dict[Any, int]) -> dict[str, Any]:
    answers = examples.answers
    if not counts:
        return {"amounts": {**spread(answers), "histogram": histogram(answers)}}
    given = (
        (answers >= 0).sum(axis=0).tolist() if answers.ndim == 2 else [len(answers)] * len(counts)
    )
    found: dict[str, Any] = {
        "ratios": {
            label: count / max(rows, 1)
            for (label, count), rows in zip(counts.items(), given, strict=True)
        }
    }
    if answers.ndim == 2:
        rates = label_rates(examples, "")
        centred = np.nan_to_num(np.array([own - np.nanmean(own) for own in rates.values()]))
        centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-300
        found["correlation"] = {
            "labels": list(rates),
            "values": (centred @ centred.T).round(4).tolist(),
        }
        found["labels_per_row"] = np.bincount((answers == 1).sum(axis=1)).tolist()
    return found
