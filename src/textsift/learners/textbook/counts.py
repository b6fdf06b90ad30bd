"""Training texts as one matrix of counts, which every fold and recipe shares."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from textsift.arrays import bounds_of, runs
from textsift.learners.textbook.matrix import Sparse
from textsift.runtime.scratch import Scratch
from textsift.runtime.workers import Workers
from textsift.text.counts import Counts, count_items, count_rows
from textsift.text.ngrams import Ngrams
from textsift.text.terms import Terms, collect_in_shards
from textsift.text.texts import Texts
from textsift.text.vocabulary import Vocabulary, build_vocabulary


def _matrix(counts: Counts, width: int) -> Any:
    arrays = counts.counts, counts.columns, counts.bounds.astype(np.int32)
    return sparse.csr_array(arrays, (len(counts.bounds) - 1, width))


def _count(terms: Terms, vocabulary: Vocabulary, scratch: Scratch) -> Any:
    entries, width = vocabulary.index.find(terms.keys), len(vocabulary.keys)
    features = np.where(entries < vocabulary.term_count, entries, np.int32(-1))
    matrix = _matrix(count_rows(terms.bounds, features, width, scratch), width)
    if not vocabulary.ngrams.characters:
        return matrix
    bounds = bounds_of(terms.word_counts)
    places = runs(terms.bounds[:-1], terms.word_counts)
    spelling = vocabulary.spelling_spans, vocabulary.spellings
    return matrix + _matrix(count_items(bounds, entries[places], *spelling, width, scratch), width)


class CountedCorpus:
    def __init__(
        self, texts: Texts, ngrams: Ngrams, min_df: int, limit: int, workers: Workers
    ) -> None:
        _, terms = collect_in_shards(texts, ngrams, workers)
        self.fingerprints = np.concatenate([shard.fingerprints for shard in terms])
        self.vocabulary = build_vocabulary(terms, ngrams, min_df, limit, workers)
        parts = workers.map(partial(_count, vocabulary=self.vocabulary, scratch=Scratch()), terms)
        del terms
        self.counts = Sparse.of(sparse.vstack(parts, "csr"))
