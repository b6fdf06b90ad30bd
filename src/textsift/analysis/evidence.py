"""The parts of some rows that pushed a model towards a label, or away from it."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from textsift.analysis.occlusion import Occlusion, hide_words
from textsift.arrays import Array, Floats, Integers, Keys
from textsift.data.examples import Inputs
from textsift.model.model import Model
from textsift.text.origins import original_tokens

MOST_PARTS = 200


@dataclass(frozen=True)
class Evidence:
    """For one row. A part is a word or a phrase, a pair of words apart, or another column."""

    text: str
    score: float
    bias: float | None
    """With it the weights add up to the score. None if they come from hiding parts."""
    tokens: Integers
    """[tokens, 2]: their characters."""
    keys: Keys | Integers
    """Equal for tokens that are the same word."""
    parts: Integers
    """[parts, 3]: the first and last token, and 1 for a pair."""
    weights: Floats
    columns: dict[str, float]

    @classmethod
    def by_hiding(cls, text: str, hidden: Occlusion) -> "Evidence":
        places = np.arange(len(hidden.spans))
        parts = np.c_[places, places, 0 * places]
        return cls(
            text, hidden.score, None, hidden.spans, places, parts, hidden.weights, hidden.columns
        )

    def _part(self, at: int) -> dict[str, Any]:
        first, last, is_pair = self.parts[at].tolist()
        (start, middle), (resumed, end) = self.tokens[[first, last]].tolist()
        shown = (
            f"{self.text[start:middle]} … {self.text[resumed:end]}"
            if is_pair
            else self.text[start:end]
        )
        return {"text": shown, "start": start, "end": end, "weight": float(self.weights[at])}

    def contributions(self, most: int | None = None) -> list[dict[str, Any]]:
        """The strongest first, or with `most`, only that many of those in favour."""
        strengths = np.abs(self.weights) if most is None else self.weights
        order = np.argsort(-strengths, kind="stable")[:most]
        found = [self._part(at) for at in order.tolist()]
        found += [
            {"text": name, "start": None, "end": None, "weight": weight}
            for name, weight in self.columns.items()
        ]
        found.sort(key=lambda part: -abs(part["weight"]))
        return found if most is None else [part for part in found if part["weight"] > 0][:most]

    def words(self) -> list[dict[str, Any]]:
        """Each token's share of the phrases that it is in, and of its word wherever it stands."""
        (first, last, is_pair), count = self.parts.T, len(self.tokens)
        lengths = np.where(is_pair, 2, last - first + 1)
        shares, single = np.zeros(count), lengths == 1
        for offset in range(int(lengths.max(initial=0))):
            within = ~single & (offset < lengths)
            places = np.where(is_pair & (offset > 0), last, first + offset)[within]
            shares += np.bincount(places, (self.weights / lengths)[within], count)
        _, kinds, copies = np.unique(self.keys, return_inverse=True, return_counts=True)
        by_word = np.bincount(kinds[first[single]], self.weights[single], len(copies))
        shares += (by_word / copies)[kinds]
        spans = zip(self.tokens.tolist(), shares.tolist(), strict=True)
        return [
            {"start": start, "end": end, "weight": share} for (start, end), share in spans if share
        ]


def _oriented(model: Model, evidence: Evidence, label: int) -> Evidence:
    """Two classes share one output, and amounts are learned in standard units."""
    offset, scale = 0.0, -1.0 if model.task == "binary" and not label else 1.0
    if not model.labels:
        offset = float(model.head.curve.offset[0])
        scale = float(model.head.curve.slope[0])
    return replace(
        evidence,
        score=offset + scale * evidence.score,
        bias=None if evidence.bias is None else offset + scale * evidence.bias,
        weights=scale * evidence.weights,
        columns={name: scale * weight for name, weight in evidence.columns.items()},
    )


def gather_evidence(
    model: Model, inputs: Inputs, labels: Array, threads: int | None, most_parts: int = MOST_PARTS
) -> list[Evidence]:
    """`labels` has the number of the label to explain for each row."""
    outputs, texts = labels * (model.rules.outputs > 1), inputs.texts.strings()
    exact = model.scorer.attribute(
        replace(inputs, texts=model.cleaning.apply(inputs.texts)), outputs
    )
    found = []
    if exact is None:
        for row, text in enumerate(texts):
            hidden = hide_words(model, inputs[row : row + 1], outputs[row], most_parts, threads)
            found.append(Evidence.by_hiding(text, hidden))
    else:
        tokens = original_tokens(inputs.texts, model.cleaning, exact.punctuation)
        bounds = np.searchsorted(exact.terms[:, 0], np.arange(len(texts) + 1)).tolist()
        for row, (start, end) in enumerate(pairwise(bounds)):
            own = slice(*tokens.bounds[row : row + 2])
            weights = exact.weights[start:end]
            columns = dict(zip(model.layout.features, exact.columns[row].tolist(), strict=True))
            score = float(exact.bias[row] + weights.sum() + sum(columns.values()))
            bias = float(exact.bias[row])
            found.append(
                Evidence(
                    texts[row],
                    score,
                    bias,
                    tokens.spans[own],
                    tokens.keys[own],
                    exact.terms[start:end, 1:],
                    weights,
                    columns,
                )
            )
    return [_oriented(model, one, label) for one, label in zip(found, labels.tolist(), strict=True)]


def answered_labels(model: Model, values: Floats, decisions: Array) -> Array:
    """For each row, the label to explain unless another is asked for."""
    if decisions.ndim == 2:
        return (values + 1e3 * decisions).argmax(axis=1)
    return decisions if model.labels else np.zeros(len(decisions), np.intp)
