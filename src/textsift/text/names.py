"""Readable names for features. Scoring never needs them, so a model keeps only those it may show.

A phrase is its tokens with spaces between, and <s> or </s> for an end of the text. A pair is
"card ++ lost". A character n-gram is in brackets, with a space for an end of its word: "[ing ]".
"""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from textsift.arrays import Array, Integers, Keys, Mask
from textsift.runtime.jit import kernel, signed
from textsift.runtime.workers import Workers
from textsift.text.index import KeyIndex, look_up
from textsift.text.ngrams import PAIRED, find_terms, term_buffers
from textsift.text.texts import Texts, cut
from textsift.text.vocabulary import Vocabulary
from textsift.text.words import SPACE, Words

FEWEST_TEXTS = 5
"""A feature in fewer distinct texts could give one of them away."""

_PIECE = 1 << 22
_START, _END, _PAIR = 3, 5, 7
"""In place of the key of a word."""


@dataclass(frozen=True)
class Names:
    features: Integers
    """Places among a scorer's features, the commonest first."""
    lines: Array
    """Their names in UTF-8, each ending in a line feed."""
    shareable: int
    """How many of them, from the first, may go into a file."""

    @classmethod
    def of(cls, features: Integers, lines: str, shareable: int) -> Names:
        return cls(features.astype(np.int32), np.frombuffer(lines.encode(), np.uint8), shareable)

    def __len__(self) -> int:
        return len(self.features)

    def strings(self) -> list[str]:
        return self.lines.tobytes().decode(errors="replace").split("\n")[:-1]

    def within(self, size: int) -> Names:
        """With no more shareable than fit in so many bytes."""
        sizes = np.flatnonzero(self.lines == ord("\n")) + 4 * np.arange(len(self)) + 5
        return replace(self, shareable=min(self.shareable, int(np.searchsorted(sizes, size))))

    def to_arrays(self) -> dict[str, Array]:
        ends = np.append(0, np.flatnonzero(self.lines == ord("\n")) + 1)
        count = self.shareable
        return {"features": self.features[:count], "lines": self.lines[: ends[count]]}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], count: int) -> Names:
        features, lines = arrays["features"], arrays["lines"]
        if not (
            features.dtype == np.int32
            and lines.dtype == np.uint8
            and lines.ndim == 1
            and features.shape == (np.count_nonzero(lines == ord("\n")),)
            and ((features >= 0) & (features < count)).all()
        ):
            raise ValueError("its names do not match its features")
        return cls(features, lines, len(features))


@kernel
def _sight(
    data: Array,
    starts: Integers,
    ends: Integers,
    table: Array,
    settings: tuple[int, int, bool, bool],
    buffers: tuple[Array, Integers, Keys, Keys, Keys, Keys],
    slots: Keys,
    shift: np.uint64,
    found: Integers,
    least: int,
    texts_with: Integers,
    parts: Keys,
) -> None:
    """Count the texts with each entry. Once they are `least`, note the keys of its words."""
    points, bounds, words, places, keys, seen = buffers
    for row in range(len(starts)):
        tokens, _, count, _ = find_terms(
            data, starts[row], ends[row], table, settings, points, bounds, words, places, keys, seen
        )
        words[0], words[tokens + 1] = _START, _END
        look_up(slots, shift, keys, count, found)
        for term in range(count):
            entry = found[term]
            if entry < 0:
                continue
            texts_with[entry] += 1
            if texts_with[entry] == least:
                first = signed(places[term]) & 0xFFFFFFFF
                more = signed(places[term]) >> 32
                if more >= PAIRED:
                    parts[entry, 0], parts[entry, 1] = keys[first], _PAIR
                    parts[entry, 2] = keys[first + more - PAIRED]
                else:
                    for offset in range(more + 1):
                        parts[entry, offset] = words[first + offset]


