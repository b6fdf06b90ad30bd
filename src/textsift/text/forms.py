"""What a tagger knows of a word by its form: 64-bit keys, which are part of the model format."""

from dataclasses import dataclass

import numpy as np

from textsift.arrays import Array, Integers, Keys
from textsift.runtime.jit import kernel, signed, subkernel
from textsift.text.index import distinct
from textsift.text.texts import Texts
from textsift.text.tokens import (
    HASH_FACTOR,
    HASH_SEED,
    character_table,
    fold,
    mix,
    scan,
    shape_table,
    token_buffers,
)

LONGEST_AFFIX = 8
TRAITS = (
    *("word", "cased", "shape", "initial", "length", "head", "tail"),
    *(f"prefix{length}" for length in range(1, LONGEST_AFFIX + 1)),
    *(f"suffix{length}" for length in range(1, LONGEST_AFFIX + 1)),
    *(f"inner{gap}" for gap in range(1, 5)),
)
"""`word` is folded, and `cased` is that and its `shape`, such as Xx-d. `head` follows the last
hyphen, `tail` is the last letter of a Hangul syllable, and `inner2` is three letters that end two
from the end. A trait that a word lacks is 0."""

WORD, CASED, _SHAPE, _INITIAL, _LENGTH, _HEAD, _TAIL, _PREFIX = range(8)
_SUFFIX, _INNER = _PREFIX + LONGEST_AFFIX, _PREFIX + 2 * LONGEST_AFFIX
_LONGEST_LENGTH, _LONGEST_SHAPE, _DIGITS_TOLD_APART = 12, 8, 5
_FIRST_SYLLABLE, _SYLLABLES, _TAILS = 0xAC00, 11172, 28


@subkernel
def _more(value: np.uint64, point: int) -> np.uint64:
    return (value ^ np.uint64(point) ^ HASH_SEED) * HASH_FACTOR


@kernel
def _hash_bytes(data: Array, starts: Integers, ends: Integers, keys: Keys) -> None:
    for token in range(len(starts)):
        value = HASH_SEED
        for at in range(starts[token], ends[token]):
            value = _more(value, data[np.uint64(at)])
        keys[token] = mix(value)


@subkernel
def _spelling(points: Array, size: int, traits: Keys) -> None:
    value = head = HASH_SEED
    for at in range(size):
        value = _more(value, points[at])
        head = HASH_SEED if points[at] == 0x2D else _more(head, points[at])
        if at < LONGEST_AFFIX:
            traits[_PREFIX + at] = mix(value)
    traits[WORD], traits[_LENGTH] = mix(value), min(size, _LONGEST_LENGTH) + 1
    if head != value:
        traits[_HEAD] = mix(head)
    value = HASH_SEED
    for at in range(min(size, LONGEST_AFFIX)):
        value = _more(value, points[size - 1 - at])
        traits[_SUFFIX + at] = mix(value)
    for gap in range(1, min(5, size - 3)):
        value = HASH_SEED
        for at in range(size - gap - 3, size - gap):
            value = _more(value, points[at])
        traits[_INNER + gap - 1] = mix(value)
    if size and 0 <= signed(points[size - 1]) - _FIRST_SYLLABLE < _SYLLABLES:
        traits[_TAIL] = (signed(points[size - 1]) - _FIRST_SYLLABLE) % _TAILS + 1


@subkernel
def _shape(shapes: Array, size: int, traits: Keys) -> None:
    """Runs of one shape count once, but for the first few digits and the second capital."""
    value, last, run, kept = HASH_SEED, 0, 0, 0
    for at in range(size):
        shape = signed(shapes[at])
        if shape:
            run = run + 1 if shape == last else 1
            last = shape
            most = _DIGITS_TOLD_APART if shape == 0x64 else 2 if shape == 0x58 else 1
            if run <= most and kept < _LONGEST_SHAPE:
                value, kept = _more(value, shape), kept + 1
    traits[_SHAPE], traits[_INITIAL] = mix(value), shapes[0] + 1 if size else 1
    traits[CASED] = mix(traits[WORD] * HASH_FACTOR + value)


@kernel
def _describe(
    data: Array,
    starts: Integers,
    ends: Integers,
    table: Array,
    shapes: Array,
    buffers: tuple[Array, Integers, Keys],
    traits: Keys,
) -> None:
    points, bounds, words = buffers
    for word in range(len(starts)):
        count = scan(data, starts[word], ends[word], table, points, bounds, words)
        _spelling(points, signed(bounds[count]), traits[word])
        _shape(points, fold(data, starts[word], ends[word], shapes, points), traits[word])


def describe(words: Texts) -> Keys:
    """[words + 1, TRAITS]. The last row stands for what lies beyond the ends of a sentence."""
    traits = np.zeros((len(words) + 1, len(TRAITS)), np.uint64)
    buffers = token_buffers(int(words.lengths.max(initial=0)))
    _describe(
        words.data, words.starts, words.ends, character_table(), shape_table(), buffers, traits
    )
    traits[-1] = HASH_SEED
    return traits


def byte_keys(texts: Texts) -> Keys:
    """Equal for texts with the same bytes."""
    keys = np.empty(len(texts), np.uint64)
    _hash_bytes(texts.data, texts.starts, texts.ends, keys)
    return keys


@dataclass(frozen=True)
class Forms:
    words: Texts
    """The distinct tokens."""
    numbers: Integers
    """Each token's place among them."""
    traits: Keys

    @classmethod
    def of(cls, tokens: Texts) -> "Forms":
        unique, numbers = distinct(byte_keys(tokens))
        sighting = np.empty(len(unique), np.int64)
        sighting[numbers] = np.arange(len(numbers))
        words = tokens[sighting]
        return cls(words, numbers, describe(words))

    def only(self, tokens: Array) -> "Forms":
        used = np.zeros(len(self.traits), np.bool_)
        used[self.numbers[tokens]] = used[-1] = True
        numbers = (np.cumsum(used, dtype=np.int32) - 1)[self.numbers[tokens]]
        return Forms(self.words[used[:-1]], numbers, self.traits[used])

    def fingerprints(self, bounds: Integers) -> Keys:
        """Equal for sentences of the same words. None of them may be empty."""
        places = np.arange(len(self.numbers)) - np.repeat(bounds[:-1], np.diff(bounds))
        keys = self.traits[self.numbers, WORD] ^ places.astype(np.uint64) * HASH_FACTOR
        keys *= keys >> np.uint64(29) | np.uint64(1)
        return np.add.reduceat(keys, bounds[:-1]) | np.uint64(1)
