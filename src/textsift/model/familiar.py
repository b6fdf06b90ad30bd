"""A sketch of the training texts, to notice texts of another kind."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from textsift.arrays import Array, Floats
from textsift.text.sequences import Sequences
from textsift.text.texts import Texts

_SAMPLE_BYTES, _MOST_ROWS, _FEWEST_ROWS, _WORDS = 200_000, 4000, 40, 200
_LEAST_COVERAGE, _LENGTH_FACTOR = 0.85, 3.0
"""Beside the training texts' own."""


def _sample(texts: Texts) -> Texts:
    step = max(int(texts.lengths.sum()) // _SAMPLE_BYTES, len(texts) // _MOST_ROWS, 1)
    chosen = texts[np.arange(0, len(texts), min(step, max(len(texts) // (2 * _FEWEST_ROWS), 1)))]
    return chosen[chosen.lengths > 0]


def _coverage(words: Array, texts: Texts) -> Floats:
    """The share of each text's tokens that are among the words."""
    tokens = Sequences.of(texts)
    found = np.append(0, np.cumsum(np.isin(tokens.keys.astype(np.uint32), words)))
    return np.diff(found[tokens.bounds]) / np.maximum(np.diff(tokens.bounds), 1)


@dataclass(frozen=True)
class Familiar:
    words: Array
    """Short hashes of the commonest tokens."""
    usual: Floats
    """Their coverage of other training texts, and the median length."""

    @classmethod
    def learn(cls, texts: Texts) -> Self | None:
        if len(sample := _sample(texts)) < _FEWEST_ROWS:
            return None
        half = len(sample) // 2
        keys, counts = np.unique(Sequences.of(sample[:half]).keys, return_counts=True)
        wanted = min(_WORDS, np.count_nonzero(counts >= 5))
        commonest = np.argsort(-counts, kind="stable")[:wanted]
        words = keys[commonest].astype(np.uint32)
        coverage = _coverage(words, sample[half:]).mean()
        return cls(words, np.array([coverage, np.median(sample.lengths)]))

    def differences(self, texts: Texts) -> list[str]:
        if len(sample := _sample(texts)) < _FEWEST_ROWS // 4:
            return []
        coverage, length = self.usual.tolist()
        own = _coverage(self.words, sample)
        found = []
        if own.mean() + 2 * own.std() / np.sqrt(len(own)) < _LEAST_COVERAGE * coverage:
            found.append(
                f"its commonest words make up {own.mean():.0%} of them, against {coverage:.0%}"
            )
        median = float(np.median(sample.lengths))
        if not 1 / _LENGTH_FACTOR < median / length < _LENGTH_FACTOR:
            found.append(f"their usual length is {median:,.0f} bytes, against {length:,.0f}")
        return found
