"""What a corpus is like, for choosing defaults."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from textsift.tasks.base import Targets
from textsift.text.texts import Texts
from textsift.text.tokens import tokenize

_SAMPLE_ROWS, _SAMPLE_BYTES_PER_ROW = 100, 200
VAST = 250_000_000


@dataclass(frozen=True)
class Profile:
    """All that the defaults depend on. No label is consulted."""

    size: int
    mean_length: float
    outputs: int
    exclusive: bool
    unspaced: bool
    large_alphabet: bool

    @property
    def vast(self) -> bool:
        """Whether there is so much text that richer features would not repay their time."""
        return self.size > VAST

    @classmethod
    def of(cls, texts: Texts, targets: Targets) -> "Profile":
        sample, size = texts[:_SAMPLE_ROWS], int(texts.lengths.sum())
        ends = np.minimum(sample.ends, sample.starts + _SAMPLE_BYTES_PER_ROW)
        parts = (
            bytes(texts.data[start:end]) for start, end in zip(sample.starts, ends, strict=True)
        )
        tokens = tokenize(b" ".join(parts).decode(errors="ignore"))
        words = [token for token in tokens if token[0].isalpha()]
        letters = np.array([*Counter("".join(words)).values(), 1])
        shares = letters / letters.sum()
        return cls(
            size=size,
            mean_length=size / len(texts),
            outputs=targets.outputs,
            exclusive=targets.exclusive,
            unspaced=letters.sum() < 1.8 * len(words),
            large_alphabet=-(shares * np.log2(shares)).sum() > 6.5,
        )
