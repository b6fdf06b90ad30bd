"""The tokeniser. Its output and its hash are part of the model format.

A token is a run of letters and digits, or any one other visible character, with the marks that
follow it. Scripts written without spaces give a token per character. Text is case-folded and
decomposed, except that Hangul is composed, so that NFC and NFD give the same tokens.

Characters are handled as 32-bit entries: kind << 29 | combining class << 21 | code point.
The table maps a code point to its folded entry or, with the kind SEQUENCE, to a count (in place
of the combining class) and the position of that many entries after the last code point.
"""

import unicodedata
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np

from textsift.arrays import Array, Integers, Keys
from textsift.runtime.bytes import load_eight
from textsift.runtime.jit import kernel, signed, subkernel
from textsift.text.texts import Texts

SPACE, LETTER, SINGLE, MARK, SEQUENCE = range(5)
POINT = (1 << 21) - 1
POINTS_PER_BYTE = 2

_KIND_SHIFT = 29
_BEGINS = np.uint64(1 << LETTER | 1 << SINGLE | 1 << SINGLE + 4)
"""The kinds that begin a token: outside a word, and four bits higher inside one."""
_CODE_POINTS = 0x110000
_REPLACEMENT_CHARACTER = 0xFFFD
_DOT_ABOVE = 0x307
_HIGH_BITS = np.uint64(0x8080808080808080)
_LONGEST_RUN_OF_MARKS = 30  # The bound of Unicode's Stream-Safe Text Format.

_FIRST_LEAD, _FIRST_VOWEL, _BEFORE_FIRST_TAIL, _FIRST_SYLLABLE = 0x1100, 0x1161, 0x11A7, 0xAC00
_LEADS, _VOWELS, _TAILS = 19, 21, 28

HASH_SEED = np.uint64(0x243F6A8885A308D3)
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


_PUNCTUATION = (
    *((0x21, 0x2F), (0x3A, 0x40), (0x5B, 0x60), (0x7B, 0x7E), (0xA1, 0xA1), (0xAB, 0xAB)),
    *((0xB7, 0xB7), (0xBB, 0xBB), (0xBF, 0xBF), (0x60C, 0x60C), (0x61B, 0x61F), (0x964, 0x965)),
    *((0x2010, 0x205E), (0x3001, 0x3003), (0x3008, 0x3011), (0x3014, 0x301F)),
)


def _shipped(name: str) -> Array:
    with files("textsift.text").joinpath("characters.npz").open("rb") as file:
        return np.load(file)[name]


@cache
def character_table(punctuation: bool = True) -> Array:
    """Without `punctuation`, common punctuation marks and ASCII's symbols count as space."""
    if not punctuation:
        table = character_table(True)
        marks = [
            SINGLE << _KIND_SHIFT | point
            for low, high in _PUNCTUATION
            for point in range(low, high + 1)
        ]
        return np.where(np.isin(table, marks, kind="table"), table[ord(" ")], table)
    return np.cumsum(_shipped("steps"), dtype=np.uint32)


def kinds_of(entries: Array) -> Array:
    return entries >> _KIND_SHIFT


@cache
def shape_table() -> Array:
    """For `fold`: each character's case or script, such as X, x or d, or 0 for a mark."""
    return _shipped("shapes").astype(np.uint32)


@subkernel
def _syllable(before: int, point: int) -> int:
    """The Hangul syllable that a jamo makes with the character before it, or 0."""
    lead, vowel = before - _FIRST_LEAD, point - _FIRST_VOWEL
    if 0 <= lead < _LEADS and 0 <= vowel < _VOWELS:
        return _FIRST_SYLLABLE + (lead * _VOWELS + vowel) * _TAILS
    syllable, tail = before - _FIRST_SYLLABLE, point - _BEFORE_FIRST_TAIL
    if 0 <= syllable < _LEADS * _VOWELS * _TAILS and syllable % _TAILS == 0 and 0 < tail < _TAILS:
        return before + tail
    return 0


@subkernel
def _append_part(entries: Array, count: int, entry: int) -> int:
    """Append one entry of a sequence, keeping marks in canonical order."""
    if entry >> _KIND_SHIFT != MARK:
        entries[count] = entry
        return count + 1
    # A mark continues a word as one of its letters. After a single character it stays a MARK.
    if count == 0 or entries[count - 1] >> _KIND_SHIFT < SINGLE:
        entry ^= (MARK ^ LETTER) << _KIND_SHIFT
    rank = entry >> 21 & 0xFF
    at = count
    while at > 0 and at > count - _LONGEST_RUN_OF_MARKS and 0 < rank < entries[at - 1] >> 21 & 0xFF:
        entries[at] = entries[at - 1]
        at -= 1
    entries[at] = entry
    return count + 1