def _sightings(
    texts: Texts, vocabulary: Vocabulary, least: int, workers: Workers
) -> tuple[Integers, Keys]:
    ngrams, index = replace(vocabulary.ngrams, repeats=False), vocabulary.index
    texts_with = np.zeros(index.size, np.int32)
    parts = np.zeros((index.size, max(ngrams.words, 3 * bool(ngrams.pairs))), np.uint64)
    buffers = term_buffers(int(texts.lengths.max()), ngrams.terms_per_token)
    found = np.empty(len(buffers[-2]), np.int32)
    for rows in cut(texts.lengths, 1, _PIECE, _PIECE):
        workers.check()
        piece = texts[rows]
        _sight(
            piece.data,
            piece.starts,
            piece.ends,
            ngrams.table,
            ngrams.term_settings,
            buffers,
            index.slots,
            index.shift,
            found,
            least,
            texts_with,
            parts,
        )
    return texts_with, parts


def _pieces(
    words: Words, vocabulary: Vocabulary, keys: Keys
) -> tuple[Integers, Integers, list[str]]:
    """Those of `keys` that are in the words, the first word with each, and their names."""
    spelled, places, bounds = words.spell(vocabulary.ngrams)
    index = KeyIndex(len(keys))
    index.add(keys)
    first = np.full(len(keys) + 1, -1)
    first[index.find(spelled)[::-1]] = np.arange(len(spelled))[::-1]
    found = np.flatnonzero(first[:-1] >= 0)
    places = places[first[found]].astype(np.int64)
    starts, lengths = (places & 0xFFFFFFFF) - 1, places >> 32
    offsets = np.arange(max(vocabulary.ngrams.characters) + 1)
    positions = np.minimum(starts[:, None] + offsets, len(words.letters))
    letters = np.append(words.letters, SPACE)[positions]
    letters = np.where(
        offsets == lengths[:, None], ord("]"), letters * (offsets < lengths[:, None])
    )
    framed = np.c_[np.full(len(found), ord("[")), letters].astype("=u4")
    names = framed.view(f"U{framed.shape[1]}").ravel().tolist()
    return found, np.searchsorted(bounds, first[found], "right") - 1, names


def name_features(
    texts: Texts, vocabulary: Vocabulary, features: Integers, least: int, workers: Workers
) -> Names:
    """Name those of `features`, which rise, that are in `least` of these distinct texts.

    A character n-gram is taken to be as common as the commonest word that holds it.
    """
    import polars as pl

    texts_with, parts = _sightings(texts, vocabulary, least, workers)
    word_counts = texts_with[vocabulary.index.find(vocabulary.words.keys)]
    seen = np.flatnonzero(word_counts >= least)
    seen = seen[np.argsort(-word_counts[seen], kind="stable")]
    words = vocabulary.words[seen]

    term_count = int(np.searchsorted(features, vocabulary.term_count))
    places = np.flatnonzero(texts_with[features[:term_count]] >= least)
    counts = texts_with[features[places]]
    index = KeyIndex(len(seen) + 3)
    index.add(np.concatenate([np.array([_START, _END, _PAIR], np.uint64), words.keys]))
    strings = pl.Series(["<s>", "</s>", "++", *words.strings(), None], dtype=pl.String)
    columns = (np.ascontiguousarray(column) for column in parts[features[places]].T)
    spelled = [strings.gather(np.where(keys, index.find(keys), -1)) for keys in columns]
    names = pl.select(pl.concat_str(spelled, separator=" ", ignore_nulls=True)).to_series()

    if term_count < len(features):
        found, holders, pieces = _pieces(words, vocabulary, vocabulary.keys[features[term_count:]])
        places = np.concatenate([places, term_count + found])
        counts = np.concatenate([counts, word_counts[seen[holders]]])
        composed = unicodedata.normalize("NFC", "\n".join(pieces)).splitlines()
        names = names.append(pl.Series(composed, dtype=pl.String))
    order = np.argsort(~np.minimum(counts, 0xFFFF).astype(np.uint16), kind="stable")
    common: Mask = counts >= FEWEST_TEXTS
    return Names.of(
        places[order], (names.gather(order) + "\n").str.join("").item(), int(common.sum())
    )
