"""A fitted linear model: from bytes to scores in one pass, with no matrix in between."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, Self

import numpy as np

from textsift.arrays import Array, Floats, Integers, Keys, Mask
from textsift.runtime.jit import kernel, subkernel
from textsift.runtime.lanes import LANES, load, prefetch, splat, store
from textsift.tasks.base import Scores
from textsift.text.index import KeyIndex
from textsift.text.lookup import find_keys, keep_known, lookup_buffers
from textsift.text.ngrams import Ngrams
from textsift.text.texts import Texts

_LEVELS = 127


@subkernel
def sum_rows(weights: Floats, start: int, width: int, rows: Integers, count: int) -> Floats:
    """The sum over rows[:count] of the lanes at weights.flat[row * width + start]."""
    total = splat(0)
    for position in range(count):
        total += load(weights, rows[np.uint64(position)] * width + start)
    return total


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
    buffers: tuple[Array, Integers, Keys, Keys, Keys, Keys],
    found: Integers,
    logits: Floats,
    known: Mask,
) -> None:
    """`weights` is [features, width], flat. It, `bias` and the rows of `logits` end in padding."""
    for row in range(len(starts)):
        _, _, count, size = find_keys(
            data, starts[row], ends[row], table, settings, spelling, slots, shift, buffers, found
        )
        count = keep_known(found, count)
        for position in range(count):
            prefetch(weights, found[np.uint64(position)] * width)
        known[row] = count > 0
        scale = splat(1 / np.sqrt(np.float32(max(size, 1))))
        for start in range(0, width, LANES):
            total = sum_rows(weights, start, width, found, count)
            store(logits, row * logits.shape[1] + start, total * scale + load(bias, start))


class LinearScorer:
    """Weights are held as float16, or as int8 levels q that stand for q |q| times a step."""

    def __init__(self, ngrams: Ngrams, keys: Keys, stored: Array, steps: Floats, bias: Floats):
        self.ngrams, self.keys, self._stored, self._steps = ngrams, keys, stored, steps
        self.index = KeyIndex(len(keys))
        self.index.add(keys)
        self._bias = np.concatenate([bias, np.zeros(-len(bias) % LANES, np.float32)])
        self._weights = np.zeros(stored.size + LANES, np.float32)
        weights = self.weights = self._weights[: stored.size].reshape(stored.shape)
        weights[:] = stored
        if stored.dtype == np.int8:
            weights *= np.abs(weights)
        weights *= steps

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.ngrams, self.keys, self._stored, self._steps, self.bias)

    @classmethod
    def rounded(
        cls, ngrams: Ngrams, keys: Keys, weights: Floats, bias: Floats, *, coarse: bool
    ) -> Self:
        """Round `weights`, in place, to what a file holds, so that saving changes no score."""
        top = _LEVELS**2 if coarse else 1 << 14
        peaks = np.maximum(weights.max(initial=0), -weights.min(initial=0))
        steps = np.full(len(bias), max(peaks, 1e-12) / top, np.float32)
        weights /= steps
        if coarse:
            stored = np.rint(np.sign(weights) * np.sqrt(np.abs(weights))).astype(np.int8)
        else:
            stored = weights.astype(np.float16)
        return cls(ngrams, keys, stored, steps, bias)

    @property
    def bias(self) -> Floats:
        return self._bias[: self.outputs]

    @property
    def outputs(self) -> int:
        return len(self._steps)

    def score(self, texts: Texts) -> Scores:
        logits = np.empty((len(texts), len(self._bias)), np.float32)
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
            self._bias,
            self.outputs,
            buffers,
            found,
            logits,
            known,
        )
        return Scores(logits[:, : self.outputs], known)

    def scales(self, rows: Integers, features: Integers, sizes: Integers) -> Floats:
        """What multiplies the weight of each feature found in a row."""
        return 1 / np.sqrt(np.maximum(sizes, 1))[rows]

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = asdict(self.ngrams)
        return settings, {
            "keys": self.keys,
            "weights": self._stored,
            "steps": self._steps,
            "bias": self.bias,
        }

    @classmethod
    def from_parts(cls, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        keys, stored, steps, bias = (arrays[name] for name in ("keys", "weights", "steps", "bias"))
        sound = (
            keys.dtype == np.uint64
            and steps.dtype == bias.dtype == np.float32
            and stored.dtype in (np.int8, np.float16)
            and keys.ndim == bias.ndim == 1
            and steps.shape == bias.shape
            and stored.shape == (len(keys), len(bias))
        )
        if not sound:
            raise ValueError("the weights do not match their features")
        return cls(Ngrams.from_json(settings), keys, stored, steps, bias)
