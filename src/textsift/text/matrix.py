"""Rows of text as a sparse matrix over a vocabulary."""

from dataclasses import dataclass

import numpy as np

from textsift.arrays import Array, Floats, Integers
from textsift.runtime.jit import kernel
from textsift.runtime.scratch import Scratch
from textsift.text.terms import Terms
from textsift.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Matrix:
    """Compressed sparse rows, each multiplied by its entry in `scales`."""

    bounds: Integers
    features: Integers
    values: Array
    scales: Floats

    @property
    def arrays(self) -> tuple[Integers, Integers, Array, Floats]:
        return self.bounds, self.features, self.values, self.scales


@dataclass(frozen=True)
class NumberedTerms:
    """`Terms` with the keys replaced by their entries in a vocabulary's index, or -1."""

    entries: Integers
    bounds: Integers
    word_counts: Integers
    sizes: Integers
    most_pieces: int
    """A bound on the character n-grams of all the rows together."""

    @classmethod
    def of(cls, terms: Terms, vocabulary: Vocabulary) -> "NumberedTerms":
        most_pieces = (terms.most_letters + len(terms.keys)) * len(vocabulary.ngrams.characters)
        entries = vocabulary.index.find(terms.keys)
        return cls(entries, terms.bounds, terms.word_counts, terms.sizes, most_pieces)


@kernel
def _fill(
    entries: Integers,
    entry_bounds: Integers,
    word_counts: Integers,
    term_count: int,
    spelling_spans: Integers,
    spellings: Integers,
    last_place: Array,
    bounds: Integers,
    features: Integers,
    values: Array,
) -> None:
    """A term counts once. A character n-gram counts once for each place in a distinct word."""
    count = np.uint64(0)
    bounds[0] = 0
    for row in range(len(word_counts)):
        first = entry_bounds[row]
        for position in range(first, entry_bounds[row + 1]):
            entry = entries[np.uint64(position)]
            features[count], values[count] = entry, 1
            count += np.uint64((entry >= 0) & (entry < term_count))
        row_start = count
        for position in range(first, first + word_counts[row]):
            word = np.uint64(entries[np.uint64(position)])
            for piece in range(spelling_spans[word, 0], spelling_spans[word, 1]):
                feature = spellings[np.uint64(piece)]
                slot = np.uint64(feature - term_count)
                fresh = last_place[slot] <= row_start  # Places count from 1, so 0 is "never".
                features[count], values[count] = feature, 0
                count += np.uint64(fresh)
                place = count if fresh else np.uint64(last_place[slot])
                last_place[slot] = place
                values[place - np.uint64(1)] += 1
        bounds[row + 1] = count


def build_matrix(
    terms: NumberedTerms, vocabulary: Vocabulary, with_characters: bool, scratch: Scratch
) -> Matrix:
    spelled = terms.word_counts if with_characters else np.zeros_like(terms.word_counts)
    room = len(terms.entries) + terms.most_pieces * with_characters + 1
    bounds = np.empty(len(terms.bounds), np.int64)
    features = scratch.take("features", room, np.uint32)
    values = scratch.take("values", room, np.uint16)
    _fill(
        terms.entries,
        terms.bounds,
        spelled,
        vocabulary.term_count,
        vocabulary.spelling_spans,
        vocabulary.spellings,
        np.zeros((len(vocabulary.keys) - vocabulary.term_count) * with_characters, np.uint32),
        bounds,
        features,
        values,
    )
    scales = 1 / np.sqrt(np.maximum(terms.sizes, 1), dtype=np.float32)
    return Matrix(bounds, features[: bounds[-1]].copy(), values[: bounds[-1]].copy(), scales)
