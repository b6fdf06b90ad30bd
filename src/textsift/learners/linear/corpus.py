"""Training texts as features, in shards that every fold and recipe shares."""

from functools import partial

import numpy as np

from textsift.arrays import Mask
from textsift.learners.linear.solver import Shard
from textsift.runtime.scratch import Scratch
from textsift.runtime.workers import Workers
from textsift.text.matrix import NumberedTerms, build_matrix
from textsift.text.ngrams import Ngrams
from textsift.text.terms import collect_terms
from textsift.text.texts import Texts, cut
from textsift.text.vocabulary import build_vocabulary

_SHARDS, _SMALLEST_SHARD, _LARGEST_SHARD = 32, 1 << 18, 1 << 21


class Corpus:
    def __init__(
        self, texts: Texts, ngrams: Ngrams, min_df: int, limit: int, workers: Workers
    ) -> None:
        self.min_df, self._workers = min_df, workers
        self._cuts = cut(texts.lengths, _SHARDS, _SMALLEST_SHARD, _LARGEST_SHARD)
        terms = workers.map(
            partial(collect_terms, ngrams=ngrams, scratch=Scratch()),
            [texts[rows] for rows in self._cuts],
        )
        self.fingerprints = np.concatenate([shard.fingerprints for shard in terms])
        self.sizes = np.concatenate([shard.sizes for shard in terms])
        self.vocabulary = build_vocabulary(terms, ngrams, min_df, limit, workers)
        self._terms = workers.map(lambda shard: NumberedTerms.of(shard, self.vocabulary), terms)
        self._built: dict[tuple[int, bool], Shard] = {}

    def shards(self, rows: Mask, with_characters: bool) -> list[Shard]:
        """The shards that hold any of the rows, each built when it is first needed."""
        scratch = Scratch()

        def shard(number: int) -> Shard:
            if (number, with_characters) not in self._built:
                matrix = build_matrix(
                    self._terms[number], self.vocabulary, with_characters, scratch
                )
                self._built[number, with_characters] = Shard(matrix, self._cuts[number])
            return self._built[number, with_characters]

        numbers = [number for number, run in enumerate(self._cuts) if rows[run].any()]
        return self._workers.map(shard, numbers)
