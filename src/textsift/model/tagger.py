"""A model whose rows are sentences, with an answer for each token."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any

import numpy as np

from textsift.arrays import Array, Floats, Integers, bounds_of
from textsift.data.examples import Inputs
from textsift.model.model import Model
from textsift.tasks.base import Scores
from textsift.text.texts import Texts, cut

# Work on a word's form is shared within a piece, so pieces are few.
_PIECES, _SMALLEST_PIECE, _LARGEST_PIECE = 2, 1 << 12, 1 << 17
_MOST_TOKENS_TIMES_TAGS = 1 << 23


def _bounds(rows: Inputs | Sequence[Any]) -> Integers:
    if not isinstance(rows, Inputs):
        return bounds_of(np.fromiter(map(len, rows), np.int64))
    assert rows.bounds is not None
    return rows.bounds


class Tagger(Model):
    def predict(self, texts: Any, *, threads: int | None = None) -> list[Any]:
        return self._by_sentence(
            lambda scores: self.rules.name_decisions(self.decide(scores)), texts, threads
        )

    def predict_proba(self, texts: Any, *, threads: int | None = None) -> list[Floats]:
        return self._by_sentence(self.probabilities, texts, threads)

    def blank(self) -> Inputs:
        return Inputs(Texts.from_strings([""]), bounds=np.arange(2))

    def _encoded(self, rows: Sequence[Any]) -> Inputs:
        return Inputs(Texts.from_strings(list(chain.from_iterable(rows))), bounds=_bounds(rows))

    def _pieces(self, texts: Inputs | Sequence[Any]) -> list[slice]:
        largest = min(_LARGEST_PIECE, _MOST_TOKENS_TIMES_TAGS // self.rules.outputs)
        return cut(np.diff(_bounds(texts)), _PIECES, _SMALLEST_PIECE, largest)

    def _by_sentence(
        self, finish: Callable[[Scores], Array | list[Any]], texts: Any, threads: int | None
    ) -> list[Any]:
        def answer(inputs: Inputs | Sequence[Any]) -> list[Any]:
            def sentences(scores: Scores, rows: slice) -> list[Any]:
                answers, bounds = finish(scores), _bounds(inputs[rows]).tolist()
                return [answers[start:end] for start, end in pairwise(bounds)]

            return list(chain.from_iterable(self.in_pieces(sentences, inputs, threads)))

        if isinstance(texts, list | tuple) and set(map(type, texts)) <= {list, tuple}:
            with suppress(TypeError):
                return answer(texts)
        from textsift.data.inputs import inputs_from_python

        return answer(inputs_from_python(texts, self.layout))
