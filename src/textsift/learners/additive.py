"""A score that is a sum: of the text's features, the other columns, and a bias."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from textsift.arrays import Array, Floats, Integers, prefixed, under
from textsift.data.examples import Inputs
from textsift.errors import counted, notify
from textsift.learners.columns import ColumnWeights
from textsift.learners.linear.scorer import LinearScorer
from textsift.learners.protocol import Attribution, Scorer
from textsift.learners.textbook.scorer import CountScorer
from textsift.runtime.workers import Workers
from textsift.tasks.base import Scores
from textsift.text.index import distinct, first_places
from textsift.text.likeness import firsts
from textsift.text.names import FEWEST_TEXTS, Names, name_features
from textsift.text.texts import Texts
from textsift.text.tokens import HASH_FACTOR, tokenize
from textsift.text.tracing import trace
from textsift.text.vocabulary import Vocabulary

_SHARE_FOR_NAMES = 0.04
_TEXT_SCORERS: dict[str, type[LinearScorer | CountScorer]] = {
    "presence": LinearScorer,
    "counts": CountScorer,
}


@dataclass(frozen=True)
class AdditiveScorer(Scorer):
    kind: ClassVar[str] = "additive"

    text: LinearScorer | CountScorer
    columns: ColumnWeights | None
    names: Names
    stretch: float = 1.0
    """What a textbook model's own scores are multiplied by, to be about the size of log odds."""

    @property
    def outputs(self) -> int:
        return self.text.outputs

    @property
    def coefficients(self) -> Floats:
        """[features, outputs], as the model has them: for TF-IDF, of the weighted counts."""
        weights = self.text.weights / np.float32(self.stretch)
        if isinstance(self.text, CountScorer) and len(self.text.idf):
            weights /= self.text.idf[:, None]
        return weights

    @property
    def vocabulary(self) -> list[str]:
        if hidden := len(self.text.keys) - len(self.names):
            notify(
                f"Not listed: {counted(hidden, 'feature')} that the model has only as hashes. "
                "With min_df or max_features set, it keeps every name."
            )
        return sorted(self.names.strings())

    def tokenize(self, text: str) -> list[str]:
        return tokenize(text, self.text.ngrams.punctuation)

    def score(self, inputs: Inputs) -> Scores:
        scores = self.text.score(inputs.texts)
        if self.columns is None or inputs.columns is None:
            return scores
        return self.columns.add_to(scores, inputs.columns)

    def attribute(self, inputs: Inputs, outputs: Integers) -> Attribution:
        traced = trace(inputs.texts, self.text.ngrams, self.text.index)
        terms, features = traced.found.T
        rows = traced.terms[terms, 0]
        scales = self.text.scales(rows, features, traced.sizes)
        values = self.text.weights[features, outputs[rows]] * scales
        first = firsts(traced.keys + 2 * traced.terms[:, 0].astype(np.uint64) * HASH_FACTOR)
        # An n-gram with an end of the text covers the same tokens as a shorter one without it.
        spans = traced.terms.astype(np.uint64) @ np.cumprod(np.full(4, HASH_FACTOR))
        mixed = (spans ^ spans >> np.uint64(32)) * HASH_FACTOR
        first_of_span = firsts(mixed << np.uint64(1) | np.uint64(1))
        first = first[first_of_span[first]]
        used = np.flatnonzero(np.bincount(first[terms], minlength=len(first)))
        columns: Floats = np.empty((len(inputs), 0))
        if self.columns is not None and inputs.columns is not None:
            columns = self.columns.shares(inputs.columns)[np.arange(len(inputs)), :, outputs]
        weights = np.bincount(first[terms], values, len(first))[used].astype(np.float64)
        return Attribution(
            self.text.bias[outputs].astype(np.float64) / self.stretch,
            traced.terms[used],
            weights / self.stretch,
            columns / self.stretch,
            self.text.ngrams.punctuation,
        )

    def common_words(self) -> list[str]:
        names = self.names.strings()[: self.names.shareable]
        return [name for name in names if not re.search(r"^\[.+\]$|</?s>| \+\+ ", name)] or names

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings, arrays = self.text.to_parts()
        arrays |= prefixed("names.", self.names.to_arrays())
        if self.columns is not None:
            arrays |= prefixed("columns.", self.columns.to_arrays())
        form = next(name for name, kind in _TEXT_SCORERS.items() if isinstance(self.text, kind))
        return {"text": form, "stretch": self.stretch, **settings}, arrays

    @classmethod
    def from_parts(cls, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        text = _TEXT_SCORERS[settings["text"]].from_parts(settings, arrays)
        columns = under("columns.", arrays)
        return cls(
            text,
            ColumnWeights.from_arrays(columns, text.outputs) if columns else None,
            Names.from_arrays(under("names.", arrays), len(text.keys)),
            float(settings["stretch"]),
        )


def room_for_features(max_bytes: int, bytes_each: int, outputs: int, columns: int) -> int:
    """How many of the text's features fit beside the names and the other columns."""
    for_columns = 700 + columns * (60 + 8 * outputs) if columns else 0
    left = int(max_bytes * (1 - _SHARE_FOR_NAMES)) - for_columns
    return max(left // bytes_each, 0)


def names_to_keep(
    texts: Texts,
    fingerprints: Array,
    vocabulary: Vocabulary,
    features: Array,
    *,
    rare: bool,
    explicit: bool,
    max_bytes: int | None,
    workers: Workers,
) -> Names:
    """`rare` names those in few texts too, and `explicit` lets them into the file."""
    first = first_places(distinct(fingerprints)[1])
    least = 1 if rare else FEWEST_TEXTS
    names = name_features(texts[first], vocabulary, features, least, workers)
    if explicit and names.shareable < len(names):
        notify(
            "The model lists its whole vocabulary, with words that are in fewer than "
            f"{FEWEST_TEXTS} distinct texts. Raise min_df if those are private."
        )
        names = replace(names, shareable=len(names))
    return names if max_bytes is None else names.within(int(max_bytes * _SHARE_FOR_NAMES))
