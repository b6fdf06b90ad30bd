"""The features that a corpus has often enough to learn from, numbered by frequency."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from textsift.arrays import Array, Integers, Keys
from textsift.runtime.workers import Workers
from textsift.text.index import KeyIndex, count_keys, distinct
from textsift.text.ngrams import Ngrams
from textsift.text.terms import Terms
from textsift.text.words import Words


@dataclass(frozen=True)
class Vocabulary:
    ngrams: Ngrams
    keys: Keys
    """One per feature: first the terms, then the character n-grams."""
    term_count: int
    index: KeyIndex
    """Numbers the terms, and after them the words too rare to be features themselves."""
    spelling_spans: Integers
    spellings: Integers
    """Entry e of `index` has the features in spellings[slice(*spelling_spans[e])]."""
    words: Words


def _commonest(counts: Array, at_least: int, limit: int) -> Integers:
    """Positions by falling count, so that the weights used most share cache lines."""
    common = np.flatnonzero(counts >= at_least)
    # 16-bit values get NumPy's radix sort; the order among the very commonest does not matter.
    rarity = ~np.minimum(counts[common], 0xFFFF).astype(np.uint16)
    return common[np.argsort(rarity, kind="stable")[:limit]]


def _spell(
    shards: list[Terms], ngrams: Ngrams, workers: Workers
) -> tuple[Words, Integers, Keys, Integers]:
    """The distinct words, their bounds among all character n-grams, and `distinct` of those."""
    words, _ = Words.joined([shard.words for shard in shards]).distinct()
    workers.check()
    spelled, _, bounds = words.spell(ngrams)
    workers.check()
    return words, bounds, *distinct(spelled)


def build_vocabulary(
    shards: list[Terms], ngrams: Ngrams, min_df: int, limit: int, workers: Workers
) -> Vocabulary:
    """Keep up to `limit` terms, and as many character n-grams, that occur in `min_df` rows."""
    jobs: list[Callable[[], Any]] = [
        partial(count_keys, [shard.keys for shard in shards], min_df, workers),
        partial(_spell, shards, ngrams, workers),
    ]
    (keys, counts), (words, bounds, pieces, numbers) = workers.map(operator.call, jobs)
    kept = _commonest(counts, min_df, limit)
    index = KeyIndex(len(kept) + len(words.keys))
    index.add(keys[kept])
    entries = index.add(words.keys)

    # A character n-gram is counted through the words that hold it; a rare word counts once.
    word_counts = np.append(counts[kept], 1.0)[np.minimum(entries, len(kept))]
    piece_counts = np.bincount(numbers, np.repeat(word_counts, np.diff(bounds)))
    kept_pieces = _commonest(piece_counts, min_df, limit)
    features = np.full(len(pieces), -1, np.int32)
    features[kept_pieces] = len(kept) + np.arange(len(kept_pieces))
    spellings = features[numbers]
    known = np.flatnonzero(spellings >= 0)
    bounds = np.searchsorted(known, bounds)
    spans = np.zeros((index.size, 2), np.int64)
    spans[entries, 0], spans[entries, 1] = bounds[:-1], bounds[1:]
    all_keys = np.concatenate([keys[kept], pieces[kept_pieces]])
    return Vocabulary(ngrams, all_keys, len(kept), index, spans, spellings[known], words)
