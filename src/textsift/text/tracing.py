"""Where in a text its tokens and features lie. Only explanations need this."""

from dataclasses import dataclass

import numpy as np

from textsift.arrays import Array, Integers, Keys
from textsift.runtime.jit import kernel, signed, subkernel
from textsift.text.index import KeyIndex, look_up
from textsift.text.lookup import lookup_buffers
from textsift.text.ngrams import PAIRED, Ngrams, find_terms, spell
from textsift.text.texts import Texts
from textsift.text.tokens import (
    POINTS_PER_BYTE,
    character_table,
    fold,
    scan,
    shape_table,
    token_buffers,
)

_JAMO_THAT_JOIN = 0xE185A0, 0xE187BF
"""In UTF-8."""


@dataclass(frozen=True)
class Tokens:
    bounds: Integers
    keys: Keys
    spans: Integers
    """[tokens, 2]: the characters of each, in its own text."""


@subkernel
def _after(data: Array, at: int, end: int) -> int:
    return min(at + 1 + (data[at] >= 0xC0) + (data[at] >= 0xE0) + (data[at] >= 0xF0), end)


@subkernel
def _joins(data: Array, at: int, end: int, shapes: Array, scratch: Array) -> bool:
    """Whether the character at `at` folds together with the one before it."""
    if data[at] < 0xCC:
        return False
    after = _after(data, at, end)
    if (
        after - at == 3
        and _JAMO_THAT_JOIN[0]
        <= signed(data[at]) << 16 | signed(data[at + 1]) << 8 | data[at + 2]
        <= _JAMO_THAT_JOIN[1]
    ):
        return True
    return fold(data, at, after, shapes, scratch) > 0 and scratch[0] == 0


@kernel
def _locate(
    data: Array,
    starts: Integers,
    ends: Integers,
    table: Array,
    shapes: Array,
    buffers: tuple[Array, Integers, Keys],
    small: tuple[Array, Integers, Keys],
    row_bounds: Integers,
    keys: Keys,
    spans: Integers,
) -> None:
    """Each character with its marks is folded alone, to count the points that it became."""
    points, bounds, words = buffers
    row_bounds[0] = 0
    for row in range(len(starts)):
        first, at, end = row_bounds[row], starts[row], ends[row]
        count = scan(data, at, end, table, points, bounds, words)
        row_bounds[row + 1] = first + count
        for token in range(count):
            keys[first + token], spans[first + token, 0], spans[first + token, 1] = (
                words[token + 1],
                -1,
                -1,
            )
        character = point = token = 0
        while at < end:
            stop, length = _after(data, at, end), 1
            while stop < end and _joins(data, stop, end, shapes, small[0]):
                stop, length = _after(data, stop, end), length + 1
            for _ in range(small[1][scan(data, at, stop, table, small[0], small[1], small[2])]):
                token += token < count - 1 and point >= bounds[token + 1]
                if spans[first + token, 0] < 0:
                    spans[first + token, 0] = character
                spans[first + token, 1], point = character + length, point + 1
            at, character = stop, character + length


def locate_tokens(texts: Texts, punctuation: bool = True) -> Tokens:
    longest = int(texts.lengths.max(initial=0))
    most = POINTS_PER_BYTE * int(texts.lengths.sum()) + 1
    bounds = np.empty(len(texts) + 1, np.int64)
    keys = np.empty(most, np.uint64)
    spans = np.empty((most, 2), np.int64)
    tables = character_table(punctuation), shape_table()
    _locate(
        texts.data,
        texts.starts,
        texts.ends,
        *tables,
        token_buffers(longest),
        token_buffers(longest),
        bounds,
        keys,
        spans,
    )
    return Tokens(bounds, keys[: bounds[-1]], spans[: bounds[-1]])


@dataclass(frozen=True)
class Trace:
    """The features that some texts have. A word's character n-grams belong to that word's term."""

    sizes: Integers
    """Each text's, as `Ngrams` defines it."""
    terms: Integers
    """[terms, 4]: the text, its first and last token, and 1 for a pair, which skips those between.
    """
    keys: Keys
    """Of each term."""
    found: Integers
    """[features found, 2]: the term, and the feature's number."""


@subkernel
def _note(numbers: Integers, count: int, term: int, step: int, found: Integers, size: int) -> int:
    for at in range(count):
        found[size, 0], found[size, 1] = term + step * at, numbers[at]
        size += numbers[at] >= 0
    return size


@kernel
def _trace(
    data: Array,
    starts: Integers,
    ends: Integers,
    table: Array,
    settings: tuple[int, int, bool, bool],
    spelling: tuple[int, int],
    slots: Keys,
    shift: np.uint64,
    buffers: tuple[Array, Integers, Keys, Keys, Keys, Keys],
    numbers: Integers,
    sizes: Integers,
    terms: Integers,
    term_keys: Keys,
    found: Integers,
) -> tuple[int, int]:
    """As `find_keys`, but it keeps where each came from."""
    points, bounds, words, places, keys, seen = buffers
    character_bits, folded = spelling
    done = size = signed(0)
    for row in range(len(starts)):
        tokens, word_count, count, sizes[row] = find_terms(
            data, starts[row], ends[row], table, settings, points, bounds, words, places, keys, seen
        )
        look_up(slots, shift, keys, count, numbers)
        size = _note(numbers, count, done, signed(1), found, size)
        for term in range(count):
            first = signed(places[term]) & 0xFFFFFFFF
            more = signed(places[term]) >> 32
            last = first + more
            if more >= PAIRED:
                first, last = signed(places[first]), signed(places[last - PAIRED])
            own, term_keys[done + term] = terms[done + term], keys[term]
            own[0], own[1], own[2], own[3] = (
                row,
                max(first, 1) - 1,
                min(last, tokens) - 1,
                more >= PAIRED,
            )
        for word in range(word_count if character_bits else 0):
            if np.uint32(numbers[word]) >= folded:
                token = signed(places[word])
                end = spell(
                    points,
                    signed(bounds[token - 1]),
                    signed(bounds[token]),
                    character_bits,
                    keys,
                    places,
                    count,
                )
                look_up(slots, shift, keys[count:], end - count, numbers[count:])
                size = _note(numbers[count:], end - count, done + word, signed(0), found, size)
        done += count
    return done, size


def trace(texts: Texts, ngrams: Ngrams, index: KeyIndex) -> Trace:
    tokens = POINTS_PER_BYTE * int(texts.lengths.sum()) + 2 * len(texts)
    sizes = np.empty(len(texts), np.int64)
    terms = np.empty((tokens * ngrams.terms_per_token, 4), np.int32)
    keys = np.empty(len(terms), np.uint64)
    found = np.empty((len(terms) + 2 * tokens * len(ngrams.characters), 2), np.int32)
    count, size = _trace(
        texts.data,
        texts.starts,
        texts.ends,
        ngrams.table,
        ngrams.term_settings,
        ngrams.spelling,
        index.slots,
        index.shift,
        *lookup_buffers(texts, ngrams),
        sizes,
        terms,
        keys,
        found,
    )
    return Trace(sizes, terms[:count], keys[:count], found[:size])
