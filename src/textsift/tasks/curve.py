"""A rising, piecewise-linear map from each output's logit to its calibrated value."""

from dataclasses import dataclass

import numpy as np

from textsift.arrays import Floats
from textsift.runtime.jit import kernel


@kernel
def _evaluate(
    logits: Floats, offset: Floats, slope: Floats, knots: Floats, bends: Floats, values: Floats
) -> None:
    for row in range(len(values)):
        for output in range(len(slope)):
            values[row, output] = offset[output] + slope[output] * logits[row, output]
        for knot in range(len(knots)):
            for output in range(len(slope)):
                beyond = max(logits[row, output] - knots[knot, output], 0.0)
                values[row, output] += bends[knot, output] * beyond


@dataclass(frozen=True)
class Curve:
    """offset + slope x + sum_j bends[j] max(x - knots[j], 0), with a column for each output."""

    offset: Floats
    slope: Floats
    knots: Floats
    bends: Floats

    @classmethod
    def line(cls, offset: Floats, slope: Floats) -> "Curve":
        return cls(offset, slope, np.empty((0, len(slope))), np.empty((0, len(slope))))

    @classmethod
    def identity(cls, outputs: int) -> "Curve":
        return cls.line(np.zeros(outputs), np.ones(outputs))

    def __call__(self, logits: Floats) -> Floats:
        logits, values = np.ascontiguousarray(logits), np.empty(logits.shape)
        _evaluate(logits, self.offset, self.slope, self.knots, self.bends, values)
        return values

    def of_scaled(self, factor: float) -> "Curve":
        """The curve that gives for x what this does for factor * x."""
        return Curve(self.offset, self.slope * factor, self.knots / factor, self.bends * factor)

    def then(self, other: "Curve") -> "Curve":
        """The one curve that applies this and then the other. It has the knots of both."""
        slopes = np.cumsum([self.slope, *self.bends], axis=0)
        heights = self.offset + self.slope * self.knots
        heights += (self.bends * np.maximum(self.knots[:, None] - self.knots, 0)).sum(axis=1)
        beyond = np.maximum(other.knots[:, None] - heights, 0)
        # Where this curve reaches the other's knots: its inverse is piecewise linear too.
        reached = (other.knots - self.offset) / self.slope
        reached += (np.diff(1 / slopes, axis=0) * beyond).sum(axis=1)
        knots = np.sort(np.concatenate([self.knots, reached]), axis=0)
        inside = np.concatenate([knots[:1] - 1, (knots[:-1] + knots[1:]) / 2, knots[-1:] + 1])
        own = self.slope + (self.bends * (inside[:, None] > self.knots)).sum(axis=1)
        both = own * (other.slope + (other.bends * (inside[:, None] > reached)).sum(axis=1))
        return Curve(
            other.offset + other.slope * self.offset, both[0], knots, np.diff(both, axis=0)
        )
