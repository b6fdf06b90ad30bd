"""The spellings of words, which the rest of training knows only by their keys."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textsift.arrays import Array, Integers, Keys, runs
from textsift.text.index import KeyIndex
from textsift.text.ngrams import Ngrams, spell_all

SPACE = 0x20


@dataclass(frozen=True)
class Words:
    keys: Keys
    starts: Integers
    ends: Integers
    letters: Array
    """Word w is letters[starts[w] : ends[w]], and a space follows it."""

    @classmethod
    def joined(cls, parts: Sequence["Words"]) -> "Words":
        offsets = np.cumsum([0, *(len(part.letters) for part in parts)])
        placed = list(zip(parts, offsets, strict=False))
        return cls(
            np.concatenate([part.keys for part in parts]),
            np.concatenate([part.starts + offset for part, offset in placed]),
            np.concatenate([part.ends + offset for part, offset in placed]),
            np.concatenate([part.letters for part in parts]),
        )

    def __getitem__(self, chosen: Array) -> "Words":
        return Words(self.keys[chosen], self.starts[chosen], self.ends[chosen], self.letters)

    def distinct(self) -> tuple["Words", KeyIndex]:
        """Each word once, and the index that numbers them."""
        index = KeyIndex(len(self.keys) // 2)
        numbers = index.add(self.keys)
        sighting = np.empty(index.size, np.int64)
        sighting[numbers] = np.arange(len(numbers))
        return self[sighting], index

    def strings(self) -> list[str]:
        places = runs(self.starts, self.ends - self.starts + 1)
        joined = self.letters[places].astype("<u4", copy=False).tobytes().decode("utf-32-le")
        return unicodedata.normalize("NFC", joined).split(" ")[:-1]

    def spell(self, ngrams: Ngrams) -> tuple[Keys, Keys, Integers]:
        """The character n-grams of all the words, their `places`, and each word's bounds."""
        room = int((self.ends - self.starts + 1).sum()) * len(ngrams.characters)
        keys, places = np.empty((2, room), np.uint64)
        bounds = np.empty(len(self.keys) + 1, np.int64)
        spell_all(self.letters, self.starts, self.ends, ngrams.character_bits, keys, places, bounds)
        return keys[: bounds[-1]], places[: bounds[-1]], bounds
