"""Documents as the sequences of words or characters that scikit-learn's analysers see."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from textsift.arrays import Array, Integers, Keys, Mask, bounds_of
from textsift.runtime.jit import kernel, signed
from textsift.runtime.scratch import Scratch
from textsift.text.tokens import HASH_FACTOR, HASH_SEED, mix

_SPACE = 0x20
_RECENT_WORDS = 1 << 17


@dataclass(frozen=True)
class Sequences:
    alphabet: list[str]
    """A symbol may be listed more than once."""
    symbols: Integers
    """Places in `alphabet`."""
    bounds: Integers
    """Sequence s is symbols[bounds[s] : bounds[s + 1]]. No n-gram crosses a bound."""
    documents: tuple[Integers, Integers] | None = None
    """If a sequence is a word and not a document: the documents' bounds, and their words."""


def _points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _text(points: Array) -> str:
    return points.astype("<u4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def _bounds(strings: Sequence[str], padding: int) -> Integers:
    return bounds_of(np.fromiter(map(len, strings), np.int64, len(strings)) + padding)


@cache
def _matching(pattern: str) -> Mask:
    """For each code point, whether it matches. This Python's `re` decides, as in scikit-learn."""
    matches = np.zeros(0x110000, np.bool_)
    for run in re.finditer(pattern + "+", _text(np.arange(len(matches)))):
        matches[run.start() : run.end()] = True
    return matches


@kernel
def _split(
    points: Array,
    bounds: Integers,
    inside: Mask,
    shortest: int,
    ends: Integers,
    hashes: Keys,
    recent: Keys,
    words: Integers,
    letters: Array,
) -> int:
    """Number the runs of `inside` points. Each document ends in a point that is not inside.

    `bounds` go from counting points to counting words. A word that is not among the `recent` gets
    a new number and is added to `letters`, with a space. Returns the number of letters.
    """
    one, mask = np.uint64(1), np.uint64(len(recent) - 1)
    count = distinct = size = np.uint64(0)
    start = 0
    for document in range(1, len(bounds)):
        found = length = value = np.uint64(0)
        # Word ends are unpredictable, so the loop stores at every step instead of branching.
        for position in range(start, bounds[document]):
            point = points[np.uint64(position)]
            ends[found, 0], ends[found, 1], hashes[found] = position, length, value
            goes_on = np.uint64(0) - np.uint64(inside[point])
            found += np.uint64(signed(length) >= shortest) & ~goes_on
            length = length + one & goes_on
            value = (value ^ np.uint64(point) ^ HASH_SEED) * HASH_FACTOR & goes_on
        for word in range(signed(found)):
            end, key = ends[word, 0], mix(hashes[word])
            slot = key >> np.uint64(32) & mask
            if recent[slot, 0] != key:
                recent[slot, 0], recent[slot, 1] = key, distinct
                distinct += one
                for position in range(end - ends[word, 1], end + 1):
                    letters[size] = points[np.uint64(position)]
                    size += one
                letters[size - one] = _SPACE
            words[count] = recent[slot, 1]
            count += one
        start, bounds[document] = bounds[document], count
    return signed(size)


def _runs(documents: Sequence[str], pattern: str, shortest: int, scratch: Scratch) -> Sequences:
    points, bounds = _points(" ".join([*documents, ""])), _bounds(documents, 1)
    most = max(map(len, documents)) // 2 + 2
    words = scratch.take("words", len(points), np.int32)
    letters = scratch.take("letters", len(points), np.uint32)
    ends, hashes = np.empty((most, 2), np.int64), np.empty(most, np.uint64)
    recent = np.zeros((min(1 << len(points).bit_length(), _RECENT_WORDS), 2), np.uint64)
    size = _split(
        points, bounds, _matching(pattern), shortest, ends, hashes, recent, words, letters
    )
    return Sequences(_text(letters[:size]).split(), words[: bounds[-1]].copy(), bounds)


def _characters(text: str, bounds: Integers) -> Sequences:
    points = _points(text)
    present = np.zeros(int(points.max(initial=0)) + 1, np.bool_)
    present[points] = True
    places = np.cumsum(present, dtype=np.int32) - 1
    return Sequences(list(_text(np.flatnonzero(present))), places[points], bounds)


def _word(documents: Sequence[str], stop_words: frozenset[str], scratch: Scratch) -> Sequences:
    words = _runs(documents, r"\w", 2, scratch)
    if not stop_words:
        return words
    wanted = np.array([word not in stop_words for word in words.alphabet], np.bool_)
    kept = np.flatnonzero(wanted[words.symbols])
    return Sequences(words.alphabet, words.symbols[kept], np.searchsorted(kept, words.bounds))


def _char(documents: Sequence[str], _: frozenset[str], scratch: Scratch) -> Sequences:
    documents = [re.sub(r"\s\s+", " ", document) for document in documents]
    return _characters("".join(documents), _bounds(documents, 0))


def _char_wb(documents: Sequence[str], _: frozenset[str], scratch: Scratch) -> Sequences:
    words = _runs(documents, r"\S", 1, scratch)
    padded = f" {'  '.join(words.alphabet)} " if words.alphabet else ""
    spelled = _characters(padded, _bounds(words.alphabet, 2))
    return replace(spelled, documents=(words.bounds, words.symbols))


ANALYSERS: dict[str, Callable[[Sequence[str], frozenset[str], Scratch], Sequences]] = {
    "word": _word,
    "char": _char,
    "char_wb": _char_wb,
}
