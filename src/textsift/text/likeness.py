"""Finds texts that share most of their word pairs, by MinHash (Broder 1997) in bands."""

import numpy as np

from textsift.arrays import Array, Integers, Keys
from textsift.runtime.jit import kernel
from textsift.text.index import distinct, first_places
from textsift.text.ngrams import extend
from textsift.text.tokens import HASH_FACTOR, HASH_SEED, mix

NEAR = 0.8
"""The share of their word pairs that near duplicates have in common."""
_HASHES, _BAND = 64, 4


@kernel
def _sign(keys: Keys, starts: Integers, ends: Integers, factors: Array, signatures: Array) -> None:
    for row in range(len(signatures)):
        before = HASH_SEED
        for at in range(starts[row], ends[row] + 1):
            word = keys[at] if at < ends[row] else HASH_SEED
            pair = np.uint32(mix(extend(before, word)) >> np.uint64(32))
            before = word
            for which in range(_HASHES):
                signatures[row, which] = min(
                    signatures[row, which], np.uint32(pair * factors[which])
                )


def firsts(keys: Keys) -> Integers:
    """For each key, the place of the first like it."""
    numbers = distinct(keys)[1]
    return first_places(numbers)[numbers]


def near_copies(keys: Keys, starts: Integers, ends: Integers) -> Integers:
    """A number for each text, shared by those that a chain of near duplicates joins."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(starts)
    signatures = np.full((count, _HASHES), ~np.uint32(0))
    factors = np.random.default_rng(0).integers(1 << 32, size=_HASHES, dtype=np.uint32)
    factors |= np.uint32(1)
    _sign(keys, starts, ends, factors, signatures)
    links = []
    for band in signatures.view(np.uint64).reshape(count, -1, _BAND // 2).transpose(1, 2, 0):
        first = firsts((band[0] * HASH_FACTOR + band[1]) * HASH_FACTOR | np.uint64(1))
        rows = np.flatnonzero(first != np.arange(count))
        rows = rows[(signatures[rows] == signatures[first[rows]]).mean(axis=1) >= NEAR]
        links.append([rows, first[rows]])
    pairs = np.concatenate(links, axis=1)
    return connected_components(
        coo_array((np.ones(pairs.shape[1]), pairs), (count, count)), directed=False
    )[1]
