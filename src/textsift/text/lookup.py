"""From a text's bytes to the numbers of the features that a model knows."""

import numpy as np

from textsift.arrays import Array, Integers, Keys
from textsift.runtime.jit import signed, subkernel
from textsift.text.index import look_up
from textsift.text.ngrams import Ngrams, find_terms, spell, term_buffers
from textsift.text.texts import Texts

_FEW_BYTES = 1 << 13


def lookup_buffers(
    texts: Texts, ngrams: Ngrams
) -> tuple[tuple[Array, Integers, Keys, Keys, Keys, Keys], Integers]:
    """The `buffers` and `found` of `find_keys`."""
    few = len(texts.data) < _FEW_BYTES
    longest = len(texts.data) if few else int(texts.lengths.max(initial=0))
    buffers = term_buffers(longest, ngrams.terms_per_token + 2 * len(ngrams.characters))
    return buffers, np.empty(len(buffers[3]), np.int32)


@subkernel
def find_keys(
    data: Array,
    start: int,
    end: int,
    table: Array,
    settings: tuple[int, int, bool, bool],
    spelling: tuple[int, int],
    slots: Keys,
    shift: np.uint64,
    buffers: tuple[Array, Integers, Keys, Keys, Keys, Keys],
    found: Integers,
) -> tuple[int, int, int, int]:
    """Put the terms and then the character n-grams in buffers[4], and their numbers in `found`.

    An unknown key has the number -1. Returns (tokens, terms, keys, size).
    """
    points, bounds, words, places, keys, seen = buffers
    tokens, word_count, term_count, size = find_terms(
        data, start, end, table, settings, points, bounds, words, places, keys, seen
    )
    look_up(slots, shift, keys, term_count, found)
    count, (character_bits, folded) = term_count, spelling
    for word in range(word_count if character_bits else 0):
        if np.uint32(found[np.uint64(word)]) >= folded:
            token = signed(places[word])
            first, last = signed(bounds[token - 1]), signed(bounds[token])
            count = spell(points, first, last, character_bits, keys, places, count)
    look_up(slots, shift, keys[term_count:], count - term_count, found[term_count:])
    return tokens, term_count, count, size


@subkernel
def keep_known(found: Integers, count: int) -> int:
    """Close up the numbers in found[:count] that are not -1, and return how many they are."""
    kept = np.uint64(0)
    for position in range(count):
        feature = found[kept] = found[np.uint64(position)]
        kept += np.uint64(feature >= 0)
    return signed(kept)
