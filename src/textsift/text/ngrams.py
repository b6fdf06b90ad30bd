"""The 64-bit keys of a text's word and character n-grams. They are part of the model format.

A text's *terms* are its distinct words, pairs of them, and word n-grams. Each distinct word also
brings the character n-grams of its spelling, padded with a space at both ends. All of a text's
features are divided by the square root of its *size*: the sum over its distinct words of their
length plus one, up to 64 each.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from textsift.arrays import Array, Integers, Keys
from textsift.runtime.jit import kernel, signed, subkernel
from textsift.text.tokens import HASH_FACTOR, HASH_SEED, character_table, mix, scan, token_buffers

LONGEST_WORD_NGRAM = 5
LONGEST_CHARACTER_NGRAM = 8
MOST_PAIRS = 20
PAIRED = 64

_PADDING = np.uint64(0x20)
_EDGE = np.uint64(0x452821E638D01377)
_SHORT_WORD, _RECENT_NGRAMS = 12, 96
_LARGEST_WORD_SIZE = 64
_SLOTS_PER_TOKEN = 8
_ROOMY_SLOTS = 1 << 16
_ALL = 1 << 31


@dataclass(frozen=True)
class Ngrams:
    words: int
    """Word n-grams run from 1 to this length."""
    characters: tuple[int, ...]
    """The lengths of the character n-grams."""
    pairs: int = 0
    """Each distinct word is paired, in no order, with up to this many of those after it."""
    edges: bool = False
    """Whether the start and the end of a text count as words in its n-grams."""
    repeats: bool = False
    """Whether a word or n-gram is a term each time that it occurs, and not just the first."""
    punctuation: bool = True
    folded: int | None = None
    """A word's weights include its character n-grams if its number is below this. By default that
    is all of the words or, if terms repeat, none."""

    @classmethod
    def from_json(cls, settings: Mapping[str, Any]) -> "Ngrams":
        characters = tuple(sorted(set(map(int, settings["characters"]))))
        words, pairs = int(settings["words"]), int(settings["pairs"])
        if not (
            1 <= words <= LONGEST_WORD_NGRAM
            and 0 <= pairs <= MOST_PAIRS
            and all(1 <= length <= LONGEST_CHARACTER_NGRAM for length in characters)
        ):
            raise ValueError("its n-grams are too long")
        flags = (bool(settings[name]) for name in ("edges", "repeats", "punctuation"))
        edges, repeats, punctuation = flags
        folded = None if settings.get("folded") is None else int(settings["folded"]) % _ALL
        return cls(words, characters, pairs, edges, repeats, punctuation, folded)

    @property
    def table(self) -> Array:
        return character_table(self.punctuation)

    @property
    def term_settings(self) -> tuple[int, int, bool, bool]:
        return self.words, self.pairs, self.edges, self.repeats

    @property
    def terms_per_token(self) -> int:
        return self.words + self.pairs

    @property
    def character_bits(self) -> int:
        return sum(1 << length for length in self.characters)

    @cached_property
    def spelling(self) -> tuple[int, int]:
        """The `character_bits`, and the first number of a word that must be spelled."""
        usual = 0 if self.repeats else _ALL
        return self.character_bits, usual if self.folded is None else self.folded


def term_buffers(
    longest_text: int, keys_per_token: int
) -> tuple[Array, Integers, Keys, Keys, Keys, Keys]:
    """The working space of `find_terms`. Pages that a text does not need are never touched."""
    points, bounds, words = token_buffers(longest_text)
    size = len(words)
    seen_size = max(4 * size, min(2 * _SLOTS_PER_TOKEN * size, _ROOMY_SLOTS))
    room = keys_per_token * size
    space = np.empty(2 * room + seen_size, np.uint64)
    return points, bounds, words, space[:room], space[room : 2 * room], space[2 * room :]


@subkernel
def extend(ngram: np.uint64, word: np.uint64) -> np.uint64:
    """The key of an n-gram followed by one more word."""
    return (ngram << np.uint64(23) | ngram >> np.uint64(41)) * HASH_FACTOR + word | np.uint64(1)


@subkernel
def fingerprint(words: Keys, tokens: int) -> np.uint64:
    """Equal for texts with the same tokens, as `scan` leaves them in `words`."""
    key = HASH_SEED
    for token in range(1, tokens + 1):
        key = extend(key, words[np.uint64(token)])
    return mix(key)


@subkernel
def find_terms(
    data: Array,
    start: int,
    end: int,
    table: Array,
    settings: tuple[int, int, bool, bool],
    points: Array,
    bounds: Integers,
    words: Keys,
    places: Keys,
    terms: Keys,
    seen: Keys,
) -> tuple[int, int, int, int]:
    """Put a text's terms in `terms`, words first. Returns (tokens, words, terms, size).

    The low half of places[t] is the first token of term t, as `scan` counts them, and the high
    half how many more it has. For a pair they are its first term, and PAIRED plus the gap.
    """
    order, pairs, with_edges, repeats = settings
    tokens = scan(data, start, end, table, points, bounds, words)
    slots = 16
    while slots < 2 * tokens or (slots < _SLOTS_PER_TOKEN * tokens and slots < _ROOMY_SLOTS):
        slots *= 2
    mask, one = np.uint64(slots - 1), np.uint64(1)
    count = distinct_words = np.uint64(0)
    size = 0
    words[0] = words[tokens + 1] = _EDGE
    for length in range(1, order + 1 if tokens else 0):
        edges = int(with_edges and length > 1)
        for slot in range(0 if repeats else slots):
            seen[np.uint64(slot)] = 0
        for position in range(1 - edges, tokens - length + 2 + edges):
            token = np.uint64(position)
            key = words[token]
            for following in range(1, length):
                key = extend(key, words[token + np.uint64(following)])
            fresh = True
            if not repeats:
                at = key >> np.uint64(32) & mask
                while min(seen[at], seen[at] ^ key):  # Taken by another key: one branch, not two.
                    at = at + one & mask
                fresh = seen[at] == 0
                seen[at] = key
            terms[count], places[count] = key, position | length - 1 << 32
            if length == 1:
                letters = signed(bounds[token]) - bounds[token - one]
                size += fresh * min(letters + 1, _LARGEST_WORD_SIZE)
            count += np.uint64(fresh)
        if length == 1:
            distinct_words = count
    for gap in range(1, pairs + 1):
        for word in range(signed(distinct_words) - gap):
            terms[count] = mix(terms[np.uint64(word)] + terms[np.uint64(word + gap)])
            places[count] = word | PAIRED + gap << 32
            count += one
    return tokens, signed(distinct_words), signed(count), size


@subkernel
def spell(
    points: Array, start: int, end: int, lengths: int, keys: Keys, places: Keys, count: int
) -> int:
    """Append the character n-grams of one word to keys[:count], and return the new count.

    Bit n of `lengths` asks for n-grams. A word has at most its length plus one of each size.
    A long word gives no n-gram that it has just given, or "hahaha…" would outweigh any text.
    The low half of a place is one past the n-gram's first point, and the high half its length.
    """
    own = count
    for first in range(start - 1, end):
        value = ~HASH_SEED
        at, wanted = first, lengths >> 1
        while wanted and at <= end:
            point = np.uint64(points[np.uint64(at)]) if start <= at < end else _PADDING
            value = (value ^ point) * HASH_FACTOR
            if wanted & 1 and at >= start:
                key = keys[np.uint64(count)] = mix(value)
                places[np.uint64(count)] = first + 1 | at - first + 1 << 32
                fresh = True
                if end - start > _SHORT_WORD:
                    for earlier in range(max(own, count - _RECENT_NGRAMS), count):
                        fresh &= keys[np.uint64(earlier)] != key
                count += fresh
            at += 1
            wanted >>= 1
    return count


@kernel
def spell_all(
    points: Array,
    starts: Integers,
    ends: Integers,
    lengths: int,
    keys: Keys,
    places: Keys,
    bounds: Integers,
) -> None:
    """Word w, points[starts[w] : ends[w]], gets the n-grams keys[bounds[w] : bounds[w + 1]]."""
    bounds[0] = 0
    for word in range(len(starts)):
        start, end = starts[word], ends[word]
        bounds[word + 1] = spell(points, start, end, lengths, keys, places, bounds[word])
