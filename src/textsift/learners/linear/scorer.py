"""A fitted linear model: from bytes to scores in one pass, with no matrix in between."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, ClassVar, Self

import numpy as np

from textsift.arrays import Array, Floats, Integers, Keys, Mask
from textsift.runtime.jit import kernel, signed, subkernel
from textsift.runtime.lanes import LANES, load, prefetch, splat, store
from textsift.tasks.base import Scores
from textsift.text.index import KeyIndex, look_up
from textsift.text.ngrams import (
    LONGEST_CHARACTER_NGRAM,
    LONGEST_WORD_NGRAM,
    MOST_PAIRS,
    Ngrams,
    find_terms,
    spell,
    term_buffers,
)
from textsift.text.texts import Texts
from textsift.text.tokens import POINTS_PER_BYTE, character_table

_FEW_BYTES = 1 << 13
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
    settings: tuple[int, int, bool],
    character_bits: int,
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
    points, bounds, words, places, keys, seen = buffers
    for row in range(len(starts)):
        _, word_count, term_count, size = find_terms(
            data, starts[row], ends[row], table, settings, points, bounds, words, places, keys, seen
        )
        look_up(slots, shift, keys, term_count, found)
        # A known word's weights include its character n-grams, so only the others are spelled.
        count = term_count
        for word in range(word_count):
            if found[np.uint64(word)] < 0:
                token = signed(places[word])
                first, end = signed(bounds[token - 1]), signed(bounds[token])
                count = spell(points, first, end, character_bits, keys, count)
        look_up(slots, shift, keys[term_count:], count - term_count, found[term_count:])
        kept = np.uint64(0)
        for position in range(count):
            feature = found[kept] = found[np.uint64(position)]
            prefetch(weights, feature * width)
            kept += np.uint64(feature >= 0)
        known[row] = kept > 0
        scale = splat(1 / np.sqrt(np.float32(max(size, 1))))
        for start in range(0, width, LANES):
            total = sum_rows(weights, start, width, found, signed(kept))
            store(logits, row * logits.shape[1] + start, total * scale + load(bias, start))


class LinearScorer:
    """Weights are held as float16, or as int8 levels q that stand for q |q| times a step."""

    kind: ClassVar[str] = "linear"

    def __init__(self, ngrams: Ngrams, keys: Keys, stored: Array, steps: Floats, bias: Floats):
        self._ngrams, self._keys, self._stored, self._steps = ngrams, keys, stored, steps
        self._character_bits = ngrams.character_bits
        self._index = KeyIndex(len(keys))
        self._index.add(keys)
        self._bias = np.concatenate([bias, np.zeros(-len(bias) % LANES, np.float32)])
        self._weights = np.zeros(stored.size + LANES, np.float32)
        weights = self._weights[: stored.size].reshape(stored.shape)
        weights[:] = stored
        if stored.dtype == np.int8:
            weights *= np.abs(weights)
        weights *= steps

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
    def outputs(self) -> int:
        return len(self._steps)

    def score(self, texts: Texts) -> Scores:
        logits = np.empty((len(texts), len(self._bias)), np.float32)
        known = np.empty(len(texts), np.bool_)
        longest = (
            len(texts.data) if len(texts.data) < _FEW_BYTES else int(texts.lengths.max(initial=0))
        )
        keys_per_token = self._ngrams.terms_per_token + 2 * len(self._ngrams.characters)
        _score(
            texts.data,
            texts.starts,
            texts.ends,
            character_table(),
            self._ngrams.term_settings,
            self._character_bits,
            self._index.slots,
            self._index.shift,
            self._weights,
            self._bias,
            self.outputs,
            term_buffers(longest, keys_per_token),
            np.empty((POINTS_PER_BYTE * longest + 2) * keys_per_token, np.int32),
            logits,
            known,
        )
        return Scores(logits[:, : self.outputs], known)

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = asdict(self._ngrams)
        bias = self._bias[: self.outputs]
        return settings, {
            "keys": self._keys,
            "weights": self._stored,
            "steps": self._steps,
            "bias": bias,
        }

    @classmethod
    def from_parts(cls, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        characters = tuple(sorted(set(map(int, settings["characters"]))))
        ngrams = Ngrams(
            int(settings["words"]), characters, int(settings["pairs"]), bool(settings["edges"])
        )
        keys, stored, steps, bias = (arrays[name] for name in ("keys", "weights", "steps", "bias"))
        sound = (
            1 <= ngrams.words <= LONGEST_WORD_NGRAM
            and 0 <= ngrams.pairs <= MOST_PAIRS
            and all(1 <= length <= LONGEST_CHARACTER_NGRAM for length in ngrams.characters)
            and keys.dtype == np.uint64
            and steps.dtype == bias.dtype == np.float32
            and stored.dtype in (np.int8, np.float16)
            and keys.ndim == bias.ndim == 1
            and steps.shape == bias.shape
            and stored.shape == (len(keys), len(bias))
        )
        if not sound:
            raise ValueError("the weights do not match their features")
        return cls(ngrams, keys, stored, steps, bias)
