"""The one pass over training text: each row's terms, and the spelling of each word."""

from dataclasses import dataclass

import numpy as np

from textsift.arrays import Array, Integers, Keys
from textsift.runtime.jit import kernel, signed
from textsift.runtime.scratch import Scratch
from textsift.runtime.workers import Workers
from textsift.text.ngrams import Ngrams, find_terms, fingerprint, term_buffers
from textsift.text.texts import Texts, cut
from textsift.text.tokens import POINTS_PER_BYTE
from textsift.text.words import SPACE, Words

_RECENT_WORDS = 1 << 15
_SHARDS, _SMALLEST_SHARD, _LARGEST_SHARD = 32, 1 << 18, 1 << 21


@dataclass(frozen=True)
class Terms:
    keys: Keys
    bounds: Integers
    """Row r has the terms keys[bounds[r] : bounds[r + 1]]."""
    word_counts: Integers
    """How many of a row's terms, from the first, are single words."""
    sizes: Integers
    fingerprints: Keys
    """Equal for rows with the same tokens."""
    words: Words
    """Every word of these rows, at least once."""
    most_letters: int
    """A bound on the letters in all the rows."""


@kernel
def _collect(
    data: Array,
    starts: Integers,
    ends: Integers,
    table: Array,
    settings: tuple[int, int, bool, bool],
    buffers: tuple[Array, Integers, Keys, Keys, Keys, Keys],
    recent: Keys,
    rows: Integers,
    keys: Keys,
    fingerprints: Keys,
    spelled: Keys,
    lengths: Integers,
    letters: Array,
) -> tuple[int, int]:
    """Fill `rows` with each row's (terms, words, size). Returns the words and letters spelled."""
    points, bounds, words, places, _, seen = buffers
    key_count = word_count = letter_count = 0
    for row in range(len(starts)):
        terms = keys[key_count:]
        tokens, distinct_words, count, size = find_terms(
            data,
            starts[row],
            ends[row],
            table,
            settings,
            points,
            bounds,
            words,
            places,
            terms,
            seen,
        )
        key_count += count
        rows[0, row], rows[1, row], rows[2, row] = count, distinct_words, size
        fingerprints[row] = fingerprint(words, tokens)
        for word in range(distinct_words):
            key = terms[np.uint64(word)]
            slot = key >> np.uint64(32) & np.uint64(_RECENT_WORDS - 1)
            if recent[slot] != key:
                recent[slot] = spelled[word_count] = key
                token = signed(places[word])
                lengths[word_count] = bounds[token] - bounds[token - 1]
                word_count += 1
                for point in range(bounds[token - 1], bounds[token]):
                    letters[np.uint64(letter_count)] = points[point]
                    letter_count += 1
                letters[np.uint64(letter_count)] = SPACE
                letter_count += 1
    return word_count, letter_count


def collect_terms(texts: Texts, ngrams: Ngrams, scratch: Scratch) -> Terms:
    lengths = texts.lengths
    most_tokens = POINTS_PER_BYTE * int(lengths.sum()) + len(texts)
    rows = np.empty((3, len(texts)), np.int64)
    keys = scratch.take("keys", ngrams.terms_per_token * most_tokens, np.uint64)
    spelled = scratch.take("words", most_tokens, np.uint64)
    word_lengths = scratch.take("word lengths", most_tokens, np.int32)
    letters = scratch.take("letters", 2 * most_tokens, np.uint32)
    fingerprints = np.empty(len(texts), np.uint64)
    word_count, letter_count = _collect(
        texts.data,
        texts.starts,
        texts.ends,
        ngrams.table,
        ngrams.term_settings,
        term_buffers(int(lengths.max()), ngrams.terms_per_token),
        np.zeros(_RECENT_WORDS, np.uint64),
        rows,
        keys,
        fingerprints,
        spelled,
        word_lengths,
        letters,
    )
    bounds = np.concatenate([[0], np.cumsum(rows[0])])
    ends = np.cumsum(word_lengths[:word_count] + 1, dtype=np.int64) - 1
    starts = ends - word_lengths[:word_count]
    return Terms(
        keys=keys[: bounds[-1]].copy(),
        bounds=bounds,
        word_counts=rows[1],
        sizes=rows[2],
        fingerprints=fingerprints,
        words=Words(spelled[:word_count].copy(), starts, ends, letters[:letter_count].copy()),
        most_letters=most_tokens,
    )


def collect_in_shards(
    texts: Texts, ngrams: Ngrams, workers: Workers
) -> tuple[list[slice], list[Terms]]:
    """The rows of each shard, and their terms."""
    cuts = cut(texts.lengths, _SHARDS, _SMALLEST_SHARD, _LARGEST_SHARD)
    scratch = Scratch()
    return cuts, workers.map(lambda rows: collect_terms(texts[rows], ngrams, scratch), cuts)