@subkernel
def fold(data: Array, at: int, end: int, table: Array, entries: Array) -> int:
    """Decode data[at:end] into folded entries, and return how many there are."""
    count = 0
    while at < end:
        point = signed(data[np.uint64(at)])
        if point < 0x80:
            if at + 8 <= end and not load_eight(data, at) & _HIGH_BITS:
                for next_ in range(8):
                    entries[np.uint64(count + next_)] = table[data[np.uint64(at + next_)]]
                at, count = at + 8, count + 8
                continue
            entries[np.uint64(count)] = table[np.uint64(point)]
            at += 1
            count += 1
            continue
        width = 2 + (point >= 0xE0) + (point >= 0xF0)
        point &= 0x7F >> width
        if at + width <= end:
            for following in range(at + 1, at + width):
                point = point << 6 | data[np.uint64(following)] & 0x3F
        at += width
        if at > end or point >= _CODE_POINTS:
            point = signed(_REPLACEMENT_CHARACTER)
        entry = signed(table[np.uint64(point)])
        if entry >> _KIND_SHIFT == SEQUENCE:
            first = _CODE_POINTS + (entry & POINT)
            for part in range(first, first + (entry >> 21 & 0xFF)):
                count = _append_part(entries, count, signed(table[part]))
            continue
        if point >> 8 == _FIRST_LEAD >> 8 and count:
            syllable = _syllable(entries[count - 1] & POINT, point)
            if syllable:
                entries[count - 1] = LETTER << _KIND_SHIFT | syllable
                continue
        entries[np.uint64(count)] = entry
        count += 1
    return count


@subkernel
def mix(value: np.uint64) -> np.uint64:
    """Spread a hash over all its bits. The result is odd, since tables use 0 for "empty"."""
    value = (value ^ value >> np.uint64(32)) * HASH_FACTOR
    return value ^ value >> np.uint64(29) | np.uint64(1)


@kernel
def scan(
    data: Array, start: int, end: int, table: Array, points: Array, bounds: Integers, words: Keys
) -> int:
    """Tokenise data[start:end], and return the number of tokens.

    Token t, counted from 1, is points[bounds[t - 1] : bounds[t]] and hashes to words[t].
    """
    one = np.uint64(1)
    tokens = kept = in_word = np.uint64(0)
    value = HASH_SEED
    bounds[0] = 0
    # Word ends are unpredictable, so the loop stores at every step instead of branching.
    for position in range(fold(data, start, end, table, points)):
        entry = np.uint64(points[np.uint64(position)])
        kind, point = entry >> np.uint64(_KIND_SHIFT), entry & np.uint64(POINT)
        if point == _DOT_ABOVE and in_word and points[kept - one] == 0x69:
            continue  # Turkish İ folds to i and a second dot.
        begins = _BEGINS >> (kind + in_word) & one
        in_word = np.uint64(4 * (kind == LETTER))
        visible = np.uint64(kind != SPACE)
        tokens += begins
        value = (value & begins - one ^ (point ^ HASH_SEED)) * HASH_FACTOR
        points[kept] = point
        kept += visible
        words[tokens & np.uint64(0) - visible] = value
        bounds[tokens] = kept
    for token in range(tokens):
        words[token + one] = mix(words[token + one])
    return signed(tokens)


def token_buffers(longest_text: int) -> tuple[Array, Integers, Keys]:
    """The `points`, `bounds` and `words` that `scan` needs for texts of up to so many bytes."""
    size = POINTS_PER_BYTE * longest_text + 2
    return np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size, np.uint64)


def tokenize(text: str, punctuation: bool = True) -> list[str]:
    data = Texts.from_strings([text]).data
    points, bounds, words = token_buffers(len(data))
    count = scan(data, 0, len(data), character_table(punctuation), points, bounds, words)
    joined = points[: bounds[count]].astype("<u4").tobytes().decode("utf-32-le")
    spans = pairwise(bounds[: count + 1].tolist())
    return [unicodedata.normalize("NFC", joined[start:end]) for start, end in spans]
