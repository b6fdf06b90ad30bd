"""Pretrained word vectors, as a model keeps them: by the hash of each word, at a byte a value."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from textsift.arrays import Array, Floats, Integers, Keys
from textsift.errors import notify
from textsift.learners.options import Kind, Need, is_off, option, whole
from textsift.text.forms import CASED, WORD, describe
from textsift.text.index import Numbering, distinct, first_places
from textsift.text.texts import Texts

_POOR_COVERAGE = 0.5


def unit_length(rows: Floats) -> Floats:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12)


def _path(value: object) -> str | None:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(value)
    return None if is_off(value) else os.fspath(value)


WITH_VECTORS = Need("without vectors=FILE", lambda options: options.vectors)


@dataclass(frozen=True)
class VectorOptions:
    vectors: str | None = option(
        None, "Word vectors", Kind("a GloVe, word2vec or .vec file", _path)
    )
    limit: int = option(200_000, "How many of those words to read", whole(1), needs=WITH_VECTORS)


@dataclass(frozen=True)
class WordVectors:
    keys: Keys
    """Each word's, with its case."""
    folded: Keys
    """The same without case, for a word that has no vector as it is written."""
    codes: Array
    """[words, dimensions] of int8."""
    steps: Floats
    """What 1 stands for in each word's codes."""

    @classmethod
    def read(cls, path: str, limit: int) -> tuple[Keys, Keys, Floats]:
        """The two keys and the values of each distinct word."""
        from textsift.data.vectors import read_vectors

        found = read_vectors(path, limit)
        traits = describe(Texts.from_strings(found.words))[:-1]
        numbers = distinct(np.ascontiguousarray(traits[:, CASED]))[1]
        first = first_places(numbers)
        return traits[first, CASED], traits[first, WORD], found.values[first]

    @classmethod
    def rounded(cls, keys: Keys, folded: Keys, values: Floats) -> Self:
        steps = (np.abs(values).max(axis=1) / 127 + 1e-20).astype(np.float32)
        return cls(keys, folded, np.rint(values / steps[:, None]).astype(np.int8), steps)

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, words: slice | Array) -> "WordVectors":
        return WordVectors(*(array[words] for array in self.to_arrays().values()))

    @property
    def size(self) -> int:
        return self.codes.shape[1]

    @cached_property
    def _numberings(self) -> tuple[Numbering, Numbering]:
        return Numbering(self.keys), Numbering(self.folded)

    def find(self, cased: Keys, folded: Keys) -> Integers:
        """Each word's place here, or -1."""
        exact, alike = self._numberings
        places = exact.find(cased)
        return np.where(places < 0, alike.find(folded), places)

    def find_words(self, words: Texts) -> Integers:
        traits = describe(words)[:-1]
        return self.find(traits[:, CASED], traits[:, WORD])

    def at(self, places: Integers) -> Floats:
        """Zeros for -1."""
        return self.codes[places] * (self.steps[places] * (places >= 0))[..., None]

    def to_arrays(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in ("keys", "folded", "codes", "steps")}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        found = cls(**arrays)
        kinds = [(array.dtype.name, array.ndim, len(array)) for array in found.to_arrays().values()]
        wanted = [("uint64", 1), ("uint64", 1), ("int8", 2), ("float32", 1)]
        if kinds != [(*kind, len(found)) for kind in wanted] or not (
            len(found) and np.isfinite(found.steps).all()
        ):
            raise ValueError("its word vectors do not match their words")
        return found


def coverage(words: int, dimensions: int, places: Integers, counts: Array) -> dict[str, Any]:
    """Of a corpus whose distinct words have these places among the vectors, and these counts."""
    of_tokens = float(counts[places >= 0].sum() / max(counts.sum(), 1))
    if of_tokens < _POOR_COVERAGE:
        notify(
            f"The vectors cover only {of_tokens:.0%} of the tokens. Check their language, or "
            "raise limit."
        )
    shares = {"token_coverage": of_tokens, "word_coverage": float((places >= 0).mean())}
    return {"vectors": {"words": words, "dimensions": dimensions, **shares}}
