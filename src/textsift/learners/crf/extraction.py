"""From sentences to the rows of weights that each token uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textsift.arrays import Array, Floats, Integers, Keys
from textsift.learners.crf.lattice import MOST_TAGS_IN_FULL, VECTORS_USED, Features, padded
from textsift.learners.crf.lexicon import Lexicon
from textsift.learners.crf.templates import MISSING, WINDOW, Stream, Templates
from textsift.learners.vectors import WordVectors, unit_length
from textsift.text.forms import CASED, WORD, Forms
from textsift.text.index import Numbering, distinct

_MOST_WEIGHTS, _MOST_WEIGHTS_WITH_BEAM = 1 << 27, 1 << 25
_MOST_DIMENSIONS, _WORDS_FOR_AXES, _VECTOR_LENGTH = 64, 20_000, 1.5


def condensed(values: Floats) -> Floats:
    """Word vectors at one length, about their mean, in an even and small number of dimensions."""
    values = unit_length(values)
    sample = values[:_WORDS_FOR_AXES].astype(np.float64)
    centre = sample.mean(axis=0)
    axes = np.linalg.eigh((sample - centre).T @ (sample - centre))[1][:, ::-1][:, :_MOST_DIMENSIONS]
    axes = np.pad(axes, ((0, 0), (0, axes.shape[1] % 2))).astype(np.float32)
    return unit_length((values - centre.astype(np.float32)) @ axes) * np.float32(_VECTOR_LENGTH)


@dataclass(frozen=True)
class Shape:
    """Where each feature's weights lie. Past a budget, the rarer features overlap: each uses only
    a few of many tags, so they seldom meet.
    """

    tags: int
    dimensions: int
    whole: int
    """So many features come first, with rows of their own."""
    stride: int
    """Between the rows of the others."""

    @classmethod
    def within_budget(cls, tags: int, dimensions: int, features: int) -> "Shape":
        budget = _MOST_WEIGHTS_WITH_BEAM if tags > MOST_TAGS_IN_FULL else _MOST_WEIGHTS
        if features * tags <= budget:
            return cls(tags, dimensions, features, tags)
        whole = budget // 4 // tags
        return cls(tags, dimensions, whole, max((budget - whole * tags) // (features - whole), 1))

    @property
    def dense(self) -> int:
        """The number of weights for transitions and vectors."""
        return (self.tags + VECTORS_USED * self.dimensions) * padded(self.tags)

    def start(self, feature: Array) -> Array:
        saved = np.maximum(feature - self.whole, 0) * (self.tags - self.stride)
        return feature * self.tags - saved

    def size(self, features: int) -> int:
        return int(self.start(np.array(features))) + padded(self.tags)


def _features(
    stream: Stream, templates: Templates, rows: Sequence[Array], vectors: WordVectors | None
) -> Features:
    values: Floats = np.empty((len(stream.traits), 0), np.float32)
    if vectors is not None:
        values = vectors.at(vectors.find(stream.traits[:, CASED], stream.traits[:, WORD]))
    return Features(stream.words, stream.places, templates.shifts, rows[0], rows[1], values)


@dataclass(frozen=True)
class Extractor:
    templates: Templates
    lexicon: Lexicon
    keys: Keys
    """Of the features, the commonest first."""
    shape: Shape
    vectors: WordVectors | None

    @classmethod
    def learn(
        cls,
        templates: Templates,
        forms: Forms,
        bounds: Integers,
        gold: Integers,
        tags: int,
        vectors: WordVectors | None,
    ) -> tuple["Extractor", Features]:
        """Also the features of these sentences. One that combines words must occur twice."""
        stream = Stream.of(forms.traits, forms.numbers, bounds)
        lexicon, classes = Lexicon.learn(forms.traits[forms.numbers, WORD], gold)
        is_token = np.zeros(len(stream.words))
        is_token[stream.places] = 1
        uses = (
            np.bincount(stream.words, minlength=len(forms.traits)).astype(np.float64),
            is_token[WINDOW:-WINDOW],
        )
        keys, counts, numbers, first = [], [], [], 0
        for uncounted, (part, weights) in enumerate(
            zip(templates.applied(stream, classes), uses, strict=True)
        ):
            numbers.append(np.empty((len(part.parts), part.count), np.int32))
            for template, own in zip(part.keys(), numbers[-1], strict=True):
                unique, places = distinct(template)
                keys.append(unique)
                counts.append(
                    np.maximum(np.bincount(places, weights) - uncounted, 0) * (unique != MISSING)
                )
                np.add(places, first, out=own)
                first += len(unique)
        rarity = 64 - np.frexp(np.concatenate(counts, dtype=np.float32))[1].astype(np.uint8)
        order = np.argsort(rarity, kind="stable")[: np.count_nonzero(rarity < 64)]
        shape = Shape.within_budget(tags, 0 if vectors is None else vectors.size, len(order))
        starts = np.full(first, -1, np.int32)
        starts[order] = shape.start(np.arange(len(order)))
        learned = cls(templates, lexicon, np.concatenate(keys)[order], shape, vectors)
        rows = [np.ascontiguousarray(starts.take(part).T) for part in numbers]
        return learned, _features(stream, templates, rows, vectors)

    @cached_property
    def _starts(self) -> Numbering:
        return Numbering(self.keys, self.shape.start(np.arange(len(self.keys))))

    def features(self, forms: Forms, bounds: Integers) -> Features:
        stream = Stream.of(forms.traits, forms.numbers, bounds)
        classes = self.lexicon.look_up(forms.traits[:, WORD])[forms.numbers]
        rows = [part.rows(self._starts) for part in self.templates.applied(stream, classes)]
        return _features(stream, self.templates, rows, self.vectors)
