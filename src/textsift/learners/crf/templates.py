"""A token's features: traits of the words near it, alone and together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textsift.arrays import Integers, Keys
from textsift.runtime.jit import kernel, signed, subkernel
from textsift.text.forms import TRAITS
from textsift.text.index import KeyIndex, look_up
from textsift.text.tokens import HASH_FACTOR, HASH_SEED, mix

WINDOW = 2
MISSING = 1
"""The key of a feature that needs a trait which the word lacks."""
MOST_TEMPLATES = 128
_NAMES = (*TRAITS, "class")
_MOST_PARTS, _BLOCK = 3, 1024
_BEYOND = 2
"""The class of the places around a sentence."""

USUAL = (
    *("word", "cased", "shape", "initial", "length", "head", "tail", "initial suffix3"),
    *(f"prefix{length}" for length in range(1, 9)),
    *(f"suffix{length}" for length in range(1, 8)),
    *(f"inner{gap}" for gap in range(1, 5)),
    *(f"{trait}{near:+}" for trait in ("word", "shape") for near in (-2, -1, 1, 2)),
    *("suffix3-1", "suffix3+1", "prefix5-1", "prefix5+1", "suffix2 suffix2+1"),
    *("word-2 word-1", "word-1 word", "word word+1"),
    *("shape-1 shape", "shape shape+1", "word-1 shape", "shape word+1"),
    *("class", "class-1 class", "class class+1", "class+1 class+2", "class-1 word", "word class+1"),
)
"""A model saves its own, so these can change."""


def _parts(template: str) -> list[tuple[int, int]]:
    """(offset, trait), padded with a trait of -1."""
    found = [re.fullmatch(r"(\w+)([-+][12])?", part) for part in template.split()]
    if not (all(found) and 0 < len(found) <= _MOST_PARTS):
        raise ValueError("it has a feature of an unknown kind")
    parts = [(int(match[2] or 0), _NAMES.index(match[1])) for match in found if match]
    return parts + [(0, -1)] * (_MOST_PARTS - len(parts))


@subkernel
def _combine(columns: Keys, parts: Integers, salt: int, first: int, count: int, keys: Keys) -> None:
    """keys[i] is one template at the place WINDOW + first + i."""
    for at in range(count):
        keys[np.uint64(at)] = HASH_SEED + np.uint64(salt)
    for part in range(len(parts)):
        offset, column = WINDOW + first + parts[part, 0], parts[part, 1]
        for at in range(count if column >= 0 else 0):
            key = keys[np.uint64(at)]
            value = columns[np.uint64(column), np.uint64(offset + at)]
            whole = (value != 0) & (key != MISSING)
            keys[np.uint64(at)] = mix(key * HASH_FACTOR ^ value) if whole else np.uint64(MISSING)


@kernel
def _all_keys(columns: Keys, parts: Integers, salt: int, keys: Keys) -> None:
    for template in range(len(parts)):
        _combine(
            columns, parts[template], salt + template, signed(0), keys.shape[1], keys[template]
        )


@kernel
def _find_rows(
    columns: Keys,
    parts: Integers,
    salt: int,
    slots: Keys,
    shift: np.uint64,
    keys: Keys,
    numbers: Integers,
    rows: Integers,
) -> None:
    """A block of places at a time, so that their keys stay in the cache."""
    for first in range(0, len(rows), len(keys)):
        count = min(len(keys), len(rows) - first)
        for template in range(len(parts)):
            _combine(columns, parts[template], salt + template, first, count, keys)
            look_up(slots, shift, keys, count, numbers)
            for at in range(count):
                rows[np.uint64(first + at), template] = numbers[np.uint64(at)]


@dataclass(frozen=True)
class Applied:
    """Some templates, and the traits of `count` places that they combine."""

    columns: Keys
    parts: Integers
    """[templates, parts]: an offset and one of the `columns`, or -1."""
    salt: int
    count: int

    def keys(self) -> Keys:
        """[templates, places]"""
        keys = np.empty((len(self.parts), self.count), np.uint64)
        _all_keys(self.columns, self.parts, self.salt, keys)
        return keys

    def rows(self, index: KeyIndex) -> Integers:
        """[places, templates]: what the index has for each key."""
        rows = np.empty((self.count, len(self.parts)), np.int32)
        buffers = np.empty(_BLOCK, np.uint64), np.empty(_BLOCK, np.int32)
        _find_rows(self.columns, self.parts, self.salt, index.slots, index.shift, *buffers, rows)
        return rows


@kernel
def _columns(traits: Keys, words: Integers, wanted: Integers, columns: Keys) -> None:
    for at in range(len(words)):
        for column in range(len(wanted)):
            columns[column, at] = traits[np.uint64(words[at]), np.uint64(wanted[column])]


@dataclass(frozen=True)
class Stream:
    """Sentences end to end, with `WINDOW` places around each that hold the last row of `traits`."""

    traits: Keys
    words: Integers
    places: Integers
    """Of each token."""

    @classmethod
    def of(cls, traits: Keys, numbers: Integers, bounds: Integers) -> "Stream":
        padding_before = np.repeat(WINDOW * np.arange(1, len(bounds)), np.diff(bounds))
        places = padding_before + np.arange(len(numbers))
        words = np.full(len(numbers) + WINDOW * len(bounds), len(traits) - 1, np.int32)
        words[places] = numbers
        return cls(traits, words, places)


class Templates:
    """Those that look at one word's form are worked out once for each distinct word."""

    def __init__(self, names: Sequence[str]) -> None:
        if not 0 < len(names) <= MOST_TEMPLATES:
            raise ValueError("it has too many kinds of feature")
        self.names = tuple(names)
        parts = np.array([_parts(name) for name in names], np.int64)
        offsets, traits = parts[:, :, 0], parts[:, :, 1]
        simple = (((offsets == offsets[:, :1]) | (traits < 0)) & (traits < len(TRAITS))).all(axis=1)
        self.shifts = offsets[simple, 0]
        self._of_words, self._of_tokens = parts[simple] * (0, 1), parts[~simple]
        traits = self._of_tokens[:, :, 1]
        self._used = np.unique(traits[(traits >= 0) & (traits < len(TRAITS))])
        traits[traits >= 0] = np.searchsorted(self._used, traits[traits >= 0])

    def applied(self, stream: Stream, classes: Integers) -> tuple[Applied, Applied]:
        """To the distinct words, and to stream.words[WINDOW:-WINDOW]. Each token has a class."""
        words, places = len(stream.traits), len(stream.words)
        of_words = np.empty((len(TRAITS), WINDOW + words), np.uint64)
        of_words[:, WINDOW:] = stream.traits.T
        of_tokens = np.empty((len(self._used) + 1, places), np.uint64)
        _columns(stream.traits, stream.words, self._used, of_tokens)
        of_tokens[-1] = _BEYOND
        of_tokens[-1][stream.places] = classes
        return (
            Applied(of_words, self._of_words, 0, words),
            Applied(of_tokens, self._of_tokens, len(self.shifts), max(places - 2 * WINDOW, 0)),
        )
