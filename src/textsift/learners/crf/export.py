"""From trained weights to a scorer: the weak features dropped, and the rest rounded to a byte."""

from dataclasses import replace

import numpy as np

from textsift.arrays import Array, Floats, Integers
from textsift.errors import TextsiftError
from textsift.learners.crf.extraction import Extractor
from textsift.learners.crf.scorer import CrfScorer
from textsift.learners.seen import SeenWords
from textsift.runtime.jit import kernel

_WEAKEST = 0.15
"""A feature whose weights span less than this barely moves a probability."""
_LARGEST_WEIGHT = 5.0
_BYTES_OF_JSON = 2500
_SHARE_FOR_WORDS, _SHARE_FOR_VECTORS = 0.15, 0.4


@kernel
def _spans(weights: Floats, starts: Integers, tags: int, spans: Floats) -> None:
    for feature in range(len(starts)):
        low = high = weights[starts[feature]]
        for at in range(starts[feature], starts[feature] + tags):
            low = min(low, weights[np.uint64(at)])
            high = max(high, weights[np.uint64(at)])
        spans[feature] = high - low


@kernel
def _round(weights: Floats, starts: Integers, length: int, step: float, codes: Array) -> None:
    """The runs of weights from each of `starts`, end to end."""
    scale, limit = np.float32(1 / step), np.float32(127)
    for run in range(len(starts)):
        for at in range(length):
            code = np.rint(weights[np.uint64(starts[run] + at)] * scale)
            codes[np.uint64(run * length + at)] = max(min(code, limit), -limit)


def _with_fewer_words(extractor: Extractor, size: int) -> Extractor:
    lexicon = extractor.lexicon.commonest(int(size * _SHARE_FOR_WORDS) // 12)
    vectors = extractor.vectors
    if vectors is not None:
        vectors = vectors[: int(size * _SHARE_FOR_VECTORS) // (20 + vectors.size) + 1]
    return replace(extractor, lexicon=lexicon, vectors=vectors)


def _room(scorer: CrfScorer, max_bytes: int) -> int:
    """How many features fit, beside all else that the scorer has."""
    arrays = scorer.to_parts()[1]
    taken = _BYTES_OF_JSON + sum(array.nbytes for name, array in arrays.items() if name != "keys")
    room = (max_bytes - taken - 2 * scorer.outputs - 8) // (8 + scorer.outputs)
    if room < scorer.outputs:
        raise TextsiftError(
            f"No useful tagger for {scorer.outputs:,} tags fits in that size. Raise --max-size."
        )
    return room


def export(
    extractor: Extractor, weights: Floats, dense: Floats, seen: SeenWords, max_bytes: int | None
) -> CrfScorer:
    shape, count = extractor.shape, len(extractor.keys)
    step = _LARGEST_WEIGHT / 127
    kept, length = np.arange(count), shape.tags
    starts = shape.start(kept)
    if max_bytes is None and shape.stride < shape.tags:
        starts, length = starts[:1], len(weights)
    else:
        spans = np.empty(count, np.float32)
        _spans(weights, starts, shape.tags, spans)
        kept = np.flatnonzero(spans > _WEAKEST)
        if max_bytes is not None:
            extractor = _with_fewer_words(extractor, max_bytes)
            seen = seen.within(max_bytes // 20)
            room = _room(CrfScorer(extractor, dense, np.empty(0), step, seen), max_bytes)
            # The commonest come first, and a weight matters as often as it is used.
            kept = np.sort(
                kept[np.argsort(-spans[kept] / np.sqrt(np.sqrt(kept + 1000)), kind="stable")[:room]]
            )
        starts = starts[kept]
        shape = replace(shape, whole=len(kept), stride=shape.tags)
    codes = np.zeros(shape.size(len(kept)), np.int8)
    _round(weights, starts, length, step, codes)
    return CrfScorer(
        replace(extractor, keys=extractor.keys[kept], shape=shape), dense, codes, step, seen
    )
