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
    """The `buffers` and `found` of `find_features`."""
    few = len(texts.data) < _FEW_BYTES
    longest = len(texts.data) if few else int(texts.lengths.max(initial=0))
    buffers = term_buffers(longest, ngrams.terms_per_token + 2 * len(ngrams.characters))
    return buffers, np.empty(len(buffers[3]), np.int32)


@subkernel
def find_features(
    data: Array,
    start: int,
    end: int,
    table: Array,
    settings: tuple[int, int, bool, bool],
    character_bits: int,
    slots: Keys,
    shift: np.uint64,
    buffers: tuple[Array, Integers, Keys, Keys, Keys, Keys],
    found: Integers,
) -> tuple[int, int]:
    """Put the features in `found`. Returns how many there are, and the text's size.

    Unless terms repeat, a known word's weights include its character n-grams, so it is not spelled.
    """
    points, bounds, words, places, keys, seen = buffers
    _, word_count, term_count, size = find_terms(
        data, start, end, table, settings, points, bounds, words, places, keys, seen
    )
    look_up(slots, shift, keys, term_count, found)
    count, repeats = term_count, settings[3]
    for word in range(word_count if character_bits else 0):
        if repeats or found[np.uint64(word)] < 0:
            token = signed(places[word])
            first, last = signed(bounds[token - 1]), signed(bounds[token])
            count = spell(points, first, last, character_bits, keys, places, count)
    look_up(slots, shift, keys[term_count:], count - term_count, found[term_count:])
    kept = np.uint64(0)
    for position in range(count):
        feature = found[kept] = found[np.uint64(position)]
        kept += np.uint64(feature >= 0)
    return signed(kept), size
