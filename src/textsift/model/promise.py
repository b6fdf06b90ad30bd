"""Which answers a model may give alone, and which need a person."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from textsift.arrays import Array, Floats, Mask
from textsift.errors import TextsiftError, quoted

BANDS = np.array(["allow", "review", "block"], object)


def probability(name: str, value: Any) -> float:
    try:
        if 0 <= float(value) <= 1:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise TextsiftError(
        f"{name} cannot be {quoted(value)}. Give a share from 0 to 1, such as 0.95."
    )


@dataclass(frozen=True)
class Review:
    needed: Mask
    bands: Array | None
    """With a bound on misses: places in `BANDS`."""
    doubtful: Mask | None
    """[rows, watched labels]"""


@dataclass(frozen=True)
class Promise:
    """Either about all the answers kept, or about each `watched` label."""

    sure_above: float | None = None
    """The confidence past which an answer is kept."""
    watched: tuple[int, ...] = ()
    block_above: tuple[float, ...] = ()
    """For each, the probability past which it surely applies..."""
    allow_below: tuple[float, ...] = ()
    """...and the one under which it may be let go."""
    banded: bool = False

    def checked(self, labels: int) -> Self:
        sizes = {len(self.watched), len(self.block_above), len(self.allow_below)}
        if (
            len(sizes) > 1
            or bool(self.watched) != (self.sure_above is None)
            or not set(self.watched) <= set(range(labels))
        ):
            raise ValueError("its promise does not match its labels")
        return self

    def overridden(self, thresholds: Mapping[int, float]) -> Self:
        block, allow = list(self.block_above), list(self.allow_below)
        for at, label in enumerate(self.watched):
            if label in thresholds:
                block[at] = float(np.nextafter(thresholds[label], -1))
                allow[at] = min(allow[at], thresholds[label]) if self.banded else thresholds[label]
        return replace(self, block_above=tuple(block), allow_below=tuple(allow))

    def review(self, shares: Floats, decisions: Array, known: Mask) -> Review:
        if self.sure_above is not None:
            confidence = shares[np.arange(len(shares)), decisions]
            return Review(~known | (confidence <= self.sure_above), None, None)
        own = shares[:, self.watched]
        given = (
            decisions[:, self.watched]
            if decisions.ndim == 2
            else decisions[:, None] == self.watched
        )
        sure = given & (own > self.block_above)
        doubtful = ~sure & (given | (own >= self.allow_below))
        if not self.banded:
            return Review(~known | doubtful.any(axis=1), None, doubtful)
        bands = np.where(known & sure.any(axis=1), 2, ~known | doubtful.any(axis=1))
        return Review(bands == 1, bands, doubtful)
