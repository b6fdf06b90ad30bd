"""Each text's tokens in order, as keys."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from textsift.arrays import Integers, Keys, bounds_of
from textsift.runtime.workers import Workers
from textsift.text.ngrams import Ngrams
from textsift.text.terms import collect_in_shards
from textsift.text.texts import Texts
from textsift.text.words import Words


@dataclass(frozen=True)
class Sequences:
    keys: Keys
    bounds: Integers
    fingerprints: Keys
    words: Words

    @classmethod
    def of(
        cls, texts: Texts, ngrams: int = 1, punctuation: bool = True, workers: Workers | None = None
    ) -> Self:
        """With `ngrams`, a text's phrases follow its tokens. There must be at least one text."""
        _, shards = collect_in_shards(
            texts, Ngrams(ngrams, (), repeats=True, punctuation=punctuation), workers or Workers(1)
        )
        return cls(
            np.concatenate([shard.keys for shard in shards]),
            bounds_of(np.concatenate([np.diff(shard.bounds) for shard in shards])),
            np.concatenate([shard.fingerprints for shard in shards]),
            Words.joined([shard.words for shard in shards]),
        )
