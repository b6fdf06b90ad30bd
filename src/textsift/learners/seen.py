"""The words that a model was trained on: to list, and to split a tagger's accuracy by."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from textsift.arrays import Array, Floats, Integers, Keys, prefixed, under
from textsift.tasks.base import Scores
from textsift.tasks.tagging import token_marks
from textsift.text.forms import CASED, Forms
from textsift.text.index import Numbering, distinct, first_places
from textsift.text.names import FEWEST_TEXTS, Names
from textsift.text.sequences import Sequences
from textsift.text.texts import Texts

_LONGEST_NAME = 100


@dataclass(frozen=True)
class SeenWords:
    keys: Keys
    """Hashes, the commonest first."""
    names: Names
    """Only for those in enough distinct sentences."""

    @classmethod
    def _ranked(
        cls, keys: Keys, numbers: Integers, rows: Keys, spell: Callable[[Array], list[str]]
    ) -> Self:
        """Token t is the word with keys[numbers[t]], in the row with the fingerprint rows[t]."""
        pairs = distinct(rows * keys[numbers])[1]
        counts = np.bincount(numbers[first_places(pairs)], minlength=len(keys))
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        named = spell(order[: np.count_nonzero(counts >= FEWEST_TEXTS)])
        lines = "".join(" ".join(word[:_LONGEST_NAME].split()) + "\n" for word in named)
        return cls(keys[order], Names.of(np.arange(len(named)), lines, len(named)))

    @classmethod
    def of(cls, forms: Forms, bounds: Integers) -> Self:
        sentences = np.repeat(forms.fingerprints(bounds), np.diff(bounds))
        return cls._ranked(
            forms.traits[:, CASED],
            forms.numbers,
            sentences,
            lambda common: forms.words[common].strings(),
        )

    @classmethod
    def of_texts(cls, texts: Texts) -> Self:
        """Only the words that may be named."""
        tokens = Sequences.of(texts)
        (words, index) = tokens.words.distinct()
        rows = np.repeat(tokens.fingerprints, np.diff(tokens.bounds))
        seen = cls._ranked(
            words.keys, index.find(tokens.keys), rows, lambda common: words[common].strings()
        )
        return replace(seen, keys=seen.keys[: len(seen.names)])

    def within(self, size: int) -> Self:
        keys, names = self.keys[: size // 10], self.names.within(size // 5)
        return replace(
            self, keys=keys, names=replace(names, shareable=min(names.shareable, len(keys)))
        )

    @cached_property
    def _numbering(self) -> Numbering:
        return Numbering(self.keys)

    def scores(self, logits: Floats, forms: Forms, bounds: Integers) -> Scores:
        """Every token has a shape and a place in its sentence, so each counts as known."""
        seen = self._numbering.find(forms.traits[:, CASED]) >= 0
        return Scores(
            logits, np.ones(len(logits), np.bool_), token_marks(bounds, seen[forms.numbers])
        )

    def to_arrays(self) -> dict[str, Array]:
        return {"keys": self.keys, **prefixed("names.", self.names.to_arrays())}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        keys = arrays["keys"]
        if keys.dtype != np.uint64 or keys.ndim != 1:
            raise ValueError("its words are not hashes")
        return cls(keys, Names.from_arrays(under("names.", arrays), len(keys)))
