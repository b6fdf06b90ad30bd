"""The tags that each training word had, as a trait for its own features and its neighbours'."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textsift.arrays import Integers, Keys
from textsift.runtime.jit import kernel
from textsift.text.index import Numbering, distinct

UNSEEN = 1
_RARE_TAG = 8
"""A second tag counts if the first is no more than this many times as common."""


@kernel
def _rank(words: Integers, tags: Integers, counts: Integers, top: Integers) -> None:
    """top[word]: the (tag, count) of its three commonest tags."""
    for pair in range(len(words)):
        tag, count = tags[pair], counts[pair]
        for place in range(3):
            entry = top[words[pair], place]
            if count > entry[1]:
                entry[0], tag = tag, entry[0]
                entry[1], count = count, entry[1]


@kernel
def _classify(words: Integers, left_out: Integers, top: Integers, classes: Integers) -> None:
    """A word's class is its commonest tag, any second one, and whether it was seen only once."""
    for token in range(len(words)):
        first = second = most = next_most = 0
        for place in range(3):
            tag = top[words[token], place, 0]
            count = top[words[token], place, 1] - (tag == left_out[token])
            if count > most:
                first, most, second, next_most = tag + 1, count, first, most
            elif count > next_most:
                second, next_most = tag + 1, count
        second *= next_most * _RARE_TAG >= most
        classes[token] = first << 16 | second << 2 | (most == 1) << 1 | UNSEEN


@dataclass(frozen=True)
class Lexicon:
    keys: Keys
    """The commonest first."""
    classes: Integers

    @classmethod
    def learn(cls, keys: Keys, tags: Integers) -> tuple["Lexicon", Integers]:
        """Also each token's class had it not been seen, which is what a new token's is like."""
        unique, words = distinct(keys)
        pairs, counts = np.unique(words.astype(np.int64) << 16 | tags, return_counts=True)
        top = np.zeros((len(unique), 3, 2), np.int64)
        _rank(pairs >> 16, pairs & 0xFFFF, counts, top)
        order = np.argsort(-top[:, 0, 1], kind="stable").astype(np.int32)
        classes = np.empty(len(unique), np.int32)
        held_out = np.empty(len(keys), np.int32)
        _classify(order, np.full(len(order), -1, np.int32), top, classes)
        _classify(words, tags.astype(np.int32), top, held_out)
        return cls(unique[order], classes), held_out

    @cached_property
    def _classes(self) -> Numbering:
        return Numbering(self.keys, self.classes)

    def look_up(self, keys: Keys) -> Integers:
        return np.maximum(self._classes.find(keys), UNSEEN)

    def commonest(self, count: int) -> "Lexicon":
        return Lexicon(self.keys[:count], self.classes[:count])
