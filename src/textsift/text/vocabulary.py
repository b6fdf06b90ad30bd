"""The features that a corpus has often enough to learn from, numbered by frequency."""

from dataclasses import dataclass

import numpy as np

from textsift.arrays import Array, Integers, Keys
from textsift.runtime.workers import Workers
from textsift.text.index import KeyIndex, count_keys, distinct
from textsift.text.ngrams import Ngrams, spell_all
from textsift.text.terms import Terms


@dataclass(frozen=True)
class Vocabulary:
    ngrams: Ngrams
    keys: Keys
    """One per feature: first the terms, then the character n-grams."""
    term_count: int
    index: KeyIndex
    """Numbers the terms, and after them the words too rare to be features themselves."""
    spelling_bounds: Integers
    spellings: Integers
    """Entry e of `index` has the features from spelling_bounds[e] up to the next bound."""


def _commonest(counts: Array, at_least: int, limit: int) -> Integers:
    """Positions by falling count, so that the weights used most share cache lines."""
    common = np.flatnonzero(counts >= at_least)
    # 16-bit values get NumPy's radix sort; the order among the very commonest does not matter.
    rarity = ~np.minimum(counts[common], 0xFFFF).astype(np.uint16)
    return common[np.argsort(rarity, kind="stable")[:limit]]


def build_vocabulary(
    shards: list[Terms], ngrams: Ngrams, min_df: int, limit: int, workers: Workers
) -> Vocabulary:
    """Keep up to `limit` terms, and as many character n-grams, that occur in `min_df` rows."""
    keys, counts = count_keys([shard.keys for shard in shards], min_df, workers)
    kept = _commonest(counts, min_df, limit)
    terms = keys[kept]
    words, sightings = distinct(np.concatenate([shard.words for shard in shards]))
    index = KeyIndex(len(terms) + len(words))
    index.add(terms)
    entries = index.add(words)[sightings]

    lengths = np.concatenate([shard.word_lengths for shard in shards])
    starts, ends = np.zeros((2, index.size), np.int64)
    ends[entries] = np.cumsum(lengths)
    starts[entries] = ends[entries] - lengths
    room = (int((ends - starts).sum()) + len(words)) * len(ngrams.characters)
    spelled, bounds = np.empty(room, np.uint64), np.empty(index.size + 1, np.int64)
    letters = np.concatenate([shard.letters for shard in shards])
    spell_all(letters, starts, ends, ngrams.character_bits, spelled, bounds)

    # A character n-gram is counted through the words that hold it; a rare word counts once.
    word_counts = np.ones(index.size)
    word_counts[: len(terms)] = counts[kept]
    pieces, numbers = distinct(spelled[: bounds[-1]])
    piece_counts = np.bincount(numbers, np.repeat(word_counts, np.diff(bounds)))
    kept_pieces = _commonest(piece_counts, min_df, limit)
    features = np.full(len(pieces), -1, np.int32)
    features[kept_pieces] = len(terms) + np.arange(len(kept_pieces))
    spellings = features[numbers]
    known = spellings >= 0
    return Vocabulary(
        ngrams=ngrams,
        keys=np.concatenate([terms, pieces[kept_pieces]]),
        term_count=len(terms),
        index=index,
        spelling_bounds=np.concatenate([[0], np.cumsum(known)])[bounds],
        spellings=spellings[known],
    )
