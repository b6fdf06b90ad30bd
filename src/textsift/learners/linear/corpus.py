"""Training texts as features, in shards that every fold and recipe shares."""

import numpy as np

from textsift.arrays import Mask
from textsift.learners.columns import ColumnFeatures
from textsift.learners.linear.solver import Shard
from textsift.runtime.scratch import Scratch
from textsift.runtime.workers import Workers
from textsift.text.matrix import Matrix, NumberedTerms, build_matrix
from textsift.text.ngrams import Ngrams
from textsift.text.terms import collect_in_shards
from textsift.text.texts import Texts
from textsift.text.vocabulary import build_vocabulary


class Corpus:
    """The features are the terms, then the character n-grams, then those of other columns."""

    def __init__(
        self,
        texts: Texts,
        columns: ColumnFeatures | None,
        ngrams: Ngrams,
        min_df: int,
        limit: int,
        workers: Workers,
    ) -> None:
        self.columns, self._workers = columns, workers
        self._cuts, terms = collect_in_shards(texts, ngrams, workers)
        self.fingerprints = np.concatenate([shard.fingerprints for shard in terms])
        self.sizes = np.concatenate([shard.sizes for shard in terms])
        self.vocabulary = build_vocabulary(terms, ngrams, min_df, limit, workers)
        self._terms = workers.map(lambda shard: NumberedTerms.of(shard, self.vocabulary), terms)
        self._built: dict[tuple[int, bool], Shard] = {}

    def width(self, with_characters: bool) -> int:
        """How many features there are, from the first, for models with or without characters."""
        if self.columns is not None:
            return len(self.vocabulary.keys) + len(self.columns)
        return len(self.vocabulary.keys) if with_characters else self.vocabulary.term_count

    def _with_columns(self, matrix: Matrix, rows: slice) -> Matrix:
        if self.columns is None:
            return matrix
        from scipy import sparse

        shape = len(matrix.scales), len(self.vocabulary.keys)
        text = sparse.csr_array((matrix.values, matrix.features, matrix.bounds), shape)
        columns = (self.columns.matrix[rows] / matrix.scales[:, None]).tocsr()
        both = sparse.hstack([text, columns], "csr", np.float32)
        bounds = both.indptr.astype(np.int64)
        features = both.indices.astype(np.uint32)
        return Matrix(bounds, features, both.data, matrix.scales)

    def shards(self, rows: Mask, with_characters: bool) -> list[Shard]:
        """The shards that hold any of the rows, each built when it is first needed."""
        scratch = Scratch()

        def shard(number: int) -> Shard:
            if (number, with_characters) not in self._built:
                matrix = build_matrix(
                    self._terms[number], self.vocabulary, with_characters, scratch
                )
                run = self._cuts[number]
                self._built[number, with_characters] = Shard(self._with_columns(matrix, run), run)
            return self._built[number, with_characters]

        numbers = [number for number, run in enumerate(self._cuts) if rows[run].any()]
        return self._workers.map(shard, numbers)
