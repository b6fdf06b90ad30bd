"""From a solved weight for each feature to a scorer."""

from dataclasses import replace

import numpy as np

from textsift.arrays import Floats, Integers
from textsift.learners.linear.scorer import LinearScorer, sum_rows
from textsift.runtime.jit import kernel
from textsift.runtime.lanes import LANES, store
from textsift.text.vocabulary import Vocabulary


@kernel
def _sum_spellings(
    starts: Integers, ends: Integers, rows: Integers, weights: Floats, width: int, sums: Floats
) -> None:
    for word in range(len(starts)):
        for start in range(0, width, LANES):
            total = sum_rows(weights, start, width, rows[starts[word] :], ends[word] - starts[word])
            store(sums, word * sums.shape[1] + start, total)


def export(
    vocabulary: Vocabulary,
    features: Integers,
    weights: Floats,
    bias: Floats,
    *,
    coarse: bool,
    fold: bool,
) -> LinearScorer:
    """weights: [outputs, len(features)], for features in rising order.

    The weights of a word's character n-grams are added to its own, so that scoring has to spell
    only the words that it does not know.
    """
    outputs, count = weights.shape
    padded = np.zeros((count + LANES + 1, outputs), np.float32)
    padded[:count] = weights.T
    terms = features[: np.searchsorted(features, vocabulary.term_count)]
    spelled = len(terms) < count
    if spelled and fold:
        row_of = np.full(len(vocabulary.keys), count, np.int32)
        row_of[features] = np.arange(count)
        starts, ends = vocabulary.spelling_spans[terms].T
        words = np.flatnonzero(starts < ends)
        sums = np.empty((len(words), outputs + -outputs % LANES), np.float32)
        rows = row_of[vocabulary.spellings]
        _sum_spellings(starts[words], ends[words], rows, padded.ravel(), outputs, sums)
        padded[words] += sums[:, :outputs]
    ngrams = vocabulary.ngrams if spelled else replace(vocabulary.ngrams, characters=())
    ngrams = ngrams if fold else replace(ngrams, folded=0)
    return LinearScorer.rounded(
        ngrams, vocabulary.keys[features], padded[:count], bias, coarse=coarse
    )
