"""An exact vocabulary of n-grams, as a trie whose columns are in alphabetical order.

The nodes of level 0 are the sorted symbols. Those of each later level are sorted pairs,
parent << 32 | symbol. No symbol of a word holds anything that sorts before the space that joins
words, so walking the trie depth first visits the n-grams in the order of their strings.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count, repeat

import numpy as np

from textsift.arrays import Array, Integers, Keys, Mask
from textsift.runtime.jit import kernel
from textsift.runtime.scratch import Scratch
from textsift.runtime.workers import Workers
from textsift.sklearn.symbols import Sequences
from textsift.text.counts import Counts, count_items, count_rows, spans_of
from textsift.text.index import KeyIndex, look_up
from textsift.text.tokens import HASH_FACTOR, mix

_SYMBOL = 0xFFFFFFFF
_CHUNK = 2048


@kernel
def _hash(pairs: Integers, salt: np.uint64, keys: Keys) -> None:
    for at in range(len(pairs)):
        keys[at] = mix((np.uint64(pairs[at]) + salt) * HASH_FACTOR)


@kernel
def _pair(
    parents: Integers, symbols: Integers, bounds: Integers, depth: int, pairs: Integers
) -> None:
    """Each node with the symbol `depth` places on. A pair is negative if either is missing."""
    for sequence in range(len(bounds) - 1):
        start, end = bounds[sequence], bounds[sequence + 1]
        for at in range(start, end - depth):
            parent = np.int64(parents[np.uint64(at)])
            pairs[np.uint64(at)] = parent << 32 | np.int64(symbols[np.uint64(at + depth)])
        for at in range(max(start, end - depth), end):
            pairs[np.uint64(at)] = -1


@kernel
def _find(
    wanted: Integers,
    pairs: Integers,
    salt: np.uint64,
    slots: Keys,
    shift: np.uint64,
    keys: Keys,
    nodes: Integers,
) -> None:
    for start in range(0, len(wanted), len(keys)):
        part, found = wanted[start : start + len(keys)], nodes[start:]
        _hash(part, salt, keys)
        look_up(slots, shift, keys, len(part), found)
        for at in range(len(part)):
            found[at] |= -np.int32(pairs[np.uint64(max(found[at], 0))] != part[at])


class _Level:
    """`KeyIndex` compares only part of a key, so each match is checked against the pair itself."""

    def __init__(self, pairs: Integers) -> None:
        self.pairs = pairs
        keys = np.empty(len(pairs), np.uint64)
        for salt in count():
            self._salt, self._index = np.uint64(salt), KeyIndex(len(pairs))
            _hash(pairs, self._salt, keys)
            self._index.add(keys)
            if self._index.size == len(pairs):
                break

    def __reduce__(self) -> tuple[type, tuple[Integers]]:
        return _Level, (self.pairs,)

    def find(self, wanted: Integers) -> Integers:
        nodes, keys = np.empty(len(wanted), np.int32), np.empty(_CHUNK, np.uint64)
        _find(wanted, self.pairs, self._salt, self._index.slots, self._index.shift, keys, nodes)
        return nodes


def _pairs(nodes: list[Integers], bounds: Integers, scratch: Scratch) -> Integers:
    """The n-grams that are one longer than those of the last level in `nodes`."""
    pairs = scratch.take("pairs", len(nodes[0]), np.int64)
    _pair(nodes[-1], nodes[0], bounds, len(nodes), pairs)
    return pairs


def _distinct(pairs: Integers) -> Integers:
    """Sorts `pairs` in place."""
    pairs.sort()
    pairs = pairs[np.searchsorted(pairs, 0) :]
    first = np.ones(len(pairs), np.bool_)
    np.not_equal(pairs[1:], pairs[:-1], out=first[1:])
    return np.compress(first, pairs)


def _symbols(alphabet: dict[str, int], part: Sequences) -> Integers:
    places = np.fromiter(map(alphabet.get, part.alphabet, repeat(-1)), np.int32, len(part.alphabet))
    return places.take(part.symbols)


@kernel
def _interleave(nodes: Integers, columns: Integers, level: int, features: Integers) -> None:
    for at in range(len(nodes)):
        features[at, level] = columns[np.uint64(max(nodes[at], 0))] | nodes[at] >> 31


@dataclass
class Trie:
    alphabet: dict[str, int]
    levels: list[_Level]
    """From level 1 on."""
    features: list[Mask]
    """For each level, the nodes that have a column."""

    @classmethod
    def grow(
        cls, parts: Sequence[Sequences], shortest: int, longest: int, workers: Workers
    ) -> tuple["Trie", list[list[Integers]]]:
        """The trie of all the n-grams in `parts`, and what `walk` would give for each part."""
        alphabet = dict(zip(sorted(set().union(*(part.alphabet for part in parts))), count()))
        walks = workers.map(lambda part: [_symbols(alphabet, part)], parts)
        present = np.zeros(len(alphabet), np.bool_)
        for (symbols,) in walks:
            present[symbols] = True
        trie = cls(alphabet, [], [present])
        scratch = Scratch()
        numbers = range(len(parts))

        def pairs(number: int) -> Integers:
            return _pairs(walks[number], parts[number].bounds, scratch)

        while len(trie.features) < longest:
            found = _distinct(np.concatenate(workers.map(lambda n: _distinct(pairs(n)), numbers)))
            if not len(found):
                break
            trie.levels.append(_Level(found))
            trie.features.append(np.ones(len(found), np.bool_))
            workers.map(lambda n: walks[n].append(trie.levels[-1].find(pairs(n))), numbers)
        for level, features in enumerate(trie.features[: shortest - 1]):
            features[:] = False
            # A padded word that is shorter than the shortest n-gram counts whole.
            for part, nodes in zip(parts, walks, strict=True):
                if part.documents:
                    whole = np.diff(part.bounds) == level + 1
                    features[nodes[level][part.bounds[:-1][whole]]] = True
        return trie, walks

    def _sizes(self) -> list[Integers]:
        """For each node, the columns at or below it."""
        sizes: list[Integers] = [features.astype(np.int32) for features in self.features]
        for depth, level in reversed(list(enumerate(self.levels))):
            np.add.at(sizes[depth], level.pairs >> 32, sizes[depth + 1])
        return sizes

    @cached_property
    def columns(self) -> list[Integers]:
        """For each node its column, or -1."""
        sizes = self._sizes()
        firsts = [np.cumsum(size, dtype=np.int32) - size for size in sizes]
        for depth, level in enumerate(self.levels):
            below = sizes[depth] - self.features[depth]
            shift = firsts[depth] + sizes[depth] - np.cumsum(below, dtype=np.int32)
            firsts[depth + 1] += shift.take(level.pairs >> 32)
        return [np.where(*pair, -1) for pair in zip(self.features, firsts, strict=True)]

    @cached_property
    def width(self) -> int:
        return sum(int(np.count_nonzero(features)) for features in self.features)

    def only(self, kept: Mask) -> "Trie":
        """With just these columns, and no trace of the others."""
        features = [np.append(kept, False)[columns] for columns in self.columns]
        needed = [size > 0 for size in Trie(self.alphabet, self.levels, features)._sizes()]
        levels = [level.pairs[used] for level, used in zip(self.levels, needed[1:], strict=True)]
        for pairs in levels:
            needed[0][pairs & _SYMBOL] = True
        places = [np.cumsum(used) - 1 for used in needed]
        renumbered = [
            _Level(parents[pairs >> 32] << 32 | places[0][pairs & _SYMBOL])
            for pairs, parents in zip(levels, places, strict=False)
            if len(pairs)
        ]
        features = [mask[used] for mask, used in zip(features, needed, strict=True) if used.any()]
        return Trie(dict(zip(compress(self.alphabet, needed[0]), count())), renumbered, features)

    def walk(self, part: Sequences, scratch: Scratch) -> list[Integers]:
        """For each level, the node of the n-gram that starts at each symbol, or -1."""
        nodes = [_symbols(self.alphabet, part)]
        for level in self.levels:
            nodes.append(level.find(_pairs(nodes, part.bounds, scratch)))
        return nodes

    def count(self, part: Sequences, nodes: list[Integers], scratch: Scratch) -> Counts:
        features = scratch.take("features", len(nodes) * len(nodes[0]), np.int32)
        for level, columns in enumerate(self.columns):
            _interleave(nodes[level], columns, level, features.reshape(-1, len(nodes)))
        bounds = part.bounds * len(nodes)
        if part.documents is None:
            return count_rows(bounds, features, self.width, scratch)
        # A word is counted many times over, so its gaps are closed first.
        known = np.flatnonzero(features >= 0)
        spans = spans_of(np.searchsorted(known, bounds))
        return count_items(*part.documents, spans, features.take(known), self.width, scratch)

    def _spellings(self, joiner: str) -> Iterator[Array]:
        yield (names := np.array(list(self.alphabet), object))
        endings = joiner + names
        for level in self.levels:
            yield (names := names[level.pairs >> 32] + endings[level.pairs & _SYMBOL])

    def names(self, joiner: str) -> Array:
        names = np.empty(self.width + 1, object)
        for columns, spellings in zip(self.columns, self._spellings(joiner), strict=True):
            names[columns] = spellings
        return names[:-1]
