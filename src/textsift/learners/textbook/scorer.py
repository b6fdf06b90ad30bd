"""A fitted textbook model: counts, scaled to unit length if it is TF-IDF, times weights."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, Self

import numpy as np

from textsift.arrays import Array, Floats, Integers, Keys, Mask
from textsift.runtime.jit import kernel, signed
from textsift.runtime.lanes import LANES, load, prefetch, splat, store
from textsift.tasks.base import Scores
from textsift.text.index import KeyIndex
from textsift.text.lookup import find_keys, keep_known, lookup_buffers
from textsift.text.ngrams import Ngrams
from textsift.text.texts import Texts
from textsift.text.tokens import HASH_FACTOR


@kernel
def _score(
    data: Array,
    starts: Integers,
    ends: Integers,
    table: Array,
    settings: tuple[int, int, bool, bool],
    spelling: tuple[int, int],
    slots: Keys,
    shift: np.uint64,
    weights: Floats,
    bias: Floats,
    width: int,
    binary: bool,
    idf: Floats,
    buffers: tuple[Array, Integers, Keys, Keys, Keys, Keys],
    found: Integers,
    tally: Array,
    logits: Floats,
    known: Mask,
) -> None:
    """`tally` is a hash table of (feature + 1, count). With no `idf`, rows keep their length."""
    one = np.uint64(1)
    for row in range(len(starts)):
        _, _, count, _ = find_keys(
            data, starts[row], ends[row], table, settings, spelling, slots, shift, buffers, found
        )
        count = keep_known(found, count)
        size = 16
        while size < 2 * count:
            size *= 2
        mask, kept = np.uint64(size - 1), np.uint64(0)
        for slot in range(size):
            tally[slot, 0] = tally[slot, 1] = 0
        for position in range(count):
            entry = np.uint32(found[np.uint64(position)] + 1)
            prefetch(weights, (signed(entry) - 1) * width)
            at = np.uint64(entry) * HASH_FACTOR >> np.uint64(32) & mask
            while min(tally[at, 0], tally[at, 0] ^ entry):
                at = at + one & mask
            found[kept] = at
            kept += np.uint64(tally[at, 0] == 0)
            tally[at, 0], tally[at, 1] = entry, 1 if binary else tally[at, 1] + 1
        known[row] = kept > 0
        length = 0.0
        for position in range(signed(kept) if len(idf) else 0):
            slot = found[position]
            length += (tally[slot, 1] * idf[tally[slot, 0] - 1]) ** 2
        scale = splat(1 / np.sqrt(length) if length else 1.0)
        for start in range(0, width, LANES):
            total = splat(0)
            for position in range(signed(kept)):
                at = np.uint64(found[np.uint64(position)])
                first = (signed(tally[at, 0]) - 1) * width + start
                total += load(weights, first) * splat(tally[at, 1])
            store(logits, row * logits.shape[1] + start, total * scale + load(bias, start))


class CountScorer:
    def __init__(
        self, ngrams: Ngrams, keys: Keys, weights: Floats, bias: Floats, binary: bool, idf: Floats
    ) -> None:
        """weights: [features, outputs], for one count of each. `idf` is empty if not TF-IDF."""
        self.ngrams, self.keys, self._binary, self.idf = ngrams, keys, binary, idf
        self.outputs, self.bias = len(bias), bias
        self.index = KeyIndex(len(keys))
        self.index.add(keys)
        self._padded_bias = np.concatenate([bias, np.zeros(-len(bias) % LANES, np.float32)])
        self._weights = np.concatenate([weights.ravel(), np.zeros(LANES, np.float32)])

    def score(self, texts: Texts) -> Scores:
        logits = np.empty((len(texts), len(self._padded_bias)), np.float32)
        known = np.empty(len(texts), np.bool_)
        buffers, found = lookup_buffers(texts, self.ngrams)
        _score(
            texts.data,
            texts.starts,
            texts.ends,
            self.ngrams.table,
            self.ngrams.term_settings,
            self.ngrams.spelling,
            self.index.slots,
            self.index.shift,
            self._weights,
            self._padded_bias,
            self.outputs,
            self._binary,
            self.idf,
            buffers,
            found,
            np.empty((4 * len(found) + 16, 2), np.uint32),
            logits,
            known,
        )
        return Scores(logits[:, : self.outputs], known)

    @property
    def weights(self) -> Floats:
        return self._weights[:-LANES].reshape(-1, self.outputs)

    def scales(self, rows: Integers, features: Integers, sizes: Integers) -> Floats:
        """What multiplies the weight of each feature, each time that it is found in a row."""
        _, cells, counts = np.unique(
            rows * np.int64(len(self.keys)) + features, return_inverse=True, return_counts=True
        )
        scales = 1 / counts[cells] if self._binary else np.ones(len(cells))
        if not len(self.idf):
            return scales
        squares = counts[cells] * np.square(scales * self.idf[features])
        lengths = np.sqrt(np.bincount(rows, squares))
        return scales / lengths[rows]

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {"keys": self.keys, "weights": self.weights, "bias": self.bias, "idf": self.idf}
        return {**asdict(self.ngrams), "binary": self._binary}, arrays

    @classmethod
    def from_parts(cls, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        keys, weights, bias, idf = (arrays[name] for name in ("keys", "weights", "bias", "idf"))
        if not (
            keys.dtype == np.uint64
            and weights.dtype == bias.dtype == idf.dtype == np.float32
            and keys.ndim == bias.ndim == 1
            and weights.shape == (len(keys), len(bias))
            and idf.shape in ((0,), keys.shape)
        ):
            raise ValueError("the weights do not match their features")
        return cls(Ngrams.from_json(settings), keys, weights, bias, bool(settings["binary"]), idf)
